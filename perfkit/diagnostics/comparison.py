"""The toggles, the families and the way from naive to recommended, all on the same folds."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import pandas as pd

from perfkit.diagnostics.best_of import (
    Nested,
    candidate_settings,
    describe,
    family_settings,
    grid_settings,
    pick_the_best,
)
from perfkit.diagnostics.effects import Effect, effects
from perfkit.diagnostics.noise import noise
from perfkit.engine.blend import Blend
from perfkit.engine.compute import Runner
from perfkit.engine.cross_validation import Experiment, cross_validate_all
from perfkit.engine.paired import Paired
from perfkit.engine.score import Score, baselines, effective_members, score_all, why_invalid
from perfkit.engine.task import random_folds
from perfkit.loading import notes_of
from perfkit.models.settings import PRESETS, RECOMMENDED, ModelSettings
from perfkit.results import Glance, Result
from perfkit.runs import Runs
from perfkit.typed_json import strict_json
from perfkit.wording import listing, p_value, percent

# The way from the naive preset to the recommended one, a fix at a time.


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
class FixStep:
    title: str
    score: Score
    test: Paired | None  # against the step before


def path_settings() -> list[ModelSettings]:
    """The naive preset, then with each of FIXES added in turn. The last is the recommended preset."""
    steps = [PRESETS["naive"]]
    for names in FIXES.values():
        steps.append(replace(steps[-1], **{name: getattr(RECOMMENDED, name) for name in names}))
    return steps


def path(runner: Runner, runs: Runs) -> list[FixStep]:
    """The naive model and each fix in turn."""
    scores = score_all(runner, runs, path_settings())
    found = [FixStep("Naive net", scores[0], None)]
    for title, score in zip(FIXES, scores[1:], strict=True):
        found.append(FixStep(title, score, score.against(found[-1].score)))
    return found


@dataclass(frozen=True, repr=False)
class Comparison(Result):
    """What `perfkit.compare` returns."""

    effects: Sequence[Effect]
    grid: Sequence[Score]
    families: Sequence[Score]
    path: Sequence[FixStep]
    nested: Nested

    @property
    def notes(self) -> list[str]:
        """What was repaired, guessed or left out of the data, one sentence each."""
        return list(notes_of(self.nested.best.runs))

    def glance(self) -> Glance:
        label = "The data is simulated. " if self.nested.best.runs.simulated else ""
        sentence = f"{label}{effects_sentence(self.effects)} {nested_sentence(self.nested)}"
        return Glance(sentence, effects_table(self.effects), self.notes)

    def to_dict(self) -> dict[str, Any]:
        """What `perfkit compare --json` prints."""
        runs = self.nested.best.runs
        document: dict[str, Any] = strict_json(
            {
                "simulated": runs.simulated,
                "invalid_data": runs.invalid,
                "effects": [
                    {
                        "setting": effect.switch.setting,
                        "off": effect.switch.off,
                        "on": effect.switch.on,
                        "off_error_pct": effect.off.error_pct,
                        "on_error_pct": effect.on.error_pct,
                        "interval": [effect.test.low, effect.test.high],
                        "p": effect.test.p,
                        "label": effect.label,
                        "per_app": dict(zip(runs.app_names, effect.on.per_app - effect.off.per_app, strict=True)),
                    }
                    for effect in self.effects
                ],
                "combinations": [_entry(score, "log1p", "indicators", "solver") for score in self.grid],
                "families": [_entry(score, "model") for score in self.families],
                "path": [{"step": step.title, "error_pct": step.score.error_pct} for step in self.path],
                "best": _entry(self.nested.best, "model", "log1p", "indicators", "solver"),
                "nested_error_pct": self.nested.honest.error_pct,
            }
        )
        return document


def _entry(score: Score, *settings: str) -> dict[str, Any]:
    return {name: getattr(score.settings, name) for name in settings} | {"error_pct": score.error_pct}


def compare(runner: Runner, runs: Runs, settings: ModelSettings) -> Comparison:
    stages = runner.stages(5)
    candidates = candidate_settings(runs, settings)
    return Comparison(
        effects(stages[0], runs, settings),
        score_all(stages[1], runs, grid_settings(runs, settings)),
        score_all(stages[2], runs, family_settings(settings)),
        path(stages[3], runs),
        pick_the_best(stages[4], runs, candidates),
    )


def effects_sentence(found: Sequence[Effect]) -> str:
    runs = found[0].on.runs
    if runs.invalid:
        return why_invalid(runs)
    live = [effect for effect in found if not effect.no_effect]
    clear = [f"{effect.switch.title} {effect.label}" for effect in live if effect.label != "cannot tell"]
    unclear = listing(effect.switch.title for effect in live if effect.label == "cannot tell")
    sentences = []
    if clear:
        sentences.append(f"On this table, {listing(clear)}.")
    if unclear:
        sentences.append(f"These {live[0].test.units} {runs.evidence} cannot tell the effect of {unclear} from luck.")
    return " ".join(sentences)


def nested_sentence(nested: Nested) -> str:
    return (
        f"The best of {nested.candidates} settings ({describe(nested.best.settings)}) scores "
        f"{percent(nested.best.error_pct)}, but it was picked on the same applications. Picking without seeing the "
        f"held-out one scores {percent(nested.honest.error_pct)}: that is the figure to expect."
    )


def changes(before: ModelSettings, after: ModelSettings) -> str:
    """Every setting that differs, as in "the family to ridge and log1p to off"."""
    phrases = []
    for name, value in vars(after).items():
        if value == getattr(before, name):
            continue
        if name == "model":
            phrases.append(f"the family to {after.title}")
        elif isinstance(value, bool):
            phrases.append(f"{name.replace('_', ' ')} to {'on' if value else 'off'}")
        else:
            phrases.append(f"{name} to {value}")
    return listing(phrases, len(phrases))


def tables(result: Comparison, effects_title: str) -> dict[str, pd.DataFrame]:
    """By their titles, as the command and the bundle show them."""
    return {
        effects_title: effects_table(result.effects),
        "Every combination": scores_table(result.grid),
        "Model families": scores_table(result.families),
        "From naive to recommended": path_table(result.path),
    }


def effects_table(found: Sequence[Effect]) -> pd.DataFrame:
    rows = [
        (
            effect.switch.title,
            effect.off.error_pct,
            effect.on.error_pct,
            f"{effect.test.change:+,.1f} ({effect.test.low:+,.1f} to {effect.test.high:+,.1f})",
            p_value(effect.test.p),
            "no effect" if effect.no_effect else effect.label,
        )
        for effect in found
    ]
    return pd.DataFrame(rows, columns=["setting", "without (%)", "with (%)", "change (90% interval)", "test", "result"])


def scores_table(scores: Sequence[Score]) -> pd.DataFrame:
    """Best first."""
    rows = [
        (
            score.settings.title,
            "on" if score.settings.log1p else "off",
            "on" if score.settings.indicators else "off",
            score.settings.solver if score.settings.solvers else "",
            score.error_pct,
            score.median_pct,
            score.worst[1],
        )
        for score in sorted(scores, key=lambda score: score.error_pct)
    ]
    return pd.DataFrame(
        rows, columns=["family", "log1p", "indicators", "solver", "error (%)", "median (%)", "worst (%)"]
    )


def path_table(steps: Sequence[FixStep]) -> pd.DataFrame:
    rows = [(step.title, step.score.error_pct, step.test.label if step.test else "") for step in steps]
    return pd.DataFrame(rows, columns=["step", "error (%)", "against the step before"])


# Other scores to set beside the model's.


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
        Experiment(score.task, Blend(effective_members(runs, replace(settings, model="ridge"))), score.folds),
        Experiment(score.task, Blend(effective_members(runs, replace(settings, model="trees"))), score.folds),
        Experiment(score.task, Blend(effective_members(runs, settings)), random_folds(len(runs.y))),
    ]
    ridge, trees, random = cross_validate_all(runner, experiments)
    yield Reference("ridge", ridge.error_pct, "a straight-line fit to the same features")
    yield Reference("extra trees", trees.error_pct, "decision trees on the same features")
    yield Reference(RANDOM, random.error_pct, "runs held out at random, so the model has seen each application")
    if floor := noise(runs):
        yield Reference("noise floor", floor.floor_pct, f"how much {floor.source} of the same run differ")
