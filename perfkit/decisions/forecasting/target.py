"""Forecasts for some configurations alone, such as another machine's, and the table that a procurement needs."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from perfkit.arrays import Mask
from perfkit.decisions.forecasting.curves import Curves, median_of_known
from perfkit.decisions.forecasting.gaps import Bridge, Filled, fill_gaps
from perfkit.decisions.forecasting.scoring import ForecastScore, score_forecasts
from perfkit.engine.compute import Runner
from perfkit.engine.intervals import USUAL_COVERAGE
from perfkit.engine.task import FEWEST_APPS
from perfkit.errors import PerfkitError
from perfkit.results import ChartSpec, Result, Section
from perfkit.wording import count

MEAN = "geometric mean"
RATIOS = {"runtime": "speedup", "energy": "energy_ratio", "power": "power_ratio"}
WORDS = {"speedup": "speed-up", "energy_ratio": "energy ratio", "power_ratio": "power ratio"}


@dataclass(frozen=True, eq=False, repr=False)
class TargetForecast(Result):
    label: str  # such as "machine=B"
    known: Curves
    filled: Filled
    score: ForecastScore | None  # with all of the target hidden; None if too few applications were run there
    pair: tuple[int, int]  # the two configurations that the ratios compare: one outside the target, and one in it

    @cached_property
    def ratios(self) -> pd.DataFrame:
        """A row for each case: app, source, and each of RATIOS with its `_low` and `_high`."""
        (start, end), filled = self.pair, self.filled
        is_measured = filled.curves.has_run[:, end]
        frame = pd.DataFrame({"app": filled.curves.cases, "source": np.where(is_measured, "measured", "forecast")})
        for quantity, name in self._shown.items():
            change = filled.logs[quantity][:, end] - filled.curves.logs[quantity][:, start]
            if quantity == "runtime":
                change = -change
            width = np.where(is_measured, np.nan, filled.widths[quantity][:, end])
            frame[[name, f"{name}_low", f"{name}_high"]] = np.exp(np.c_[change, change - width, change + width])
        first = frame.columns[2]
        return frame.dropna(subset=first).sort_values(first, ascending=False, ignore_index=True)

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
        return (
            f"At {self.label}, {count(len(self.ratios), 'application')} {' and '.join(figures)} on average: "
            f"{len(self.ratios) - forecast} measured there, and {forecast} forecast."
        )

    @property
    def notes(self) -> list[str]:
        return []

    def sections(self) -> Iterator[Section]:
        start, end = map(self.known.grid.label, self.pair)
        notes = [f"This compares {end} with {start}."]
        if self.score:
            notes.append(self.score.summary)
        else:
            notes.append(f"No error can be stated until {FEWEST_APPS} applications have runs at both.")
        if self.benchmark_next:
            notes.append(f"Benchmark {self.benchmark_next} there next: it stands for most of what is unmeasured.")
        yield Section(text=self.summary, notes=notes, simulated=self.known.simulated)
        if self.ratios.empty:
            return
        names = list(self._shown.values())
        rows = pd.concat([self.ratios, pd.DataFrame([{"app": MEAN, "source": "", **self.mean}])], ignore_index=True)
        figures = {WORDS[name]: [_figure(row, name) for row in rows.to_dict("records")] for name in names}
        title = f"Each application at {self.label}"
        yield Section(
            title,
            charts=[ChartSpec(title, "target_ratios", self.ratios, names[0], WORDS[names[0]])],
            table=pd.DataFrame({"application": rows["app"], **figures, "source": rows["source"]}),
            notes=[f"Brackets hold a forecast's {USUAL_COVERAGE}% interval."] if self.benchmark_next else [],
        )

    def to_dict(self) -> dict[str, Any]:
        start, end = map(self.known.grid.settings, self.pair)
        apps = self.ratios.to_dict("records")
        return {"from": start, "to": end, "apps": apps, "mean": self.mean, "benchmark_next": self.benchmark_next}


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
    label, wanted = grid.describe_some(levels), grid.matching(levels)
    if not wanted.any():
        raise PerfkitError(
            f"No application in {known.name} was run at {label}.",
            f"Choose measured levels, or ask for others with --at. {grid.choices()}",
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
    return TargetForecast(label, known, filled, score, _pair(known, bridge))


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


def _pair(known: Curves, bridge: Bridge) -> tuple[int, int]:
    """The target that is most like its source, and of equals the best-measured and highest, with that source."""
    pairs = zip(bridge.weights.argmax(axis=1).tolist(), bridge.targets.tolist(), strict=True)

    def merit(pair: tuple[int, int]) -> tuple[int, ...]:
        start, end = (known.grid.configurations[place] for place in pair)
        alike = sum(one == other for one, other in zip(start, end, strict=True))
        return alike, int(known.has_run[:, list(pair)].all(axis=1).sum()), pair[1]

    return max(pairs, key=merit)
