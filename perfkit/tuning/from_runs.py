"""A table of runs -> a sweep, with one configuration column as the candidate."""

from dataclasses import replace

import numpy as np
import pandas as pd

from perfkit.columns.lookup import find
from perfkit.errors import PerfkitError
from perfkit.runs import Runs
from perfkit.runs.costs import costs_of, objective_named, require, slowest_ratio
from perfkit.tuning.assembly import Rows, assemble
from perfkit.tuning.sweep import Sweep
from perfkit.tuning.sweep_columns import SweepColumns, joined


def refuse_mixed_choices(
    from_runs: str | None, layout: SweepColumns, minimise: str, max_slowdown: float | None
) -> None:
    """Some choices are for a table of runs, and the others for a sweep."""
    if from_runs and (layout.problem or layout.features or layout.candidates or layout.value or layout.family):
        raise PerfkitError("With --from-runs, the columns' roles say what they are.", "Change them with --settings.")
    if not from_runs and (minimise != "time" or max_slowdown is not None):
        raise PerfkitError(
            "--minimise and --max-slowdown need a table of runs: a sweep holds one kind of measurement.",
            "Add --from-runs COLUMN, or name the sweep's own column of costs with --value and --lower-is-better.",
        )


def sweep_of_runs(runs: Runs, column: str, minimise: str = "time", max_slowdown: float | None = None) -> Sweep:
    """A problem is an application at one setting of the other configuration columns, and its value is the objective.

    Counters depend on the candidate, so only those of one run describe a problem: its profiling run.
    """
    table, configuration = runs.table, runs.config_columns()
    if not configuration:
        raise PerfkitError(
            f"{table.name} has no configuration column that varies.",
            "Tuning needs each application timed at several settings. Check the column roles.",
        )
    costs, objective = costs_of(runs.data, runs.rows), objective_named(minimise)
    objective.require(costs, table.name)
    if np.isfinite(slowest_ratio(max_slowdown)):
        require(costs, "time", table.name, "a slowdown limit")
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
    if "energy" in objective.needs:
        by_power = costs.power_column and costs.has("time")
        notes.append(f"Energy is {f'{costs.power_column} × wall time' if by_power else costs.energy_column}.")
    values = objective.of(costs)
    if max_slowdown is not None:
        values[np.isnan(costs.time)] = np.nan  # it cannot be shown to keep the limit
    layout = SweepColumns(runs.app_column, tuple(features.columns), (column,), objective.label, lower_is_better=True)
    rates = tuple(feature.name for feature in runs.features if feature.per_second)
    rows = Rows(problems, runs.groups, features, pd.DataFrame({"cost": values}), which, rates)
    sweep = assemble(table, layout, rows, notes)
    seconds = None
    if max_slowdown is not None:
        medians = pd.Series(costs.time).groupby([problems, which]).median().unstack()
        seconds = medians.reindex(index=sweep.problems, columns=sweep.candidates).to_numpy(float)
    return replace(sweep, objective=objective, seconds=seconds, max_slowdown=max_slowdown)
