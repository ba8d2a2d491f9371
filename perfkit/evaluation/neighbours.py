"""The settings that are one click away, scored ahead so that the click finds its folds in the cache."""

from dataclasses import replace

from perfkit.compute import Runner
from perfkit.evaluation.effects import switch, why_no_effect
from perfkit.evaluation.score import score_runs, seconds_to_score
from perfkit.models.settings import TOGGLES, ModelSettings
from perfkit.runs import Runs

MOST_SECONDS = 300  # of estimated work on one setting that nobody may ever ask for


def neighbours(runs: Runs, settings: ModelSettings) -> list[ModelSettings]:
    """Each toggle flipped, if it can act on these runs. A user's own code is run only when they ask."""
    if settings.is_own:
        return []
    found = []
    for toggle in TOGGLES:
        if why_no_effect(runs, settings, toggle) is None:
            sides = switch(toggle, settings)
            other = sides.off if getattr(settings, toggle) == sides.on else sides.on
            found.append(replace(settings, **{toggle: other}))
    return found


def score_neighbours(runner: Runner, runs: Runs, settings: ModelSettings) -> None:
    """The cheapest first."""
    seconds = {one: seconds_to_score(runner, runs, one) for one in neighbours(runs, settings)}
    for one in sorted(seconds, key=seconds.__getitem__):
        if seconds[one] <= MOST_SECONDS:
            score_runs(runner, runs, one)
