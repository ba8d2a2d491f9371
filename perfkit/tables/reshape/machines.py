"""A table with a time column for each machine becomes one with a row for each machine."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd

from perfkit.errors import PerfkitError
from perfkit.tables import table as limits
from perfkit.tables.columns import Kind, Term, meaning, saying
from perfkit.tables.columns.units import UNITS
from perfkit.tables.columns.words import find, tokenise
from perfkit.tables.reshape.groups import keep_rows
from perfkit.tables.table import MACHINE, RUNTIME, Reading, Table
from perfkit.wording import listing

OPTION = "machine_columns"


def machine_in(name: str) -> str | None:
    """The words of a wall time's name that perfkit does not know, as in `runtime_ice_lake_s`. None if it has none."""
    named = meaning(name)
    if not named.says(Term.WALL_TIME) or named.kind is not Kind.WALL_TIME:
        return None
    unknown = [word for word in tokenise(name).words if word not in UNITS and not meaning(word).terms]
    found = re.search(r"[\W_]*".join(map(re.escape, unknown)), name, re.IGNORECASE)
    if not found or len(found[0]) < 2 or found[0].isdigit() or meaning(found[0].rstrip("0123456789")).terms:
        return None
    return found[0]


def possible_times(table: Table) -> list[str]:
    """The columns that could each be one machine's time, without taking another column's name."""
    frame = table.frame
    if MACHINE in frame:
        return []
    numbers = frame.select_dtypes("float64").columns
    return [name for name in numbers if (_without(name, machine_in(name) or name) or RUNTIME) not in frame]


def row_for_each_machine(table: Table, wanted: tuple[str, ...] | None) -> Table:
    """The table with these time columns in one, beside a column `machine`. With None, they are looked for."""
    columns = table.frame.columns
    if wanted is not None:
        if not wanted:
            return table
        times = [find(name, columns, "column", table.name) for name in wanted]
        if MACHINE in columns or any(table.frame[name].dtype.kind != "f" for name in times):
            raise PerfkitError(
                f"{listing(times)} cannot be one time for each machine: that needs columns of numbers, in a table "
                f"with no column called {MACHINE}.",
                "Name other columns, or leave the option out.",
                option=OPTION,
            )
        return _stacked(table, {name: machine_in(name) or name for name in times})

    times = saying(Term.WALL_TIME, table.frame.select_dtypes("float64").columns)
    apps = saying(Term.APPLICATION, columns)
    machines = {name: machine for name in times if (machine := machine_in(name))}
    if not apps or MACHINE in columns or len(set(machines.values())) < max(2, len(times)):
        return table
    stacked = _stacked(table, machines)
    names = tuple(table.labels(apps[0]).dropna().unique())
    setting = f"{MACHINE} ({listing(machines.values(), 3)})"
    readings = [Reading(OPTION, ",".join(times), names, (setting, *_settings(table)), len(stacked.frame))]
    # A runtime is a whole run's. A bare time may be of one phase, as in time_setup and time_solve.
    if any(meaning(_without(name, machine)).says(Term.BARE_TIME) for name, machine in machines.items()):
        readings.append(Reading(OPTION, "none", names, _settings(table), len(table.frame)))
    return replace(stacked, readings=tuple(readings))


def _settings(table: Table) -> tuple[str, ...]:
    kinds = (Kind.SETTING, Kind.CLOCK, Kind.CORE_COUNT)
    return tuple(name for name in table.frame.columns if meaning(name).kind in kinds)


def _without(name: str, machine: str) -> str:
    """A column's name less a machine's, or unchanged if it does not hold that as a word of its own."""
    word = rf"(?:^|[\W_]+|(?<=[a-z])(?=[A-Z]))(?i:{re.escape(machine)})(?![^\W_])[)\]]?"
    return re.sub(word, "", name, count=1).strip(" _.-") if re.search(word, name) else name


def _stacked(table: Table, machines: dict[str, str]) -> Table:
    """Every column that is named after a machine, such as its power, goes with that machine's rows."""
    frame, rows = table.frame, len(table.frame)
    limits.check_shape(f"{table.name}, with a row for each machine,", rows * len(machines), frame.shape[1])
    own: dict[str, dict[str, str]] = {machine: {} for machine in machines.values()}
    for name in frame.select_dtypes("float64").columns:
        for machine in sorted(own, key=len, reverse=True):
            short = _without(name, machine) or RUNTIME
            if short not in frame and short not in own[machine].values():
                own[machine][name] = short
                break
    moved = [name for names in own.values() for name in names]
    if stuck := [name for name in machines if name not in moved]:
        raise PerfkitError(
            f"{listing(stuck)} cannot be a machine's time: {table.name} has another column for that time.",
            "Name other columns, or give none.",
            option=OPTION,
        )
    shared = frame.drop(columns=moved)
    blocks, bad_cells, is_run = [], [], []
    for number, (machine, names) in enumerate(own.items()):
        blocks.append(
            pd.concat([shared.assign(**{MACHINE: machine}), frame[list(names)].rename(columns=names)], axis=1)
        )
        is_run.append(frame[list(names)].notna().any(axis=1).to_numpy(copy=True))
        for cell in table.bad_cells:
            if cell.column in names or cell.column in shared:
                bad_cells.append(
                    replace(cell, row=cell.row + number * rows, column=names.get(cell.column, cell.column))
                )
                is_run[-1][cell.row] |= cell.column in names
    stacked = replace(
        table,
        frame=pd.concat(blocks, ignore_index=True),
        origin=pd.concat([table.origin] * len(own), ignore_index=True),
        typed={
            name: pd.concat([cells] * len(own), ignore_index=True)
            for name, cells in table.typed.items()
            if name in shared
        },
        bad_cells=tuple(bad_cells),
    )
    note = f"{listing(moved, 8)} became rows for the machines {listing(own)}."
    return keep_rows(stacked, np.concatenate(is_run)).noting(note)
