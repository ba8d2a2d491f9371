"""A score beside its baselines and its verdict."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from perfkit.engine.score import Score, baselines
from perfkit.engine.verdict import Verdict
from perfkit.loading import notes_of
from perfkit.results import Glance, Result
from perfkit.runs.notes import data_document
from perfkit.typed_json import strict_document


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

    def glance(self) -> Glance:
        return Glance(verdict_in_brief(self.verdict, self.score.runs.simulated), self.per_app(), self.notes)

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


def verdict_in_brief(verdict: Verdict, simulated: bool) -> str:
    return f"{verdict.title}{', on simulated data' if simulated else ''}. {verdict.text}"
