"""A CPU counts a few events at once, so a run is repeated in passes. This merges them into one row."""

import json
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from perfkit.tables import table as limits
from perfkit.tables.columns import Kind, Term, meaning, saying
from perfkit.tables.reshape.groups import codes, collapse, combine, first_rows, group_by, keep_rows
from perfkit.tables.table import ESTIMATED, JOB, REGION, RUNNING, RUNTIME, SCOPE, STATE, Table
from perfkit.wording import count, listing


def own_pass_column(table: Table) -> str | None:
    """A table's column called pass, if the passes really did count different events."""
    name = next(iter(saying(Term.PASS, table.frame.columns)), None)
    if name is None:
        return None
    counted = table.frame.select_dtypes("number").notna().groupby(codes(table, name)).any()
    return name if any(meaning(event).accumulates and not counted[event].all() for event in counted.columns) else None


def merge_passes(table: Table, column: str, fields: Sequence[str], from_tables: bool) -> Table:
    """The table with one row for rows that differ only in their pass. `fields` are the columns that came from paths."""
    frame = table.frame
    passes = codes(table, column)
    keys = [name for name in (*fields, REGION) if name in frame and name != column and not meaning(name).says(Term.JOB)]
    if from_tables:
        keys += [name for name in frame.columns if name not in (*keys, column) and _identifies(table, name, passes)]
    runs = group_by(table, keys)
    # Where a pass was made several times, its first goes with the others' first, and so on.
    groups = combine(runs, np.asarray(pd.Series(passes).groupby([runs, passes]).cumcount(), dtype=np.intp))
    first = first_rows(groups)
    clocks = [name for name in frame.select_dtypes("number").columns if meaning(name).is_elapsed]
    wall = RUNTIME if RUNTIME in clocks else next(iter(clocks), None)
    labels = table.labels(column).fillna("")
    limits.check_shape(f"{table.name}, with a column per pass,", len(first), frame.shape[1] + labels.nunique())
    columns: dict[str, pd.Series[Any]] = {}
    for name in frame.columns:
        if name in keys:
            columns[name] = frame[name].iloc[first].reset_index(drop=True)
        elif name != column:
            usual = "median" if frame[name].dtype.kind == "f" else "first"
            columns[name] = frame[name].groupby(groups).agg({RUNNING: "min", ESTIMATED: "max"}.get(name, usual))
        if name == wall:
            for label in sorted(set(labels) - {""}):
                times = frame[name].where(labels == label).groupby(groups).max()
                columns[f"wall_{label}"] = times * meaning(name).seconds
    notes = [
        f"Merged {count(len(frame), 'row')} from the passes {listing(sorted(set(labels)))} "
        f"into {count(len(first), 'run')}. What several passes measured is their median."
    ]
    if short := int((np.bincount(groups) < labels.nunique()).sum()):
        notes.append(f"A pass is absent from {count(short, 'run')}, so its counters are missing there.")
    return collapse(table, groups, pd.DataFrame(columns), keys).noting(*notes)


def _identifies(table: Table, name: str, passes: np.typing.NDArray[np.intp]) -> bool:
    """A setting comes back in another pass, where a measurement hardly ever does."""
    if meaning(name).is_measured or name in (SCOPE, ESTIMATED, JOB, STATE):
        return False
    if not table.frame[name].notna().groupby(passes).any().all():
        return False
    shared = pd.Series(passes).groupby(codes(table, name)).transform("nunique") > 1
    return meaning(name).kind is Kind.APPLICATION or bool(shared.mean() > 0.5)


# A pass that was made later, to fill an earlier run's gaps, is put into that run's row.


LATE_PASS = "late_pass_of"  # in such a row: a JSON list of the columns that it shares with its run


def fill_late_passes(table: Table) -> Table:
    """The table with later passes in their runs' empty cells. A pass whose run is not there stays a row of its own."""
    if LATE_PASS not in table.frame:
        return table
    frame = table.frame.copy()
    is_late = frame[LATE_PASS].notna().to_numpy(bool)
    may_take = ~is_late
    if STATE in frame:
        may_take &= (frame[STATE].isna() | (frame[STATE] == "COMPLETED")).to_numpy(bool)
    numbers = list(frame.select_dtypes("float64").columns)
    keep = np.ones(len(frame), bool)
    for late in np.flatnonzero(is_late).tolist():
        keys = _keys(frame, str(frame.at[late, LATE_PASS]))
        own = may_take & (frame[keys] == frame[keys].iloc[late]).all(axis=1).to_numpy(bool)
        if keys and own.any():
            frame.loc[own, numbers] = frame.loc[own, numbers].fillna(frame[numbers].iloc[late])
            keep[late] = False
    if keep.all():
        return table
    if not (is_late & keep).any():
        frame = frame.drop(columns=LATE_PASS)
    typed = {name: cells for name, cells in table.typed.items() if name in frame}
    return keep_rows(replace(table, frame=frame, typed=typed), keep).noting(filled_note(int((~keep).sum())))


def count_late_passes(frame: pd.DataFrame) -> int:
    return int(frame[LATE_PASS].count()) if LATE_PASS in frame else 0


def filled_note(passes: int) -> str:
    return f"Filled the gaps of earlier runs from {count(passes, 'later execution')}."


def _keys(frame: pd.DataFrame, cell: str) -> list[str]:
    with suppress(ValueError, TypeError, RecursionError):
        names = list(json.loads(cell))
        if all(name in frame for name in names):
            return names
    return []
