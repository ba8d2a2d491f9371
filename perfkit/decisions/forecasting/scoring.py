"""Forecast each application from the others and its own given runs, and say how well that went."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import numpy as np
import pandas as pd

from perfkit.arrays import Floats, Mask
from perfkit.decisions.forecasting.case import CaseForecast, given_ratios
from perfkit.decisions.forecasting.case_ratios import CaseRatios, Ratios
from perfkit.decisions.forecasting.curves import LABELS, Curves, mean_of_each, with_derived
from perfkit.decisions.forecasting.method import TREES, CurveFit, most_telling
from perfkit.decisions.forecasting.picks import Picks, score_picks
from perfkit.decisions.forecasting.task import (
    BASELINES,
    TYPICAL_CURVE,
    Fit,
    LinearProjection,
    cases_at,
    fit_new_cases,
    forecast_tasks,
    forest_for,
    ideal_scaling,
)
from perfkit.engine.compute import Runner
from perfkit.engine.cross_validation import CrossValidated, cross_validate, held_out_baselines, known_errors
from perfkit.engine.intervals import USUAL_COVERAGE
from perfkit.engine.task import HeldOut, Task, mean_of_known
from perfkit.engine.verdict import Subject, Verdict, judge, resting_on
from perfkit.errors import PerfkitError
from perfkit.wording import count, listing, percent

MOST_RUNS = 3  # that `further_runs` gives
MOST_ORIGINS = 40  # that `first_runs` tries
USUAL_SUPPORT = 0.75  # of the best-measured origin's; with fewer applications an error is not comparable


@dataclass(frozen=True, eq=False)
class QuantityScore:
    """One quantity's held-out error beside the baselines."""

    error_pct: float
    baselines: dict[str, float]
    coverage_pct: float | None  # of the usual intervals; None with too few applications to have any
    verdict: Verdict
    per_app: pd.DataFrame

    def to_dict(self) -> dict[str, Any]:
        return {
            "error_pct": self.error_pct,
            **{f"{name}_error_pct": error for name, error in self.baselines.items()},
            "coverage_pct": self.coverage_pct,
            "verdict": self.verdict.code,
            "summary": self.verdict.text,
            "rests_on": self.verdict.rests_on,
            "per_app": self.per_app.to_dict("records"),
        }


@dataclass(frozen=True, eq=False)
class ForecastScore:
    """Held-out forecasts from one origin. It holds the fits, so no tree is grown again."""

    curves: Curves
    origin: int
    held_out: dict[str, CrossValidated[CurveFit]]  # by learnt quantity. Rows are the cases that have a run at `origin`
    confirmed: "ForecastScore | None" = None  # the same without unconfirmed counters, where a win may rest on them

    @cached_property
    def fits(self) -> dict[int, tuple[Fit, int]]:
        """For each case, in order, the fit that held it out and its row there."""
        cases = cases_at(self.curves, self.origin)
        fits: dict[int, tuple[Fit, int]] = {}
        for number, fold in enumerate(next(iter(self.held_out.values())).folds):
            fit = Fit(cases[fold.train], {name: one.results[number] for name, one in self.held_out.items()})
            fits |= {int(case): (fit, row) for row, case in enumerate(cases[fold.test])}
        return dict(sorted(fits.items()))

    @property
    def cases(self) -> list[str]:
        return [self.curves.cases[case] for case in self.fits]

    @cached_property
    def _ratios(self) -> Ratios:
        return self.curves.ratios(self.origin)

    def case_ratios(self, case: int, also: Iterable[int] = ()) -> CaseRatios:
        """One held-out case's forecast, given its run at the origin and its runs at `also`."""
        own = {name: ratios[case] for name, ratios in self._ratios.items()}
        return CaseRatios(self.curves, self.origin, *self.fits[case], given_ratios(own, (self.origin, *also)))

    @cached_property
    def _each_case(self) -> list[CaseRatios]:
        return [self.case_ratios(case) for case in self.fits]

    def case(self, label: str, also: Iterable[int] = ()) -> CaseForecast:
        """One case, held out but for its run at the origin and its runs at `also`."""
        case = self.curves.place_of(label)
        given = tuple(dict.fromkeys([self.origin, *also]))
        if lacking := [self.curves.grid.in_words(place) for place in given if not self.curves.has_run[case, place]]:
            raise PerfkitError(f"{label} has no run at {lacking[0]}.", "Choose a configuration that it was run at.")
        measured = {name: logs[case] for name, logs in self.curves.logs.items()}
        return CaseForecast(
            self.curves.cases[case], self.curves.apps[case], self.case_ratios(case, given), measured, given
        )

    @cached_property
    def forecasts(self) -> dict[str, HeldOut]:
        """By quantity, scored at every configuration but the origin. Core-hours are left out: their error is time's."""
        task = next(iter(self.held_out.values())).task
        truths = with_derived({name: one.task.y for name, one in self.held_out.items()}, None)
        predicted = with_derived({name: one.predicted for name, one in self.held_out.items()}, None)
        scored = {name: _scored(task, truths[name], predicted[name], self.origin) for name in truths}
        return {name: one for name, one in scored.items() if one.scored.any()}

    @cached_property
    def _baseline_curves(self) -> dict[str, dict[str, HeldOut]]:
        """The held-out baselines that decide the verdict, by learnt quantity and then by name."""
        return {name: held_out_baselines(one.task) for name, one in self.held_out.items()}

    def _beside(self, quantity: str, learnt: Mapping[str, HeldOut]) -> HeldOut:
        """A rival's forecast of any quantity, from those of the learnt ones, scored on the same runs as ours."""
        predicted = with_derived({name: one.predicted for name, one in learnt.items()}, None)
        return replace(self.forecasts[quantity], predicted=predicted[quantity])

    def _rivals(self, quantity: str) -> dict[str, HeldOut]:
        return {
            baseline.name: self._beside(
                quantity, {name: own[baseline.name] for name, own in self._baseline_curves.items()}
            )
            for baseline in self.forecasts[quantity].task.baselines
        }

    def verdict(self, quantity: str) -> Verdict:
        """Whether the given run adds anything to the typical curve."""
        curves, forecast = self.curves, self.forecasts[quantity]
        subject = Subject(
            quantity=f"{LABELS[quantity]} at {curves.target or 'the other configurations'}",
            given="its runs elsewhere" if curves.target else "one run",
            units="applications" if len(set(curves.apps)) == len(set(curves.groups)) else "application groups",
            why_flattered=curves.settings.data.why_not_held_out or curves.twins.caveat,
            against=TYPICAL_CURVE.phrase,
        )
        verdict = judge(forecast, self._rivals(quantity), subject)
        if verdict.code == "better" and self.confirmed and self.confirmed.verdict(quantity).code != "better":
            return resting_on(verdict, curves.unconfirmed, self.confirmed.forecasts[quantity].error_pct)
        if subject.why_flattered:
            return verdict
        caveats, differs = list(verdict.caveats), bool(verdict.contests[0].test.change)
        if not differs:
            caveats[0] = "Nothing in the given run improved on the typical curve, so that is the forecast."
        if not curves.counters:
            caveats.append("There are no counters, so the given run's own time and power are all that it has to go by.")
        elif verdict.code != "better" and differs:
            caveats.append("These runs do not show that the counters add anything to the typical curve.")
        return replace(verdict, caveats=tuple(caveats))

    @cached_property
    def quantities(self) -> dict[str, QuantityScore]:
        """The score of each quantity in `forecasts`."""
        projection, ideal = LinearProjection.of(self.curves), ideal_scaling(self.curves, self.origin)
        projected = {name: cross_validate(one.task, projection, Runner()) for name, one in self.held_out.items()}
        scores = {}
        for name, forecast in self.forecasts.items():
            rivals = self._rivals(name)
            rivals["unchanged"] = replace(forecast, predicted=np.zeros_like(forecast.predicted))
            rivals["linear_projection"] = self._beside(name, projected)
            if name == "runtime" and ideal is not None:
                rivals["ideal_scaling"] = replace(forecast, predicted=np.broadcast_to(ideal, forecast.predicted.shape))
            per_app = {"error_pct": forecast.per_app, "typical_curve_error_pct": rivals["typical_curve"].per_app}
            scores[name] = QuantityScore(
                error_pct=forecast.error_pct,
                baselines={rival: rivals[rival].error_pct for rival in BASELINES if rival in rivals},
                coverage_pct=self._coverage_pct(name),
                verdict=self.verdict(name),
                per_app=pd.DataFrame({"app": forecast.app_names, **per_app}),
            )
        return scores

    def _coverage_pct(self, quantity: str) -> float | None:
        """The share of held-out runs inside their usual interval, averaged by application. None without intervals."""
        forecast = self.forecasts[quantity]
        misses = np.abs(forecast.task.y - forecast.predicted)
        widths = np.array([case_ratios.half_width(quantity, USUAL_COVERAGE) for case_ratios in self._each_case])
        inside = np.where(np.isfinite(misses + widths), misses <= widths + 1e-9, np.nan)
        share = float(mean_of_known(mean_of_each(mean_of_known(inside), forecast.task.apps)))
        if np.isnan(share):
            return None
        return 100 * share

    @property
    def summary(self) -> str:
        scores = {LABELS[name]: score for name, score in self.quantities.items()}
        errors = listing(f"{label} to {percent(score.error_pct)}" for label, score in scores.items())
        typical = listing(percent(score.baselines["typical_curve"]) for score in scores.values())
        is_flattered = self.curves.twins.split or self.curves.settings.data.dropped_counters
        whose = "these applications'" if is_flattered else "a new application's"
        if self.curves.target:
            return (
                f"Its runs elsewhere give {whose} {errors} at {self.curves.target}, on average; the typical ratio "
                f"gives {typical}."
            )
        return (
            f"One run at {self.curves.grid.in_words(self.origin)} gives {whose} {errors} at the other "
            f"configurations, on average; the typical curve gives {typical}.{self._elsewhere}"
        )

    @property
    def _elsewhere(self) -> str:
        """Sentences on the error where a category, such as the machine, changes. The mean over all would hide it."""
        grid, (name, forecast) = self.curves.grid, next(iter(self.forecasts.items()))
        text, measured = "", np.isfinite(forecast.task.y).any(axis=0)
        for axis, level in grid.categories(dict(enumerate(grid.configurations[self.origin]))).items():
            same = grid.matching({axis: level})
            if (measured & same).any() and (measured & ~same).any():
                there = _scored(forecast.task, np.where(same, np.nan, forecast.task.y), forecast.predicted, self.origin)
                text += f" With another {grid.columns[axis]}, {LABELS[name]} is {percent(there.error_pct)} off."
        return text

    @property
    def notes(self) -> list[str]:
        notes = list(self.curves.notes)
        if others := [case for place, case in enumerate(self.curves.cases) if place not in self.fits]:
            at = self.curves.grid.in_words(self.origin)
            notes.append(f"Not scored or learnt from, for having no run at {at}: {listing(others)}.")
        return notes

    def table(self) -> pd.DataFrame:
        """One row for each quantity, for people."""
        rows = [
            {
                "quantity": LABELS[name],
                "forecast error %": score.error_pct,
                **{f"{words} %": score.baselines.get(rival, np.nan) for rival, words in BASELINES.items()},
                f"inside the {USUAL_COVERAGE}% interval %": np.nan
                if score.coverage_pct is None
                else score.coverage_pct,
                "verdict": score.verdict.title,
            }
            for name, score in self.quantities.items()
        ]
        return pd.DataFrame(rows).dropna(axis=1, how="all")

    def picks(self, objective: str = "energy", max_slowdown: float | None = None) -> Picks:
        return score_picks(self.curves, list(zip(self.fits, self._each_case, strict=True)), objective, max_slowdown)

    def further_runs(self) -> pd.DataFrame:
        """The error with one, two and three given runs, for each quantity.

        Each further run is chosen from the training cases' errors, and the typical curve is given it too. A given run
        is no longer scored, so `one_run_error_pct` is the first forecast's error on what is left.
        """
        cases = list(self.fits)
        chosen = [
            one.once(("next runs", has_run.tobytes()), partial(_next_runs, one, has_run))
            for has_run, one in zip(self.curves.has_run[cases], self._each_case, strict=True)
        ]
        rows = []
        for further in range(MOST_RUNS):
            given = [[self.origin, *places[:further]] for places in chosen]
            each_case = [self.case_ratios(case, places) for case, places in zip(cases, given, strict=True)]
            last = Counter(places[-1] for places in given if len(places) > further)
            for name, first in self.forecasts.items():
                truth = first.task.y.copy()
                for row, places in enumerate(given):
                    truth[row, places] = np.nan
                if not np.isfinite(truth).any():
                    continue
                forecasts = {
                    "error_pct": np.array([case_ratios.forecast[name] for case_ratios in each_case]),
                    "typical_curve_error_pct": np.array([case_ratios.typical[name] for case_ratios in each_case]),
                    "one_run_error_pct": first.predicted,
                }
                errors = {key: _scored(first.task, truth, one, self.origin).error_pct for key, one in forecasts.items()}
                usual = self.curves.grid.label(last.most_common(1)[0][0])
                rows.append({"runs": further + 1, "quantity": name, **errors, "configuration": usual})
        return pd.DataFrame(rows)


def _scored(task: Task, truth: Floats, predicted: Floats, origin: int) -> HeldOut:
    """The predictions, scored wherever there is both a truth and a prediction, except at the origin."""
    truth = np.where(np.isfinite(predicted), truth, np.nan)
    truth[:, origin] = np.nan
    has_truth = np.isfinite(truth).sum(axis=1) > 0
    return HeldOut(replace(task, y=truth), predicted, has_truth)


def _next_runs(case_ratios: CaseRatios, has_run: Mask) -> list[int]:
    """The most telling configurations to give a case next, among those that it was run at."""
    residuals = [case_ratios.inner_truth[name] - case_ratios.inner[name] for name in case_ratios.fit.learnt]
    known = np.isfinite(residuals).any(axis=(0, 1))
    candidates = [int(place) for place in np.flatnonzero(has_run & known) if place != case_ratios.origin]
    return most_telling(case_ratios.curves.grid, case_ratios.origin, residuals, candidates, MOST_RUNS - 1)


def score_forecasts(runner: Runner, curves: Curves, origin: int | None = None, *, trees: int = TREES) -> ForecastScore:
    """Each group's forecasts from its run at `origin`, with that group held out.

    A win on a table with unconfirmed counters is scored once more, without them.
    """
    if origin is None:
        origin = curves.usual_origin
    curves.require_origin(origin)
    if not curves.unconfirmed:
        return _score_once(runner, curves, origin, trees)
    first, second = runner.stages(2)
    score = _score_once(first, curves, origin, trees)
    if all(score.verdict(quantity).code != "better" for quantity in score.forecasts):
        return score
    return replace(score, confirmed=_score_once(second, curves.without_unconfirmed(), origin, trees))


def _score_once(runner: Runner, curves: Curves, origin: int, trees: int) -> ForecastScore:
    tasks = forecast_tasks(curves, origin)
    forest, found = forest_for(curves, trees), []
    errors: dict[str, float] | None = None  # the progress has those of the first quantity throughout
    for place, task in enumerate(tasks.values()):
        found.append(cross_validate(task, forest, runner.stage(place, len(tasks), errors)))
        errors = known_errors(found[0].app_names, found[0].per_app)
    score = ForecastScore(curves, origin, dict(zip(tasks, found, strict=True)))
    if not score.forecasts:
        raise PerfkitError(
            f"The {count(len(score.fits), 'case')} run at {curves.grid.in_words(origin)} share no other configuration.",
            "Start from another configuration, or add runs.",
            option="origin",
        )
    return score


def first_runs(runner: Runner, curves: Curves) -> pd.DataFrame:
    """The error from each origin, averaged over time and power, best first. A large grid is sampled.

    One fit's inner errors stand in for a whole score. They rank the origins, but run a little below the score's.
    """
    origins = [place for place in curves.origins if curves.support[place] >= USUAL_SUPPORT * curves.support.max()]
    if len(origins) > MOST_ORIGINS:
        sample = np.random.default_rng(0).choice(origins, MOST_ORIGINS - 1, replace=False)
        origins = sorted({*sample.tolist(), curves.usual_origin})
    fits = fit_new_cases(runner, curves, [(origin, curves.features(origin)[:0]) for origin in origins])
    rows = []
    for origin, fit in zip(origins, fits, strict=True):
        errors = []
        for name, task in forecast_tasks(curves, origin).items():
            learnt = fit.learnt[name]
            inner = [_scored(task, task.y, one.inner, origin) for one in (learnt.forecast, learnt.typical)]
            if inner[0].scored.any():
                errors.append([one.error_pct for one in inner])
        if errors:
            rows.append((origin, curves.grid.label(origin), *np.mean(errors, axis=0)))
    frame = pd.DataFrame(rows, columns=["origin", "configuration", "error_pct", "typical_curve_error_pct"])
    return frame.sort_values("error_pct", kind="stable", ignore_index=True)
