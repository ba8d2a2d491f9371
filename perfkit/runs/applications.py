"""Whose each row of a table is, and which rows the user or the way that the run ended rules out."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from perfkit.arrays import Mask, Names
from perfkit.errors import PerfkitError
from perfkit.runs.roles import with_role
from perfkit.runs.settings import SINGLE, Column, DataSettings, Role
from perfkit.tables.collectors.slurm_jobs import why_unfinished
from perfkit.tables.columns import Term, meaning
from perfkit.tables.columns.words import find
from perfkit.tables.table import Table
from perfkit.wording import listing

MOST_STATES = 50  # different values in a column that says how runs ended
NO = ("false", "no", "n", "none", "ok")
YES = ("true", "yes", "y", "1")

LeftOutCode = Literal["unfinished", "failed", "no_application", "excluded", "no_runtime", "no_target", "impossible"]


@dataclass(frozen=True)
class LeftOut:
    """A row that is not used, with the first reason that was found against it."""

    row: int  # of the table, from 0
    code: LeftOutCode
    why: str  # for people


class RowFilter:
    """Takes rows out of use, one reason after another."""

    def __init__(self, rows: int) -> None:
        self.in_use: Mask = np.ones(rows, bool)
        self._left_out: dict[int, LeftOut] = {}

    def leave_out(self, rows: Mask, code: LeftOutCode, why: str | Names) -> None:
        """Take these rows out, unless they already are. `why` is one text, or one for each row of the table."""
        for row in np.flatnonzero(rows & self.in_use).tolist():
            self._left_out[row] = LeftOut(row, code, why if isinstance(why, str) else why[row])
        self.in_use = self.in_use & ~rows

    @property
    def left_out(self) -> tuple[LeftOut, ...]:
        return tuple(self._left_out[row] for row in sorted(self._left_out))


def require_one_reading(table: Table, columns: tuple[Column, ...]) -> None:
    """Raise OpenQuestion if the table rests on a doubtful guess. A chosen application column ends one."""
    if not (table.named_from_paths and any(one.chosen and one.role is Role.APPLICATION for one in columns)):
        table.require_one_reading()


def application_names(table: Table, columns: tuple[Column, ...]) -> Names:
    """One name per row of the table, empty where the cell is."""
    require_one_reading(table, columns)
    for role in SINGLE:
        if len(several := with_role(columns, role)) > 1:
            cause = f"{listing(several)} all have the role “{role}”."
            raise PerfkitError(cause, "Give it to one column only.", option="roles")
    named = with_role(columns, Role.APPLICATION)
    if not named:
        texts = [name for name in table.frame if table.frame[name].dtype.kind != "f"]
        hint = f"Columns of text: {listing(texts)}." if texts else "If there is none, add a column named app."
        if table.origin["file"].nunique() > 1:
            hint += " If the paths name it, say where (on the Data page, or with --pattern '{app}.*')."
        raise PerfkitError(
            f"There is no application column that perfkit recognises in {table.name}.",
            f"Say which column names the program, on the Data page or with --app-column. {hint}",
            option="roles",
        )
    return table.labels(named[0]).fillna("").to_numpy(object)


def exclusions(table: Table, columns: tuple[Column, ...], apps: Names, settings: DataSettings) -> RowFilter:
    """A filter without the rows that are of no use for any target: excluded, unfinished, failed or unnamed."""
    excluded = np.zeros(len(apps), bool)
    for name in settings.exclude_apps:
        excluded |= apps == find(name, pd.unique(apps), "application", table.name)
    for number in settings.exclude_rows:
        if not 1 <= number <= len(apps):
            remedy = f"Exclude rows between 1 and {len(apps)}."
            raise PerfkitError(f"There is no row {number} in {table.name}.", remedy, option="exclude_rows")
        excluded[number - 1] = True
    row_filter = RowFilter(len(apps))
    row_filter.leave_out(excluded, "excluded", "excluded by you")
    unfinished = why_unfinished(table)
    row_filter.leave_out(unfinished != "", "unfinished", unfinished)
    if not settings.keep_failed:
        failed = why_failed(table, columns, settings)
        row_filter.leave_out(failed != "", "failed", "failed: " + failed)
    row_filter.leave_out(apps == "", "no_application", "no application name")
    return row_filter


def status_columns(table: Table, columns: tuple[Column, ...], settings: DataSettings) -> list[str]:
    """The columns whose names say how a run ended, less those that the user has put to another use."""
    taken = {column.name for column in columns if column.chosen and column.role is not Role.IGNORED}
    taken |= {*with_role(columns, Role.APPLICATION), settings.target or ""}
    terms = (Term.EXIT_CODE, Term.RUN_STATUS, Term.SUCCEEDED)
    return [name for name in table.frame.columns if meaning(name).says(*terms) and name not in taken]


def why_failed(table: Table, columns: tuple[Column, ...], settings: DataSettings) -> Names:
    """For each row of the table, what reports that its run failed, such as "exit_code is 139". Empty if nothing."""
    why = np.full(len(table.frame), "", object)
    for name in status_columns(table, columns, settings):
        cells = table.labels(name)
        if cells.nunique() <= MOST_STATES:
            for state in _bad_endings(name, cells):
                why[(cells == state).to_numpy()] = f"{name} is {state}"
    return why


def _bad_endings(name: str, cells: "pd.Series[str]") -> list[str]:
    """The values of a status column that mean a failure."""
    named, states = meaning(name), list(cells.dropna().unique())
    if named.says(Term.SUCCEEDED):
        bad = [state for state in states if state.casefold() in ("false", "no", "n", "0")]
        return bad if any(state.casefold() in YES for state in states) else []
    if not named.says(Term.EXIT_CODE) and not any(map(_is_zero, states)):
        return [state for state in states if meaning(state).says(Term.FAILURE)]
    bad = [state for state in states if not _is_zero(state) and state.casefold() not in NO]
    if named.says(Term.EXIT_CODE):
        # If no run ended well, a column such as `signal` more likely means something else.
        return [] if cells.isin(bad).all() and len(bad) > 1 else bad
    return bad if cells.isin(bad).mean() < 0.5 else []  # a `status` of 1 can also mean success


def _is_zero(state: str) -> bool:
    """Whether a status is zero, as in 0, 0.0 and Slurm's 0:0."""
    return not state.strip("0.:- ")
