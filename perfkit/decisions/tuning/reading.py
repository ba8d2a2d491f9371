"""A wide table, a long table or a table of runs becomes a sweep."""

from collections.abc import Hashable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from perfkit.arrays import Names
from perfkit.decisions.picks import changes_the_work
from perfkit.decisions.tuning.assembly import FEWEST_FAMILIES, Rows, assemble, with_twins
from perfkit.decisions.tuning.sweep import Sweep
from perfkit.decisions.tuning.sweep_columns import (
    SweepColumns,
    belongs_to_problem,
    complete,
    is_numeric,
    joined,
    looks_like_time,
    problem_names,
)
from perfkit.errors import PerfkitError
from perfkit.runs import Runs
from perfkit.runs.costs import costs_of, objective_named, require, slowest_ratio
from perfkit.runs.roles import BOOKKEEPING
from perfkit.runs.settings import TwinsChoice
from perfkit.tables.collectors.slurm_jobs import why_unfinished
from perfkit.tables.columns import Term, saying
from perfkit.tables.columns.words import find, words
from perfkit.tables.table import Table
from perfkit.wording import count, listing


def sweep_of_table(table: Table, asked: SweepColumns = SweepColumns(), twins: TwinsChoice = "together") -> Sweep:
    """The sweep in a wide or a long table. Columns that `asked` leaves out are guessed."""
    asked, only = _candidates_by_name(table, asked)
    layout = complete(table, asked)
    measured = [layout.value] if layout.value else list(layout.candidates)
    _require_measurements(table, measured)
    problems = problem_names(table, layout)
    which = joined(table, layout.candidates) if layout.value else None
    notes = _bad_cells(table, [*measured, *layout.features])

    features = [name for name in layout.features if name not in (*measured, *layout.candidates)]
    if which is not None:
        groups = pd.factorize(problems)[0], pd.factorize(which)[0]
        features = [name for name in features if belongs_to_problem(table, name, *groups)]
    if dropped := [name for name in layout.features if name not in features]:
        notes.append(f"Not used as features, for changing with the candidate: {listing(dropped)}.")
    described = table.frame[features].replace([np.inf, -np.inf], np.nan)
    families = table.labels(layout.family).fillna("").to_numpy(object) if layout.family else np.full(len(problems), "")
    values = table.frame[measured].copy()
    unfinished = why_unfinished(table) != ""
    if unfinished.any():
        values.loc[unfinished] = np.nan
        notes.append(f"Took {count(int(unfinished.sum()), 'row')} whose job did not complete as failed.")
    rows = Rows(problems, families, described, values)
    if which is not None:
        rows = _long_rows(rows, which, only)
    sweep = with_twins(assemble(table, layout, rows, notes), twins)
    layout = replace(layout, features=tuple(sweep.features.columns))
    return replace(sweep, layout=layout, notes=(*_guesses(table, asked, layout, sweep), *sweep.notes))


def _candidates_by_name(table: Table, asked: SweepColumns) -> tuple[SweepColumns, tuple[str, ...]]:
    """The layout and the candidates to keep, since a long table's may be given by name, in place of their column."""
    wanted = set(asked.candidates)
    if wanted and wanted.isdisjoint(table.frame.columns):
        for column in table.frame.columns:
            if wanted <= set(table.labels(column).unique()) and not is_numeric(table, column):
                return replace(asked, candidates=(column,)), asked.candidates
    return asked, ()


def _long_rows(rows: Rows, which: Names, only: Sequence[str]) -> Rows:
    # A feature may be written on just one of a problem's rows.
    by_name = rows.features.groupby(rows.problems)
    features = rows.features
    if features.isna().any(axis=None):
        features = features.fillna(by_name.transform("first").where(by_name.transform("nunique") == 1))
    keep = np.isin(which, only) if only else np.ones(len(which), dtype=bool)
    return Rows(rows.problems[keep], rows.families[keep], features[keep], rows.values[keep], which[keep])


def _require_measurements(table: Table, measured: Sequence[str]) -> None:
    if not measured:
        raise PerfkitError(
            f"{table.name} has no column of times or throughputs that perfkit recognises.",
            "Name the candidate columns (--candidates) and, if each row is one measurement, its column (--value).",
        )
    if not is_numeric(table, measured[0]):
        raise PerfkitError(f"In {table.name}, {measured[0]} holds text.", "Name a column of times or throughputs.")


def _bad_cells(table: Table, columns: Sequence[str]) -> list[str]:
    used = set(columns)
    cells = [cell for cell in table.bad_cells if cell.column in used]
    if not cells:
        return []
    first = f"“{cells[0].text}” in {cells[0].column} ({table.place(cells[0].row)})"
    return [f"Took {count(len(cells), 'cell')} of text among the numbers as missing, starting with {first}."]


def _guesses(table: Table, asked: SweepColumns, layout: SweepColumns, sweep: Sweep) -> list[str]:
    """A note on what was read from which column, unless the user named them all."""
    if asked.problem and asked.features and asked.candidates and layout.value == asked.value:
        return []
    candidates = listing(sweep.candidates, 6)
    if layout.value:
        candidates += f", from {listing(layout.candidates)}, with their {layout.value}"
    used = {layout.problem, layout.family, layout.value, *layout.features, *layout.candidates, *BOOKKEEPING}
    unused = [name for name in table.frame.columns if name not in used]
    problem = f"Problems are named by {layout.problem or 'their features'}"
    note = f"{problem} and described by {listing(layout.features, 8)}. The candidates are {candidates}."
    if unused:
        note += f" Not used: {listing(unused, 6)}."
    return [note]


def new_problems(sweep: Sweep, table: Table) -> tuple[Names, pd.DataFrame]:
    """The names and features of problems to pick for. They need no measurements."""
    features: dict[Hashable, pd.Series[Any]] = {}
    used = set()
    for name, known in sweep.features.items():
        column = find(str(name), table.frame.columns, "column", table.name)
        used.add(column)
        if known.dtype.kind != "f":
            features[name] = table.labels(column)
        elif bad := next((cell for cell in table.bad_cells if cell.column == column), None):
            raise PerfkitError(
                f"{table.place(bad.row)}: {column} is “{bad.text}”.", "Give a number, or leave it empty."
            )
        elif not is_numeric(table, column) and table.frame[column].notna().any():
            raise PerfkitError(f"In {table.name}, {column} holds text.", f"Give numbers, as in {sweep.name}.")
        else:
            features[name] = table.frame[column].astype(float).replace([np.inf, -np.inf], np.nan)
    named = _name_column(sweep, table, used)
    labels = table.labels(named).fillna("") if named else [f"problem {row + 1}" for row in range(len(table.frame))]
    return np.array(labels, dtype=object), pd.DataFrame(features)


def _name_column(sweep: Sweep, table: Table, features: set[str]) -> str | None:
    """The column of problem names: the sweep's own, or else one whose heading says so, or else the first text."""
    wanted = words(sweep.layout.problem or "problem")
    same = [name for name in table.frame.columns if words(name) == wanted]
    free = [name for name in table.frame.columns if name not in (*features, *BOOKKEEPING)]
    texts = [name for name in free if not is_numeric(table, name) and table.frame[name].notna().any()]
    return next(iter([*same, *saying(Term.PROBLEM, free), *saying(Term.APPLICATION, texts), *texts]), None)


def direction_warning(table: Table, sweep: Sweep, option: str) -> str | None:
    """A clause, if the values seem to be read the wrong way up. `option` is how to say that lower is better."""
    named_like_times = looks_like_time(table, sweep.layout)  # None where the names do not say
    if named_like_times is False and sweep.lower_is_better:
        return f"the column names suggest throughputs, but {option} reads the values as times."
    if named_like_times and not sweep.lower_is_better:
        return (
            "the column names suggest times, but the values are read as throughputs, so the slowest candidate wins. "
            f"For times, add {option}."
        )
    return None


def refuse_mixed_choices(
    from_runs: str | None, layout: SweepColumns, minimise: str, max_slowdown: float | None
) -> None:
    """Raise PerfkitError if options for a table of runs are mixed with options for a sweep."""
    if from_runs and (layout.problem or layout.features or layout.candidates or layout.value or layout.family):
        raise PerfkitError("With --from-runs, the columns' roles say what they are.", "Change them with --settings.")
    if not from_runs and (minimise != "time" or max_slowdown is not None):
        raise PerfkitError(
            "--minimise and --max-slowdown need a table of runs: a sweep holds one kind of measurement.",
            "Add --from-runs COLUMN, or name the sweep's own column of costs with --value and --lower-is-better.",
        )


def sweep_of_runs(runs: Runs, column: str, minimise: str = "time", max_slowdown: float | None = None) -> Sweep:
    """The sweep whose candidates are the levels of one configuration column, and whose values are the objective.

    A problem is an application at one setting of the other configuration columns.
    Counters depend on the candidate, so only those of one run describe a problem: its profiling run.
    """
    table, configuration = runs.table, runs.config_columns()
    if not configuration:
        raise PerfkitError(
            f"{table.name} has no configuration column that varies.",
            "Tuning needs each application timed at several settings. Check the column roles.",
        )
    if problem := runs.twins.too_few(table.name, len(runs.group_names), FEWEST_FAMILIES):
        raise problem
    costs, objective = costs_of(runs.data, runs.rows), objective_named(minimise)
    objective.require(costs, table.name)
    if np.isfinite(slowest_ratio(max_slowdown)):
        require(costs, "time", table.name, "a slowdown limit")
    column = find(column, configuration, "configuration column", table.name)
    if changes_the_work(column):
        raise PerfkitError(
            f"{column} is the problem's size or input, so picking it would only shrink the work.",
            "Choose a setting that leaves the work as it is, such as the clock or the cores.",
        )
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
    why_flattered = runs.settings.why_not_held_out or runs.twins.caveat
    return replace(sweep, why_flattered=why_flattered, objective=objective, seconds=seconds, max_slowdown=max_slowdown)
