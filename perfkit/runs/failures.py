"""Find the runs in use that seem not to have measured their program. They are named, and never left out unasked."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from perfkit.arrays import Floats, Mask
from perfkit.runs.build import Runs, remembered
from perfkit.runs.settings import Role
from perfkit.tables.columns import Term, meaning
from perfkit.wording import percent

IDLE = 0.01  # of one core's cycles: a run with fewer was hardly counted
SHORT = 0.25  # of its repeats' wall time
ALIKE = 1.25  # repeats lie within this factor of their middle one
MOSTLY = 0.7
MOST_STATES = 50  # different values in a column that says how runs ended
NO = ("false", "no", "n", "none", "ok")
YES = ("true", "yes", "y", "1")


@dataclass(frozen=True)
class Suspect:
    row: int  # of the table, from 0
    why: str  # for people


@remembered
def failed_runs(runs: Runs) -> tuple[Suspect, ...]:
    """Those that a status column reports, and those that are far shorter than their repeats."""
    found = {one.row: one for one in (*_cut_short(runs), *_reported(runs))}
    return tuple(found[row] for row in sorted(found))


@remembered
def uncounted_runs(runs: Runs) -> tuple[Suspect, ...]:
    """Those with so few cycles for their wall time that the counters must have watched something else."""
    share = busy_cores(runs)
    return tuple(
        Suspect(int(runs.rows[run]), f"its cycles would keep one core busy for {100 * share[run]:.2g}% of its time")
        for run in np.flatnonzero(share < IDLE)
    )


def busy_cores(runs: Runs) -> Floats:
    """How many cores each run's cycles would keep busy for its wall time."""
    data = runs.data
    return (data.cycles / data.clock / data.wall)[runs.rows]


def status_columns(runs: Runs) -> list[str]:
    terms = (Term.EXIT_CODE, Term.RUN_STATUS, Term.SUCCEEDED)
    own = (runs.app_column, runs.target.name)
    return [name for name in runs.table.frame.columns if meaning(name).says(*terms) and name not in own]


def _reported(runs: Runs) -> list[Suspect]:
    found = []
    for name in status_columns(runs):
        cells = runs.table.labels(name).iloc[runs.rows]
        if cells.nunique() <= MOST_STATES:
            failed = cells[cells.isin(_bad_endings(name, cells))]
            found += [Suspect(row, f"{name} is {cell}") for row, cell in zip(failed.index, failed, strict=True)]
    return found


def _bad_endings(name: str, cells: "pd.Series[str]") -> list[str]:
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
    """As in 0, 0.0 and Slurm's 0:0."""
    return not state.strip("0.:- ")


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


def _cut_short(runs: Runs) -> list[Suspect]:
    share = runs.data.wall[runs.rows] / _usual_wall(runs)
    return [
        Suspect(int(runs.rows[run]), f"it took {percent(100 * share[run])} of the time of its repeats")
        for run in np.flatnonzero(share < SHORT)
    ]
