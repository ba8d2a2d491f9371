"""The quantity to learn, always as its log10, and the way back to the user's units."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from perfkit.arrays import Floats
from perfkit.errors import PerfkitError
from perfkit.intake.names import find
from perfkit.runs import names
from perfkit.runs.measurements import Measurements, text_in_numbers
from perfkit.runs.roles import is_time, with_role
from perfkit.runs.settings import CONFIGURATION, TEXTUAL, Role

Kind = Literal["eta", "cpi", "power", "time", "other"]


@dataclass(frozen=True)
class Target:
    name: str  # "eta", "cpi" or a column
    kind: Kind

    @property
    def is_ratio(self) -> bool:
        """Whether it is worked out from counts, and not read from a column."""
        return self.kind in ("eta", "cpi")

    @property
    def quantity(self) -> str:
        """What the error is measured on, for sentences."""
        return {"eta": "runtime", "cpi": "the cycle count"}.get(self.kind, self.name)

    @property
    def axis(self) -> str:
        """The same, for axes and column headings."""
        return {"eta": "runtime (s)", "cpi": "cycles"}.get(self.kind, self.name)

    @property
    def formula(self) -> str:
        formulas = {"eta": "cycles / (peak clock × wall time × divisor)", "cpi": "cycles / instructions"}
        return formulas.get(self.kind, self.name)

    @property
    def sign(self) -> int:
        """A higher eta means a shorter runtime."""
        return -1 if self.kind == "eta" else 1

    def measured(self, data: Measurements) -> Floats:
        """The quantity that the error is measured on, per row."""
        if self.is_ratio:
            return data.wall if self.kind == "eta" else data.cycles
        values = data.numbers[self.name].to_numpy(float)
        return np.where(values > 0, values, np.nan)

    def scale(self, data: Measurements) -> Floats:
        """Per row, the factor in: measured = scale x 10^(sign x log target). It never needs the measured value."""
        if self.kind == "eta":
            return data.cycles / (data.clock * data.divisor)
        return data.instructions if self.kind == "cpi" else np.ones(len(data.wall))

    def log_values(self, data: Measurements) -> Floats:
        return self.sign * np.log10(self.measured(data) / self.scale(data))


def available_targets(data: Measurements) -> list[str]:
    """The targets that this table can give, the likeliest first."""
    ratios = [kind for kind in ("eta", "cpi") if not _lacks(kind, data)]
    usable = [
        column
        for column in data.columns
        if column.role not in (*TEXTUAL, *CONFIGURATION, Role.PASS_TIME) and column.name not in ratios
        if (data.numbers[column.name] > 0).mean() > 0.5 and data.numbers[column.name].nunique() > 1
    ]
    powers = [column.name for column in usable if column.role is Role.OUTCOME and names.POWER(column.name)]
    # Of several power rails, the one that the workloads move most.
    powers.sort(key=lambda name: -data.numbers[name].std())
    times = [column.name for column in usable if column.role is Role.WALL_TIME]
    outcomes = [column.name for column in usable if column.role is Role.OUTCOME]
    return list(dict.fromkeys([*ratios, *powers, *times, *outcomes, *(column.name for column in usable)]))


def choose_target(data: Measurements, wanted: str | None) -> Target:
    source = data.table.name
    if wanted is None:
        natural = {"eta", "cpi", *with_role(data.columns, Role.WALL_TIME, Role.OUTCOME)}
        wanted = next((name for name in available_targets(data) if name in natural), None)
    if wanted is None:
        raise PerfkitError(
            f"{source} has no usable target: eta needs {_lacks('eta', data)}, cpi needs {_lacks('cpi', data)}, "
            "and no time, power or energy column varies.",
            "Name the columns on the Data page, or with --time-column, --cycles-column or --target COLUMN.",
        )
    if wanted.lower() in ("eta", "cpi"):
        kind: Kind = "eta" if wanted.lower() == "eta" else "cpi"
        if not (lacking := _lacks(kind, data)):
            return Target(kind, kind)
        if wanted not in data.numbers:
            others = ", ".join(available_targets(data)[:4]) or "none here"
            raise PerfkitError(
                f"The target {kind} needs {lacking}, which {source} does not seem to have.",
                f"Name the column on the Data page (or with --cycles-column, --time-column or --role), or choose "
                f"another target: {others}.",
            )
    return _column_target(data, find(wanted, data.table.frame.columns, "column", source))


def _column_target(data: Measurements, name: str) -> Target:
    if name not in data.numbers:
        raise PerfkitError(f"The target “{name}” in {data.table.name} holds text.", "Choose a column of numbers.")
    if bad := [cell for cell in data.table.bad_cells if cell.column == name]:
        raise text_in_numbers(data.table, name, bad[0].row, bad[0].text, len(bad) - 1)
    if name in with_role(data.columns, Role.WALL_TIME, Role.PASS_TIME, Role.CPU_TIME, Role.CYCLES):
        return Target(name, "time")
    if names.POWER(name):
        return Target(name, "power")
    return Target(name, "time" if is_time(name) else "other")


def _lacks(kind: str, data: Measurements) -> str:
    needs = {"cycles": data.cycles}
    needs |= {"a wall time": data.wall} if kind == "eta" else {"instructions": data.instructions}
    return " and ".join(name for name, values in needs.items() if np.isnan(values).all())
