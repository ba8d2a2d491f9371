"""The way from the naive preset to the recommended one, a fix at a time."""

from dataclasses import dataclass, replace

from perfkit.compute import Runner
from perfkit.evaluation.paired import Paired
from perfkit.evaluation.score import Score, score_all
from perfkit.models.settings import ModelSettings, presets
from perfkit.recipes import NEWEST
from perfkit.runs import Runs

# Each fix's title, and the settings that it takes from the recommended preset.
FIXES = {
    "Standardise the target": ("standardise",),
    "Rescale and log1p the features": ("log1p", "rescale"),
    "Flag missing counters": ("indicators",),
    "Use a smaller net": ("hidden",),
    "Train with lbfgs and L2": ("solver", "l2"),
    "Average several nets": ("seeds",),
    "Clip to the training range": ("clip",),
    "Blend in other families": ("model",),
}


@dataclass(frozen=True)
class Step:
    title: str
    score: Score
    test: Paired | None  # against the step before


def path_settings(recipe: int = NEWEST.number) -> list[ModelSettings]:
    """The naive preset, then with each of FIXES added in turn. The last is the recommended preset."""
    known = presets(recipe)
    steps = [known["naive"]]
    for names in FIXES.values():
        steps.append(replace(steps[-1], **{name: getattr(known["recommended"], name) for name in names}))
    return steps


def path(runner: Runner, runs: Runs) -> list[Step]:
    """The naive model and each fix in turn, in the recipe that the runs were built by."""
    scores = score_all(runner, runs, path_settings(runs.recipe.number))
    found = [Step("Naive net", scores[0], None)]
    for title, score in zip(FIXES, scores[1:], strict=True):
        found.append(Step(title, score, score.against(found[-1].score)))
    return found
