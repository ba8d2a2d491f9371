"""Whose each row of a table is, which rows the user or the job's end rules out, and what is held out together."""

import numpy as np
import pandas as pd

from perfkit.arrays import Names
from perfkit.columns.lookup import find
from perfkit.errors import PerfkitError
from perfkit.intake import Table
from perfkit.intake.collectors.slurm_jobs import why_unfinished
from perfkit.runs.left_out import Sieve
from perfkit.runs.roles import Column, with_role
from perfkit.runs.settings import SINGLE, DataSettings, Role
from perfkit.wording import listing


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
