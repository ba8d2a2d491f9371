"""The guided demo's steps, and what each one's scores come to. Whether a step helps is measured, never assumed."""

from dataclasses import dataclass, replace
from itertools import pairwise

from perfkit.diagnostics.effects import source_of_change, why_no_effect
from perfkit.engine.compute import Runner
from perfkit.engine.score import Score, baselines, score_all
from perfkit.engine.task import HeldOut
from perfkit.models.settings import NAIVE, RECOMMENDED, ModelSettings
from perfkit.runs import Runs
from perfkit.runs.targets.measured import Power
from perfkit.settings import Settings
from perfkit.tables.columns.plain import in_words
from perfkit.wording import error_change, percent

# The models that the demo scores, by the labels of their bars. Each toggle is flipped on top of those before it.
MODELS = {
    "naive net": NAIVE,
    "+ log1p": replace(NAIVE, log1p=True),
    "+ indicators": replace(NAIVE, log1p=True, indicators=True),
    "+ lbfgs": replace(NAIVE, log1p=True, indicators=True, solver="lbfgs"),
    "recommended": RECOMMENDED,
}
TOGGLED = {"+ log1p": "log1p", "+ indicators": "indicators", "+ lbfgs": "solver"}  # the setting that each one flips


@dataclass(frozen=True)
class Step:
    name: str  # in the address
    title: str
    story: str  # true of any table: what depends on the data is computed
    label: str = "recommended"  # of its model
    shows_model: bool = False
    shows_hidden_code: bool = True

    def model(self) -> ModelSettings:
        return MODELS[self.label]


STEPS = (
    Step(
        "codes",
        "Here are the codes",
        "Pretend that the hidden code has just arrived: every guess at it comes from the others. You can hide any.",
        "naive net",
    ),
    Step(
        "naive",
        "A naive net guesses",
        "This is what people try first: scale the inputs, and train one small neural net with the usual defaults.",
        "naive net",
        shows_model=True,
    ),
    Step(
        "why",
        "Five checks look for the cause",
        "Each links to its evidence.",
        "naive net",
        shows_model=True,
        shows_hidden_code=False,
    ),
    Step(
        "toggles",
        "Three toggles try to fix it",
        "log1p pulls in huge inputs (H2), indicators mark missing ones (H3), and lbfgs trains in larger steps (H5).",
        "+ lbfgs",
        shows_model=True,
    ),
    Step(
        "recommended",
        "The recommended model",
        "It also rescales the target, uses a smaller net, and averages that with other kinds of model.",
        shows_model=True,
    ),
    Step(
        "changes",
        "Did anything get slower?",
        "The same runs are compared before and after, against their noise. No model is needed.",
        shows_hidden_code=False,
    ),
    Step("forecast", "Forecast from one run", "The other codes give the rest of the curve. Next reveals the truth."),
    Step("reveal", "Reveal what was measured", "These are averages. The typical curve is that of the other codes."),
    Step(
        "pick",
        "Pick where to run it",
        "The pick comes from the forecast alone.",
    ),
    Step(
        "saving",
        "What the centre saves",
        "This is for all the measured codes.",
        shows_hidden_code=False,
    ),
)
BY_NAME = {step.name: step for step in STEPS}
# Stored links may name these.
BY_NAME |= {"hide": BY_NAME["codes"]} | dict.fromkeys(TOGGLED.values(), BY_NAME["toggles"])


def first_settings(runs: Runs, settings: Settings) -> Settings:
    """The settings that the demo starts with. Unless a target was chosen, it is power, which leads on to energy."""
    data = settings.data
    if data.target is None and (rails := Power.suggested(runs.data)):
        data = replace(data, target=rails[0])
    return replace(settings, data=data, model=STEPS[0].model())


def scores_up_to(runner: Runner, runs: Runs, last: str) -> dict[str, Score]:
    """The scores of the MODELS as far as the one labelled `last`, by their labels."""
    labels = list(MODELS)[: list(MODELS).index(last) + 1]
    return dict(zip(labels, score_all(runner, runs, [MODELS[label] for label in labels]), strict=True))


def quantity(runs: Runs) -> str:
    return "power" if runs.target.kind == Power.KIND else in_words(runs.target.quantity)


def error_on(predictions: HeldOut, app: str) -> float:
    return float(predictions.per_app[predictions.app_names.index(app)])


def beside_constant(score: Score, app: str) -> str:
    constant, worst = baselines(score.runs).median, score.app_names[int(score.per_app.argmax())]
    return (
        f"It is {percent(error_on(score, app))} off for {app}, where a constant guess is "
        f"{percent(error_on(constant, app))} off. With each code hidden in turn, the median is "
        f"{percent(score.median_pct)} and the average {percent(score.error_pct)}. The worst is {worst}, at "
        f"{percent(error_on(score, worst))}."
    )


def outcome(now: Score, before: Score, app: str) -> tuple[str, str]:
    """What a change of model did, in a sentence, and the label of its test."""
    test = now.against(before)
    opening = "This" if test.change < 0 else "This does not help here: it"
    sentence = (
        f"{opening} {error_change(before.error_pct, now.error_pct)}, {test.luck(now.runs.evidence)}. It is lower on "
        f"{test.wins} of {test.units} {now.runs.evidence}.{_why_unsure(now, before)} "
        f"For {app} it goes from {percent(error_on(before, app))} to {percent(error_on(now, app))}."
    )
    return sentence, test.label


def toggle_outcomes(scores: dict[str, Score]) -> list[tuple[str, str]]:
    """For each toggle, what it added to those before it, in a sentence, and the label of its test."""
    found = []
    for (_, before), (label, now) in pairwise(scores.items()):
        name, test = label.removeprefix("+ "), now.against(before)
        if why := why_no_effect(now.runs, now.settings, TOGGLED[label]):
            found.append((f"{name}: {why}", "no effect"))
        else:
            found.append((f"{name}: lower on {test.wins} of {test.units}.{_why_unsure(now, before)}", test.label))
    return found


def _why_unsure(now: Score, before: Score) -> str:
    """Empty unless the two errors alone would seem to contradict "cannot tell"."""
    low, high = sorted((before.error_pct, now.error_pct))
    if now.against(before).label == "cannot tell" and high > 2 * low:
        return f" Here {source_of_change(before, now)}"
    return ""
