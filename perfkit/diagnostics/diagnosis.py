"""Every check, the verdict and the next steps."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import pandas as pd

from perfkit.diagnostics.checks import CHECKS, Case, run_check
from perfkit.diagnostics.checks.finding import MOST_APPS, Advice, Bars, Dots, Finding, RunValues, ShareGrid
from perfkit.diagnostics.learning_curve import BLOCKS, Halving, LearningCurve, NoCurve, learning_curve
from perfkit.engine.compute import Runner
from perfkit.engine.score import Score, score_runs, why_invalid
from perfkit.engine.task import why_no_score
from perfkit.engine.verdict import Verdict
from perfkit.errors import PerfkitError
from perfkit.loading import notes_of
from perfkit.models.settings import RECOMMENDED, ModelSettings
from perfkit.results import ChartSpec, Result, Section
from perfkit.runs import Runs
from perfkit.runs.notes import data_document, summary
from perfkit.typed_json import strict_json
from perfkit.wording import error_change, listing

if TYPE_CHECKING:
    import altair as alt


MOST_PER_CHECK = 4
WORTH_IT = 0.05  # the least cut in error that counts as a gain
PROBLEM_STAKE = 0.5


def next_steps(findings: Sequence[Finding], score: Score | None, growth: LearningCurve | None) -> pd.DataFrame:
    """The ranked advice: first what stands between the user and a verdict, then what has most error behind it."""
    ranked = [
        (advice, finding.code, _stake(advice, finding, score)) for finding in findings for advice in finding.advice
    ]
    if score and (columns := score.verdict.rests_on):
        why = "perfkit does not recognise what the verdict rests on."
        ranked.append((Advice(f"Confirm or leave out {listing(columns, 3)}", why, urgent=True), "V2", 1.0))
    if score and growth and (more := _more_data(growth, score)):
        ranked.append((more[0], "H4", more[1]))
    ranked.sort(key=lambda entry: (not entry[0].urgent, -entry[2]))
    rows, seen = {}, Counter[str]()
    for advice, code, _ in ranked:
        seen[code] += 1
        if seen[code] <= MOST_PER_CHECK:
            rows[advice.action] = (advice.action, advice.why, code)
    numbered = [(rank, *row) for rank, row in enumerate(rows.values(), 1)]
    return pd.DataFrame(numbered, columns=["rank", "action", "why", "check"])


def _stake(advice: Advice, finding: Finding, score: Score | None) -> float:
    """The share of the headline error that lies with the applications concerned."""
    if not advice.apps or score is None or not score.error_pct:
        # Advice that names no application counts in full if a setting can follow it, since that is free to try.
        share = 1.0 if finding.remedies else 0.0
    else:
        concerned = pd.Index(score.runs.app_names).isin(advice.apps)
        share = float(score.per_app[concerned].sum() / score.per_app.sum())
    if finding.status == "problem":
        return share + PROBLEM_STAKE
    return share


def _gain(halving: Halving | None) -> float:
    """The share by which the error falls from half of the data to all of it."""
    if halving and halving.half_pct:
        return 1 - halving.full_pct / halving.half_pct
    return 0.0


def _proven_gain(halving: Halving | None) -> float:
    if halving and halving.test.label == "helps":
        return _gain(halving)
    return 0.0


def growth_sentence(growth: LearningCurve) -> str:
    def change(what: str, halving: Halving) -> str:
        sure = "" if halving.test.label != "cannot tell" else ", which could be luck"
        return f"Going from half to all {what} {error_change(halving.half_pct, halving.full_pct)}{sure}."

    runs = [change("of each one's runs", growth.runs)] if growth.runs else []
    return " ".join([change("the training applications", growth.apps), *runs])


def _more_data(growth: LearningCurve, score: Score) -> tuple[Advice, float] | None:
    """Advice on what to measure more of, and its gain. None where the only gain could be luck."""
    settings = score.settings
    apps, runs = _proven_gain(growth.apps), _proven_gain(growth.runs)
    if max(apps, runs) < WORTH_IT:
        if max(_gain(growth.apps), _gain(growth.runs)) >= WORTH_IT:
            return None
        if score.runs.is_config.all():  # there are no counters, and H3 says to collect some
            return None
        action = "Try other counters before measuring more of the same"
    elif min(apps, runs) >= WORTH_IT:
        action = "Add applications first, then runs" if apps >= runs else "Add runs first, then applications"
    elif min(_gain(growth.apps), _gain(growth.runs)) >= WORTH_IT:  # the other may help too
        action = "Add applications" if apps > runs else "Add runs"
    else:
        action = "Add applications rather than runs" if apps > runs else "Add runs rather than applications"
    method = f"Measured with “{settings.title}”"
    if not settings.is_own:
        method += " and otherwise the recommended settings"
    if growth.in_blocks:
        method += f", holding out the applications in {BLOCKS} groups, so it can differ from the headline"
    why = f"{growth_sentence(growth)} {method}."
    return Advice(action, why), max(apps, runs, 0.0)


@dataclass(frozen=True, eq=False, repr=False)
class Diagnosis(Result):
    """What `perfkit.diagnose` returns."""

    runs: Runs
    findings: tuple[Finding, ...]
    score: Score | None  # None with too few applications or no features
    growth: LearningCurve | None  # of the same model family, with the recommended settings
    remarks: tuple[str, ...] = ()  # on what could not be worked out

    @property
    def verdict(self) -> Verdict:
        return verdict_of(self.runs, self.score)

    def next_steps(self) -> pd.DataFrame:
        """Columns: rank, action, why and check."""
        return next_steps(self.findings, self.score, self.growth)

    @property
    def notes(self) -> list[str]:
        """What was repaired, guessed or left out of the data, one sentence each."""
        return [*notes_of(self.runs), *self.remarks]

    def checks(self) -> pd.DataFrame:
        """One row for each check. Columns: code, title, status and summary."""
        rows = [(finding.code, finding.title, finding.status, finding.summary) for finding in self.findings]
        return pd.DataFrame(rows, columns=["code", "title", "status", "summary"])

    def sections(self) -> Iterator[Section]:
        charts = []
        if self.score:
            charts.append(ChartSpec("Error on each held-out application", "beside_baseline", self.score))
        yield Section(verdict=self.verdict, charts=charts, notes=[summary(self.runs)], simulated=self.runs.simulated)
        yield self.checks_section()
        yield from self.finding_sections()
        yield self.steps_section()

    def chart(self) -> "alt.Chart | alt.LayerChart":
        """The error on each application. With no score it raises, as a finding's chart would pass for that one."""
        if self.score is None:
            raise PerfkitError(f"There is no score to draw. {why_no_score(self.runs)}", "See .next_steps().")
        return super().chart()

    def checks_section(self) -> Section:
        """Each check's question and status. A terminal has them in the findings' titles."""
        rows = [(finding.code, CHECKS[finding.code].question, finding.status) for finding in self.findings]
        return Section("Checks", table=pd.DataFrame(rows, columns=["check", "question", "status"]), terminal_rows=0)

    def finding_sections(self) -> list[Section]:
        """One for each check, in the order of `findings`."""
        sections = []
        for finding in self.findings:
            chart = evidence_chart(finding, self.runs)
            section = Section(
                f"{finding.code} {finding.title}",
                " ".join([finding.summary, *finding.notes]),
                status=finding.status,
                charts=[chart] if chart else [],
                table=finding.evidence,
                terminal_rows=0,
            )
            sections.append(section)
        return sections

    def steps_section(self) -> Section:
        """The next steps, most useful first."""
        ranked = self.next_steps()
        return Section("What to do next", steps=list(zip(ranked["action"], ranked["why"], strict=True)))

    def to_dict(self) -> dict[str, Any]:
        """What `perfkit diagnose --json` prints."""
        keys = ("code", "status", "summary", "notes", "values")
        document: dict[str, Any] = strict_json(
            {
                "rows": len(self.runs.y),
                "apps": self.runs.app_names,
                "target": self.runs.target.name,
                "simulated": self.runs.simulated,
                "findings": [{key: getattr(finding, key) for key in keys} for finding in self.findings],
                "verdict": self.verdict.code,
                "summary": self.verdict.text,
                "rests_on": self.verdict.rests_on,
                "notes": self.notes,
                **data_document(self.runs),
                "next_steps": self.next_steps().to_dict("records"),
            }
        )
        return document


def evidence_chart(finding: Finding, runs: Runs) -> ChartSpec | None:
    """The chart of a finding's plot, if it has one."""
    plot = finding.plot
    match plot:
        case RunValues():
            return ChartSpec(plot.title, "by_application", runs, plot.values, plot.axis)
        case Bars():
            suffix = "%" if plot.is_percent else ""
            return ChartSpec(
                plot.title, "bars", plot.labels, plot.values, plot.axis, highlight=plot.highlight, suffix=suffix
            )
        case Dots():
            title = plot.title
            if len(plot.labels) > MOST_APPS:
                title += f" (the first {MOST_APPS} of {len(plot.labels):,})"
            series = {name: values[:MOST_APPS] for name, values in plot.series.items()}
            return ChartSpec(title, "dots", plot.labels[:MOST_APPS], series, plot.axis, marker=plot.marker)
        case ShareGrid():
            return ChartSpec(plot.title, "grid", plot.shares, plot.legend)
    return None


def verdict_of(runs: Runs, score: Score | None) -> Verdict:
    if score:
        return score.verdict
    if runs.invalid:
        return Verdict("invalid_data", why_invalid(runs))
    return Verdict("cannot_tell", f"There is no score. {why_no_score(runs)}")


def diagnose(runner: Runner, runs: Runs, settings: ModelSettings) -> Diagnosis:
    """Every check's finding, with the score and the learning curve where the runs allow them."""
    scoring, thinning = runner.stages(2)
    score = None
    if not why_no_score(runs):
        score = score_runs(scoring, runs, settings)
    findings = tuple(run_check(code, Case(runs, settings, score)) for code in CHECKS)
    if score is None or runs.invalid:
        return Diagnosis(runs, findings, score, None)
    # What to measure next should not turn on a handicap that a toggle removes for free.
    if not settings.is_own:
        settings = RECOMMENDED.changed({"model": settings.model})
    try:
        return Diagnosis(runs, findings, score, learning_curve(thinning, runs, settings))
    except NoCurve as why:
        return Diagnosis(runs, findings, score, None, (why.cause,))
