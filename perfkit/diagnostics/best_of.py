"""Many settings on the same folds, and an honest score for picking the best of them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import combinations, product

import numpy as np

from perfkit.engine.blend import Blend
from perfkit.engine.compute import Runner
from perfkit.engine.cross_validation import Experiment, fit_all
from perfkit.engine.score import Score, effective_members, score_all, score_task
from perfkit.engine.task import HeldOut, blocks, holding_out
from perfkit.models.own import estimator
from perfkit.models.settings import MODEL_TITLES, RECOMMENDED, ModelSettings
from perfkit.runs import Runs

GRID_SOLVERS = ("lbfgs", "adam", "sgd")
NESTED_BLOCKS = 5


def grid_settings(runs: Runs, settings: ModelSettings) -> list[ModelSettings]:
    """Every combination of the three toggles that differs on this table."""
    solvers = list(dict.fromkeys([*GRID_SOLVERS, settings.solver])) if settings.solvers else [settings.solver]
    flags = (False, True) if runs.has_gaps else (settings.indicators,)
    return [
        replace(settings, log1p=log1p, indicators=indicators, solver=solver)
        for log1p, indicators, solver in product((False, True), flags, solvers)
    ]


def family_settings(settings: ModelSettings) -> list[ModelSettings]:
    """The settings for each family, and for each user's estimator as it was made.

    The toggles of a user's estimator would handicap perfkit's families, which then get the recommended ones.
    """
    ours = RECOMMENDED if settings.is_own else settings
    built_in = [replace(ours, model=family) for family in MODEL_TITLES]
    return built_in + [settings.with_model(name) for name in _estimators(settings)]


def candidate_settings(runs: Runs, settings: ModelSettings) -> list[ModelSettings]:
    """The settings that Compare picks from. They grow from the recommended preset, so using the best keeps them."""
    start = RECOMMENDED
    candidates = [*grid_settings(runs, start), *(replace(start, model=family) for family in MODEL_TITLES)]
    for name in _estimators(settings):
        candidates += grid_settings(runs, start.with_model(name))
    return candidates


def _estimators(settings: ModelSettings) -> list[str]:
    names = estimator.offered()
    if settings.is_own and settings.model not in names:
        names.append(settings.model)
    return names


def describe(settings: ModelSettings) -> str:
    parts = [settings.title]
    if settings.log1p:
        parts.append("log1p")
    if settings.indicators:
        parts.append("indicators")
    if settings.solvers:
        parts.append(settings.solver)
    return ", ".join(parts)


@dataclass(frozen=True)
class Nested:
    best: Score  # the lowest error of all, which flatters
    honest: HeldOut  # each application scored by the candidate that did best without it
    picks: tuple[ModelSettings, ...]  # one for each block of applications
    candidates: int


def pick_the_best(runner: Runner, runs: Runs, candidates: Sequence[ModelSettings]) -> Nested:
    """The best candidate, and the nested error, for which each block gets the pick of models that never saw it."""
    distinct = list({tuple(member.key for member in effective_members(runs, one)): one for one in candidates}.values())
    scoring, picking = runner.stages(2)
    scores = score_all(scoring, runs, distinct)
    task = score_task(runs)
    block = blocks(task.groups, NESTED_BLOCKS)
    numbers = range(block.max() + 1)
    pairs = list(combinations(numbers, 2))  # training without both serves the pick for either
    folds = [holding_out(f"blocks {a} and {b}", (block == a) | (block == b)) for a, b in pairs]
    fitted = fit_all(picking, [Experiment(task, Blend(effective_members(runs, one)), folds) for one in distinct])
    inner = np.empty((len(distinct), len(numbers)))  # each candidate's error, as seen without each block
    for index, results in enumerate(fitted):
        for outer in numbers:
            predicted = np.empty(len(block))
            for pair, fold, members in zip(pairs, folds, results, strict=True):
                if outer in pair:
                    predicted[fold.test] = members.held_out
            inner[index, outer] = HeldOut(task, predicted, block != outer).error_pct
    picks = inner.argmin(axis=0)
    honest = np.array([score.predicted for score in scores])[picks[block], np.arange(len(block))]
    best = min(scores, key=lambda score: score.error_pct)
    return Nested(best, HeldOut.of_all(task, honest), tuple(distinct[pick] for pick in picks), len(distinct))
