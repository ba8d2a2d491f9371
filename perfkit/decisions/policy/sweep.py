"""The runs that a policy rests on: which settings it chooses, their default, and where the others are held."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import pandas as pd

from perfkit.arrays import Ints
from perfkit.decisions.forecasting.grid import Grid, is_same_level, level_text
from perfkit.decisions.picks import changes_the_work
from perfkit.errors import PerfkitError
from perfkit.runs.costs import require
from perfkit.runs.measured import MeasuredRuns, label
from perfkit.tables.columns import Term, meaning
from perfkit.tables.columns.units import clock_unit
from perfkit.tables.columns.words import find, words
from perfkit.wording import listing

Device = Literal["cpu", "gpu"]
Clock = Literal["cpu", "gpu", "gpu_memory"]

GPU_CLOCKS: tuple[Clock, ...] = ("gpu", "gpu_memory")
MOST_LEVELS = 400
MOST_APPS = 1000
COMMON = 0.75  # of the applications at the best-covered levels of the other settings
WORDS_FOR_GPUS = {"gpu", "sm", "gr", "graphics", "sclk"}
SWEEP_IT = "Run each application at two or more clocks or power caps, with everything else the same."


@dataclass(frozen=True, eq=False)
class Sweep:
    """Each application's runs at one level of the other settings. A level is a place in `grid`."""

    runs: MeasuredRuns
    grid: Grid  # of the settings that the policy chooses
    default: int
    apps: list[str]
    held: list[dict[str, Any]]  # each application's other settings, of those that vary
    rows: Ints  # of `runs`
    app_of_row: Ints
    level_of_row: Ints

    @property
    def usually_held(self) -> dict[str, Any]:
        """The commonest levels of the other settings."""
        labels = [label(one) for one in self.held]
        return self.held[labels.index(max(labels, key=labels.count))]

    def is_clock(self, axis: int) -> bool:
        name = self.grid.columns[axis]
        return self.grid.numeric[axis] and (name == self.runs.clock_column or meaning(name).is_frequency)

    def megahertz(self, axis: int, level: int) -> float:
        """A clock's level in MHz. Where its name states no unit, the size of its highest level does."""
        unit = meaning(self.grid.columns[axis]).unit or clock_unit(float(self.grid.levels(axis)[-1]))
        return float(self.grid.configurations[level][axis]) * unit.factor / 1e6

    def label(self, level: int) -> str:
        """A level for a reader: "2200 MHz", "975 MHz, memory 810 MHz", or "power cap 200 W"."""
        clocks = self.clocks()
        if len(clocks) == 1 and self.is_clock(0):
            return f"{self.megahertz(0, level):.6g} MHz"
        if len(clocks) == 2 and set(clocks) == {"gpu", "gpu_memory"}:
            core, memory = (self.megahertz(clocks.index(clock), level) for clock in GPU_CLOCKS)
            return f"{core:.6g} MHz, memory {memory:.6g} MHz"
        return self.grid.in_words(level)

    def clocks(self, device: Device | None = None) -> list[Clock | None]:
        """Which of Slurm's clocks each chosen setting is, or None. A clock beside a memory clock is a GPU's."""
        has_memory_clock = any(_is_memory_clock(name) for name in self.runs.settings.columns)
        found: list[Clock | None] = []
        for axis, name in enumerate(self.grid.columns):
            named = set(words(name).split())
            on_gpu = device == "gpu" or (device is None and has_memory_clock)
            if not self.is_clock(axis):
                found.append(None)
            elif _is_memory_clock(name):
                found.append("gpu_memory" if on_gpu else None)
            elif meaning(name).says(Term.OTHER_CLOCK):
                found.append(None)
            elif "cpu" not in named and (on_gpu or named & WORDS_FOR_GPUS):
                found.append("gpu")
            else:
                found.append("cpu")
        return found


def _is_memory_clock(name: str) -> bool:
    return meaning(name).is_frequency and meaning(name).says(Term.MEMORY_CLOCK)


def varying_settings(runs: MeasuredRuns) -> list[str]:
    """The settings that some application was run at several levels of, and that a policy may choose."""
    levels = runs.settings.groupby(runs.apps).nunique().max()
    return [name for name in runs.settings.columns if levels[name] > 1 and not _is_the_users(name)]


def _is_the_users(setting: str) -> bool:
    return changes_the_work(setting) or meaning(setting).says(Term.NODES)


def usual_settings(runs: MeasuredRuns) -> list[str]:
    """What is chosen unless the user says: the clocks that Slurm can set, or else other clocks and power caps."""
    varying = varying_settings(runs)
    clocks = [name for name in varying if name == runs.clock_column or meaning(name).is_frequency]
    settable = [name for name in clocks if _is_memory_clock(name) or not meaning(name).says(Term.OTHER_CLOCK)]
    caps = [name for name in varying if meaning(name).says(Term.KNOB) and meaning(name).says(Term.POWER)]
    return settable or [*clocks, *caps]


def why_no_policy(runs: MeasuredRuns) -> PerfkitError | None:
    """Why the table gives no policy with the usual settings, and what to collect. None if it does. Fits nothing."""
    try:
        read_sweep(runs)
    except PerfkitError as problem:
        return problem
    return None


def read_sweep(runs: MeasuredRuns, chosen: Sequence[str] = (), default: Mapping[str, object] | None = None) -> Sweep:
    """The sweep of the `chosen` settings.

    `default` gives the levels in use today, of those or of other settings. What it leaves out is the highest.
    """
    name = runs.table.name
    require(runs.costs, "time", name, "an energy policy")
    require(runs.costs, "power", name, "an energy policy")
    columns = _chosen_columns(runs, chosen)
    given = {find(key, runs.settings.columns, "setting", name): value for key, value in (default or {}).items()}
    others = [one for one in runs.settings.columns if one not in columns and runs.settings[one].nunique() > 1]

    usable = np.isfinite(runs.costs.time + runs.costs.power) & runs.settings[columns].notna().all(axis=1)
    frame = runs.settings[usable]
    for column, value in given.items():
        if column not in columns:
            frame = frame[_is_at(frame, column, value, name)]
    frame, leading = _at_one_level_of_the_others(runs, frame, columns, others)

    configurations = list(frame[columns].itertuples(index=False, name=None))
    numeric = tuple(frame[column].dtype.kind == "f" for column in columns)
    grid = Grid(tuple(columns), numeric, tuple(sorted(set(configurations))))
    rows = frame.index.to_numpy(np.intp)
    app_of_row, apps = pd.factorize(runs.apps[rows])
    if len(grid) > MOST_LEVELS or len(apps) > MOST_APPS:
        raise PerfkitError(
            f"{name} has {len(apps):,} applications at {len(grid):,} levels of {listing(columns)}. The limits of a "
            f"policy are {MOST_APPS:,} and {MOST_LEVELS}.",
            "Choose the clock that was asked for, not the one that was reached, or exclude applications.",
        )
    first_rows = np.unique(app_of_row, return_index=True)[1]
    held = [{other: frame[other].iloc[row] for other in others} for row in first_rows]
    levels = np.array([grid.places[one] for one in configurations], np.intp)
    return Sweep(runs, grid, _default(grid, leading, given, name), list(apps), held, rows, app_of_row, levels)


def _chosen_columns(runs: MeasuredRuns, chosen: Sequence[str]) -> list[str]:
    name, varying = runs.table.name, varying_settings(runs)
    if not chosen or runs.settings.columns.empty:
        if usual_settings(runs):
            return usual_settings(runs)
        remedy = SWEEP_IT
        if varying:
            remedy += f" Or name another setting to choose, such as {varying[0]} (on the Energy page, or with --set)."
        raise PerfkitError(f"In {name}, no clock or power cap varies within an application.", remedy, option="set")
    columns = list(dict.fromkeys(find(one, runs.settings.columns, "setting", name) for one in chosen))
    for column in columns:
        if _is_the_users(column):
            cause = f"{column} says how large a job is, which is not for a policy to choose."
            raise PerfkitError(cause, "Name a clock or a power cap.", option="set")
        if column not in varying:
            raise PerfkitError(f"In {name}, {column} does not vary within any application.", SWEEP_IT, option="set")
    return columns


def _is_at(frame: pd.DataFrame, column: str, value: object, table_name: str) -> "pd.Series[bool]":
    levels = sorted(frame[column].dropna().unique())
    same = [level for level in levels if is_same_level(value, level)]
    if not same:
        raise PerfkitError(
            f"The default {column}={str(value)[:60]} is not among the levels that {table_name} was measured at.",
            f"Give one of {listing(map(level_text, levels), 20)}, or add runs there.",
            option="default",
        )
    return frame[column].isin(same)


def _at_one_level_of_the_others(
    runs: MeasuredRuns, frame: pd.DataFrame, columns: list[str], others: list[str]
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Each application's rows at the highest commonly swept levels of the other settings, and the rows at the first.

    An application with no sweep there, such as one with inputs of its own, takes the next levels that it has.
    """
    context = pd.Series(0, frame.index)
    if others:
        context = frame.groupby(others, dropna=False, sort=False).ngroup()
    cells = pd.DataFrame({"app": runs.apps[frame.index], "context": context, "level": frame.groupby(columns).ngroup()})
    cells["is_swept"] = cells.groupby(["app", "context"])["level"].transform("nunique") > 1
    if not cells["is_swept"].any():
        cause = f"In {runs.table.name}, no application has a time and a power at two levels of {listing(columns)}"
        if others:
            remedy = (
                f"{SWEEP_IT} If another setting only follows it, ignore that one (on the Data page, or with --ignore)."
            )
            raise PerfkitError(f"{cause} with the same {listing(others)}.", remedy, option="set")
        raise PerfkitError(f"{cause}.", SWEEP_IT, option="set")
    swept_apps = cells["app"].where(cells["is_swept"]).groupby(context).nunique()
    numbers = frame[others].select_dtypes("number").groupby(context).first()
    merits = [swept_apps >= COMMON * swept_apps.max(), *(numbers[name] for name in numbers), swept_apps]
    merit = pd.concat(merits, axis=1, ignore_index=True)
    order = merit.sort_values(list(merit.columns), ascending=False, kind="stable").index
    cells["rank"] = order.get_indexer(pd.Index(context))
    best = cells.sort_values(["is_swept", "rank"], ascending=[False, True]).groupby("app")["context"].first()
    return frame[context == cells["app"].map(best)], frame[context == order[0]]


def _default(grid: Grid, frame: pd.DataFrame, given: Mapping[str, object], table_name: str) -> int:
    for column, is_numeric in zip(grid.columns, grid.numeric, strict=True):
        if column in given:
            frame = frame[_is_at(frame, column, given[column], table_name)]
        elif not is_numeric:
            raise PerfkitError(
                f"The table does not say which {column} is in use today.",
                f"Name the default (on the Energy page, or with --default {label({column: frame[column].iloc[0]})}).",
                option="default",
            )
    return grid.places[max(frame[list(grid.columns)].itertuples(index=False, name=None))]
