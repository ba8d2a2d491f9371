"""Would more applications help, or more runs? Take some away and see."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import islice

import numpy as np

from perfkit.arrays import Floats, Mask
from perfkit.engine.blend import Blend, BlendResult, weights_in
from perfkit.engine.compute import Runner
from perfkit.engine.cross_validation import Experiment, fit_all
from perfkit.engine.paired import Paired, paired_by_group
from perfkit.engine.score import effective_members, score_task
from perfkit.engine.task import Fold, Task, blocks, holding_out
from perfkit.errors import PerfkitError
from perfkit.models.settings import ModelSettings
from perfkit.models.training_set import shuffled_within
from perfkit.models.weighing import blended
from perfkit.runs import Runs

BLOCKS = 6  # of held-out applications, so that the cost does not grow with their number
DRAWS = 2  # of each half, which the advice rests on. The other shares are only drawn on the chart, and get one
SHARES = (0.25, 0.5, 0.75, 1.0)

Thinning = Callable[[Mask, np.random.Generator], Mask]  # picks the runs to train on, from those not held out


class NoCurve(PerfkitError):
    """Raised where a user's estimator needs more runs or groups than the curve leaves it. Its score still stands."""


@dataclass(frozen=True)
class Halving:
    """The error with half of something, and with all of it."""

    half_pct: float
    full_pct: float
    test: Paired  # full minus half


@dataclass(frozen=True)
class LearningCurve:
    curve: dict[int, float]  # training applications -> error
    apps: Halving
    runs: Halving | None  # None where applications have one run each
    in_blocks: bool  # whether applications were held out several at a time, unlike in the score


def learning_curve(runner: Runner, runs: Runs, settings: ModelSettings) -> LearningCurve:
    """The held-out error with fewer training applications, and with half of the runs of each.

    A blend is weighed once for each held-out block, on all the other applications. Weighing is most of a fit's time.
    """
    task = score_task(runs)
    block = blocks(task.groups, BLOCKS)
    held = [block == number for number in range(block.max() + 1)]
    most = min(len(np.unique(task.groups[~rows])) for rows in held)
    fewer = sorted({max(1, round(most * share)) for share in SHARES} - {most})
    has_repeats = len(runs.y) >= 2 * len(runs.app_names)
    half = max(1, round(most / 2))

    # Each is a way to thin, and its number of draws.
    thinnings: list[tuple[Thinning, int]] = [(partial(_some_groups, task, size), 1) for size in fewer]
    if half in fewer:
        thinnings[fewer.index(half)] = partial(_some_groups, task, half), DRAWS
    if has_repeats:
        thinnings.append((partial(_half_the_runs, task), DRAWS))
    whole_folds = [holding_out("", rows) for rows in held]
    folds = [fold for one, draws in thinnings for draw in range(draws) for fold in _thinned_folds(held, one, draw)]
    experiments = [
        Experiment(task, Blend(effective_members(runs, settings)), whole_folds),
        Experiment(task, Blend(effective_members(runs, settings, weighed=False), only_held_out=True), folds),
    ]
    try:
        whole, of_thinned = fit_all(runner, experiments)
    except PerfkitError as error:
        if error.option != "model":
            raise
        raise NoCurve(f"There is no learning curve, which trains on fewer runs. {error.cause}", error.remedy) from error
    weights = [weights_in(result) for result in whole]

    def per_app(results: Sequence[BlendResult]) -> Floats:
        predicted = np.empty(len(task.y))
        for rows, result, own_weights in zip(held, results, weights, strict=True):
            predicted[rows] = blended([member.held_out for member in result], own_weights)
        return task.app_errors(predicted)

    full, results = per_app(whole), iter(of_thinned)
    thinned = [
        np.mean([per_app(list(islice(results, len(held)))) for _ in range(draws)], axis=0) for _, draws in thinnings
    ]
    errors = dict(zip(fewer, thinned, strict=False)) | {most: full}

    def halving(half: Floats) -> Halving:
        return Halving(float(half.mean()), float(full.mean()), paired_by_group(full, half, task.group_of_app))

    return LearningCurve(
        curve={size: float(values.mean()) for size, values in errors.items()},
        apps=halving(errors[half]),
        runs=halving(thinned[-1]) if has_repeats else None,
        in_blocks=len(held) < len(runs.group_names),
    )


def _thinned_folds(held: list[Mask], thinning: Thinning, draw: int) -> list[Fold]:
    return [
        Fold("", np.flatnonzero(rows), thinning(~rows, np.random.default_rng([draw, number])))
        for number, rows in enumerate(held)
    ]


def _some_groups(task: Task, size: int, rows: Mask, rng: np.random.Generator) -> Mask:
    return np.isin(task.groups, rng.permutation(np.unique(task.groups[rows]))[:size])


def _half_the_runs(task: Task, rows: Mask, rng: np.random.Generator) -> Mask:
    ordered, place = shuffled_within(task.apps, np.flatnonzero(rows), rng)
    return np.isin(np.arange(len(rows)), ordered[place % 2 == 0])
