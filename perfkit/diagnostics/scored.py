"""A score beside its baselines and its verdict."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from perfkit.engine.score import Score, baselines
from perfkit.engine.verdict import Contest, Verdict
from perfkit.loading import notes_of
from perfkit.results import ChartSpec, Result, Section, with_headings
from perfkit.runs.notes import data_document, summary
from perfkit.typed_json import strict_document
from perfkit.wording import p_value, percent

HEADINGS = {"app": "application", "rows": "runs", "error_pct": "error (%)", "baseline_error_pct": "constant guess (%)"}


@dataclass(frozen=True, repr=False)
class ScoreReport(Result):
    """What `perfkit.score` returns."""

    score: Score

    @property
    def error_pct(self) -> float:
        """The absolute percentage error, averaged within each held-out application and then over them."""
        return self.score.error_pct

    @property
    def baseline_error_pct(self) -> float:
        """The same for a constant: the training median."""
        return baselines(self.score.runs).median.error_pct

    @property
    def verdict(self) -> Verdict:
        return self.score.verdict

    def per_app(self) -> pd.DataFrame:
        runs = self.score.runs
        return pd.DataFrame(
            {
                "app": runs.app_names,
                "rows": np.bincount(runs.app_codes),
                "error_pct": self.score.per_app,
                "baseline_error_pct": baselines(runs).median.per_app,
            }
        )

    def predictions(self) -> pd.DataFrame:
        """One row for each run, in the user's units."""
        return self.score.predictions()

    @property
    def notes(self) -> list[str]:
        """What was repaired, guessed or left out of the data, one sentence each."""
        return list(notes_of(self.score.runs))

    def sections(self) -> Iterator[Section]:
        runs = self.score.runs
        yield Section(verdict=self.verdict, notes=[summary(runs)], simulated=runs.simulated)
        yield self.by_application()
        yield self.paired_test()

    def by_application(self) -> Section:
        """The errors with the worst application first, as a long table is cut."""
        score = self.score
        worst, worst_pct = score.worst
        median = percent(score.median_pct)
        return Section(
            "Error by application",
            f"The median application is {median} off. The worst is {worst}, at {percent(worst_pct)}.",
            charts=[
                ChartSpec("Error on each held-out application", "beside_baseline", score),
                ChartSpec("Predicted against measured", "predicted_against_measured", score),
            ],
            table=with_headings(self.per_app().sort_values("error_pct", ascending=False, kind="stable"), HEADINGS),
        )

    def paired_test(self) -> Section:
        """A row for each baseline that the verdict tested the model against."""
        rows = [
            (
                contest.baseline,
                contest.baseline_pct,
                f"{contest.test.change:+,.1f} ({contest.test.low:+,.1f} to {contest.test.high:+,.1f})",
                f"{contest.test.wins} of {contest.test.units}",
                p_value(contest.test.p),
                _outcome(contest),
            )
            for contest in self.verdict.contests
        ]
        columns = ["against", "its error (%)", "difference (90% interval)", "model closer on", "test", "result"]
        return Section("The paired test", table=pd.DataFrame(rows, columns=columns))

    def to_dict(self) -> dict[str, Any]:
        """What `perfkit score --json` prints."""
        runs = self.score.runs
        return strict_document(
            {
                "rows": len(runs.y),
                "target": runs.target.name,
                "features": [feature.name for feature in runs.features],
                "simulated": runs.simulated,
                "error_pct": self.error_pct,
                "baseline_error_pct": self.baseline_error_pct,
                "per_app": self.per_app().to_dict("records"),
                "verdict": self.verdict.code,
                "summary": self.verdict.text,
                "rests_on": self.verdict.rests_on,
                "notes": self.notes,
                **data_document(runs),
            }
        )


def _outcome(contest: Contest) -> str:
    if contest.won:
        return "model wins"
    if contest.lost:
        return "model loses"
    return "cannot tell"
