"""Match a file of predictions to the runs. A row that cannot be matched for certain is named, and never guessed."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from perfkit.arrays import Floats
from perfkit.errors import PerfkitError
from perfkit.intake import Table
from perfkit.runs import Runs
from perfkit.wording import count, listing

SAME_MEASUREMENT = 0.01  # relative; the file may have rounded it

Key = tuple[str, ...]


@dataclass(frozen=True, eq=False)
class Matched:
    predicted: Floats  # one for each run, in the measured quantity's unit; NaN where there is none
    by: tuple[str, ...]  # the file's columns that were matched; with none, rows went by their order
    unmatched: tuple[tuple[str, str], ...]  # (place, why), for rows of the file and then for runs


def match(runs: Runs, given: Table) -> Matched:
    """Rows that agree on the key columns pair off in order, if there are as many on each side."""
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
    """A heading as it is, or else in another case."""
    if name in table.frame:
        return name
    return next((column for column in table.frame.columns if column.casefold() == name.casefold()), None)


def _numbers(table: Table, name: str) -> Floats | None:
    column = _column(table, name)
    return None if column is None else pd.to_numeric(table.frame[column], errors="coerce").to_numpy(float)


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
    """pandas writes 16 as 16.0 once its column has a gap."""
    return text.removesuffix(".0")
