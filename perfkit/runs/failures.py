"""Find the runs in use that seem not to have measured their program. That is a guess, so they are only named."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from perfkit.arrays import Floats, Mask
from perfkit.runs.applications import why_failed
from perfkit.runs.build import Runs, remembered
from perfkit.runs.settings import Role
from perfkit.wording import percent

IDLE = 0.01  # of one core's cycles: a run with fewer was hardly counted
SHORT = 0.25  # of its repeats' wall time
ALIKE = 1.25  # repeats lie within this factor of their middle one
MOSTLY = 0.7


@dataclass(frozen=True)
class SuspectRun:
    row: int  # of the table, from 0
    why: str  # for people


@remembered
def failed_runs(runs: Runs) -> tuple[SuspectRun, ...]:
    """The runs in use that are far shorter than their repeats, or that are reported as failed and were kept."""
    found = {one.row: one for one in _cut_short(runs)}
    if runs.settings.keep_failed:
        why = why_failed(runs.table, runs.data.columns, runs.settings)
        found |= {row: SuspectRun(row, why[row]) for row in runs.rows.tolist() if why[row]}
    return tuple(found[row] for row in sorted(found))


@remembered
def uncounted_runs(runs: Runs) -> tuple[SuspectRun, ...]:
    """The runs with so few cycles for their wall time that the counters must have watched something else."""
    share = busy_cores(runs)
    return tuple(
        SuspectRun(int(runs.rows[run]), f"its cycles would keep one core busy for {100 * share[run]:.2g}% of its time")
        for run in np.flatnonzero(share < IDLE)
    )


def busy_cores(runs: Runs) -> Floats:
    """How many cores each run's cycles would keep busy for its wall time."""
    data = runs.data
    return (data.cycles / data.clock / data.wall)[runs.rows]


def has_repeats(runs: Runs) -> bool:
    return bool(np.isfinite(_usual_wall(runs)).any())


@remembered
def _usual_wall(runs: Runs) -> Floats:
    """For each run, the wall time of its repeats. NaN where it has none, or they do not agree on one."""
    wall = pd.Series(runs.data.wall[runs.rows])
    setup = [runs.app_codes, runs.configuration_id]
    repeats = wall.groupby(setup)
    sizes = repeats.transform("count").to_numpy()
    usual = repeats.transform("quantile", 0.5, interpolation="higher").to_numpy(float)
    alike: Mask = np.abs(np.log(wall.to_numpy() / usual)) < np.log(ALIKE)
    agreeing = pd.Series(alike).groupby(setup).transform("sum").to_numpy()
    # Unless repeats are marked, rows of one configuration may differ in a size that the table does not record. They
    # count as repeats only if they mostly agree, not counting the middle one, which agrees with itself.
    others = ((sizes - 1) / np.maximum(sizes, 1))[sizes > 1].sum()
    others_alike = ((agreeing - 1) / np.maximum(sizes, 1))[sizes > 1].sum()
    if others_alike < MOSTLY * others and not runs.data.column(Role.REPEAT):
        return np.full(len(wall), np.nan)
    return np.where((sizes > 1) & (agreeing >= sizes / 2), usual, np.nan)


def _cut_short(runs: Runs) -> list[SuspectRun]:
    share = runs.data.wall[runs.rows] / _usual_wall(runs)
    return [
        SuspectRun(int(runs.rows[run]), f"it took {percent(100 * share[run])} of the time of its repeats")
        for run in np.flatnonzero(share < SHORT)
    ]
