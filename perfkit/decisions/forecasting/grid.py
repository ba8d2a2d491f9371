"""The configurations that are forecast across. Elsewhere a configuration is its place in the grid."""

import math
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from perfkit.arrays import Floats, Ints, Mask
from perfkit.errors import PerfkitError
from perfkit.tables.columns.plain import configuration_in_words, level_in_words
from perfkit.tables.columns.words import find
from perfkit.wording import listing

Level = float | str
Configuration = tuple[Level, ...]


def level_text(level: Level) -> str:
    return level if isinstance(level, str) else f"{level:.15g}"


def is_same_level(given: object, level: Level) -> bool:
    """Whether what the user typed, or a cell of another table, means this level."""
    if str(given).strip() == level_text(level):
        return True
    try:
        return float(str(given)) == float(level)
    except ValueError:
        return False


@dataclass(frozen=True)
class Tied:
    """A setting that another decides, as a machine does its one clock. It is shown and may be named, but is no axis."""

    name: str
    by: str  # one of the grid's columns
    numeric: bool
    levels: tuple[tuple[str, str], ...]  # (a level of that column, this setting's level there), as text

    def at(self, level: Level) -> Level | None:
        own = dict(self.levels).get(level_text(level))
        if own is not None and self.numeric:
            return float(own)
        return own


@dataclass(frozen=True)
class Grid:
    columns: tuple[str, ...]
    numeric: tuple[bool, ...]
    configurations: tuple[Configuration, ...]
    fixed: tuple[tuple[str, str], ...] = ()  # (setting, the one value that it has in every run)
    tied: tuple[Tied, ...] = ()

    def __len__(self) -> int:
        return len(self.configurations)

    @cached_property
    def places(self) -> dict[Configuration, int]:
        return {configuration: place for place, configuration in enumerate(self.configurations)}

    def levels(self, axis: int) -> list[Level]:
        return self._levels[axis]

    @cached_property
    def _levels(self) -> list[list[Level]]:
        return [sorted(set(levels)) for levels in zip(*self.configurations, strict=True)]

    @property
    def names(self) -> list[str]:
        """Every setting that varies: the columns, and then the tied ones."""
        return [*self.columns, *(one.name for one in self.tied)]

    def in_full(self, configuration: Configuration) -> dict[str, Level]:
        """The level of each column, and of each tied setting that is known there."""
        levels = dict(zip(self.columns, configuration, strict=True))
        tied = {one.name: one.at(levels[one.by]) for one in self.tied}
        return levels | {name: level for name, level in tied.items() if level is not None}

    def describe(self, configuration: Configuration) -> str:
        """As options, links and JSON name it: "freq_mhz=2000, cores=18"."""
        return ", ".join(f"{name}={level_text(level)}" for name, level in self.in_full(configuration).items())

    def label(self, place: int) -> str:
        return self.describe(self.configurations[place])

    def in_words(self, where: int | Configuration) -> str:
        """A place or a configuration for a reader: "2000 MHz, 18 cores"."""
        return configuration_in_words(self.in_full(where if isinstance(where, tuple) else self.configurations[where]))

    @cached_property
    def words_of_label(self) -> dict[str, str]:
        return {self.label(place): self.in_words(place) for place in range(len(self))}

    def settings(self, place: int) -> dict[str, Level]:
        """Whole numbers are given as integers, as the table has them."""
        levels = self.in_full(self.configurations[place])
        return {name: int(v) if isinstance(v, float) and v.is_integer() else v for name, v in levels.items()}

    def free_levels(self, place: int) -> dict[str, Level]:
        """As `settings`, less the tied ones."""
        return {name: level for name, level in self.settings(place).items() if name in self.columns}

    def frame(self) -> pd.DataFrame:
        return pd.DataFrame([self.settings(place) for place in range(len(self))])

    def parse(self, settings: Mapping[str, object]) -> Configuration:
        """A configuration from a value for each column. It need not be one that was measured."""
        levels = self.parse_some(settings)
        if lacking := [name for axis, name in enumerate(self.columns) if axis not in levels]:
            raise PerfkitError(
                f"The configuration has no value for {listing(lacking)}.",
                f"Give every setting, such as {self.label(len(self) - 1)}.",
            )
        return tuple(levels.values())

    def matching(self, levels: Mapping[int, Level]) -> Mask:
        """Which configurations have these levels, given by axis."""
        return np.array([all(one[axis] == level for axis, level in levels.items()) for one in self.configurations])

    def categories(self, levels: Mapping[int, Level]) -> dict[int, Level]:
        """Those of the levels that are no numbers, such as a machine's name."""
        return {axis: level for axis, level in levels.items() if not self.numeric[axis]}

    def some_in_words(self, levels: Mapping[int, Level]) -> str:
        return configuration_in_words({self.columns[axis]: level for axis, level in levels.items()})

    def parse_some(self, settings: Mapping[str, object]) -> dict[int, Level]:
        """The level of each setting that is given, by axis."""
        fixed = dict(self.fixed)
        given = {find(name, [*self.names, *fixed], "setting", "The forecast"): v for name, v in settings.items()}
        for name, only in fixed.items():
            if name in given and not is_same_level(given[name], only):
                raise PerfkitError(
                    f"Every run has {name}={only}, so nothing is known of {name}={given[name]}.",
                    f"Leave {name} out, or add runs with other values of it.",
                )
        for one in self.tied:
            if one.name in given:
                given[one.by] = self._deciding_level(one, given)
        return {axis: self._level(axis, given[name]) for axis, name in enumerate(self.columns) if name in given}

    def _deciding_level(self, tied: Tied, given: Mapping[str, object]) -> str:
        """The one level of the deciding setting that goes with what is given."""
        fitting = [level for level, own in tied.levels if is_same_level(given[tied.name], own)]
        if tied.by in given:
            fitting = [level for level in fitting if is_same_level(given[tied.by], level)]
        if len(fitting) == 1:
            return fitting[0]
        pairs = listing(f"{own} at {tied.by}={level}" for level, own in tied.levels)
        raise PerfkitError(
            f"In every run {tied.by} decides {tied.name}, which is {pairs}. So {tied.name}={given[tied.name]} cannot "
            "be chosen apart from it.",
            f"Give {tied.by} and leave {tied.name} out, or add runs that vary them apart.",
        )

    def _level(self, axis: int, given: object) -> Level:
        if not self.numeric[axis]:
            levels = self.levels(axis)
            if str(given) in levels:
                return str(given)
            return next((level for level in levels if is_same_level(given, level)), str(given))
        try:
            number = float(str(given))
        except ValueError:
            number = math.nan
        if not math.isfinite(number):
            cause = f"{self.columns[axis]} is a number, and “{str(given)[:60]}” is not."
            raise PerfkitError(cause, f"Give one such as {level_text(self.levels(axis)[-1])}.")
        return number

    def find(self, settings: Mapping[str, object]) -> int:
        """The place of a configuration. A setting that the others decide may be left out."""
        matches = np.flatnonzero(self.matching(self.parse_some(settings)))
        if len(matches) == 1:
            return int(matches[0])
        configuration = self.parse(settings)
        raise PerfkitError(
            f"The table's applications were not run at {self.in_words(configuration)}.",
            f"Choose a configuration that they share. {self.choices()}",
            option="origin",
        )

    def choices(self) -> str:
        parts = [f"{name} has {listing(map(level_text, self.levels(a)), 20)}" for a, name in enumerate(self.columns)]
        return "; ".join(parts) + "."

    def lines(self, axis: int) -> dict[Configuration, list[int]]:
        """The places along one setting, in rising order, by the levels of the other settings."""
        return self._lines[axis]

    @cached_property
    def _lines(self) -> list[dict[Configuration, list[int]]]:
        found: list[dict[Configuration, list[int]]] = [{} for _ in self.columns]
        for one, place in sorted(self.places.items()):
            for axis, lines in enumerate(found):
                lines.setdefault(one[:axis] + one[axis + 1 :], []).append(place)
        return found

    def product(self, columns: list[str]) -> Floats:
        """The log of the product of those of these settings that the grid has."""
        numeric = [*self.numeric, *(one.numeric for one in self.tied)]
        names = [name for name, is_number in zip(self.names, numeric, strict=True) if is_number and name in columns]
        rows = map(self.in_full, self.configurations)
        levels = np.array([[row.get(name, np.nan) for name in names] for row in rows], float)
        logs: Floats = np.log(np.where(levels > 0, levels, np.nan)).sum(axis=1)
        return logs

    @cached_property
    def _positions(self) -> Floats:
        """Numeric levels run from 0 to 1 by rank, which suits even steps and doublings alike."""
        ranks = self.frame()[list(self.columns)].rank(method="dense").to_numpy(float) - 1
        positions: Floats = np.where(self.numeric, ranks / np.maximum(1, ranks.max(axis=0)), ranks)
        return positions

    def distances(self, places: Ints) -> Floats:
        """From every configuration to each of these. A setting's whole range, or another category, counts 1."""
        apart = np.abs(self._positions[:, None] - self._positions[places])
        total: Floats = np.minimum(apart, 1).sum(axis=2)
        return total


Weights = dict[Configuration, float]


def weights_for(grid: Grid, known: Collection[Configuration], wanted: Configuration) -> Weights | None:
    """The known configurations around `wanted`, each with its weight. None where they do not surround it.

    The weights interpolate linearly in the logs of the levels.
    """
    return _between(grid, known, wanted, [axis for axis, numeric in enumerate(grid.numeric) if numeric])


def _between(grid: Grid, known: Collection[Configuration], wanted: Configuration, axes: list[int]) -> Weights | None:
    if wanted in known:
        return {wanted: 1.0}
    if not axes:
        return None
    axis, others = axes[0], axes[1:]
    if on_this_level := _between(grid, known, wanted, others):
        return on_this_level
    level, levels = float(wanted[axis]), [float(one) for one in grid.levels(axis)]

    def nearest(candidates: list[float]) -> tuple[float, Weights] | None:
        for candidate in candidates:
            if found := _between(grid, known, (*wanted[:axis], candidate, *wanted[axis + 1 :]), others):
                return candidate, found
        return None

    below = nearest([one for one in reversed(levels) if one < level])
    above = nearest([one for one in levels if one > level])
    if below is None or above is None:
        return None
    (low, low_weights), (high, high_weights) = below, above
    share = math.log(level / low) / math.log(high / low) if low > 0 else (level - low) / (high - low)
    weights = {one: weight * (1 - share) for one, weight in low_weights.items()}
    return weights | {one: weight * share for one, weight in high_weights.items()}


def why_unreachable(grid: Grid, wanted: Configuration) -> str:
    for axis, (name, level) in enumerate(zip(grid.columns, wanted, strict=True)):
        levels = grid.levels(axis)
        if not grid.numeric[axis] and level not in levels:
            return f"{level_in_words(name, level)} was never measured, only {listing(levels)}"
        if grid.numeric[axis] and not float(levels[0]) <= float(level) <= float(levels[-1]):
            span = f"{level_text(levels[0])} to {level_text(levels[-1])}"
            return f"{level_in_words(name, level)} is beyond the measured levels, {span}, and no curve leads there"
    return "too few applications were run at or around this configuration"
