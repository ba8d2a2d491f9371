"""Two uploads as one table, so that they are compared as any two levels of a column are."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from perfkit.decisions.changes.result import Changes, find_changes
from perfkit.decisions.changes.sides import Sides, sides_of
from perfkit.decisions.predict.new_runs import read_as_before
from perfkit.errors import PerfkitError
from perfkit.loading import load_measured, table_notes
from perfkit.runs import DataSettings, Role
from perfkit.runs.applications import application_names
from perfkit.runs.counterparts import in_terms_of_table
from perfkit.runs.roles import assign_roles
from perfkit.settings import Settings
from perfkit.tables.table import APP, VERSION, Source, Table
from perfkit.wording import listing


def changes_in(
    table: Table,
    settings: Settings,
    after: Sequence[Source] | None = None,
    by: str | Mapping[str, Sequence[object]] | None = None,
) -> Changes:
    """What changed from the table to the runs in `after`, or else `by` two levels of a column, as in "opt=O2,O3"."""
    if after is None:
        runs = load_measured(table, settings)
        return find_changes(runs, sides_of(runs, *_column_and_levels(by)))
    if by:
        raise PerfkitError("There are two ways to tell before from after here.", "Give --after or --by, not both.")
    later = read_as_before(settings.read, after, replace(settings.read, pattern=None, pivot=None, fold_by=()))
    names = (table.name, later.name) if table.name != later.name else ("before", "after")
    both = _joined(table, in_terms_of(table, settings.data, later))
    return find_changes(load_measured(both, settings), Sides(VERSION, "1", "2", names))


def _column_and_levels(by: str | Mapping[str, Sequence[object]] | None) -> tuple[str | None, Sequence[object]]:
    if not by:
        return None, ()
    if isinstance(by, str):
        column, _, levels = by.partition("=")
        return column.strip(), levels.split(",") if levels else ()
    if not isinstance(by, Mapping) or len(by) > 1:
        raise PerfkitError("`by` must name one column.", 'Write it as by={"opt": ("O2", "O3")} or by="opt=O2,O3".')
    return next(iter(by.items()))


def in_terms_of(old: Table, settings: DataSettings, new: Table) -> Table:
    """The new runs under the old table's names and in its units. The notes say what was matched, and what was not."""
    columns = assign_roles(old, settings)
    application_names(old, columns)  # raises if there are none
    roles = {column.name: column.role for column in columns}
    aligned = in_terms_of_table(new, old, roles, settings.time_unit)
    names = [name for name in aligned.frame.columns if name != VERSION]
    if Role.APPLICATION not in map(roles.get, names):
        wanted = next(name for name, role in roles.items() if role is Role.APPLICATION)
        raise PerfkitError(f"{new.name} does not say which application each run is of.", f"Add a column “{wanted}”.")
    if unknown := [name for name in names if name not in roles]:
        aligned = aligned.noting(f"Only the new runs have {listing(unknown, 12)}.")
    if lacking := [name for name, role in roles.items() if name not in names and role is not Role.IGNORED]:
        aligned = aligned.noting(f"The new runs lack {listing(lacking, 12)}.")
    return aligned


def _joined(before: Table, after: Table) -> Table:
    """The first table's rows in their places, as version 1, and then the second's, as version 2."""
    tables = (before, after)
    frame = pd.concat([table.frame for table in tables], ignore_index=True)
    typed = {}
    for name in frame.columns:
        if frame[name].dtype == object or any(name in table.typed for table in tables):
            parts = [
                table.labels(name) if name in table.frame else pd.Series(index=table.frame.index, dtype="str")
                for table in tables
            ]
            typed[name] = pd.concat(parts, ignore_index=True)
        if frame[name].dtype == object:  # numbers on one side, and text on the other
            frame[name] = typed[name]
    frame[VERSION] = np.repeat([1.0, 2.0], [len(table.frame) for table in tables])
    typed.pop(VERSION, None)
    notes = [*table_notes(before), *(f"After: {note}" for note in table_notes(after))]
    one_each = all(
        table.named_from_paths and APP in table.frame and table.frame[APP].nunique() == 1 for table in tables
    )
    if one_each and frame[APP].nunique() == 2:  # such as old.txt and new.txt
        notes.append(f"Took {listing(frame[APP].unique())} for one application, as no column names it.")
        frame[APP] = frame[APP].iloc[0]
        typed.pop(APP, None)
    shifted = [replace(cell, row=cell.row + len(before.frame)) for cell in after.bad_cells]
    return replace(
        before,
        frame=frame,
        origin=pd.concat([table.origin for table in tables], ignore_index=True),
        name=f"{before.name} and {after.name}",
        notes=tuple(notes),
        skipped=(),
        bad_cells=(*before.bad_cells, *shifted),
        typed=typed,
    )
