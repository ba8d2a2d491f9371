"""One fit: every quantity, from one origin, for some cases that it has not seen."""

from dataclasses import dataclass

import numpy as np

from perfkit.arrays import Floats, Ints
from perfkit.decisions.forecasting.baselines import linear_projection
from perfkit.decisions.forecasting.curves import Curves
from perfkit.decisions.forecasting.method import TREES, Learnt, learn
from perfkit.engine.compute import Call, Runner, Tick
from perfkit.engine.task import group_folds


@dataclass(frozen=True, eq=False)
class Fit:
    training: Ints  # the cases that it learnt from
    learnt: dict[str, Learnt]
    projected: dict[str, Floats]  # by the linear projection


@dataclass(frozen=True, eq=False)
class HeldOutFit:
    cases: Ints  # that it forecasts, in the order of its rows
    fit: Fit


def fit_task(curves: Curves, origin: int, training: Ints, new_x: Floats, trees: int = TREES) -> Call[Fit]:
    """The task is sent the training cases alone, and the features of the given runs."""
    key = ("forecast", curves.key, origin, training.tobytes(), new_x.tobytes(), trees)
    ratios = {name: values[training] for name, values in curves.ratios(origin).items()}
    x, no_cases = curves.features(origin)[training], curves.only(np.empty(0, np.intp))
    seconds = len(ratios) * trees * (2e-4 + 1.5e-5 * len(x) + 4e-7 * x.size)
    return Call(key, seconds, _fit, (no_cases, training, x, ratios, curves.groups[training], new_x, trees))


def _fit(
    columns: Curves,
    training: Ints,
    x: Floats,
    ratios: dict[str, Floats],
    groups: Ints,
    new_x: Floats,
    trees: int,
    tick: Tick,
) -> Fit:
    learnt = {name: learn(x, values, groups, new_x, trees, tick) for name, values in ratios.items()}
    return Fit(
        training, learnt, {name: linear_projection(columns, x, values, new_x) for name, values in ratios.items()}
    )


def cases_at(curves: Curves, origin: int) -> Ints:
    return np.flatnonzero(curves.has_run[:, origin])


def held_out_fits(runner: Runner, curves: Curves, origin: int, trees: int = TREES) -> list[HeldOutFit]:
    """Hold out each group that has a run at `origin`."""
    curves.require_origin(origin)
    cases, features = cases_at(curves, origin), curves.features(origin)
    present, groups = np.unique(curves.groups[cases], return_inverse=True)
    folds = group_folds(groups, [str(group) for group in present])
    tasks = [fit_task(curves, origin, cases[fold.train], features[cases[fold.test]], trees) for fold in folds]
    return [HeldOutFit(cases[fold.test], fit) for fold, fit in zip(folds, runner.map(tasks), strict=True)]
