"""The brief of a table that gives no energy policy: whether its runs tell anything about a new application."""

from collections.abc import Iterator
from dataclasses import dataclass

import pandas as pd

from perfkit.engine.compute import Runner
from perfkit.engine.score import Score, baselines, score_runs
from perfkit.engine.task import why_no_score
from perfkit.errors import PerfkitError
from perfkit.loading import notes_of
from perfkit.models.settings import ModelSettings
from perfkit.results import CERTAINTY, ChartSpec, Result, Section
from perfkit.runs import Runs
from perfkit.wording import count, percent

TITLE = "What these runs can tell"
MOST_CHARTED = 12
DECISIONS = {
    "better": "These runs are worth using to estimate {} for a new application.",
    "worse": "Do not use these runs to estimate {} for a new application: a simple guess does better.",
    "cannot_tell": "These runs do not yet show that {} can be estimated for a new application.",
    "invalid_data": "Do not use these runs to estimate {}: many of their counts are impossible.",
}


@dataclass(frozen=True, eq=False, repr=False)
class Outlook(Result):
    score: Score
    why_no_policy: PerfkitError

    @property
    def notes(self) -> tuple[str, ...]:
        return notes_of(self.score.runs)

    def sections(self) -> Iterator[Section]:
        score, runs, verdict = self.score, self.score.runs, self.score.verdict
        guess = baselines(runs).median
        beside = [
            f"Estimates are typically {percent(score.error_pct)} off. A simple guess, from the other applications' "
            f"usual figure, is {percent(guess.error_pct)} off.",
            f"They give no energy policy. {self.why_no_policy.cause}",
        ]
        yield Section(text=DECISIONS[verdict.code].format(runs.target.quantity), notes=beside, simulated=runs.simulated)

        errors = {"estimate off by (%)": score.per_app, "simple guess off by (%)": guess.per_app}
        table = pd.DataFrame({"application": runs.app_names, **errors}).round(1)
        table = table.sort_values("estimate off by (%)", ascending=False)
        worst = table.head(MOST_CHARTED)
        series = {name.removesuffix(" off by (%)"): worst[name] for name in errors}
        title = "How far off each application is, the worst first"
        yield Section(
            title, charts=[ChartSpec(title, "dots", list(worst["application"]), series, "off by (%)")], table=table
        )

        closer = int((score.per_app < guess.per_app).sum())
        luck = "is more than luck would give" if verdict.code in ("better", "worse") else "does not settle it"
        sure = [
            f"This rests on {count(len(runs.y), 'run')} of {count(len(runs.group_names), 'distinct application')}. "
            "Each was estimated from the others alone, and then compared with what was measured.",
            f"The estimate is closer than the guess for {closer:,} of {len(table):,}. The difference {luck}.",
            "It holds for applications like these, on this machine.",
        ]
        yield Section(CERTAINTY, notes=sure)


def outlook(runner: Runner, runs: Runs, model: ModelSettings, why_no_policy: PerfkitError) -> Outlook:
    problem = why_no_score(runs)
    if problem:
        raise PerfkitError(f"There is no decision for a brief. {why_no_policy.cause} {problem.cause}", problem.remedy)
    return Outlook(score_runs(runner, runs, model), why_no_policy)
