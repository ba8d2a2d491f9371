"""Every check, the verdict and the next steps."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from perfkit.analysis.next_steps import next_steps
from perfkit.analysis.scored import verdict_in_brief
from perfkit.checks import CHECKS, Case, Finding, run_check
from perfkit.compute import Runner
from perfkit.evaluation.folds import why_no_score
from perfkit.evaluation.learning_curve import LearningCurve, NoCurve, learning_curve
from perfkit.evaluation.score import Score, score_runs, why_invalid
from perfkit.evaluation.verdict import Verdict
from perfkit.formats.typed_json import strict_json
from perfkit.loading import notes_of
from perfkit.models.settings import ModelSettings, recommended
from perfkit.results import Glance, Result
from perfkit.runs import Runs
from perfkit.runs.notes import data_document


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

    def glance(self) -> Glance:
        return Glance(verdict_in_brief(self.verdict, self.runs.simulated), self.checks(), self.notes)

    def to_dict(self) -> dict[str, Any]:
        """What `perfkit diagnose --json` prints."""
        keys = ("code", "status", "summary", "notes", "values")
        document: dict[str, Any] = strict_json(
            {
                "rows": len(self.runs.y),
                "apps": self.runs.app_names,
                "target": self.runs.target.name,
                "recipe": self.runs.recipe.number,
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


def verdict_of(runs: Runs, score: Score | None) -> Verdict:
    if score:
        return score.verdict
    if runs.invalid:
        return Verdict("invalid_data", why_invalid(runs))
    return Verdict("cannot_tell", f"There is no score. {why_no_score(runs)}")


def diagnose(runner: Runner, runs: Runs, settings: ModelSettings) -> Diagnosis:
    scoring, thinning = runner.stages(2)
    score = None if why_no_score(runs) else score_runs(scoring, runs, settings)
    findings = tuple(run_check(code, Case(runs, settings, score)) for code in CHECKS)
    # What to measure next should not turn on a handicap that a toggle removes for free.
    at_its_best = settings if settings.is_own else recommended(settings.recipe).changed({"model": settings.model})
    try:
        grown = learning_curve(thinning, runs, at_its_best) if score and not runs.invalid else None
    except NoCurve as why:
        return Diagnosis(runs, findings, score, None, (why.cause,))
    return Diagnosis(runs, findings, score, grown)
