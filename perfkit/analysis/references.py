"""Other scores to set beside the model's."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from perfkit.compute import Runner
from perfkit.evaluation.baselines import baselines
from perfkit.evaluation.evaluate import Experiment, evaluate_all
from perfkit.evaluation.folds import random_folds
from perfkit.evaluation.noise import noise
from perfkit.evaluation.score import Score, effective_members

MODEL = "this model"
RANDOM = "this model, on a random split"


@dataclass(frozen=True)
class Reference:
    name: str
    error_pct: float
    meaning: str


def references(runner: Runner, score: Score) -> list[Reference]:
    """Worst first."""
    return sorted(_references(runner, score), key=lambda reference: -reference.error_pct)


def _references(runner: Runner, score: Score) -> Iterator[Reference]:
    runs, settings, known = score.runs, score.settings, baselines(score.runs)
    yield Reference(MODEL, score.error_pct, "each application held out in turn")
    yield Reference("constant: training median", known.median.error_pct, "no counters and no configuration")
    yield Reference("constant: training mean", known.mean.error_pct, "no counters and no configuration")
    if known.configuration:
        yield Reference("per-configuration median", known.configuration.error_pct, "the configuration, but no counters")
    experiments = [
        Experiment(score.samples, effective_members(runs, replace(settings, model="ridge")), score.folds),
        Experiment(score.samples, effective_members(runs, replace(settings, model="trees")), score.folds),
        Experiment(score.samples, effective_members(runs, settings), random_folds(len(runs.y))),
    ]
    ridge, trees, random = evaluate_all(runner, experiments)
    yield Reference("ridge", ridge.error_pct, "a straight-line fit to the same features")
    yield Reference("extra trees", trees.error_pct, "decision trees on the same features")
    yield Reference(RANDOM, random.error_pct, "runs held out at random, so the model has seen each application")
    if floor := noise(runs):
        yield Reference("noise floor", floor.floor_pct, f"how much {floor.source} of the same run differ")
