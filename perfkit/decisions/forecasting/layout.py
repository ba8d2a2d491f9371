"""Which columns a forecast reads, and their values as logs and features. New runs are read by the same rules."""

import math
from dataclasses import dataclass

import numpy as np
import pandas as pd

from perfkit.arrays import Floats, Ints
from perfkit.runs import Role
from perfkit.runs.costs import OBJECTIVES, Costs
from perfkit.runs.measurements import Measurements
from perfkit.runs.settings import COUNTS, TEXTUAL
from perfkit.tables.table import Table

READINGS = (*COUNTS, Role.RATE, Role.METRIC, Role.CPU_TIME)


@dataclass(frozen=True)
class Layout:
    roles: tuple[tuple[str, Role], ...]
    counters: tuple[str, ...]  # the columns that describe the given run
    case_columns: tuple[str, ...]  # settings that each application has its own levels of
    power_column: str | None
    energy_column: str | None

    def named(self, *roles: Role) -> list[str]:
        return [name for name, role in self.roles if role in roles]


def setting_values(table: Table, name: str, role: Role) -> pd.Series:
    """Text for a category, and otherwise numbers."""
    if role in TEXTUAL:
        return table.labels(name)
    return pd.to_numeric(table.frame[name], errors="coerce").replace([np.inf, -np.inf], np.nan)


def case_labels(table: Table, apps: pd.Series, columns: list[str]) -> pd.Series:
    labels = apps
    for name in columns:
        labels = labels + f", {name}=" + table.labels(name).fillna("")
    return labels


def measured_values(data: Measurements, costs: Costs) -> pd.DataFrame:
    """One row for each of the table's, and a column for each quantity."""
    core_hours = OBJECTIVES["core-hours"].of(costs) if data.column(Role.CORES) else np.nan
    return pd.DataFrame({"runtime": costs.time, "power": costs.power, "energy": costs.energy, "core_hours": core_hours})


def readings(data: Measurements, columns: list[str | None], per_second: bool) -> Floats:
    """Totals become rates, since how long a run lasted says nothing of its kind. A column that is None is missing."""
    roles = {column.name: column.role for column in data.columns}
    values = np.full((len(data.wall), len(columns)), np.nan)
    for place, name in enumerate(columns):
        if name is not None and name in data.numbers:
            values[:, place] = data.numbers[name].to_numpy(float)
            if per_second and roles[name] in (*COUNTS, Role.CPU_TIME):
                values[:, place] /= data.wall
    return np.where(np.abs(values) < 1e30, values, np.nan)


@dataclass(frozen=True, eq=False)
class Cells:
    """Where a table's rows belong among cases and configurations. The rows of one cell are repeats."""

    rows: Ints
    cases: Ints  # of each of those rows
    places: Ints  # in the grid
    shape: tuple[int, int]  # (cases, configurations)

    @property
    def codes(self) -> Ints:
        return self.cases * self.shape[1] + self.places

    @property
    def first_rows(self) -> Ints:
        """Of each case."""
        return self.rows[np.unique(self.cases, return_index=True)[1]]

    def medians(self, values: Floats) -> Floats:
        """From (the table's rows, columns) to (cases, configurations, columns)."""
        medians = pd.DataFrame(values[self.rows]).groupby(self.codes).median()
        return medians.reindex(range(math.prod(self.shape))).to_numpy(float).reshape(*self.shape, values.shape[1])

    def logs(self, values: pd.DataFrame) -> dict[str, Floats]:
        """Of each quantity's medians. Energy is made to be power × time, which the medians need not be."""
        medians = self.medians(values.to_numpy(float))
        every = np.log(np.where(np.isfinite(medians) & (medians > 0), medians, np.nan))
        logs = {name: every[:, :, place].copy() for place, name in enumerate(values.columns)}
        product = logs["runtime"] + logs["power"]
        return logs | {"energy": np.where(np.isnan(product), logs["energy"], product)}
