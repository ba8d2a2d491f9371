"""From one case's curve to a configuration that the curve lacks: between its levels, or beyond them."""

import math
from dataclasses import dataclass, field
from functools import lru_cache

import numpy as np

from perfkit.arrays import Floats
from perfkit.decisions.forecasting.curves import FEWEST_TO_LEARN_FROM, LABELS, Curves, learnt_quantities, mean_of_each
from perfkit.decisions.forecasting.grid import Configuration, weights_for, why_unreachable
from perfkit.decisions.forecasting.laws import FEWEST_LEVELS, falls, law_ratios, measured_line, reach, rehearse
from perfkit.engine.intervals import half_widths
from perfkit.runs import Role
from perfkit.tables.columns.plain import in_words, level_in_words
from perfkit.wording import percent

PAYS = 0.10  # the share of the time that twice the cores must save


@dataclass(frozen=True)
class Extension:
    """How a curve was carried beyond its last level."""

    axis: int
    upward: bool
    line: Configuration  # the levels of the other settings
    distance: float  # from the last level, in logs
    exponent: float  # of the value in the level, on the way there
    law: str  # in words
    paying: str  # where more cores stop paying; empty for another setting


@dataclass(frozen=True)
class Point:
    """A forecast at one configuration. Without values, the remark says why there is none."""

    remark: str
    values: dict[str, tuple[float, float]] = field(default_factory=dict)  # by quantity: the log, and its half-width
    extension: Extension | None = None


@dataclass(frozen=True, eq=False)
class OwnCurve:
    """One case's values on the grid, measured or forecast."""

    curves: Curves  # the known applications
    logs: dict[str, Floats]  # by quantity, shape (configurations,)
    widths: dict[str, Floats]  # half-widths of their intervals; zero where measured
    coverage: int

    def at(self, wanted: Configuration) -> Point:
        learnt = [name for name in learnt_quantities(self.logs) if np.isfinite(self.logs[name]).any()]
        if not learnt:
            return Point("No forecast: it has no measured run.")
        points = {name: self._between(name, wanted) or self._beyond(name, wanted) for name in learnt}
        values = {name: point.values[name] for name, point in points.items() if point.values}
        if "runtime" in values and "power" in values:
            (time, time_width), (power, power_width) = values["runtime"], values["power"]
            values["energy"] = (time + power, math.hypot(time_width, power_width))
        if "runtime" in values and "core_hours" in self.logs:
            values["core_hours"] = (values["runtime"][0] + self._core_hours_a_second(wanted), values["runtime"][1])
        first = next((point for point in points.values() if point.values), points[learnt[0]])
        return Point(first.remark, values, first.extension)

    def _core_hours_a_second(self, wanted: Configuration) -> float:
        """Its log, from the nearest configuration with a value."""
        grid, cores = self.curves.grid, self.curves.layout.named(Role.CORES)
        rates = self.logs["core_hours"] - self.logs["runtime"]
        if not np.isfinite(rates).any():
            return math.nan
        others = [axis for axis, name in enumerate(grid.columns) if name not in cores or not grid.numeric[axis]]
        place = max(
            np.flatnonzero(np.isfinite(rates)),
            key=lambda one: sum(grid.configurations[one][axis] == wanted[axis] for axis in others),
        )
        asked = math.prod(float(level) for axis, level in enumerate(wanted) if axis not in others)
        levels = grid.in_full(wanted)
        asked *= math.prod(float(levels.get(one.name, 0)) for one in grid.tied if one.numeric and one.name in cores)
        return float(rates[place] + math.log(asked) - grid.product(cores)[place]) if asked > 0 else math.nan

    def _between(self, quantity: str, wanted: Configuration) -> Point | None:
        grid, logs = self.curves.grid, self.logs[quantity]
        known = {one for one, place in grid.places.items() if np.isfinite(logs[place])}
        weights = weights_for(grid, known, wanted)
        if weights is None:
            return None
        places, shares = [grid.places[one] for one in weights], np.array(list(weights.values()))
        variance = float(shares @ self.widths[quantity][places]) ** 2
        for axis, level in enumerate(wanted):
            around = [one[axis] for one in weights]
            if len(set(around)) > 1:
                bend = _bend(self.curves, quantity, axis, self.coverage)
                variance += (bend * _room(float(min(around)), float(level), float(max(around)))) ** 2
        value = (float(shares @ logs[places]), math.sqrt(variance))
        return Point("Interpolated between measured levels.", {quantity: value})

    def _beyond(self, quantity: str, wanted: Configuration) -> Point:
        grid, logs = self.curves.grid, self.logs[quantity]
        why = why_unreachable(grid, wanted)
        for axis in np.flatnonzero(grid.numeric).tolist():
            name, level, line = grid.columns[axis], float(wanted[axis]), wanted[:axis] + wanted[axis + 1 :]
            places = grid.lines(axis).get(line, [])
            known, levels = measured_line(self.curves, axis, places, logs, upward=True)
            if not len(known) or level <= 0:
                continue
            upward = bool(level > levels[-1])
            known, levels = measured_line(self.curves, axis, places, logs, upward)
            rehearsal = rehearse(self.curves, quantity, axis, upward)
            if len(known) < FEWEST_LEVELS or rehearsal is None:
                why = f"going beyond the measured {in_words(name)} takes runs at {FEWEST_LEVELS} levels of it"
                continue
            step, last = math.log(level / levels[-1]), level_in_words(name, levels[-1])
            furthest = levels[-1] * reach(levels) ** (1 if upward else -1)
            if abs(step) > math.log(reach(levels)) + 1e-9:
                return Point(
                    f"No forecast: {level_in_words(name, level)} is too far beyond the measured levels to test. "
                    f"From {last} it can go as far as {_round_towards(furthest, upward)}."
                )
            ratio = float(law_ratios(levels, logs[known], np.array([level]))[0] @ rehearsal.weights)
            width, law = rehearsal.half_width(abs(step), self.coverage), rehearsal.law(falls(levels, logs[known]))
            misses = self._misses_of_others(quantity, axis, known.tolist(), wanted, rehearsal.weights)
            if len(misses) >= FEWEST_TO_LEARN_FROM:
                ratio += float(np.median(misses))
                factors = half_widths(misses - np.median(misses), np.arange(len(misses)))
                width = max(width, factors[min(self.coverage, len(factors)) - 1])
                law += f", corrected by {len(misses)} applications that were run there"
            words = (
                f"Beyond {last}, {LABELS[quantity]} {trend(ratio / step)} for each doubling of {in_words(name)}: {law}."
            )
            paying = ""
            if quantity == "runtime" and upward and self.curves.counts_workers(name):
                paying = _paying(in_words(name), levels, logs[known], rehearsal.weights)
            value = (logs[known[-1]] + ratio, math.hypot(width, self.widths[quantity][known[-1]]))
            return Point(
                words, {quantity: value}, Extension(axis, upward, line, abs(step), ratio / step, words, paying)
            )
        return Point(f"No forecast: {why}.")

    def _misses_of_others(
        self, quantity: str, axis: int, places: list[int], wanted: Configuration, weights: Floats
    ) -> Floats:
        """How far above the law each group was that has a run at `wanted`, given only the same levels as this case."""
        there = self.curves.grid.places.get(wanted)
        if there is None:
            return np.empty(0)
        misses, groups = [], []
        for logs, group in zip(self.curves.logs[quantity], self.curves.groups, strict=True):
            known, levels = measured_line(self.curves, axis, places, logs, upward=True)  # `places` are in order
            if np.isfinite(logs[there] + logs[places[-1]]) and len(known) >= FEWEST_LEVELS:
                ratio = law_ratios(levels, logs[known], np.array([wanted[axis]]))[0] @ weights
                misses.append(logs[there] - logs[known[-1]] - ratio)
                groups.append(group)
        if not misses:
            return np.empty(0)
        return mean_of_each(np.array(misses), np.array(groups))


def _round_towards(level: float, upward: bool) -> str:
    """A limit as text that is itself within the limit."""
    unit = 10 ** math.floor(math.log10(level) - 1)
    if level >= 1:
        unit = max(1, unit / 10)
    whole = math.floor(level / unit + 1e-9) if upward else math.ceil(level / unit - 1e-9)
    return f"{whole * unit:.10g}"


def trend(exponent: float) -> str:
    """What doubling the level does to the value, in words."""
    change = 100 * (2**exponent - 1)
    if abs(change) < 0.5:
        return "stays as it is"
    return f"{'rises' if change > 0 else 'falls'} by {percent(abs(change))}"


def _paying(name: str, levels: Floats, logs: Floats, weights: Floats) -> str:
    """Where twice the cores no longer save PAYS of the time, on the measured curve and as far as the law may go."""
    further = levels[-1] * np.geomspace(1, reach(levels), 9)[1:]
    x = np.log(np.append(levels, further))
    time = np.append(logs, logs[-1] + law_ratios(levels, logs, further) @ weights)
    starts = x[x + math.log(2) <= x[-1] + 1e-9]
    pays = np.interp(starts + math.log(2), x, time) - time[: len(starts)] <= math.log(1 - PAYS)
    if not len(starts):
        return ""
    if not pays.any():
        return f"More {name} never shorten the run by {PAYS:.0%} a doubling, as in weak scaling."
    if pays[-1]:
        return f"More {name} still pay at {math.exp(starts[-1]):.0f}."
    stop = math.exp(starts[np.flatnonzero(pays)[-1] + 1])
    return f"More {name} stop paying at {stop:.0f}: twice as many save under {PAYS:.0%} of the time."


def _room(low: float, level: float, high: float) -> float:
    """How far a curve can be from its chord at `level`, for each unit of bend."""
    if low <= 0:
        return math.sqrt((level - low) * (high - level)) / high
    return math.sqrt(math.log(level / low) * math.log(high / level))


@lru_cache(maxsize=8)
def _bend(curves: Curves, quantity: str, axis: int, coverage: int) -> float:
    """The miss for each unit of `_room` that covers that share, when a measured level is interpolated from its
    neighbours. With only two levels to go by, it is half the slope between them.
    """
    misses, owners, slopes = [], [], []
    for places in curves.grid.lines(axis).values():
        for logs, group in zip(curves.logs[quantity], curves.groups, strict=True):
            known, levels = measured_line(curves, axis, places, logs, upward=True)
            steps, rises = np.diff(np.log(levels)), np.diff(logs[known])
            slopes += np.abs(rises / steps).tolist()
            before, after = steps[:-1], steps[1:]
            own = (rises[:-1] * after - rises[1:] * before) / (before + after) / np.sqrt(before * after)
            misses += np.abs(own).tolist()
            owners += [group] * len(own)
    if not misses:
        return max(slopes, default=math.nan) / 2
    factors = half_widths(np.array(misses), np.array(owners))
    if coverage > len(factors):
        return float(max(misses))
    return factors[coverage - 1]
