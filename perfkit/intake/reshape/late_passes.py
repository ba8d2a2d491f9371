"""A pass that was made later, to fill an earlier run's gaps, is put into that run's row."""

import json
from contextlib import suppress
from dataclasses import replace

import numpy as np
import pandas as pd

from perfkit.intake.reshape.groups import keep_rows
from perfkit.intake.table import STATE, Table
from perfkit.wording import count

LATE_PASS = "late_pass_of"  # in such a row: a JSON list of the columns that it shares with its run


def fill_late_passes(table: Table) -> Table:
    """Only empty cells are filled. A pass whose run is not in the table stays as a row of its own."""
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
