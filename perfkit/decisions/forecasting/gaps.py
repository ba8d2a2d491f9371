"""Fill in what an application lacks, from all the runs that it has.

A first guess at a gap comes from the application's own runs: those around it, or else the nearest, such as the run with
the same cores on another machine. The forecast's learner is then taught how far the others were from that guess.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from perfkit.arrays import Floats, Ints, Mask
from perfkit.decisions.forecasting.case_ratios import CaseRatios, widening
from perfkit.decisions.forecasting.curves import FEWEST_TO_LEARN_FROM, LABELS, Curves, learnt_quantities
from perfkit.decisions.forecasting.grid import Configuration, Grid, weights_for
from perfkit.decisions.forecasting.off_grid import OwnCurve, Point
from perfkit.decisions.forecasting.task import fit_new_cases
from perfkit.engine.compute import Runner
from perfkit.engine.intervals import USUAL_COVERAGE, apps_needed
from perfkit.engine.task import mean_of_known
from perfkit.wording import count, listing, percent

NO_INTERVAL = f"An interval needs {apps_needed(USUAL_COVERAGE)} applications that were run there."
TOO_FEW = "No forecast: too few applications were run both there and where this one was."


@dataclass(frozen=True, eq=False)
class Bridge:
    """The first guess at some configurations, as a weighted mean of the logs at others."""

    targets: Ints
    weights: Floats  # (targets, configurations)
    origin: int  # the given run whose counters describe the application
    ends: tuple[int, ...]  # the given runs that are at the ends and the middle of its line along each numeric setting

    @classmethod
    def between(cls, curves: Curves, given: Mask, wanted: Mask) -> "Bridge":
        grid, targets = curves.grid, np.flatnonzero(wanted)
        shared = curves.groups_with(curves.has_run & curves.has_run[:, wanted].any(axis=1, keepdims=True))
        # A run that the others lack can teach nothing.
        sources = np.flatnonzero(given & (2 * shared >= shared[given].max()))
        sources = np.array(sorted(sources, key=lambda place: (-shared[place], -place)))
        known, nearest = {grid.configurations[place] for place in sources}, grid.distances(sources).argmin(axis=1)
        weights = np.zeros((len(targets), len(grid)))
        for row, target in enumerate(targets):
            around = weights_for(grid, known, grid.configurations[target])
            for one, weight in (around or {grid.configurations[sources[nearest[target]]]: 1.0}).items():
                weights[row, grid.places[one]] = weight
        counted = curves.groups_with(np.isfinite(curves.readings).any(axis=2) & curves.has_run)
        used = np.flatnonzero(weights.any(axis=0)).tolist()
        origin = max(used, key=lambda place: (shared[place], counted[place] > 0, place))
        ends = []
        for axis in np.flatnonzero(grid.numeric).tolist():
            start = grid.configurations[origin]
            line = [place for place in grid.lines(axis)[start[:axis] + start[axis + 1 :]] if place in sources]
            ends += [place for place in dict.fromkeys([line[0], line[len(line) // 2], line[-1]]) if place != origin]
        return cls(targets, weights, origin, tuple(ends))

    def described(self, curves: Curves) -> Curves:
        """The curves with more features: how time follows each setting says what bounds a code, as counters do."""
        logs = next(iter(curves.logs.values()))
        trends = logs[:, list(self.ends)] - logs[:, [self.origin]]
        readings = np.dstack([curves.readings, np.repeat(trends[:, None], len(curves.grid), axis=1)])
        names = (*curves.counters, *(curves.grid.label(place) for place in self.ends))
        return replace(curves, readings=readings, layout=replace(curves.layout, counters=names))

    def guess(self, logs: Floats) -> Floats:
        """Shape (cases, targets), from (cases, configurations). NaN where a case lacks a run that it needs."""
        return np.where(np.isnan(logs) @ (self.weights.T > 0), np.nan, np.nan_to_num(logs) @ self.weights.T)

    def curves(self, curves: Curves, label: str = "the gaps") -> Curves:
        """Curves whose ratio to the origin, at each target, is that of the measured value to the first guess."""
        rebased = {}
        for name in curves.logs.keys() - {"core_hours"}:
            logs, rebased[name] = curves.logs[name], np.full(curves.has_run.shape, np.nan)
            rebased[name][:, self.targets] = logs[:, [self.origin]] + logs[:, self.targets] - self.guess(logs)
        teaches = np.isfinite(list(rebased.values())).any(axis=(0, 2))
        for name, logs in rebased.items():
            logs[teaches, self.origin] = curves.logs[name][teaches, self.origin]
        ordered = {name: rebased[name] for name in curves.logs if name in rebased}
        return replace(self.described(curves), logs=ordered, target=label)


@dataclass(frozen=True, eq=False)
class Filled:
    """Some cases' measured values, with forecasts in their gaps. Arrays have shape (cases, configurations)."""

    curves: Curves  # of those cases, as measured
    wanted: Mask  # the configurations that were asked for
    logs: dict[str, Floats]
    widths: dict[str, Floats]  # half-widths of the intervals, in logs; zero where measured
    errors_pct: dict[str, Floats]  # what such a forecast was off by on the others; NaN where measured
    unusual: tuple[str, ...]  # the cases that are unlike all that taught their gaps, and so have wider intervals

    def own_curve(self, known: Curves, case: int) -> OwnCurve:
        logs, widths = ({name: one[case] for name, one in part.items()} for part in (self.logs, self.widths))
        return OwnCurve(known, logs, widths, USUAL_COVERAGE)

    def point(self, case: int, place: int) -> Point:
        values = {name: (logs[case, place], self.widths[name][case, place]) for name, logs in self.logs.items()}
        values = {name: value for name, value in values.items() if np.isfinite(value[0])}
        if not values:
            return Point(TOO_FEW)
        if any(np.isnan(width) for _, width in values.values()):
            return Point(NO_INTERVAL, values)
        return Point("", values)

    @cached_property
    def frame(self) -> pd.DataFrame:
        """As `frame_of`, at every wanted configuration that a case has or that enough others have."""
        shown = self.wanted & (self.curves.has_run | np.isfinite(list(self.logs.values())).any(axis=(0, 1)))
        configurations = self.curves.grid.configurations
        points = [(case, configurations[place], self.point(case, place)) for case, place in np.argwhere(shown).tolist()]
        return frame_of(self.curves, points)

    @property
    def summary(self) -> str:
        """How many gaps were filled, and the error to expect there."""
        is_gap = np.isfinite(np.fmax.reduce(np.array(list(self.errors_pct.values()))))
        if not is_gap.any():
            return "There is no gap that the other applications can fill."
        means = {name: float(mean_of_known(mean_of_known(errors))) for name, errors in self.errors_pct.items()}
        errors = listing(f"{percent(mean)} off in {LABELS[name]}" for name, mean in means.items() if np.isfinite(mean))
        return (
            f"Filled {count(int(is_gap.sum()), 'gap')} in {count(int(is_gap.any(axis=1).sum()), 'application')}. With "
            f"the same runs hidden, the other applications were {errors}, on average.{self.caution}"
        )

    @property
    def caution(self) -> str:
        """A sentence to follow a stated error, naming the cases that it may not hold for. Empty if there are none."""
        if not self.unusual:
            return ""
        return (
            f" The error may be larger for {listing(self.unusual)}: no application that was run there is alike, so "
            "the intervals are wider."
        )


def fill_gaps(runner: Runner, known: Curves, cases: Curves, wanted: Mask, given: Mask | bool = True) -> Filled:
    """Forecast each of `cases` where `wanted` holds and it has no value, from its runs where `given` holds."""
    logs = {name: values.copy() for name, values in cases.logs.items()}
    widths = {name: np.where(np.isfinite(values), 0.0, np.nan) for name, values in logs.items()}
    errors = {name: np.full(values.shape, np.nan) for name, values in logs.items() if name != "core_hours"}
    known, unusual = known.with_twins_together(), []
    batches = _batches(cases, wanted & (known.support >= FEWEST_TO_LEARN_FROM), given)
    for (members, has, lacks), stage in zip(batches, runner.stages(len(batches)), strict=True):
        bridge = Bridge.between(known, has, lacks)
        taught, origin = bridge.curves(known), bridge.origin
        if taught.support[origin] < FEWEST_TO_LEARN_FROM:
            continue
        features = bridge.described(cases).features(origin)[members]
        (fit,) = fit_new_cases(stage, taught, [(origin, features)])
        nothing_more = dict.fromkeys(fit.learnt, np.full(len(known.grid), np.nan))
        for row, case in enumerate(members):
            wider = widening(taught.features(origin)[fit.training], features[row])
            if wider > 1:
                unusual.append(cases.cases[case])
            ratios = CaseRatios(taught, origin, fit, row, nothing_more, wider)
            for name, ratio in ratios.forecast.items():
                guess = bridge.guess(cases.logs[name][[case]])[0]
                is_gap = np.isnan(cases.logs[name][case, bridge.targets]) & np.isfinite(guess + ratio[bridge.targets])
                gaps = bridge.targets[is_gap]
                logs[name][case, gaps] = guess[is_gap] + ratio[gaps]
                widths[name][case, gaps] = ratios.half_width(name, USUAL_COVERAGE)[gaps]
                misses = np.abs(np.expm1(ratios.inner[name] - ratios.inner_truth[name]))
                errors[name][case, gaps] = 100 * mean_of_known(misses, axis=0)[gaps]
    if "core_hours" in logs:
        is_gap = np.isnan(logs["core_hours"])
        logs["core_hours"][is_gap] = (logs["runtime"] + known.core_hours_a_second())[is_gap]
        widths["core_hours"][is_gap] = widths["runtime"][is_gap]
    return Filled(cases, wanted, logs, widths, errors, tuple(unusual))


def _batches(cases: Curves, wanted: Mask, given: Mask | bool) -> list[tuple[list[int], Mask, Mask]]:
    """The cases that can share a fit, with the configurations that they have and those that they lack."""
    found: dict[bytes, tuple[list[int], Mask, Mask]] = {}
    for case in range(len(cases.cases)):
        measured = np.isfinite([cases.logs[name][case] for name in learnt_quantities(cases.logs)])
        whole = measured[measured.any(axis=1)].all(axis=0) & cases.has_run[case]
        has, lacks, counters = whole & given, wanted & ~whole, np.isfinite(cases.readings[case]).any(axis=0)
        if has.any() and lacks.any():
            found.setdefault(np.concatenate([has, lacks, counters]).tobytes(), ([], has, lacks))[0].append(case)
    return list(found.values())


def frame_of(curves: Curves, points: list[tuple[int, Configuration, Point]]) -> pd.DataFrame:
    """A row for each (case, configuration, forecast) and quantity, with the columns of `NewForecasts.frame`.

    A value that was measured stands under `measured` alone.
    """
    rows, configurations = [], []
    for case, configuration, point in points:
        place = curves.grid.places.get(configuration)
        for name, logs in curves.logs.items():
            if np.isnan(logs[case]).all():
                continue
            value, width = point.values.get(name, (np.nan, np.nan))
            figures, remark = [value, value - width, value + width, np.nan], point.remark
            if place is not None and np.isfinite(logs[case, place]):
                figures, remark = [np.nan, np.nan, np.nan, logs[case, place]], ""
            rows.append((curves.cases[case], name, *np.exp(figures), False, remark))
            configurations.append(configuration)
    frame = pd.DataFrame(rows, columns=["app", "quantity", "predicted", "low", "high", "measured", "pick", "warning"])
    settings = Grid(curves.grid.columns, curves.grid.numeric, tuple(configurations), tied=curves.grid.tied).frame()
    settings = settings.rename(columns={name: f"{name} (setting)" for name in frame})
    return pd.concat([frame["app"], settings, frame.drop(columns="app")], axis=1)
