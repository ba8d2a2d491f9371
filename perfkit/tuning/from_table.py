"""A wide or a long table -> a sweep."""

from collections.abc import Hashable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from perfkit.arrays import Names
from perfkit.columns import Term, saying
from perfkit.columns.lookup import find
from perfkit.columns.tokens import words
from perfkit.errors import PerfkitError
from perfkit.intake import Table
from perfkit.intake.collectors.slurm_jobs import why_unfinished
from perfkit.runs.roles import BOOKKEEPING
from perfkit.tuning.assembly import Rows, assemble
from perfkit.tuning.sweep import Sweep
from perfkit.tuning.sweep_columns import (
    SweepColumns,
    belongs_to_problem,
    complete,
    is_numeric,
    joined,
    looks_like_time,
    problem_names,
)
from perfkit.wording import count, listing


def sweep_of_table(table: Table, asked: SweepColumns = SweepColumns()) -> Sweep:
    asked, only = _candidates_by_name(table, asked)
    layout = complete(table, asked)
    measured = [layout.value] if layout.value else list(layout.candidates)
    _require_measurements(table, measured)
    problems = problem_names(table, layout)
    which = joined(table, layout.candidates) if layout.value else None
    notes = _bad_cells(table, [*measured, *layout.features])

    features = [name for name in layout.features if name not in (*measured, *layout.candidates)]
    if which is not None:
        groups = pd.factorize(problems)[0], pd.factorize(which)[0]
        features = [name for name in features if belongs_to_problem(table, name, *groups)]
    if dropped := [name for name in layout.features if name not in features]:
        notes.append(f"Not used as features, for changing with the candidate: {listing(dropped)}.")
    described = table.frame[features].replace([np.inf, -np.inf], np.nan)
    families = table.labels(layout.family).fillna("").to_numpy(object) if layout.family else np.full(len(problems), "")
    values = table.frame[measured].copy()
    unfinished = why_unfinished(table) != ""
    if unfinished.any():
        values.loc[unfinished] = np.nan
        notes.append(f"Took {count(int(unfinished.sum()), 'row')} whose job did not complete as failed.")
    rows = Rows(problems, families, described, values)
    if which is not None:
        rows = _long_rows(rows, which, only)
    sweep = assemble(table, layout, rows, notes)
    layout = replace(layout, features=tuple(sweep.features.columns))
    return replace(sweep, layout=layout, notes=(*_guesses(table, asked, layout, sweep), *sweep.notes))


def _candidates_by_name(table: Table, asked: SweepColumns) -> tuple[SweepColumns, tuple[str, ...]]:
    """A long table's candidates may be given as the names in a column, in place of the column."""
    wanted = set(asked.candidates)
    if wanted and wanted.isdisjoint(table.frame.columns):
        for column in table.frame.columns:
            if wanted <= set(table.labels(column).unique()) and not is_numeric(table, column):
                return replace(asked, candidates=(column,)), asked.candidates
    return asked, ()


def _long_rows(rows: Rows, which: Names, only: Sequence[str]) -> Rows:
    # A feature may be written on just one of a problem's rows.
    by_name = rows.features.groupby(rows.problems)
    features = rows.features
    if features.isna().any(axis=None):
        features = features.fillna(by_name.transform("first").where(by_name.transform("nunique") == 1))
    keep = np.isin(which, only) if only else np.ones(len(which), dtype=bool)
    return Rows(rows.problems[keep], rows.families[keep], features[keep], rows.values[keep], which[keep])


def _require_measurements(table: Table, measured: Sequence[str]) -> None:
    if not measured:
        raise PerfkitError(
            f"{table.name} has no column of times or throughputs that perfkit recognises.",
            "Name the candidate columns (--candidates) and, if each row is one measurement, its column (--value).",
        )
    if not is_numeric(table, measured[0]):
        raise PerfkitError(f"In {table.name}, {measured[0]} holds text.", "Name a column of times or throughputs.")


def _bad_cells(table: Table, columns: Sequence[str]) -> list[str]:
    used = set(columns)
    cells = [cell for cell in table.bad_cells if cell.column in used]
    if not cells:
        return []
    first = f"“{cells[0].text}” in {cells[0].column} ({table.place(cells[0].row)})"
    return [f"Took {count(len(cells), 'cell')} of text among the numbers as missing, starting with {first}."]


def _guesses(table: Table, asked: SweepColumns, layout: SweepColumns, sweep: Sweep) -> list[str]:
    """What was read from where, unless the user said it all."""
    if asked.problem and asked.features and asked.candidates and layout.value == asked.value:
        return []
    candidates = listing(sweep.candidates, 6)
    if layout.value:
        candidates += f", from {listing(layout.candidates)}, with their {layout.value}"
    used = {layout.problem, layout.family, layout.value, *layout.features, *layout.candidates, *BOOKKEEPING}
    unused = [name for name in table.frame.columns if name not in used]
    problem = f"Problems are named by {layout.problem or 'their features'}"
    note = f"{problem} and described by {listing(layout.features, 8)}. The candidates are {candidates}."
    if unused:
        note += f" Not used: {listing(unused, 6)}."
    return [note]


def new_problems(sweep: Sweep, table: Table) -> tuple[Names, pd.DataFrame]:
    """The names and features of problems to pick for. They need no measurements."""
    features: dict[Hashable, pd.Series[Any]] = {}
    used = set()
    for name, known in sweep.features.items():
        column = find(str(name), table.frame.columns, "column", table.name)
        used.add(column)
        if known.dtype.kind != "f":
            features[name] = table.labels(column)
        elif bad := next((cell for cell in table.bad_cells if cell.column == column), None):
            raise PerfkitError(
                f"{table.place(bad.row)}: {column} is “{bad.text}”.", "Give a number, or leave it empty."
            )
        elif not is_numeric(table, column) and table.frame[column].notna().any():
            raise PerfkitError(f"In {table.name}, {column} holds text.", f"Give numbers, as in {sweep.name}.")
        else:
            features[name] = table.frame[column].astype(float).replace([np.inf, -np.inf], np.nan)
    named = _name_column(sweep, table, used)
    labels = table.labels(named).fillna("") if named else [f"problem {row + 1}" for row in range(len(table.frame))]
    return np.array(labels, dtype=object), pd.DataFrame(features)


def _name_column(sweep: Sweep, table: Table, features: set[str]) -> str | None:
    """The sweep's own, or else one whose heading says so, or else the first text that is no feature."""
    wanted = words(sweep.layout.problem or "problem")
    same = [name for name in table.frame.columns if words(name) == wanted]
    free = [name for name in table.frame.columns if name not in (*features, *BOOKKEEPING)]
    texts = [name for name in free if not is_numeric(table, name) and table.frame[name].notna().any()]
    return next(iter([*same, *saying(Term.PROBLEM, free), *saying(Term.APPLICATION, texts), *texts]), None)


def direction_warning(table: Table, sweep: Sweep, option: str) -> str | None:
    """If the values seem to be read the wrong way up. `option` is how the user says that lower is better."""
    named_like_times = looks_like_time(table, sweep.layout)  # None where the names do not say
    if named_like_times is False and sweep.lower_is_better:
        return f"the column names suggest throughputs, but {option} reads the values as times."
    if named_like_times and not sweep.lower_is_better:
        return (
            "the column names suggest times, but the values are read as throughputs, so the slowest candidate wins. "
            f"For times, add {option}."
        )
    return None
