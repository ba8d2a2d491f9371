"""Forecasts for some configurations alone, such as another machine's, and the table that a procurement needs."""

import math
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from perfkit.arrays import Floats, Mask
from perfkit.decisions.forecasting.curves import LABELS, Curves, median_of_known
from perfkit.decisions.forecasting.gaps import Bridge, Filled, fill_gaps
from perfkit.decisions.forecasting.scoring import ForecastScore, score_forecasts
from perfkit.engine.compute import Runner
from perfkit.engine.intervals import USUAL_COVERAGE
from perfkit.engine.task import FEWEST_APPS, mean_of_known
from perfkit.errors import PerfkitError
from perfkit.results import ChartSpec, Result, Section
from perfkit.wording import count, listing, percent

MEAN = "geometric mean"
RATIOS = {"runtime": "speedup", "energy": "energy_ratio", "power": "power_ratio"}
WORDS = {"speedup": "speed-up", "energy_ratio": "energy ratio", "power_ratio": "power ratio"}
ABOUT_THE_SCORE = (
    "Each application was forecast with its own runs there hidden. “Unchanged” assumes the same on both sides, and the "
    "“typical curve” the other applications' usual ratio. A verdict is on the forecast, not on which side is better."
)


@dataclass(frozen=True, eq=False, repr=False)
class TargetForecast(Result):
    label: str  # in words, such as "icelake" or "18 cores"
    known: Curves
    filled: Filled
    score: ForecastScore | None  # with all of the target hidden; None if too few applications were run there
    pairs: list[tuple[int, int]]  # configurations outside the target and in it, which all differ in the same way

    @property
    def pair(self) -> tuple[int, int]:
        """The two configurations that `ratios` compares."""
        return self.pairs[0]

    @cached_property
    def ratios(self) -> pd.DataFrame:
        """A row for each case: app, source, and each of RATIOS with its `_low` and `_high`."""
        end, filled = self.pair[1], self.filled
        is_measured = filled.curves.has_run[:, end]
        frame = pd.DataFrame({"app": filled.curves.cases, "source": np.where(is_measured, "measured", "forecast")})
        for quantity, name in self._shown.items():
            change = self._log_ratios(quantity)[:, 0]
            width = np.where(is_measured, np.nan, filled.widths[quantity][:, end])
            frame[[name, f"{name}_low", f"{name}_high"]] = np.exp(np.c_[change, change - width, change + width])
        first = frame.columns[2]
        return frame.dropna(subset=first).sort_values(first, ascending=False, ignore_index=True)

    def _log_ratios(self, quantity: str) -> Floats:
        """Shape (cases, pairs): the log of the quantity's ratio in RATIOS, from a measured value."""
        starts, ends = np.transpose(self.pairs)
        change: Floats = self.filled.logs[quantity][:, ends] - self.filled.curves.logs[quantity][:, starts]
        if quantity == "runtime":
            return -change
        return change

    @property
    def _shown(self) -> dict[str, str]:
        return dict([(quantity, name) for quantity, name in RATIOS.items() if quantity in self.filled.logs][:2])

    @cached_property
    def mean(self) -> dict[str, float]:
        """The geometric mean of each ratio. Its interval lets all the forecasts err to the same side."""
        means, is_forecast = {}, self.ratios["source"] == "forecast"
        for name in self._shown.values():
            rows = self.ratios.dropna(subset=name)
            means[name] = float(np.exp(np.log(rows[name]).mean()))
            for end in (f"{name}_low", f"{name}_high"):
                ends = rows[end].where(is_forecast, rows[name])
                means[end] = float(np.exp(np.log(ends).mean(skipna=False))) if is_forecast.any() else np.nan
        return means

    @cached_property
    def overall(self) -> dict[str, float]:
        """How many `configurations` can be compared, each ratio's geometric mean over them, its `_least` and `_most`.

        One configuration can mislead, as where one machine has woken a second socket and the other has not.
        """
        figures: dict[str, float] = {"configurations": 0}
        for quantity, name in self._shown.items():
            means = mean_of_known(self._log_ratios(quantity), axis=0)
            means = means[np.isfinite(means)]
            if len(means):
                figures["configurations"] = max(figures["configurations"], len(means))
                logs = {name: means.mean(), f"{name}_least": means.min(), f"{name}_most": means.max()}
                figures |= {key: math.exp(value) for key, value in logs.items()}
        return figures

    @cached_property
    def benchmark_next(self) -> str | None:
        """The case whose run on the target would bring the unmeasured ones closest to a measured one."""
        (start, end), cases = self.pair, self.filled.curves
        waiting = np.flatnonzero(cases.has_run[:, start] & ~cases.has_run[:, end])
        if not len(waiting):
            return None
        done = self.known.features(start)[self.known.has_run[:, start] & self.known.has_run[:, end]]
        rows = np.vstack([cases.features(start)[waiting], done])
        rows = np.nan_to_num(rows - median_of_known(rows))
        rows = rows / np.maximum(rows.std(axis=0), 1e-12)
        apart = np.array([np.linalg.norm(rows - row, axis=1) for row in rows[: len(waiting)]])
        nearest = apart[:, len(waiting) :].min(axis=1, initial=apart.max())
        left = np.minimum(apart[:, : len(waiting)], nearest[:, None]).sum(axis=0)
        return cases.cases[int(waiting[left.argmin()])]

    @cached_property
    def errors(self) -> dict[str, dict[str, Any]]:
        """By quantity: the held-out error, how many groups of twins it rests on, and its likely range.

        The range is for the mean error of the applications that `ratios` forecasts, or with none, of many new ones.
        """
        if self.score is None:
            return {}
        is_forecast = np.isfinite([errors[:, self.pair[1]] for errors in self.filled.errors_pct.values()]).any(axis=0)
        others = len(set(self.filled.curves.groups[is_forecast])) or math.inf
        return {
            name: {"error_pct": one.error_pct, "error_range_pct": one.error_range(others), "groups": len(one.per_group)}
            for name, one in self.score.forecasts.items()
        }

    @property
    def how_sure(self) -> str:
        """Each error with its range, beside the typical ratio's."""
        if self.score is None:
            return f"No error can be stated until {FEWEST_APPS} applications have runs at both."
        figures = []
        for name, one in self.errors.items():
            figure = f"{percent(one['error_pct'])} off in {LABELS[name]}"
            if one["error_range_pct"]:
                figure += " ({} to {})".format(*map(percent, one["error_range_pct"]))
            figures.append(figure)
        typical = listing(percent(one.baselines["typical_curve"]) for one in self.score.quantities.values())
        groups = count(min(one["groups"] for one in self.errors.values()), "independent application")
        text = (
            f"Tried on applications that were run there, forecasts were {listing(figures)}; the typical ratio was "
            f"{typical} off. That rests on {groups}, so the brackets give the likely average error of others."
        )
        if why := self.score.curves.settings.data.why_not_held_out or self.score.curves.twins.caveat:
            text += f" {why}"
        return text + self.filled.caution

    @property
    def summary(self) -> str:
        if self.ratios.empty:
            return f"No application can be compared at {self.label}: none has runs both there and elsewhere."
        phrases = {
            "speedup": "run {} times as fast",
            "energy_ratio": "use {} times the energy",
            "power_ratio": "draw {} times the power",
        }
        figures = [phrases[name].format(_figure(self.mean, name)) for name in self._shown.values()]
        forecast = int((self.ratios["source"] == "forecast").sum())
        sources = "all measured there"
        if forecast:
            sources = f"{len(self.ratios) - forecast} measured there, and {forecast} forecast"
        start, end, shared = self._compared
        if shared:
            shared = f", with {shared} on both sides"
        there = f"At {end}" if end[:1].isdigit() else f"On {end}"
        return (
            f"{there}, compared with {start}, {count(len(self.ratios), 'application')} {' and '.join(figures)} on "
            f"average{shared}: {sources}.{self._over_all_pairs}"
        )

    @property
    def _over_all_pairs(self) -> str:
        """`overall` as a sentence. Empty where the table's pair is the only one."""
        overall = self.overall
        if overall["configurations"] < 2:
            return ""
        figures = [
            f"the {WORDS[name]} averages {overall[name]:.2f} (from {overall[f'{name}_least']:.2f} to "
            f"{overall[f'{name}_most']:.2f})"
            for name in self._shown.values()
            if name in overall
        ]
        return f" Over all {overall['configurations']:,} configurations that both sides share, {listing(figures)}."

    @property
    def _compared(self) -> tuple[str, str, str]:
        """In words, the settings in which the pair differs, at its start and at its end, and those that it shares."""
        grid = self.known.grid
        start, end = (dict(enumerate(grid.configurations[place])) for place in self.pair)
        shared = {axis: level for axis, level in start.items() if level == end[axis]}
        start, end = ({axis: level for axis, level in one.items() if axis not in shared} for one in (start, end))
        return grid.some_in_words(start), grid.some_in_words(end), grid.some_in_words(shared)

    @property
    def notes(self) -> list[str]:
        return []

    def sections(self) -> Iterator[Section]:
        notes = [self.how_sure]
        if shared := self._compared[2]:
            notes.insert(0, f"The table compares them at {shared}, which need not be the best that either can do.")
        if self.benchmark_next:
            notes.append(f"Benchmark {self.benchmark_next} there next: it stands for most of what is unmeasured.")
        yield Section(text=self.summary, notes=notes, simulated=self.known.simulated)
        if self.ratios.empty:
            return
        names = list(self._shown.values())
        rows = pd.concat([self.ratios, pd.DataFrame([{"app": MEAN, "source": "", **self.mean}])], ignore_index=True)
        figures = {WORDS[name]: [_figure(row, name) for row in rows.to_dict("records")] for name in names}
        title = f"Each application at {self.label}"
        reading = ["A speed-up below 1 means slower there, and an energy or power ratio above 1 means more."]
        if rows[f"{names[0]}_low"].notna().any():
            reading.append(f"Brackets hold a forecast's {USUAL_COVERAGE}% interval.")
        yield Section(
            title,
            charts=[ChartSpec(title, "target_ratios", self.ratios, names[0], WORDS[names[0]])],
            table=pd.DataFrame({"application": rows["app"], **figures, "source": rows["source"]}),
            notes=reading,
        )

    def to_dict(self) -> dict[str, Any]:
        start, end = map(self.known.grid.settings, self.pair)
        apps = self.ratios.to_dict("records")
        means = {"mean": self.mean, "overall": self.overall}
        return {"from": start, "to": end, "apps": apps, **means, "benchmark_next": self.benchmark_next}


def _figure(row: Mapping[Any, Any], name: str) -> str:
    """A ratio as text, with its interval if it has one."""
    value, low, high = (row[name + end] for end in ("", "_low", "_high"))
    if np.isnan(value):
        return ""
    if np.isnan(low):
        return f"{value:.2f}"
    return f"{value:.2f} ({low:.2f} to {high:.2f})"


def forecast_target(
    runner: Runner, known: Curves, to: Mapping[str, object], origin: int | None = None, new: Curves | None = None
) -> TargetForecast:
    """The known applications, or the `new` ones, at the configurations that match `to`.

    They start from all their runs, or from that at `origin` alone.
    """
    grid, cases = known.grid, new or known
    levels = grid.parse_some(to)
    label, wanted = grid.some_in_words(levels), grid.matching(levels)
    if not wanted.any():
        raise PerfkitError(
            f"No application in {known.name} was run at {label}.",
            f"Choose measured levels, or go beyond them (on the Forecast page, or with --at). {grid.choices()}",
        )
    allowed = np.ones(len(grid), bool)
    if origin is not None:
        allowed = np.arange(len(grid)) == origin
        wanted = wanted & ~allowed
    given = _usual_runs(cases, wanted, allowed & ~wanted, grid.matching(grid.categories(levels)))
    if not given.any() or not wanted.any():
        raise PerfkitError(f"There is no run outside {label} to start from.", f"Choose fewer. {grid.choices()}")
    bridge = Bridge.between(known, given, wanted)
    taught = bridge.curves(known, label)
    scoring, filling = runner.stages(2)
    score = None
    if taught.support[bridge.origin] >= FEWEST_APPS:
        score = score_forecasts(scoring, taught, bridge.origin)
    filled = fill_gaps(filling, known, cases, wanted, allowed)
    return TargetForecast(label, known, filled, score, _pairs(known, bridge))


def _usual_runs(cases: Curves, wanted: Mask, allowed: Mask, same_kind: Mask) -> Mask:
    """The runs that the score may start from: those that most of the gaps are filled from.

    A code that is missing on a machine has no run there to lean on, so neither may the codes that are scored. With no
    gaps to go by, every run on the target's machine is hidden.
    """
    gaps = Counter[bytes]()
    for has_run in cases.has_run:
        if (has_run & allowed).any():
            gaps[(has_run & allowed).tobytes()] += int((wanted & ~has_run).sum())
    if gaps.total():
        return np.frombuffer(gaps.most_common(1)[0][0], bool)
    runs: Mask = allowed & cases.has_run.any(axis=0)
    if (runs & ~same_kind).any():
        return runs & ~same_kind
    return runs


def _pairs(known: Curves, bridge: Bridge) -> list[tuple[int, int]]:
    """Sources and their targets. The first is most like its source, and of equals the best-measured and highest.

    The rest are all the other targets that have a source which differs from them in just that way.
    """
    grid, targets = known.grid, bridge.targets.tolist()

    def merit(pair: tuple[int, int]) -> tuple[int, ...]:
        start, end = (grid.configurations[place] for place in pair)
        alike = sum(one == other for one, other in zip(start, end, strict=True))
        return alike, int(known.has_run[:, list(pair)].all(axis=1).sum()), pair[1]

    pairs = [max(zip(bridge.weights.argmax(axis=1).tolist(), targets, strict=True), key=merit)]
    start, end = (grid.configurations[place] for place in pairs[0])
    differing = [axis for axis, level in enumerate(start) if level != end[axis]]
    for target in targets:
        levels = grid.configurations[target]
        source = tuple(start[axis] if axis in differing else level for axis, level in enumerate(levels))
        if levels != end and source in grid.places and all(levels[axis] == end[axis] for axis in differing):
            pairs.append((grid.places[source], target))
    return pairs
