"""Give new runs the column names and units of the table that they join."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from perfkit.columns import meaning
from perfkit.columns.units import clock_unit, rescaled
from perfkit.errors import PerfkitError
from perfkit.intake import Table
from perfkit.intake.table import VERSION
from perfkit.runs import DataSettings, Role
from perfkit.runs.counterparts import same_columns, unmatched_columns
from perfkit.runs.roles import assign_roles
from perfkit.runs.settings import SINGLE, TEXTUAL
from perfkit.wording import listing

Roles = dict[str, Role]


def roles_of(table: Table, settings: DataSettings) -> Roles:
    return {column.name: column.role for column in assign_roles(table, settings)}


def cells(table: Table, column: str, role: Role | None) -> "pd.Series[Any]":
    """A column as it is to be written: names as they were typed, and text among numbers back in its place."""
    if role in TEXTUAL and column in table.typed:
        return table.typed[column].astype(object)
    return table.with_bad_cells(column, table.frame[column])


def align(old: Table, settings: DataSettings, new: Table) -> tuple[pd.DataFrame, list[str]]:
    """The new runs under the old table's names, and notes on what was matched. Unknown columns keep their own."""
    roles = roles_of(old, settings)
    found = _counterparts(roles, new)
    if Role.APPLICATION not in [roles[name] for name in found]:
        wanted = next((f"“{name}”" for name, role in roles.items() if role is Role.APPLICATION), "“app”")
        raise PerfkitError(f"{new.name} does not say which application each run is of.", f"Add a column {wanted}.")

    columns = {}
    for ours, theirs in found.items():
        values = cells(new, theirs, roles[ours])
        if values.dtype.kind == "f":
            factor = _conversion(roles[ours], old.frame[ours], values, settings)
            if factor != 1:
                values = values.map(partial(rescaled, factor=factor))
        columns[ours] = values
    unknown = [name for name in new.frame.columns if name not in found.values() and name not in roles]
    columns |= {name: cells(new, name, None) for name in unknown}
    columns.pop(VERSION, None)

    notes = []
    if renamed := [f"{theirs} as {ours}" for ours, theirs in found.items() if ours != theirs]:
        notes.append(f"Took {listing(renamed, 12)}.")
    if unknown:
        notes.append(f"Only the new runs have {listing(unknown, 12)}.")
    if lacking := [name for name, role in roles.items() if name not in found and role is not Role.IGNORED]:
        notes.append(f"The new runs lack {listing(lacking, 12)}.")
    return pd.DataFrame(columns), notes


def _counterparts(roles: Roles, new: Table) -> dict[str, str]:
    """The new table's name for each old column: by spelling, or by a role that only one column can hold."""
    found, _ = same_columns(roles, new)
    holders = {role: name for name, role in roles.items() if role in SINGLE and name not in found}
    for column in unmatched_columns(new, {theirs: roles[ours] for ours, theirs in found.items()}):
        if column.role in holders:
            found[holders[column.role]] = column.name
    return found


def _conversion(role: Role, old: "pd.Series[Any]", new: "pd.Series[Any]", settings: DataSettings) -> float:
    """What the new column's values are multiplied by to be in the old one's unit."""
    ours, theirs = meaning(str(old.name)), meaning(str(new.name))
    if role is Role.CLOCK and old.notna().any() and new.notna().any():
        return _hertz(new) / _hertz(old)
    if old.name == new.name:
        return 1.0
    if role is Role.WALL_TIME:
        return theirs.seconds / settings.seconds_in(str(old.name))
    if role is Role.CPU_TIME:
        return theirs.seconds / ours.seconds
    return 1.0


def _hertz(clocks: "pd.Series[Any]") -> float:
    stated = meaning(str(clocks.name)).hertz
    return stated * clock_unit(float(np.nanmedian(clocks)) * stated).factor
