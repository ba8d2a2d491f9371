"""The most useful things that a table can say. Each is another module's result; only the ranking is done here."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from enum import IntEnum
from typing import Literal

from perfkit.decisions.applications import Applications, summarise
from perfkit.decisions.applications.summary import BOUND_WORDS, POOR_EFFICIENCY
from perfkit.decisions.changes import default_sides, find_changes, why_no_changes
from perfkit.decisions.changes.result import BETTER, NAMES, change
from perfkit.decisions.policy import Policy
from perfkit.diagnostics.answers import FORECASTS, Answer, NoAnswer, Outcome, weak_wins
from perfkit.diagnostics.checks import CHECKS, Case, Finding, run_check
from perfkit.diagnostics.checks.finding import FLAGGED
from perfkit.errors import PerfkitError
from perfkit.runs import Runs
from perfkit.runs.measured import MeasuredRuns
from perfkit.wording import count

Topic = Literal["faults", "changes", "energy", "bounds", "scaling", "forecast", "estimate"]
Basis = Literal["measured", "predicted", "pending", "unanswered"]

LEADING = 3
LEAST_SAVING_PCT = 1.0  # that is worth a change of clocks
SHORT_SUMMARY = 100  # letters. It leaves room for what to do about the fault
ABOUT_THE_MODEL = ("V5", "V6")  # twins and unusual applications limit a model, but nothing is wrong with their runs


class Use(IntEnum):
    """What a highlight is good for, the most useful first."""

    STOP = 0  # a fault that puts other answers in doubt
    ACT = 1  # a regression, a saving, or a forecast that beats its baseline
    KNOW = 2
    ALL_CLEAR = 3
    CANNOT_TELL = 4
    COLLECT = 5  # the table lacks what the question needs


@dataclass(frozen=True)
class Highlight:
    topic: Topic
    sentence: str
    use: Use
    share: float = 0.0  # of the applications or runs that it concerns, which ranks those of equal use
    basis: Basis = "measured"
    target: str | None = None  # that an estimate is of


def ranked(highlights: Iterable[Highlight]) -> tuple[list[Highlight], list[Highlight]]:
    """The leading ones, and the rest.

    Among the leading ones a prediction follows the measured answers, so that its late arrival moves none of them.
    """
    by_use = sorted(highlights, key=lambda one: (one.use, -one.share))
    leading = sorted(by_use[:LEADING], key=lambda one: (one.use > Use.ALL_CLEAR, one.topic in ("forecast", "estimate")))
    return leading, by_use[LEADING:]


def measured_highlights(runs: Runs, measured: MeasuredRuns) -> list[Highlight]:
    """All that need no fitting."""
    applications = summarise(measured)
    return [of_faults(runs), of_changes(measured), of_bounds(applications), *of_scaling(applications)]


def _unanswered(topic: Topic, what_to_collect: str) -> Highlight:
    return Highlight(topic, what_to_collect, Use.COLLECT, basis="unanswered")


def of_faults(runs: Runs) -> Highlight:
    """The worst that the validity checks find."""
    codes = [code for code, check in CHECKS.items() if check.page == "validity" and code not in ABOUT_THE_MODEL]
    findings = [run_check(code, Case(runs)) for code in codes]
    faults = [_fault(finding, runs) for finding in findings if finding.status in FLAGGED]
    if not faults:
        return Highlight(
            "faults", f"The checks find no fault in the measurements of {count(len(runs.y), 'run')}.", Use.ALL_CLEAR
        )
    return min(faults, key=lambda one: (one.use, -one.share))


def _fault(finding: Finding, runs: Runs) -> Highlight:
    if "row" in finding.evidence:
        share = finding.evidence["row"].nunique() / len(runs.table.frame)
    else:
        share = len({app for advice in finding.advice for app in advice.apps}) / len(runs.app_names)
    is_serious = any(advice.urgent for advice in finding.advice)
    sentence = finding.summary
    if finding.advice and len(sentence) < SHORT_SUMMARY:
        sentence += f" {finding.advice[0].action}."
    return Highlight("faults", sentence, Use.STOP if is_serious else Use.KNOW, share)


def of_changes(runs: MeasuredRuns) -> Highlight:
    sides = default_sides(runs)
    if sides is None:
        return _unanswered("changes", why_no_changes(runs) or "")
    try:
        result = find_changes(runs, sides)
    except PerfkitError as problem:
        return _unanswered("changes", f"{problem.cause} {problem.remedy}")
    apps, pairs = result.ratios.apps, result.ratios.pairs
    total = apps["app"].nunique()
    if result.history and result.opens_with_history:
        return Highlight("changes", result.sentence, Use.ACT, result.history.steps["app"].nunique() / total)
    if apps["low"].isna().all():
        return Highlight("changes", result.sentence, Use.CANNOT_TELL, 1.0)
    sentence = result.sentence
    worse = {app for rows in (apps, pairs) for app in rows.loc[rows["verdict"] == "worse", "app"]}
    if total > 1:  # many may have got a little worse while the whole got better
        overall = result.ratios.overall.iloc[0]
        better = int(((apps["quantity"] == overall["quantity"]) & (apps["verdict"] == "better")).sum())
        total_change = f"{NAMES[overall['quantity']]} {change(overall['ratio'])}"
        if better and worse:
            sentence += f" But {better:,} {BETTER[overall['quantity']]}; overall, {total_change}."
        else:
            sentence += f" Overall: {total_change}."
    if worse:
        return Highlight("changes", sentence, Use.ACT, len(worse) / total)
    settled = apps.loc[apps["verdict"] != "cannot_tell", "app"].nunique()
    return Highlight("changes", sentence, Use.KNOW if settled else Use.CANNOT_TELL, settled / total)


def of_bounds(applications: Applications) -> Highlight:
    frame = applications.frame
    if frame["basis"].isna().all():
        return _unanswered("bounds", applications.sentence)
    share = float(frame["bound"].isin(BOUND_WORDS).mean())
    return Highlight("bounds", applications.sentence, Use.KNOW if share else Use.CANNOT_TELL, share)


def of_scaling(applications: Applications) -> list[Highlight]:
    """One if some application scales badly, and otherwise none."""
    share = float((applications.frame["parallel_efficiency_pct"] < POOR_EFFICIENCY).mean())
    return [Highlight("scaling", applications.scaling_sentence, Use.KNOW, share)] if share else []


def of_energy(policy: Policy | PerfkitError | None) -> Highlight:
    """None stands for a policy that is being worked out."""
    if policy is None:
        return Highlight("energy", "Working out what another clock would save…", Use.ACT, 1.0, "pending")
    if isinstance(policy, PerfkitError):
        return _unanswered("energy", f"{policy.cause} {policy.remedy}")
    sweep = policy.estimates.sweep
    moved = [one for one in policy.picks if one["configuration"] != sweep.grid.settings(sweep.default)]
    basis: Basis = "predicted" if any(one["source"] == "forecast" for one in moved) else "measured"
    if not moved:
        answer = next(policy.sections())
        return Highlight("energy", f"{answer.text} {answer.notes[0]}", Use.KNOW, 1.0)
    use = Use.ACT if policy.saving_pct >= LEAST_SAVING_PCT else Use.KNOW
    return Highlight(
        "energy", f"{policy.summary} {policy.baseline_in_brief}", use, len(moved) / len(policy.picks), basis
    )


def of_predictions(outcomes: Mapping[str, Outcome | None]) -> Highlight:
    """The forecast if it beats its baseline, or else the target that does so by most, allowing for the number tried.

    `outcomes` are by the questions' names, with None for one that is still to come. A prediction concerns none of the
    table's own applications, so it is the last of its use. While it is to come, it keeps the best place it can get.
    """
    forecast = outcomes.get(FORECASTS)
    if isinstance(forecast, Answer) and forecast.is_win:
        return Highlight("forecast", forecast.verdict.sentence, Use.ACT, basis="predicted")
    if None in outcomes.values():
        use = Use.ACT if forecast is None else Use.KNOW
        return Highlight("forecast", "Trying predictions on applications that are held out…", use, basis="pending")
    answers = {name: one for name, one in outcomes.items() if isinstance(one, Answer)}
    wins, weak = [name for name, one in answers.items() if one.is_win], weak_wins(answers)
    if wins:
        best = max(wins, key=lambda name: (name not in weak, answers[name].verdict.contests[0].cut))
        sentence, use = answers[best].verdict.sentence, Use.KNOW
        if best in weak:
            sentence, use = f"{sentence} With {len(answers)} questions tried, that could be luck.", Use.CANNOT_TELL
        return Highlight("estimate", sentence, use, basis="predicted", target=best)
    if isinstance(forecast, Answer):
        sentence = f"Not shown to beat a simple guess. {forecast.verdict.sentence}"
        return Highlight("forecast", sentence, Use.CANNOT_TELL, basis="predicted")
    if isinstance(forecast, NoAnswer):
        return _unanswered("forecast", f"{forecast.why} {forecast.remedy}")
    return _unanswered("forecast", "No forecast has been tried yet. The Forecast page tries one.")
