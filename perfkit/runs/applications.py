"""Whose each row of a table is, which rows the user or the job's end rules out, and what is held out together."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from perfkit.arrays import Mask, Names
from perfkit.errors import PerfkitError
from perfkit.runs.roles import with_role
from perfkit.runs.settings import SINGLE, Column, DataSettings, Role
from perfkit.tables.collectors.slurm_jobs import why_unfinished
from perfkit.tables.columns.words import find
from perfkit.tables.table import Table
from perfkit.wording import listing

# The rows that are not used, each with the first reason that was found against it.


Code = Literal["unfinished", "no_application", "excluded", "no_runtime", "no_target", "impossible"]


@dataclass(frozen=True)
class LeftOut:
    row: int  # of the table, from 0
    code: Code
    why: str  # for people


class Sieve:
    """Takes rows out of use, one reason after another."""

    def __init__(self, rows: int) -> None:
        self.in_use: Mask = np.ones(rows, bool)
        self._left_out: dict[int, LeftOut] = {}

    def leave_out(self, rows: Mask, code: Code, why: str | Names) -> None:
        """`why` is one text, or one for each row of the table. A row that is already out keeps its reason."""
        for row in np.flatnonzero(rows & self.in_use).tolist():
            self._left_out[row] = LeftOut(row, code, why if isinstance(why, str) else why[row])
        self.in_use = self.in_use & ~rows

    @property
    def left_out(self) -> tuple[LeftOut, ...]:
        return tuple(self._left_out[row] for row in sorted(self._left_out))


def application_names(table: Table, columns: tuple[Column, ...]) -> Names:
    """One name per row of the table, empty where the cell is."""
    for role in SINGLE:
        if len(several := with_role(columns, role)) > 1:
            cause = f"{listing(several)} all have the role “{role}”."
            raise PerfkitError(cause, "Give it to one column only.", option="roles")
    named = with_role(columns, Role.APPLICATION)
    if not named:
        texts = [name for name in table.frame if table.frame[name].dtype.kind != "f"]
        hint = f"Columns of text: {listing(texts)}." if texts else "If there is none, add a column named app."
        raise PerfkitError(
            f"There is no application column that perfkit recognises in {table.name}.",
            f"Say which column names the program, on the Data page or with --app-column. {hint}",
            option="roles",
        )
    return table.labels(named[0]).fillna("").to_numpy(object)


def exclusions(table: Table, apps: Names, settings: DataSettings) -> Sieve:
    excluded = np.zeros(len(apps), bool)
    for name in settings.exclude_apps:
        excluded |= apps == find(name, pd.unique(apps), "application", table.name)
    for number in settings.exclude_rows:
        if not 1 <= number <= len(apps):
            remedy = f"Exclude rows between 1 and {len(apps)}."
            raise PerfkitError(f"There is no row {number} in {table.name}.", remedy, option="exclude_rows")
        excluded[number - 1] = True
    sieve = Sieve(len(apps))
    sieve.leave_out(excluded, "excluded", "excluded by you")
    unfinished = why_unfinished(table)
    sieve.leave_out(unfinished != "", "unfinished", unfinished)
    sieve.leave_out(apps == "", "no_application", "no application name")
    return sieve


def groups_of(table: Table, apps: Names, settings: DataSettings) -> Names:
    known = list(pd.unique(apps))
    family = {name: [name] for name in known}
    for members in settings.families:
        joined = {app for name in members for app in family[find(name, known, "application", table.name)]}
        family |= dict.fromkeys(joined, sorted(joined))
    return pd.Series(apps).map({name: " + ".join(members) for name, members in family.items()}).to_numpy(object)
