"""What the user has said about a table. Whatever is left unsaid is guessed."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from enum import StrEnum
from typing import Literal

import pandas as pd

from perfkit.tables.columns import meaning
from perfkit.tables.columns.units import UNITS


class Role(StrEnum):
    APPLICATION = "application"
    WALL_TIME = "wall_time"
    PASS_TIME = "pass_time"
    CPU_TIME = "cpu_time"
    CYCLES = "cycles"
    INSTRUCTIONS = "instructions"
    COUNTER = "counter"
    RATE = "rate"  # a count per second
    METRIC = "metric"  # a ratio or a property of the run, used as it stands
    CONFIG_NUMBER = "config_number"
    CONFIG_CATEGORY = "config_category"
    CLOCK = "clock"
    CORES = "cores"
    REPEAT = "repeat"
    OUTCOME = "outcome"  # power, energy, speedup: a possible target, never a feature
    IGNORED = "ignored"


SINGLE = (Role.APPLICATION, Role.WALL_TIME, Role.CPU_TIME, Role.CYCLES, Role.INSTRUCTIONS, Role.CLOCK)
RUN_TIMES = (Role.WALL_TIME, Role.PASS_TIME)
COUNTS = (Role.CYCLES, Role.INSTRUCTIONS, Role.COUNTER)
CONFIGURATION = (Role.CONFIG_NUMBER, Role.CONFIG_CATEGORY, Role.CLOCK, Role.CORES)
TEXTUAL = (Role.APPLICATION, Role.CONFIG_CATEGORY, Role.REPEAT, Role.IGNORED)

TwinsChoice = Literal["together", "apart"]
Divisor = Literal["one", "cores"]
TimeUnit = Literal["ns", "us", "ms", "s", "min", "h"]
TIME_UNITS: dict[TimeUnit, str] = {
    "ns": "nanoseconds",
    "us": "microseconds",
    "ms": "milliseconds",
    "s": "seconds",
    "min": "minutes",
    "h": "hours",
}
FeatureFunction = Callable[[pd.DataFrame], pd.DataFrame]


def function_name(function: FeatureFunction) -> str:
    return str(getattr(function, "__name__", type(function).__name__))


@dataclass(frozen=True)
class DataSettings:
    """How a table becomes runs."""

    roles: tuple[tuple[str, Role], ...] = ()  # (column, role), overriding the guess
    target: str | None = None  # "eta", "cpi", a column, a formula, or the name of one of `formulas`
    peak_ghz: float | None = None
    divisor: Divisor | None = None  # "one" for per-rank counts, "cores" for summed ones
    exclude_apps: tuple[str, ...] = ()
    exclude_rows: tuple[int, ...] = ()  # rows of the table as read, counted from 1
    families: tuple[tuple[str, ...], ...] = ()  # applications that are held out together
    twins: TwinsChoice = "together"  # "apart" holds out one name at a time, which flatters every error
    keep_failed: bool = False  # use the runs that an exit code or a status reports as failed
    time_unit: TimeUnit | None = None  # of the wall and pass times, whatever their names say
    # Ignored for losing in a choice of counters. Every application had a say in that, so no error is held out after it.
    dropped_counters: tuple[str, ...] = ()
    formulas: tuple[str, ...] = ()  # features, each written "name = arithmetic on columns"
    only_formulas: bool = False  # without the built-in features
    functions: tuple[FeatureFunction, ...] = ()  # more features. Code is never stored: it comes only from Python

    @property
    def why_not_held_out(self) -> str | None:
        """Why no error under these settings is that of a new application, or None if it is."""
        if not self.dropped_counters:
            return None
        return (
            "The counters that you kept were chosen on these same applications, so errors with them are too low, "
            "and are not held-out errors. Plan's Counters tab and perfkit counters give the held-out one."
        )

    @property
    def scored_on(self) -> str:
        """What an error under these settings is the error on. `Runs.scored_on` also knows if there are twins."""
        if self.dropped_counters:
            return "the applications that chose the counters"
        return "these applications" if self.twins == "apart" else "a new application"

    def seconds_in(self, column: str) -> float:
        """What 1 is worth in a column of wall or pass times."""
        return UNITS[self.time_unit].factor if self.time_unit else meaning(column).seconds

    @property
    def formula_names(self) -> list[str]:
        return [formula.partition("=")[0].strip() for formula in self.formulas]

    def with_formulas(self, formulas: Iterable[str]) -> "DataSettings":
        """The settings with these formulas. A target that named one goes with it, and "only formulas" with the last."""
        changed = replace(self, formulas=tuple(formulas))
        if self.target in self.formula_names and self.target not in changed.formula_names:
            changed = replace(changed, target=None)
        return replace(changed, only_formulas=self.only_formulas and bool(changed.formulas))

    def with_roles(self, changes: Mapping[str, Role]) -> "DataSettings":
        """Override more roles. A role that only one column can hold moves to its new column."""
        moved = {role for role in changes.values() if role in SINGLE}
        kept = {column: role for column, role in self.roles if role not in moved}
        return replace(self, roles=tuple((kept | dict(changes)).items()))


@dataclass(frozen=True)
class Column:
    """A column of a table, with its role."""

    name: str
    role: Role
    why: str  # a few words for people
    chosen: bool = False  # by the user
    unconfirmed: bool = False  # nothing recognised its name, unit or values, so its role rests on its size alone
    too_many_labels: bool = False  # it would be a category, and is ignored for that alone
