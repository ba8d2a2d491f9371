"""What every target can say. A model learns its log10, and `scale` leads back to the user's units."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from enum import Enum, auto
from typing import ClassVar, Protocol, Self

import numpy as np

from perfkit.arrays import Floats, Ints, Mask
from perfkit.errors import PerfkitError
from perfkit.runs import features
from perfkit.runs.features import Feature
from perfkit.runs.measurements import Measurements, text_in_numbers
from perfkit.runs.roles import with_role
from perfkit.runs.settings import CONFIGURATION, TEXTUAL, Column, Divisor, Role
from perfkit.tables.columns.plain import in_words
from perfkit.tables.columns.words import find


class Trained(Protocol):
    """What a saved model remembers of how its training runs were measured."""

    @property
    def peak_ghz(self) -> float | None: ...
    @property
    def divisor(self) -> Divisor: ...
    @property
    def roles(self) -> tuple[tuple[str, Role], ...]: ...
    @property
    def needs(self) -> tuple[str, ...]: ...


@dataclass(frozen=True)
class Need:
    """A measurement that a target is worked out from. It knows whether a table has it, and which new runs lack it."""

    role: Role
    in_table: str  # follows "eta needs"
    in_run: str  # follows "no usable"
    values: Callable[[Measurements], Floats]

    def is_absent(self, data: Measurements) -> bool:
        return bool(np.isnan(self.values(data)).all())

    def columns(self, data: Measurements, rows: Ints) -> list[str]:
        """Where the training rows had it from."""
        return with_role(data.columns, self.role)

    def gaps(self, data: Measurements, trained: Trained) -> Mask:
        """The new runs that lack it."""
        return np.isnan(self.values(data))


class _Clock(Need):
    """A clock that was set or assumed is kept with the model. One from a column must come with new runs."""

    def columns(self, data: Measurements, rows: Ints) -> list[str]:
        return super().columns(data, rows) if data.clock_source == "column" else []

    def gaps(self, data: Measurements, trained: Trained) -> Mask:
        if trained.peak_ghz is None and data.clock_source != "column":
            return np.ones(len(data.clock), bool)
        return super().gaps(data, trained)


class _Cores(Need):
    """Only counts that are summed over cores need a core count. CPU time over wall time can stand in for it."""

    def columns(self, data: Measurements, rows: Ints) -> list[str]:
        if (data.divisor[rows] == 1).all():
            return []
        cores = super().columns(data, rows)
        if cores and data.numbers[cores].notna().all(axis=None):
            return cores
        return with_role(data.columns, Role.CPU_TIME)

    def gaps(self, data: Measurements, trained: Trained) -> Mask:
        roles = dict(trained.roles)
        had_cores = any(roles[name] in (Role.CORES, Role.CPU_TIME) for name in trained.needs)
        if trained.divisor == "cores" and not had_cores:  # it was trained on summed counts that were never divided
            return np.zeros(len(data.cores), bool)
        return data.summed & np.isnan(data.cores)


CYCLES = Need(Role.CYCLES, "cycles", "cycle count", lambda data: data.cycles)
INSTRUCTIONS = Need(Role.INSTRUCTIONS, "instructions", "instruction count", lambda data: data.instructions)
WALL_TIME = Need(Role.WALL_TIME, "a wall time", "runtime", lambda data: data.wall)
CLOCK = _Clock(Role.CLOCK, "a clock", "clock", lambda data: data.clock)
CORES = _Cores(Role.CORES, "a core count", "core count", lambda data: data.divisor)


class Clue(Enum):
    """A sort of column that gives some targets away."""

    TIMES = auto()  # times, and what is made of them: rates per second and speedups
    TIMESTAMPS = auto()
    CYCLES = auto()  # the cycle count itself
    MADE_OF_CYCLES = auto()  # ratios per cycle, and other counts of cycles


@dataclass(frozen=True)
class Target:
    """As it stands, a column that is learnt as it was measured. Each kind of target changes what differs.

    The two fields are keys of a model file, so a subclass adds none.
    """

    name: str  # "eta", "cpi" or a column
    kind: str  # its class's KIND

    KIND: ClassVar[str]
    needs: ClassVar[tuple[Need, ...]] = ()  # what it is worked out from
    may_not_see: ClassVar[frozenset[Clue]] = frozenset()
    sign: ClassVar[int] = 1  # -1 where a higher target means a lower measured quantity
    follows_wall_time: ClassVar[bool] = False  # so noise in the wall time is noise in the target
    is_share_of_clock: ClassVar[bool] = False  # so the peak clock and the divisor matter, and it should not pass 1

    # Choosing it

    @classmethod
    def suggested(cls, data: Measurements) -> list[str]:
        """The names of this kind that are worth predicting unasked, the likeliest first."""
        return []

    @classmethod
    def accepts(cls, wanted: str, data: Measurements) -> bool:
        """Whether the name that the user gave means a target of this kind."""
        return cls.is_kind_of(column_called(wanted, data), data)

    @classmethod
    def is_kind_of(cls, column: str, data: Measurements) -> bool:
        raise NotImplementedError

    @classmethod
    def named(cls, wanted: str, data: Measurements) -> Self:
        name = column_called(wanted, data)
        if name not in data.numbers:
            cause = f"The target “{name}” in {data.table.name} holds text."
            raise PerfkitError(cause, "Choose a column of numbers.", option="target")
        if bad := [cell for cell in data.table.bad_cells if cell.column == name]:
            raise text_in_numbers(data.table, name, bad[0].row, bad[0].text, len(bad) - 1)
        return cls(name, cls.KIND)

    @classmethod
    def lacks(cls, data: Measurements) -> str:
        """What the table would have to hold besides, in words. Empty if nothing."""
        return " and ".join(need.in_table for need in cls.needs if need.is_absent(data))

    # Its values

    @property
    def columns(self) -> tuple[str, ...]:
        """The columns that it reads by their names, and not by their roles."""
        return (self.name,)

    def measured(self, data: Measurements) -> Floats:
        """The quantity that the error is measured on, per row."""
        values = data.numbers[self.name].to_numpy(float)
        return np.where(values > 0, values, np.nan)

    def scale(self, data: Measurements) -> Floats:
        """Per row, the factor in: measured = scale x 10^(sign x log target). It never needs the measured value."""
        return np.ones(len(data.wall))

    @property
    def scale_needs(self) -> tuple[Need, ...]:
        """What `scale` reads, and so what a run must bring to be predicted."""
        return ()

    def log_values(self, data: Measurements) -> Floats:
        return self.sign * np.log10(self.measured(data) / self.scale(data))

    # Its features

    def counter_features(self, data: Measurements) -> list[Feature]:
        """The form in which the model sees the counts and rates."""
        raise NotImplementedError

    def hidden_columns(self, data: Measurements) -> set[str]:
        """The target's own columns, which no feature may use."""
        return {self.name}

    def features(self, data: Measurements) -> list[Feature]:
        """All that the column roles allow, before any check for give-aways."""
        hidden = self.hidden_columns(data)
        found = self.counter_features(data) + features.as_given(data, Role.METRIC) + features.configuration(data)
        return features.distinctly_named([feature for feature in found if hidden.isdisjoint(feature.columns)])

    # New runs

    def needed_columns(self, data: Measurements, rows: Ints) -> list[str]:
        """The columns of the training table that scale a prediction."""
        return [name for need in self.scale_needs for name in need.columns(data, rows)]

    def why_unscalable(self, data: Measurements, trained: Trained) -> dict[str, Mask]:
        """For each thing that scales a prediction, the new runs that lack it."""
        return {f"no usable {need.in_run}": need.gaps(data, trained) for need in self.scale_needs}

    def measured_in(self, data: Measurements, found: Mapping[str, str]) -> Floats:
        """`measured` for new runs, which may lack it. `found` gives their name for each of the model's columns."""
        column = found.get(self.name)
        if column is None or column not in data.numbers:
            return np.full(len(data.wall), np.nan)
        return replace(self, name=column).measured(data)

    # Its wording

    @property
    def words(self) -> str:
        """Its name for sentences: "clock efficiency", "power"."""
        return in_words(self.name)

    @property
    def quantity(self) -> str:
        """What the error is measured on, for sentences."""
        return self.words

    @property
    def axis(self) -> str:
        """The same, for axes and column headings."""
        return self.name

    @property
    def formula(self) -> str:
        return self.name

    def definition(self) -> list[str]:
        """A sentence that says what the name stands for, unless it is just a column."""
        return []

    def assumptions(self, data: Measurements) -> list[str]:
        """What was taken for granted in working it out, in sentences."""
        return []

    def prediction_notes(self, data: Measurements, trained: Trained) -> list[str]:
        """The same, for turning a model's output into predictions for new runs."""
        return []


def column_called(wanted: str, data: Measurements) -> str:
    return find(wanted, data.table.frame.columns, "column", data.table.name)


def varying_columns(data: Measurements, *roles: Role) -> list[Column]:
    """The measured columns that could be a target: mostly above zero, and not constant. Of these roles, if given."""
    found = []
    for column in data.columns:
        if column.role in (*TEXTUAL, *CONFIGURATION, Role.PASS_TIME) or (roles and column.role not in roles):
            continue
        values = data.numbers[column.name]
        if (values > 0).mean() > 0.5 and values.nunique() > 1:
            found.append(column)
    return found
