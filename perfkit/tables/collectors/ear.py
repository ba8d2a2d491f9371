"""EAR's job accounting (`eacct -l -c`, or its CSV plug-in), which has a row for each node of each step.

It is read as any other table. This then makes each step one run, even where every node wrote its own file.
"""

import re
from dataclasses import replace

import numpy as np
import pandas as pd

from perfkit.errors import PerfkitError
from perfkit.tables.collectors.common import has_header
from perfkit.tables.columns.words import spelling
from perfkit.tables.parts import File
from perfkit.tables.reshape.groups import collapse, first_rows, group_by, keep_rows
from perfkit.tables.table import ReadOptions, Table
from perfkit.wording import count

# Each column as EAR 4.0 and as later versions spell it.
_COLUMNS = {
    "job": ("JOB_ID",),
    "step": ("STEP_ID",),
    "node": ("NODE_ID", "NODENAME"),
    "time": ("TIME", "TIME_SEC"),
    "clock": ("DEF.FREQ", "DEF_FREQ_KHZ"),
    "app": ("APP_ID",),
    "cycles": ("CYCLES",),
    "library": ("EARL_ENABLED",),
    "name": ("APP_ID", "JOBNAME"),
    "start": ("START_TIME", "JOB_START_TIME"),
    "end": ("END_TIME", "JOB_END_TIME"),
}
_NEEDED = {"job", "step", "node", "time", "clock"}
# These say which run a row is. Every other number is a measurement, which EAR writes as 0 where it took none.
_NOT_MEASURED = re.compile(r".*id|.*(start|end)(time|date)|earlenabled|policy.*")
_NODE_MANAGER = "nodemgr"  # starts the names of what EAR 6 measures with or without its library
_FIRST_SPECIAL_STEP = 2**32 - 16  # Slurm numbers its batch and extern steps down from 2^32


def refuse_loops(file: File, options: ReadOptions) -> None:
    """The reader of what `eacct -r` writes. Its rows look like runs, and its ELAPSED like their time."""
    if any(has_header(file, name, "JOBID", "STEPID") for name in ("ITER_TIME_SEC", "LOOPID")):
        raise PerfkitError(
            f"{file.name} has EAR's loop signatures (eacct -r), which are samples from inside a step, and not runs.",
            "Give the file that `eacct -l -n all -c jobs.csv` writes.",
        )


def columns_of(table: Table) -> dict[str, str]:
    """The table's name for each of EAR's columns that it has."""
    known = {spelling(name): name for name in table.frame.columns}
    return {part: known[key] for part, names in _COLUMNS.items() for key in map(spelling, names) if key in known}


def steps_as_runs(table: Table) -> Table:
    """EAR's table with one row for each job step. Any other table comes back as it is."""
    own = columns_of(table)
    if not own.keys() >= _NEEDED or table.frame[own["time"]].dtype.kind != "f":
        return table
    table = _without_false_zeros(_without_copies(table, own), own)
    return _mean_node(_without_batch_steps(table, own), own)


def _without_copies(table: Table, own: dict[str, str]) -> Table:
    """eacct appends to its file, so a second call writes the same jobs again. A requeued job's numbers differ."""
    copies = table.frame.duplicated([own["job"], own["step"], own["node"]], keep=False).to_numpy(copy=True)
    copies[copies] = table.frame[copies].duplicated().to_numpy()
    if not copies.any():
        return table
    return keep_rows(table, ~copies).noting(f"Left out {count(int(copies.sum()), 'row')} that eacct wrote twice.")


def _without_false_zeros(table: Table, own: dict[str, str]) -> Table:
    """Where the EAR library did not run, zeros become the node manager's measurements, or else missing."""
    frame = table.frame.copy()
    numbers = {spelling(name): name for name in frame.select_dtypes("number").columns}
    signs = [own[part] for part in ("time", "cycles", "library") if part in own]
    unmeasured = (frame[signs] == 0).any(axis=1)
    for key, name in numbers.items():
        if not _NOT_MEASURED.fullmatch(key):
            frame[name] = frame[name].mask(unmeasured & (frame[name] == 0))
    for key, name in numbers.items():
        if _NODE_MANAGER + key in numbers:  # a second time, power or clock would give the first away
            spare = frame.pop(numbers[_NODE_MANAGER + key])
            frame[name] = frame[name].fillna(spare.where(spare != 0))
    if "library" in own:
        del frame[own["library"]]
    changed = {name for name in table.typed if name not in frame or not frame[name].equals(table.frame[name])}
    table = replace(
        table,
        frame=frame,
        typed={name: cells for name, cells in table.typed.items() if name not in changed},
        bad_cells=tuple(cell for cell in table.bad_cells if cell.column in frame),
    )
    if not unmeasured.any():
        return table
    return table.noting(
        f"The EAR library did not run in {count(int(unmeasured.sum()), 'row')}, so its zeros became missing, and "
        "time, power and clocks are the node manager's."
    )


def _without_batch_steps(table: Table, own: dict[str, str]) -> Table:
    steps = pd.to_numeric(table.labels(own["step"]), errors="coerce")
    numbered = steps.between(0, _FIRST_SPECIAL_STEP)
    covered = ~numbered & numbered.groupby(group_by(table, [own["job"]])).transform("any")
    if not covered.any():
        return table
    note = f"Left out {count(int(covered.sum()), 'row')} of batch scripts, whose time includes their job's steps."
    return keep_rows(table, ~covered.to_numpy(bool)).noting(note)


def _mean_node(table: Table, own: dict[str, str]) -> Table:
    keys = [own[part] for part in ("job", "step", "app") if part in own]
    steps = group_by(table, keys)
    # A node that comes again is in another run, as when a job was requeued.
    turn = pd.Series(steps).groupby(group_by(table, [*keys, own["node"]])).cumcount().to_numpy()
    groups = pd.factorize(steps * (turn.max() + 1) + turn)[0]
    if groups.max() + 1 == len(groups):
        return table
    frame = table.frame.iloc[first_rows(groups)].reset_index(drop=True)
    measured = [name for name in table.frame.select_dtypes("number").columns if name not in (*keys, own["node"])]
    frame[measured] = table.frame[measured].groupby(groups).mean()
    frame[own["time"]] = table.frame[own["time"]].groupby(groups).max()
    frame["nodes"] = np.bincount(groups).astype(float)
    return collapse(table, groups, frame, set(frame.columns) - set(measured)).noting(
        f"EAR's {count(len(groups), 'row')} of nodes became {count(len(frame), 'run')}: the time is the slowest "
        "node's, and counts, power and clocks are those of the mean node."
    )
