"""EAR's job accounting (`eacct -l -c`, or its CSV plug-in), which has a row for each node of each step.

It is read as any other table. This then makes each step one run, even where every node wrote its own file.
"""

from dataclasses import replace

import numpy as np
import pandas as pd

from perfkit.tables.columns.words import spelling
from perfkit.tables.reshape.groups import collapse, first_rows, group_by, keep_rows
from perfkit.tables.table import Table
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
}
_NEEDED = {"job", "step", "node", "time", "clock"}
# Without the EAR library in a job, only time, power and clocks are measured, and these are written as 0.
_FROM_THE_LIBRARY = ("CPI", "TPI", "GBS", "MEM_GBS", "IO_MBS", "PERC_MPI", "CYCLES", "INSTRUCTIONS", "CPU-GFLOPS")
_FIRST_SPECIAL_STEP = 2**32 - 16  # Slurm numbers its batch and extern steps down from 2^32


def steps_as_runs(table: Table) -> Table:
    """EAR's table with one row for each job step. Any other table comes back as it is."""
    known = {spelling(name): name for name in table.frame.columns}
    own = {part: known[key] for part, names in _COLUMNS.items() for key in map(spelling, names) if key in known}
    if not own.keys() >= _NEEDED or table.frame[own["time"]].dtype.kind != "f":
        return table
    if "cycles" in own and (unmeasured := table.frame[own["cycles"]] == 0).any():
        frame = table.frame.copy()
        for name in (known[key] for key in map(spelling, _FROM_THE_LIBRARY) if key in known):
            frame[name] = frame[name].mask(unmeasured & (frame[name] == 0))
        table = replace(table, frame=frame).noting(
            f"The EAR library did not run in {count(int(unmeasured.sum()), 'row')}, so its zeros became missing."
        )
    return _mean_node(_without_batch_steps(table, own), own)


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
