"""What the model sees. Each feature comes from its own row alone, and each target picks from the sets here."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from perfkit.arrays import Floats
from perfkit.runs.formulas.language import parse
from perfkit.runs.measurements import Measurements, known_events
from perfkit.runs.roles import with_role
from perfkit.runs.settings import CONFIGURATION, COUNTS, Role
from perfkit.tables.columns.events import label_of, quantity_of


@dataclass(frozen=True)
class Feature:
    """A column, perhaps divided by another or by the wall time, or a 0/1 flag for one level of a category.

    With a `definition` it is the user's formula instead, and `column` is the first that the formula uses.
    """

    name: str
    column: str
    per: str | None = None
    per_second: bool = False
    level: str | None = None
    is_config: bool = False
    definition: str | None = None  # such as "ipc = instructions / cycles"

    @property
    def is_users(self) -> bool:
        return self.definition is not None

    @property
    def columns(self) -> tuple[str, ...]:
        if self.definition is not None:
            return parse(self.definition).columns
        return (self.column,) if self.per is None else (self.column, self.per)

    @property
    def formula(self) -> str:
        if self.definition is not None:
            return parse(self.definition).expression
        if self.level is not None:
            return f"1 where {self.column} is {self.level}"
        ratio = " / ".join(self.columns)
        return f"{ratio} / wall time" if self.per_second else ratio

    def renamed(self, names: Mapping[str, str]) -> "Feature":
        """The same feature, for a table that calls the columns otherwise."""
        return replace(
            self,
            column=names[self.column],
            per=None if self.per is None else names[self.per],
            definition=None if self.definition is None else parse(self.definition).renamed(names).text,
        )

    def values(self, data: Measurements) -> Floats:
        if self.definition is not None:
            return parse(self.definition).values(data.numbers)
        if self.level is not None:
            return (data.table.labels(self.column) == self.level).to_numpy().astype(float)
        values = data.numbers[self.column].to_numpy(float)
        if self.per is not None:
            below = data.numbers[self.per].to_numpy(float)
            values = values / np.where(below > 0, below, np.nan)
        return values / data.wall if self.per_second else values


def feature_matrix(features: Sequence[Feature], data: Measurements) -> Floats:
    """Shape (rows of the table, features), with NaN where a counter is missing."""
    matrix = np.empty((len(data.wall), len(features)))
    for index, feature in enumerate(features):
        matrix[:, index] = feature.values(data)
    return matrix


def as_given(data: Measurements, role: Role) -> list[Feature]:
    return [Feature(name, name) for name in with_role(data.columns, role)]


def configuration(data: Measurements) -> list[Feature]:
    """Each setting that is a number, and a flag for each level of one that is a category."""
    features = []
    for name in with_role(data.columns, *CONFIGURATION):
        if name in with_role(data.columns, Role.CONFIG_CATEGORY):
            levels = sorted(data.table.labels(name).dropna().unique())
            features += [Feature(f"{name} = {level}", name, level=level, is_config=True) for level in levels]
        else:
            features.append(Feature(name, name, is_config=True))
    return features


def totals(data: Measurements) -> list[Feature]:
    return [Feature(_label(name), name) for name in with_role(data.columns, *COUNTS)]


def per_second(data: Measurements) -> list[Feature]:
    """A feature for each count over the wall time, or the totals in a table with no wall time."""
    if not np.isfinite(data.wall).any():
        return totals(data)
    return [Feature(f"{_label(name)} per second", name, per_second=True) for name in with_role(data.columns, *COUNTS)]


def per_cycle(data: Measurements) -> list[Feature]:
    cycles = data.column(Role.CYCLES)
    return [Feature(f"{_label(name)} per cycle", name, cycles) for name in with_role(data.columns, Role.COUNTER)]


def per_instruction(data: Measurements, instructions: str) -> list[Feature]:
    features = []
    if cycles := data.column(Role.CYCLES):
        features.append(Feature("instructions per cycle", instructions, cycles))
    for name in with_role(data.columns, Role.COUNTER):
        features.append(Feature(f"{_label(name)} per instruction", name, instructions))
    return features


def work_done(data: Measurements, target: str) -> list[Feature]:
    """Counts per instruction and the instructions themselves, for a target that grows with the amount of work."""
    instructions = data.column(Role.INSTRUCTIONS)
    if instructions is None or instructions == target:
        return totals(data)
    return [*per_instruction(data, instructions), Feature("instructions", instructions)]


# Each standard ratio, and the quantities above and below its line.
RATIOS = {
    "L1 data miss ratio": ("l1d_misses", "l1d_accesses"),
    "L1 instruction miss ratio": ("l1i_misses", "l1i_accesses"),
    "L2 miss ratio": ("l2_misses", "l2_accesses"),
    "L3 miss ratio": ("l3_misses", "l3_accesses"),
    "branch misprediction ratio": ("branch_misses", "branches"),
    "flops per memory access": ("flops", "l1d_accesses"),
}


def standard_ratios(data: Measurements) -> list[Feature]:
    events = known_events(data)
    return [
        Feature(name, events[above], events[below])
        for name, (above, below) in RATIOS.items()
        if above in events and below in events
    ]


def _label(column: str) -> str:
    quantity = quantity_of(column)
    return label_of(quantity) if quantity else column


def distinctly_named(features: list[Feature]) -> list[Feature]:
    """The same features, with those that share a name called by their formulas."""
    taken = [feature.name for feature in features]
    return [replace(f, name=f.formula) if taken.count(f.name) > 1 else f for f in features]
