"""The way from the naive preset to the recommended one, a fix at a time. The guided demo follows it."""

from dataclasses import dataclass, replace

from perfkit.compute import Runner
from perfkit.evaluation.paired import Paired
from perfkit.evaluation.score import Score, score_all
from perfkit.models.settings import ModelSettings, presets
from perfkit.recipes import NEWEST
from perfkit.runs import Runs


@dataclass(frozen=True)
class Fix:
    title: str
    check: str  # the code of the check that motivates it, if there is one
    settings: tuple[str, ...]  # taken from the recommended preset
    story: str  # what it does; whether it helps is measured


NAIVE_STORY = (
    "This is what people try first: fill gaps with the median, scale the features, and train one net of 32 units."
)
FIXES = (
    Fix(
        "Standardise the target",
        "H1",
        ("standardise",),
        "The net now learns the target shifted to mean 0 and scaled to spread 1, where its random start already is.",
    ),
    Fix(
        "Rescale and log1p the features",
        "H2",
        ("log1p", "rescale"),
        "Each feature is scaled by its typical value and then logged, which pulls in the few huge values.",
    ),
    Fix(
        "Flag missing counters",
        "H3",
        ("indicators",),
        "Each feature that has gaps gets a second, 0/1 column that says where it was filled in.",
    ),
    Fix("Use a smaller net", "H4", ("hidden",), "The net goes from 32 hidden units to 8."),
    Fix(
        "Train with lbfgs and L2",
        "H5",
        ("solver", "l2"),
        "lbfgs replaces adam, and an L2 penalty keeps the weights small.",
    ),
    Fix("Average several nets", "H5", ("seeds",), "Five nets from different random starts are averaged."),
    Fix(
        "Clip to the training range",
        "V6",
        ("clip",),
        "A new application's features are clipped to the range seen in training.",
    ),
    Fix(
        "Blend in other families",
        "",
        ("model",),
        "The net is averaged with extra trees and two support-vector models. This is the recommended preset.",
    ),
)


@dataclass(frozen=True)
class Step:
    title: str
    score: Score
    test: Paired | None  # against the step before


def path_settings(recipe: int = NEWEST.number) -> list[ModelSettings]:
    """The naive preset, then with each of FIXES added in turn. The last is the recommended preset."""
    known = presets(recipe)
    steps = [known["naive"]]
    for fix in FIXES:
        steps.append(replace(steps[-1], **{name: getattr(known["recommended"], name) for name in fix.settings}))
    return steps


def path(runner: Runner, runs: Runs, steps: int = len(FIXES)) -> list[Step]:
    """The naive model and the first `steps` fixes, in the recipe that the runs were built by."""
    scores = score_all(runner, runs, path_settings(runs.recipe.number)[: steps + 1])
    found = [Step("Naive net", scores[0], None)]
    for fix, score in zip(FIXES, scores[1:], strict=False):
        found.append(Step(fix.title, score, score.against(found[-1].score)))
    return found
