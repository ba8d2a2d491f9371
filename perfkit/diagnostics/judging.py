"""The verdict on held-out predictions that were made elsewhere, and a paired test against perfkit's model."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from perfkit.arrays import Floats
from perfkit.diagnostics.best_of import describe
from perfkit.diagnostics.scored import HEADINGS, ScoreReport
from perfkit.engine.paired import Paired
from perfkit.engine.score import Score, baselines, judge_runs, score_task
from perfkit.engine.task import FEWEST_APPS, HeldOut
from perfkit.engine.verdict import Verdict
from perfkit.errors import PerfkitError
from perfkit.loading import load_table, notes_of, table_notes
from perfkit.results import ChartSpec, Result, Section, with_headings
from perfkit.runs import Runs
from perfkit.settings import Settings
from perfkit.tables.files.sources import Data
from perfkit.tables.table import ReadOptions, Source, Table
from perfkit.typed_json import strict_document
from perfkit.wording import count, listing, percent

SAME_MEASUREMENT = 0.01  # relative; the file may have rounded it

Key = tuple[str, ...]


@dataclass(frozen=True, eq=False)
class Matched:
    predicted: Floats  # one for each run, in the measured quantity's unit; NaN where there is none
    by: tuple[str, ...]  # the file's columns that were matched; with none, rows went by their order
    unmatched: tuple[tuple[str, str], ...]  # (place, why), for rows of the file and then for runs


def match(runs: Runs, given: Table) -> Matched:
    """The file's rows matched to the runs. A row that cannot be matched for certain is named, and never guessed.

    Rows that agree on the key columns pair off in order, if there are as many on each side.
    """
    values = _numbers(given, "predicted")
    if values is None:
        raise PerfkitError(
            f"{given.name} has no column called predicted. It has {listing(given.frame.columns)}.",
            f"Give the predicted {runs.target.axis} that name.",
        )
    measured = _numbers(given, "measured")
    keys = _key_columns(runs, given)
    in_file = _rows_by_key([given.labels(name) for name in keys], len(values))
    in_table = _rows_by_key(list(keys.values()), len(runs.table.frame))
    run_of_row = {int(row): run for run, row in enumerate(runs.rows)}

    predicted = np.full(len(runs.y), np.nan)
    refused: dict[int, str] = {}
    for key, theirs in in_file.items():
        ours = in_table.get(key, [])
        if len(ours) != len(theirs):  # they may have predicted only the runs that perfkit keeps
            ours = [row for row in ours if row in run_of_row] or ours
        if len(ours) != len(theirs):
            why = f"{count(len(theirs), 'prediction')} for {count(len(ours), 'run')}" if ours else "no such run"
            refused |= dict.fromkeys(theirs, why)
            continue
        for their_row, row in zip(theirs, ours, strict=True):
            run = run_of_row.get(row)
            if run is None:
                refused[their_row] = "its run is left out"
            elif not 0 < values[their_row] < np.inf:
                refused[their_row] = "the prediction is not a positive number"
            elif measured is not None and abs(measured[their_row] / runs.measured[run] - 1) > SAME_MEASUREMENT:
                refused[their_row] = f"measured is not the run's {runs.target.axis}"
            else:
                predicted[run] = values[their_row]

    unmatched = [(given.place(row), why) for row, why in sorted(refused.items())]
    unmatched += [(runs.table.place(row), "no prediction for this run") for row in runs.rows[np.isnan(predicted)]]
    return Matched(predicted, tuple(keys), tuple(unmatched))


def _column(table: Table, name: str) -> str | None:
    """The table's heading that equals `name`, in any case, or None."""
    if name in table.frame:
        return name
    return next((column for column in table.frame.columns if column.casefold() == name.casefold()), None)


def _numbers(table: Table, name: str) -> Floats | None:
    column = _column(table, name)
    if column is None:
        return None
    return pd.to_numeric(table.frame[column], errors="coerce").to_numpy(float)


def _key_columns(runs: Runs, given: Table) -> dict[str, "pd.Series[str]"]:
    """Each column of the file that says which run is meant, with that column's value for every row of the table."""
    table = runs.table
    apps = table.labels(runs.app_column)
    known = {runs.app_column: apps, "app": apps}
    if table.origin["file"].nunique() > 1:  # a lone file may have been renamed since
        known["file"] = table.origin["file"]
    if _column(given, "line") and table.origin["line"].all():
        known["line"] = table.origin["line"].astype(str)
    elif _column(given, "row"):
        known["row"] = pd.Series(range(1, len(apps) + 1)).astype(str)
    else:
        known = {name: table.labels(name) for name in runs.config_columns()} | known
    return {column: values for name, values in known.items() if (column := _column(given, name))}


def _rows_by_key(columns: Sequence["pd.Series[str]"], rows: int) -> dict[Key, list[int]]:
    cells = [[_plain(text) for text in column.fillna("")] for column in columns]
    found = defaultdict(list)
    for row in range(rows):
        found[tuple(column[row] for column in cells)].append(row)
    return found


def _plain(text: str) -> str:
    """The text without the ".0" that pandas adds to whole numbers once their column has a gap."""
    return text.removesuffix(".0")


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
    predictions: HeldOut


def read_submission(data: Data | Sequence[Source], runs: Runs, options: ReadOptions = ReadOptions()) -> Submission:
    """The predictions in a file, which is read as any table is, under the same limits."""
    table = load_table(data, Settings(read=ReadOptions(pivot=(), decimal=options.decimal, encoding=options.encoding)))
    matched = match(runs, table)
    scored = ~np.isnan(matched.predicted)
    apps = len(np.unique(runs.group_codes[scored]))
    if apps < FEWEST_APPS:
        cause = f"{table.name} matches runs of {apps} {runs.evidence}, and a verdict takes at least {FEWEST_APPS}."
        raise PerfkitError(" ".join([cause, *unmatched_sentences(matched)[:2]]), HOW_TO_MATCH)
    logs = runs.y + runs.target.sign * np.log10(matched.predicted / runs.measured)
    return Submission(table, matched, HeldOut(score_task(runs), logs, scored))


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
    def theirs(self) -> HeldOut:
        return self.submission.predictions

    @cached_property
    def ours(self) -> HeldOut:
        return self.score.only(self.theirs.scored)

    @cached_property
    def constant(self) -> HeldOut:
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
                "rows": np.bincount(theirs.task.apps[theirs.scored])[theirs.apps],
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

    def sections(self) -> Iterator[Section]:
        simulated = self.score.runs.simulated
        yield Section(text=self.against_model, verdict=self.verdict, notes=[UNCHECKED], simulated=simulated)
        title = "Error on each held-out application"
        series = {"these predictions": self.theirs, "current model": self.ours, "constant guess": self.constant}
        headings = HEADINGS | {"error_pct": "these predictions (%)", "model_error_pct": "current model (%)"}
        chart = ChartSpec(title, "errors_by_application", series)
        yield Section(title, charts=[chart], table=with_headings(self.per_app(), headings))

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
