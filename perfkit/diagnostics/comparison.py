"""The toggles, the families and the way from naive to recommended, all on the same folds."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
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
from perfkit.results import ERROR_AXIS, ChartSpec, Result, Section
from perfkit.runs import Runs
from perfkit.typed_json import strict_json
from perfkit.wording import listing, p_value, percent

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
    """The score of the naive model, and then after each fix in turn."""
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
    settings: ModelSettings  # that the toggles and the families were varied from

    @property
    def notes(self) -> list[str]:
        """What was repaired, guessed or left out of the data, one sentence each."""
        return list(notes_of(self.nested.best.runs))

    def sections(self) -> Iterator[Section]:
        text = f"{effects_sentence(self.effects)} {nested_sentence(self.nested)}"
        yield Section(text=text, simulated=self.nested.best.runs.simulated)
        yield effects_section(self.effects)
        yield ranking_section("Every combination", self.grid, self.settings)
        yield ranking_section("Model families", self.families, self.settings)
        yield path_section(self.path)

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
    """The effect of each toggle, every combination and family, the way from naive, and the nested best."""
    stages = runner.stages(5)
    candidates = candidate_settings(runs, settings)
    return Comparison(
        effects(stages[0], runs, settings),
        score_all(stages[1], runs, grid_settings(runs, settings)),
        score_all(stages[2], runs, family_settings(settings)),
        path(stages[3], runs),
        pick_the_best(stages[4], runs, candidates),
        settings,
    )


def effects_sentence(found: Sequence[Effect]) -> str:
    runs = found[0].on.runs
    if runs.invalid:
        return why_invalid(runs)
    live = [effect for effect in found if not effect.no_effect]
    clear = [
        f"{effect.switch.title} {effect.label}{' too little to matter' if effect.is_slight else ''}"
        for effect in live
        if effect.label != "cannot tell"
    ]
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


def constant_marker(runs: Runs) -> tuple[float, str]:
    """The error of a constant guess and its label, for a line across a chart of errors."""
    return baselines(runs).median.error_pct, "constant guess"


def effects_section(found: Sequence[Effect]) -> Section:
    """The error with each setting off and on, and the paired test of the change."""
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
    columns = ["setting", "without (%)", "with (%)", "change (90% interval)", "test", "result"]
    title = "Effect of each setting"
    acting = [effect for effect in found if not effect.no_effect]
    return Section(
        title,
        charts=[ChartSpec(title, "effect_intervals", acting or found)],
        table=pd.DataFrame(rows, columns=columns),
        notes=[effect.sentence for effect in found],
    )


def ranking_section(title: str, scores: Sequence[Score], current: ModelSettings) -> Section:
    """The scores of several settings, best first."""
    ranked = sorted(scores, key=lambda score: score.error_pct)
    names = [describe(score.settings) for score in ranked]
    errors = [score.error_pct for score in ranked]
    marker = constant_marker(ranked[0].runs)
    chart = ChartSpec(
        f"{title}, with your settings in blue",
        "bars",
        names,
        errors,
        ERROR_AXIS,
        highlight=[describe(current)],
        marker=marker,
        suffix="%",
    )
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
        for score in ranked
    ]
    columns = ["family", "log1p", "indicators", "solver", "error (%)", "median (%)", "worst (%)"]
    text = f"The error runs from {percent(errors[0])} to {percent(errors[-1])}."
    return Section(title, text, charts=[chart], table=pd.DataFrame(rows, columns=columns))


def path_section(steps: Sequence[FixStep]) -> Section:
    """The error after each fix, and whether that fix helped."""
    title = "From naive to recommended"
    names = [step.title for step in steps]
    errors = [step.score.error_pct for step in steps]
    outcomes = [step.test.label if step.test else "" for step in steps]
    rises = sum(after > before for before, after in pairwise(errors))
    marker = constant_marker(steps[0].score.runs)
    return Section(
        title,
        f"From the naive preset to the recommended one, the error goes from {percent(errors[0])} to "
        f"{percent(errors[-1])}. It rises at {rises} of the {len(steps) - 1} steps.",
        charts=[ChartSpec(title, "bars", names, errors, ERROR_AXIS, marker=marker, suffix="%")],
        table=pd.DataFrame({"step": names, "error (%)": errors, "against the step before": outcomes}),
    )


# Other scores to set beside the model's.


MODEL = "this model"
RANDOM = "this model, on a random split"


@dataclass(frozen=True)
class Reference:
    name: str
    error_pct: float
    meaning: str


def references_section(found: Sequence[Reference]) -> Section:
    """The model's error beside the baselines, other models, a random split and the noise floor."""
    title = "Beside other scores"
    errors = {reference.name: reference.error_pct for reference in found}
    text = f"Holding out applications gives {percent(errors[MODEL])}. "
    text += f"Holding out random runs gives {percent(errors[RANDOM])}"
    if errors[RANDOM] < 0.9 * errors[MODEL]:
        text += ", which flatters the model"
    if "noise floor" in errors:
        text += f". The noise floor is {percent(errors['noise floor'])}."
    else:
        text += ". Too few runs were repeated to show the noise floor."
    chart = ChartSpec(title, "bars", list(errors), list(errors.values()), "error (%)", highlight=[MODEL], suffix="%")
    rows = [(reference.name, reference.error_pct, reference.meaning) for reference in found]
    return Section(title, text, charts=[chart], table=pd.DataFrame(rows, columns=["score", "error (%)", "what it is"]))


def references(runner: Runner, score: Score) -> list[Reference]:
    """The other scores to set beside this one, worst first."""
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
    floor = noise(runs)
    if floor:
        yield Reference("noise floor", floor.floor_pct, f"how much {floor.source} of the same run differ")
