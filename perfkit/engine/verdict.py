"""Does the model beat its baselines on applications that it has not seen?"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal

from perfkit.engine.paired import Paired, fewest_units
from perfkit.engine.task import HeldOut
from perfkit.wording import count, listing, percent

Code = Literal["better", "worse", "cannot_tell", "invalid_data"]
USUAL_RIVAL = "a constant"
_TEMPLATES: dict[Code, str] = {
    "better": "Better than {}",
    "worse": "Worse than {}",
    "cannot_tell": "Cannot tell",
    "invalid_data": "Invalid data",
}
# For a verdict of which only the code was stored.
TITLES = {code: template.format(USUAL_RIVAL) for code, template in _TEMPLATES.items()}


@dataclass(frozen=True)
class Subject:
    """What a verdict is about, for its sentences."""

    quantity: str
    has_counters: bool = True
    units: str = "applications"  # what the paired test counts
    why_invalid: str | None = None  # set where no score on the data can be believed
    why_flattered: str | None = None  # set where the error was not truly held out, so that a win proves nothing
    against: str = USUAL_RIVAL  # the baselines, in a title
    given: str | None = None  # what a prediction starts from, where that is not the counters or the configuration


@dataclass(frozen=True)
class Contest:
    """The model against one baseline."""

    baseline: str
    phrase: str
    baseline_pct: float
    test: Paired
    cut: float  # the model's gain, as `Loss.gain` measures it
    least_gain: float
    decides: bool = True

    @property
    def won(self) -> bool:
        return self.test.label == "helps" and self.cut >= self.least_gain

    @property
    def lost(self) -> bool:
        return self.test.label == "hurts" and self.cut <= -self.least_gain


@dataclass(frozen=True)
class Verdict:
    code: Code
    sentence: str
    caveats: tuple[str, ...] = ()
    contests: tuple[Contest, ...] = ()  # against each baseline, in the order given
    against: str = Subject.against
    rests_on: tuple[str, ...] = ()  # unconfirmed columns, without which the model is not better

    @property
    def title(self) -> str:
        title = _TEMPLATES[self.code].format(self.against)
        if self.rests_on:
            return f"{title}: the win rests on {count(len(self.rests_on), 'unconfirmed column')}"
        return title

    @property
    def text(self) -> str:
        return " ".join([self.sentence, *self.caveats])


def contests(model: HeldOut, rivals: Mapping[str, HeldOut]) -> tuple[Contest, ...]:
    """The model against each of its task's baselines that `rivals` has, on the rows that the model is scored on."""
    task, found = model.task, []
    for baseline in task.baselines:
        if baseline.name in rivals:
            rival = rivals[baseline.name].only(model.scored)
            test = model.against(rival)
            gain = task.loss.gain(test.change, rival.error_pct)
            found.append(
                Contest(baseline.name, baseline.phrase, rival.error_pct, test, gain, task.least_gain, baseline.decides)
            )
    return tuple(found)


def decide(results: Sequence[Contest]) -> Code:
    """The one rule: a model is better, or worse, only if it is so against every baseline that decides."""
    deciding = [one for one in results if one.decides]
    if all(one.won for one in deciding):
        return "better"
    if all(one.lost for one in deciding):
        return "worse"
    return "cannot_tell"


def judge(model: HeldOut, rivals: Mapping[str, HeldOut], subject: Subject) -> Verdict:
    """The verdict on percentage errors, with its sentences. `rivals` are the task's baselines, held out alike.

    A model that fails to beat a baseline that does not decide gets a caveat.
    """
    results = contests(model, rivals)
    deciding = [one for one in results if one.decides]
    counterless = next((one for one in results if not one.decides), None)
    if subject.why_invalid:
        return Verdict("invalid_data", subject.why_invalid, (), results, subject.against)
    code, quoted = decide(results), deciding[0]
    given = "its counters" if subject.has_counters else "its configuration"
    scored_on = "these applications" if subject.why_flattered else "a new application"
    sentence = (
        f"On {scored_on}, {subject.quantity} is typically {percent(model.error_pct)} off, given "
        f"{subject.given or given}; {quoted.phrase} is {percent(quoted.baseline_pct)} off."
    )
    if subject.why_flattered:
        code = "cannot_tell" if code == "better" else code
        return Verdict(code, sentence, (subject.why_flattered,), results, subject.against)
    caveats = [_evidence(code, deciding, subject.units)]
    if subject.has_counters and counterless and not counterless.won:
        configuration_matters = counterless.baseline_pct < quoted.baseline_pct
        if code == "better" or configuration_matters:
            caveats.append(_beyond_configuration(counterless))
    return Verdict(code, sentence, tuple(caveats), results, subject.against)


def resting_on(verdict: Verdict, columns: Sequence[str], error_without_pct: float | None) -> Verdict:
    """`cannot_tell`, for a win that does not hold without these columns. The error is None if no feature is left."""
    them = "it" if len(columns) == 1 else "them"
    without = "no feature is left"
    if error_without_pct is not None:
        without = f"the error is {percent(error_without_pct)}, and the model is not shown to be better"
    caveat = (
        f"This rests on {listing(columns, 8)}, which perfkit does not recognise: without {them} {without}. A column "
        f"that was worked out from the target would flatter the score, so confirm {them} or leave {them} out (on the "
        "Overview page, or with --role or --ignore)."
    )
    return replace(verdict, code="cannot_tell", caveats=(caveat,), rests_on=tuple(columns))


def _evidence(code: Code, deciding: Sequence[Contest], units: str) -> str:
    quoted, test = deciding[0], deciding[0].test
    if test.units == 1:
        return f"There is only one independent application, and ruling out luck takes at least {fewest_units()}."
    tally = f"The model is closer on {test.wins} of {test.units} {units}"
    average = f"Averaged over them, its error is {'lower' if test.change < 0 else 'higher'}"
    if code != "cannot_tell":
        weakest = max((one.test for one in deciding), key=lambda one: one.p)
        return f"{tally}. {average}, {weakest.luck(units)}."
    if quoted.won or quoted.lost:
        other = next(one for one in deciding if (one.won, one.lost) != (quoted.won, quoted.lost))
        return f"{tally}, but the result does not hold against {other.phrase} ({percent(other.baseline_pct)})."
    if test.label != "cannot tell":
        return f"{tally}, but the difference is less than a tenth of the error."
    if test.too_few(units) or not test.change:
        return f"{tally}, {test.luck(units)}."
    return f"{tally}. {average}, {test.luck(units)}."


def _beyond_configuration(counterless: Contest) -> str:
    alone = f"{counterless.phrase} is {percent(counterless.baseline_pct)} off"
    if counterless.cut < counterless.least_gain:
        return f"The counters add nothing beyond the configuration: {alone}."
    return f"The counters add nothing beyond the configuration that these runs can prove: {alone}."
