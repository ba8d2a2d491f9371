"""The guided demo's steps, and what each one's scores come to. Whether a step helps is measured, never assumed."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from perfkit.diagnostics.effects import source_of_change, why_no_effect
from perfkit.engine.compute import Runner
from perfkit.engine.score import Score, baselines, score_all
from perfkit.engine.task import HeldOut
from perfkit.models.settings import ModelSettings, preset_of
from perfkit.runs import Runs
from perfkit.runs.targets.measured import Power
from perfkit.settings import Settings
from perfkit.wording import error_change, percent


@dataclass(frozen=True)
class Step:
    name: str  # in the address
    title: str
    story: str
    shows_model: bool = True
    label: str = ""  # of its bar. Only a step that scores a new model has one
    preset: str = "naive"
    toggles: Mapping[str, Any] = field(default_factory=dict)  # on top of the preset, in the order they were flipped

    def model(self) -> ModelSettings:
        return preset_of(self.preset).changed(self.toggles)


STEPS = (
    Step(
        "codes",
        "Here are the codes",
        "Measuring every code at every configuration costs machine time. If these runs can teach a model, the next "
        "code needs far fewer.",
        shows_model=False,
    ),
    Step(
        "hide",
        "Hide one",
        "Pretend that it has just arrived: all that is learnt from here on comes from the others. Any code can be "
        "chosen above, and each later step also gives the result for all of them.",
        shows_model=False,
    ),
    Step(
        "naive",
        "A naive net guesses",
        "This is what people try first: scale the counters, and train one small neural net with the usual defaults.",
        label="naive net",
    ),
    Step("why", "Five checks look for the cause", "Each links to its evidence. The next steps try three remedies."),
    Step(
        "log1p",
        "First toggle: log1p",
        "Counters differ between codes by orders of magnitude, and a net follows a huge one far off the scale. "
        "Taking logarithms pulls them in (H2).",
        label="+ log1p",
        toggles={"log1p": True},
    ),
    Step(
        "indicators",
        "Second toggle: missingness indicators",
        "A counter that was not collected is filled in with a typical value. Indicators tell the net where (H3).",
        label="+ indicators",
        toggles={"log1p": True, "indicators": True},
    ),
    Step(
        "solver",
        "Third toggle: the solver",
        "adam takes small steps, and on few runs it can stop long before it has learnt them. lbfgs takes few and "
        "large ones (H5).",
        label="+ lbfgs",
        toggles={"log1p": True, "indicators": True, "solver": "lbfgs"},
    ),
    Step(
        "recommended",
        "The recommended model",
        "It also rescales the target, uses a smaller net, and averages that with other kinds of model.",
        label="recommended",
        preset="recommended",
    ),
    Step(
        "forecast",
        "Forecast it from one run",
        "So far each guess needed the counters of the run itself. Now the hidden code is run once, and the others' "
        "curves give the rest.",
        shows_model=False,
        preset="recommended",
    ),
    Step(
        "pick",
        "Pick where to run it",
        "The pick comes from the forecast alone. What was measured there only checks it.",
        shows_model=False,
        preset="recommended",
    ),
)
BY_NAME = {step.name: step for step in STEPS}


def first_settings(runs: Runs, settings: Settings) -> Settings:
    """The settings that the demo starts with. Unless a target was chosen, it is power, which leads on to energy."""
    data = settings.data
    if data.target is None and (rails := Power.suggested(runs.data)):
        data = replace(data, target=rails[0])
    return replace(settings, data=data, model=STEPS[0].model())


def earlier_scores(runner: Runner, runs: Runs, name: str) -> dict[str, Score]:
    """The scores of the steps before this one, by their labels."""
    steps = [step for step in STEPS[: STEPS.index(BY_NAME[name])] if step.label]
    scores = score_all(runner, runs, [step.model() for step in steps])
    return {step.label: score for step, score in zip(steps, scores, strict=True)}


def quantity(runs: Runs) -> str:
    if runs.target.kind == Power.KIND:
        return "power"
    return runs.target.quantity


def error_on(predictions: HeldOut, app: str) -> float:
    return float(predictions.per_app[predictions.app_names.index(app)])


def beside_constant(score: Score, app: str) -> str:
    constant = baselines(score.runs).median
    return (
        f"It is {percent(error_on(score, app))} off for {app}, where a constant guess is "
        f"{percent(error_on(constant, app))} off. With each code hidden in turn, it is over "
        f"{percent(score.median_pct)} off for half of them, and {percent(score.error_pct)} on average."
    )


def outcome(step: Step, now: Score, before: Score, app: str) -> tuple[str, str]:
    """What the change did, in a sentence, and the label of its test."""
    if step.toggles and now.settings == step.model():
        flipped = list(step.toggles)[-1]
        why = why_no_effect(now.runs, now.settings, flipped)
        if why:
            return why, "no effect"
    test = now.against(before)
    opening = "This" if test.change < 0 else "This does not help here: it"
    change = f"{opening} {error_change(before.error_pct, now.error_pct)}."
    low, high = sorted((before.error_pct, now.error_pct))
    if test.label == "cannot tell" and high > 2 * low:  # the two figures alone would seem to contradict the label
        change += f" But {source_of_change(before, now)}"
    sentence = (
        f"{change} It is lower on {test.wins} of {test.units} {now.runs.evidence}, {test.luck(now.runs.evidence)}. "
        f"For {app} it goes from {percent(error_on(before, app))} to {percent(error_on(now, app))}."
    )
    return sentence, test.label
