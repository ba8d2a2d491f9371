"""Other scores to set beside the model's."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from perfkit.evaluation.baselines import baselines, noise
from perfkit.evaluation.engine import Engine, Score
from perfkit.evaluation.folds import random_folds

MODEL = "this model"
RANDOM = "this model, on a random split"


@dataclass(frozen=True)
class Reference:
    name: str
    error_pct: float
    meaning: str


def references(engine: Engine, score: Score) -> list[Reference]:
    """Worst first."""
    return sorted(_references(engine, score), key=lambda reference: -reference.error_pct)


def _references(engine: Engine, score: Score) -> Iterator[Reference]:
    runs, settings, known = score.runs, score.settings, baselines(score.runs)
    yield Reference(MODEL, score.error_pct, "each application held out in turn")
    yield Reference("constant: training median", known.median.error_pct, "no counters and no configuration")
    yield Reference("constant: training mean", known.mean.error_pct, "no counters and no configuration")
    if known.configuration:
        yield Reference("per-configuration median", known.configuration.error_pct, "the configuration, but no counters")
    ridge = engine.step(0, 3).score(runs, replace(settings, model="ridge"))
    yield Reference("ridge", ridge.error_pct, "a straight-line fit to the same features")
    trees = engine.step(1, 3).score(runs, replace(settings, model="trees"))
    yield Reference("extra trees", trees.error_pct, "decision trees on the same features")
    random = engine.step(2, 3).errors(runs, settings, random_folds(len(runs.y)))
    yield Reference(RANDOM, random.error_pct, "runs held out at random, so the model has seen each application")
    if floor := noise(runs):
        yield Reference("noise floor", floor.floor_pct, f"how much {floor.source} of the same run differ")
