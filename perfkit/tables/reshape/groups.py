"""What pivoting, aggregating and merging passes share: several rows become one, which remembers where it came from."""

from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from perfkit.tables.table import Table

Groups = NDArray[np.intp]  # per row, the number of its group, counted from 0 in order of first appearance


def codes(table: Table, column: str) -> Groups:
    """A number per distinct value. Missing is a value, and text among numbers counts as typed."""
    values = table.frame[column]
    numbers = pd.factorize(values)[0]
    if column in table.typed and values.isna().any():
        return np.where(numbers < 0, len(values) + 1 + pd.factorize(table.typed[column])[0], numbers)
    return numbers + 1


def combine(*keys: Groups) -> Groups:
    groups = np.zeros(len(keys[0]), dtype=np.intp)
    for key in keys:
        groups = pd.factorize(groups * (int(key.max()) + 1) + key)[0]
    return groups


def group_by(table: Table, columns: Sequence[str]) -> Groups:
    return combine(np.zeros(len(table.frame), dtype=np.intp), *(codes(table, column) for column in columns))


def first_rows(groups: Groups) -> NDArray[np.intp]:
    return np.unique(groups, return_index=True)[1]


def is_constant(table: Table, column: str, groups: Groups) -> bool:
    """Whether each group has one value in the column, gaps aside."""
    return bool(table.frame[column].groupby(groups).nunique().max() <= 1)


def collapse(table: Table, groups: Groups, frame: pd.DataFrame, unchanged: Collection[str]) -> Table:
    """The table with `frame`, which has a row per group, in place of its rows."""
    first = first_rows(groups)
    return replace(
        table,
        frame=frame.reset_index(drop=True),
        origin=table.origin.iloc[first].reset_index(drop=True),
        typed={
            name: cells.iloc[first].reset_index(drop=True) for name, cells in table.typed.items() if name in unchanged
        },
        bad_cells=tuple(replace(cell, row=int(groups[cell.row])) for cell in table.bad_cells if cell.column in frame),
    )


def keep_rows(table: Table, keep: NDArray[np.bool_]) -> Table:
    position = np.cumsum(keep) - 1
    return replace(
        table,
        frame=table.frame[keep].reset_index(drop=True),
        origin=table.origin[keep].reset_index(drop=True),
        typed={name: cells[keep].reset_index(drop=True) for name, cells in table.typed.items()},
        bad_cells=tuple(replace(cell, row=int(position[cell.row])) for cell in table.bad_cells if keep[cell.row]),
    )
