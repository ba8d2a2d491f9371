"""A table of runs -> a sweep, with one configuration column as the candidate."""

import numpy as np
import pandas as pd

from perfkit.columns.lookup import find
from perfkit.errors import PerfkitError
from perfkit.runs import Runs
from perfkit.tuning.sweep import Rows, Sweep, assemble
from perfkit.tuning.sweep_columns import SweepColumns, joined


def sweep_of_runs(runs: Runs, column: str) -> Sweep:
    """A problem is an application at one setting of the other configuration columns, and its value is the wall time.

    Counters depend on the candidate, so only those of one run describe a problem: its profiling run.
    """
    table, configuration = runs.table, runs.config_columns()
    wall = runs.data.wall[runs.rows]
    if not configuration or np.isnan(wall).all():
        raise PerfkitError(
            f"{table.name} has no {'wall time' if configuration else 'configuration column that varies'}.",
            "Tuning needs each application timed at several settings. Check the column roles.",
        )
    column = find(column, configuration, "configuration column", table.name)
    others = [name for name in configuration if name != column]
    problems = runs.apps + " (" + joined(table, others)[runs.rows] + ")" if others else runs.apps
    which = joined(table, [column])[runs.rows]

    # The first candidate in the table that was run most widely: a choice that looks at no timing.
    profiled = pd.Series(problems).groupby(which, sort=False).nunique().idxmax()
    described = pd.DataFrame(runs.x, columns=[feature.name for feature in runs.features])
    counters = [feature.name for feature in runs.features if not feature.is_config]
    described.loc[which != profiled, counters] = np.nan
    features = described.groupby(problems).transform("median")
    features = features[[feature.name for feature in runs.features if feature.column != column]]
    notes = []
    if counters:
        notes.append(
            f"Problems are described by their counters when run with {profiled}, so a new one needs that run first."
        )
    layout = SweepColumns(runs.app_column, tuple(features.columns), (column,), "wall time", lower_is_better=True)
    rows = Rows(problems, runs.groups, features, pd.DataFrame({"wall time": wall}), which)
    return assemble(table, layout, rows, notes)
