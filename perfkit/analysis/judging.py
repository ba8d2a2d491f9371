"""The verdict on held-out predictions that were made elsewhere, and a paired test against perfkit's model."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from perfkit.analysis.matching import Matched, match
from perfkit.analysis.scored import ScoreReport, verdict_in_brief
from perfkit.errors import PerfkitError
from perfkit.evaluation.baselines import baselines
from perfkit.evaluation.best_of import describe
from perfkit.evaluation.folds import FEWEST_APPS
from perfkit.evaluation.held_out import HeldOutPredictions
from perfkit.evaluation.paired import Paired
from perfkit.evaluation.run_samples import samples_of
from perfkit.evaluation.score import Score, judge_runs
from perfkit.evaluation.verdict import Verdict
from perfkit.formats.typed_json import strict_document
from perfkit.intake import ReadOptions, Source, Table
from perfkit.intake.files.sources import Data
from perfkit.loading import load_table, notes_of, table_notes
from perfkit.results import Glance, Result
from perfkit.runs import Runs
from perfkit.settings import Settings
from perfkit.wording import count, listing, percent

UNCHECKED = (
    "perfkit cannot check that these predictions were really held out. If their model saw the application while it "
    "was trained, scaled or tuned, they flatter it."
)
HOW_TO_MATCH = (
    "Beside predicted, give each run's line in its file, or its row, or its application and configuration; or give "
    "one row for each run, in order."
)
OTHER_UNIT = 10  # predictions that are typically this many times off are probably of something else


@dataclass(frozen=True, eq=False)
class Submission:
    """A file of predictions, matched to the runs."""

    table: Table
    matched: Matched
    predictions: HeldOutPredictions


def read_submission(data: Data | Sequence[Source], runs: Runs, decimal: str | None = None) -> Submission:
    """The file is read as any table is, under the same limits."""
    table = load_table(data, Settings(read=ReadOptions(pivot=(), decimal=decimal)))
    matched = match(runs, table)
    scored = ~np.isnan(matched.predicted)
    apps = len(np.unique(runs.group_codes[scored]))
    if apps < FEWEST_APPS:
        cause = f"{table.name} matches runs of {apps} {runs.evidence}, and a verdict takes at least {FEWEST_APPS}."
        raise PerfkitError(" ".join([cause, *unmatched_sentences(matched)[:2]]), HOW_TO_MATCH)
    logs = runs.y + runs.target.sign * np.log10(matched.predicted / runs.measured)
    return Submission(table, matched, HeldOutPredictions(samples_of(runs), logs, scored))


def unmatched_sentences(matched: Matched) -> list[str]:
    places = defaultdict(list)
    for place, why in matched.unmatched:
        places[why].append(place)
    return [f"Unmatched ({why}): {listing(found, 3)}." for why, found in places.items()]


@dataclass(frozen=True, eq=False, repr=False)
class Judgement(Result):
    """What `perfkit.judge` returns. Every figure is on the matched runs alone."""

    submission: Submission
    score: Score  # of perfkit's model, on all the runs

    @property
    def theirs(self) -> HeldOutPredictions:
        return self.submission.predictions

    @cached_property
    def ours(self) -> HeldOutPredictions:
        return self.score.only(self.theirs.scored)

    @cached_property
    def constant(self) -> HeldOutPredictions:
        return baselines(self.score.runs).median.only(self.theirs.scored)

    @property
    def error_pct(self) -> float:
        """The absolute percentage error, averaged within each application and then over them."""
        return self.theirs.error_pct

    @property
    def baseline_error_pct(self) -> float:
        """The same for a constant: the training median."""
        return self.constant.error_pct

    @cached_property
    def verdict(self) -> Verdict:
        return judge_runs(self.score.runs, self.theirs)

    @cached_property
    def test(self) -> Paired:
        """These predictions minus perfkit's model: negative is better."""
        return self.theirs.against(self.ours)

    @property
    def against_model(self) -> str:
        test, units = self.test, self.score.runs.evidence
        errors = (
            f"On the same {count(int(self.theirs.scored.sum()), 'run')}, these predictions are "
            f"{percent(self.error_pct)} off and the current model ({describe(self.score.settings)}) is "
            f"{percent(self.ours.error_pct)} off."
        )
        if not test.change and not test.wins:
            return f"{errors} They are as close as the model on each of the {test.units} {units}."
        return f"{errors} They are closer on {test.wins} of {test.units} {units}, {test.luck(units)}."

    def per_app(self) -> pd.DataFrame:
        theirs = self.theirs
        return pd.DataFrame(
            {
                "app": theirs.app_names,
                "rows": np.bincount(theirs.samples.apps[theirs.scored])[theirs.apps],
                "error_pct": theirs.per_app,
                "baseline_error_pct": self.constant.per_app,
                "model_error_pct": self.ours.per_app,
            }
        )

    def unmatched(self) -> pd.DataFrame:
        """Rows of the file that were not used, then runs that have no prediction. Columns: place and why."""
        return pd.DataFrame(list(self.submission.matched.unmatched), columns=["place", "why"])

    @property
    def matching_notes(self) -> list[str]:
        runs, matched = self.score.runs, self.submission.matched
        how = f"by {listing(matched.by)}" if matched.by else "by their order alone"
        notes = [f"{int(self.theirs.scored.sum()):,} of {count(len(runs.y), 'run')} were matched {how}."]
        ratio = float(np.nanmedian(matched.predicted / runs.measured))
        if not 1 / OTHER_UNIT < ratio < OTHER_UNIT:
            notes.append(
                f"The predictions are typically {ratio:.2g} times the measured values. They must be of "
                f"{runs.target.axis}, and not of its logarithm or in another unit."
            )
        return [*notes, *unmatched_sentences(matched), *table_notes(self.submission.table)]

    @property
    def notes(self) -> list[str]:
        """What was repaired, guessed, left out or not matched, one sentence each."""
        return [*notes_of(self.score.runs), *self.matching_notes]

    def glance(self) -> Glance:
        sentence = f"{verdict_in_brief(self.verdict, self.score.runs.simulated)} {self.against_model} {UNCHECKED}"
        return Glance(sentence, self.per_app(), self.notes)

    def to_dict(self) -> dict[str, Any]:
        """What `perfkit judge --json` prints: the keys of a score, with `against_model` and `unmatched`."""
        own = strict_document(
            {
                "rows": self.theirs.scored.sum(),
                "features": [],  # there is no knowing what their model saw
                "error_pct": self.error_pct,
                "baseline_error_pct": self.baseline_error_pct,
                "per_app": self.per_app().to_dict("records"),
                "verdict": self.verdict.code,
                "summary": f"{self.verdict.text} {self.against_model} {UNCHECKED}",
                "notes": self.notes,
                "against_model": {
                    "error_pct": self.ours.error_pct,
                    "change": self.test.change,
                    "interval": [self.test.low, self.test.high],
                    "p": self.test.p,
                    "label": self.test.label,
                },
                "unmatched": self.unmatched().to_dict("records"),
            }
        )
        return ScoreReport(self.score).to_dict() | own
