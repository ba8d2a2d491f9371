"""Many settings on the same folds, and an honest score for picking the best of them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import combinations, product

import numpy as np

from perfkit.compute import Runner
from perfkit.evaluation.evaluate import Experiment, fit_all, mean_prediction
from perfkit.evaluation.folds import blocks, holding_out
from perfkit.evaluation.held_out import HeldOutPredictions
from perfkit.evaluation.paired import Paired
from perfkit.evaluation.run_samples import samples_of
from perfkit.evaluation.score import Score, effective_members, score_all
from perfkit.models.settings import FAMILIES, PRESETS, ModelSettings
from perfkit.runs import Runs

GRID_SOLVERS = ("lbfgs", "adam", "sgd")
NESTED_BLOCKS = 5


@dataclass(frozen=True)
class Fix:
    page: str  # the diagnostic that motivates it
    title: str
    settings: tuple[str, ...]  # taken from the recommended preset


FIXES = (
    Fix("H1", "Standardise the target", ("standardise",)),
    Fix("H2", "Rescale and log1p the features", ("log1p", "rescale")),
    Fix("H3", "Flag missing counters", ("indicators",)),
    Fix("H4", "Use a smaller net", ("hidden",)),
    Fix("H5", "Train with lbfgs and L2", ("solver", "l2")),
    Fix("H5", "Average several nets", ("seeds",)),
    Fix("V6", "Clip to the training range", ("clip",)),
    Fix("", "Blend in other families", ("model",)),
)


@dataclass(frozen=True)
class Step:
    title: str
    score: Score
    test: Paired | None  # against the step before


def path_settings() -> list[ModelSettings]:
    """The naive preset, then with each of FIXES added in turn. The last is the recommended preset."""
    path = [PRESETS["naive"]]
    for fix in FIXES:
        path.append(replace(path[-1], **{name: getattr(PRESETS["recommended"], name) for name in fix.settings}))
    return path


def path(runner: Runner, runs: Runs, steps: int = len(FIXES)) -> list[Step]:
    """The naive model and the first `steps` fixes."""
    scores = score_all(runner, runs, path_settings()[: steps + 1])
    pairs = zip(FIXES, scores[1:], scores, strict=False)
    return [Step("Naive net", scores[0], None), *(Step(fix.title, now, now.against(was)) for fix, now, was in pairs)]


def grid_settings(runs: Runs, settings: ModelSettings) -> list[ModelSettings]:
    """Every combination of the three toggles that differs on this table."""
    solvers = list(dict.fromkeys([*GRID_SOLVERS, settings.solver])) if settings.uses_net else [settings.solver]
    flags = (False, True) if runs.has_gaps else (settings.indicators,)
    return [
        replace(settings, log1p=log1p, indicators=indicators, solver=solver)
        for log1p, indicators, solver in product((False, True), flags, solvers)
    ]


def family_settings(settings: ModelSettings) -> list[ModelSettings]:
    return [replace(settings, model=family) for family in FAMILIES]


def describe(settings: ModelSettings) -> str:
    parts = [FAMILIES[settings.model], *["log1p"] * settings.log1p, *["indicators"] * settings.indicators]
    return ", ".join(parts + [settings.solver] * settings.uses_net)


@dataclass(frozen=True)
class Nested:
    best: Score  # the lowest error of all, which flatters
    honest: HeldOutPredictions  # each application scored by the candidate that did best without it
    picks: tuple[ModelSettings, ...]  # one for each block of applications
    candidates: int


def pick_the_best(runner: Runner, runs: Runs, candidates: Sequence[ModelSettings]) -> Nested:
    """Applications are dealt into blocks. The pick for a block comes from models that never trained on it."""
    distinct = list({tuple(effective_members(runs, one)): one for one in candidates}.values())
    scoring, picking = runner.stages(2)
    scores = score_all(scoring, runs, distinct)
    samples = samples_of(runs)
    block = blocks(samples.groups, NESTED_BLOCKS)
    numbers = range(block.max() + 1)
    pairs = list(combinations(numbers, 2))  # training without both serves the pick for either
    folds = [holding_out(f"blocks {a} and {b}", (block == a) | (block == b)) for a, b in pairs]
    fitted = fit_all(picking, [Experiment(samples, effective_members(runs, one), folds) for one in distinct])
    inner = np.empty((len(distinct), len(numbers)))  # each candidate's error, as seen without each block
    for index, results in enumerate(fitted):
        for outer in numbers:
            predicted = np.empty(len(block))
            for pair, fold, members in zip(pairs, folds, results, strict=True):
                if outer in pair:
                    predicted[fold.test] = mean_prediction(members)
            inner[index, outer] = HeldOutPredictions(samples, predicted, block != outer).error_pct
    picks = inner.argmin(axis=0)
    honest = np.array([score.predicted for score in scores])[picks[block], np.arange(len(block))]
    best = min(scores, key=lambda score: score.error_pct)
    return Nested(
        best, HeldOutPredictions.of_all(samples, honest), tuple(distinct[pick] for pick in picks), len(distinct)
    )
