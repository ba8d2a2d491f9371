"""Curves as tasks of the engine, one for each learnt quantity, and what a person would do instead of the forecast."""

import math
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from perfkit.arrays import Floats, Ints
from perfkit.decisions.forecasting.curves import Curves, median_of_known
from perfkit.decisions.forecasting.method import TREES, CurveFit, CurveForest
from perfkit.engine.compute import Runner, Tick
from perfkit.engine.cross_validation import fit_for_new
from perfkit.engine.task import Baseline, Learner, PercentError, Prediction, Split, Task, mean_of_known
from perfkit.models.member import Key
from perfkit.runs import Role

BASELINES = {  # those whose errors are shown
    "unchanged": "unchanged",
    "ideal_scaling": "ideal scaling",
    "typical_curve": "typical curve",
    "linear_projection": "linear projection",
}
FIGURES = 3


@dataclass(frozen=True)
class OneCurve(Learner[Prediction]):
    """The same curve for every new case: an average of the training curves."""

    average: Callable[[Floats], Floats]

    @property
    def key(self) -> Key:
        return ("one curve", self.average.__name__)

    def fit_predict(self, splits: Sequence[Split], tick: Tick) -> list[Prediction]:
        return [Prediction(np.tile(self.average(one.training.y), (len(one.new_x), 1))) for one in splits]


def _mean_curve(curves: Floats) -> Floats:
    return mean_of_known(curves, axis=0)


# As in a score, a win must hold against the median and the mean: either can be unlucky on a few applications.
TYPICAL_CURVE = Baseline("typical_curve", "the typical curve", OneCurve(median_of_known))
MEAN_CURVE = Baseline("mean_curve", "the mean curve", OneCurve(_mean_curve))


@dataclass(frozen=True)
class ErrorElsewhere(PercentError):
    """The error at every configuration but that of the given run, where there is nothing to forecast."""

    origin: int = 0

    def signed(self, predicted: Floats, truth: Floats) -> Floats:
        errors = super().signed(predicted, truth)
        errors[..., self.origin] = np.nan
        return errors


def forest_for(curves: Curves, trees: int = TREES) -> CurveForest:
    """The learner. Few applications teach a gap, and their inner errors are too noisy to rule the counters out."""
    if curves.target:
        return CurveForest(trees, least_share=0.5)
    return CurveForest(trees)


def cases_at(curves: Curves, origin: int) -> Ints:
    """The cases that have a run at `origin`. They are the rows of its tasks."""
    return np.flatnonzero(curves.has_run[:, origin])


def forecast_tasks(curves: Curves, origin: int) -> dict[str, Task]:
    """A task for each learnt quantity: from the run at `origin`, the log of each configuration's ratio to it."""
    cases = cases_at(curves, origin)
    x = curves.features(origin)[cases]
    return {
        quantity: Task(
            x=x,
            y=ratios[cases],
            is_config=np.zeros(x.shape[1], bool),
            apps=curves.app_codes[cases],
            app_names=list(pd.unique(np.array(curves.apps, object))),
            groups=np.unique(curves.groups[cases], return_inverse=True)[1],
            loss=ErrorElsewhere(base=math.e, origin=origin),
            baselines=(TYPICAL_CURVE, MEAN_CURVE),
        )
        for quantity, ratios in curves.ratios(origin).items()
    }


@dataclass(frozen=True, eq=False)
class Fit:
    """Every learnt quantity's forecasts for some cases, from one origin."""

    training: Ints  # the cases that it learnt from
    learnt: dict[str, CurveFit]
    shared: dict[Hashable, Any] = field(default_factory=dict)  # what its cases have in common: see CaseRatios.once


def fit_new_cases(runner: Runner, curves: Curves, batches: Sequence[tuple[int, Floats]]) -> list[Fit]:
    """A fit on all the known cases for each batch, which is an origin and the features of new runs made there."""
    tasks = {origin: forecast_tasks(curves, origin) for origin, _ in batches}
    work = [
        fit_for_new(task, forest_for(curves), new_x) for origin, new_x in batches for task in tasks[origin].values()
    ]
    results = iter(runner.map(work))
    return [Fit(cases_at(curves, origin), {name: next(results) for name in tasks[origin]}) for origin, _ in batches]


def ideal_scaling(curves: Curves, origin: int) -> Floats | None:
    """The log ratios of time, were it to fall with clock × cores. None where neither is forecast across."""
    speed = curves.grid.product(curves.layout.named(Role.CLOCK, Role.CORES))
    if curves.target or not np.isfinite(speed).all() or not np.ptp(speed):
        return None
    ratios: Floats = speed[origin] - speed
    return ratios


@dataclass(frozen=True)
class LinearProjection(Learner[Prediction]):
    """For each configuration, least squares of the ratio on up to three figures of the given run."""

    cpi: tuple[int, ...]  # the features that are cycles and instructions, where there are such

    @classmethod
    def of(cls, curves: Curves) -> "LinearProjection":
        names = [*curves.layout.named(Role.CYCLES), *curves.layout.named(Role.INSTRUCTIONS)]
        return cls(tuple(curves.counters.index(name) for name in names if name in curves.counters))

    @property
    def key(self) -> Key:
        return ("linear projection", self.cpi)

    def fit_predict(self, splits: Sequence[Split], tick: Tick) -> list[Prediction]:
        return [Prediction(_project(self.cpi, one.training.x, one.training.y, one.new_x)) for one in splits]


def _project(pair: tuple[int, ...], x: Floats, ratios: Floats, new_x: Floats) -> Floats:
    """Log ratios, shape (new cases, configurations)."""
    figures = _figures(pair, np.vstack([x, new_x]), ratios)
    design, new_design = np.split(np.column_stack([np.ones(len(figures)), figures]), [len(x)])
    projected = np.full((len(new_x), ratios.shape[1]), np.nan)
    patterns, pattern_of = np.unique(np.isfinite(ratios), axis=1, return_inverse=True)
    for number, rows in enumerate(patterns.T):
        if rows.any():
            columns, terms = pattern_of == number, max(1, rows.sum() // 2)  # at least two cases for each term
            seen = np.exp(ratios[np.ix_(rows, columns)])
            slopes = np.linalg.lstsq(design[rows, :terms], seen)[0]
            projected[:, columns] = np.log(np.maximum(new_design[:, :terms] @ slopes, seen.min(axis=0) / 2))
    return projected


def _figures(pair: tuple[int, ...], rows: Floats, ratios: Floats) -> Floats:
    """Cycles per instruction and power where there are such, then the counters that best follow the training ratios."""
    cases, cpi = len(ratios), np.full(len(rows), np.nan)
    if len(pair) == 2:
        cpi = rows[:, pair[0]] / rows[:, pair[1]]
    candidates = np.column_stack([cpi, rows[:, -2], rows[:, :-2]])
    candidates = np.where(np.isfinite(candidates), candidates, median_of_known(candidates[:cases]))
    spread = candidates[:cases].std(axis=0)
    varies = spread > 1e-9 * np.abs(candidates[:cases]).max(axis=0)
    scores = (candidates - candidates[:cases].mean(axis=0)) / np.where(varies, spread, 1)
    strength = ((scores[:cases].T @ np.nan_to_num(ratios - median_of_known(ratios))) ** 2).sum(axis=1)
    strength[:2] = np.inf
    ranked = [place for place in np.argsort(-strength, kind="stable") if varies[place]]
    figures: Floats = scores[:, ranked[:FIGURES]]
    return figures
