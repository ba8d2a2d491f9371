"""Runs as one application's portrait compares them: the open table's, and new ones put in its terms."""

from collections.abc import Sequence
from dataclasses import dataclass, fields

import numpy as np
import pandas as pd

from perfkit.arrays import Floats, Names
from perfkit.errors import PerfkitError
from perfkit.runs import DataSettings, Role, Runs, features
from perfkit.runs.build import remembered
from perfkit.runs.costs import costs_of, new_costs
from perfkit.runs.counterparts import carried_time_unit, in_terms_of_table
from perfkit.runs.features import Feature
from perfkit.runs.measured import MeasuredRuns, measured_rows
from perfkit.runs.measurements import Measurements, impossible_runs, measure
from perfkit.runs.roles import assign_roles
from perfkit.tables.collectors.slurm_jobs import why_unfinished
from perfkit.tables.table import Table
from perfkit.wording import count

UNNAMED = "new application"


@dataclass(frozen=True, eq=False)
class ProfiledRuns(MeasuredRuns):
    rates: pd.DataFrame  # the counters, in a form that the length of a run does not change
    profile: Floats  # the open table's counter features, by which checks V5 and V6 find neighbours


@remembered
def known_runs(runs: Runs) -> ProfiledRuns:
    return _profiled(runs, measured_rows(runs.data, runs.rows, runs.apps, costs_of(runs.data), ()))


def new_runs(runs: Runs, table: Table) -> ProfiledRuns:
    """Raises PerfkitError if the table holds nothing to show."""
    known = {column.name: column.role for column in runs.data.columns}
    table = in_terms_of_table(table, runs.table, known, runs.settings.time_unit)
    found = {name: name for name in known if name in table.frame}
    roles = tuple((name, known[name]) for name in found)
    settings = DataSettings(roles=roles, time_unit=carried_time_unit(known, found, runs.settings.time_unit))
    usable = why_unfinished(table) == ""
    data = measure(table, assign_roles(table, settings), settings, usable)
    if not runs.impossible_kept:
        usable[[fault.row for fault in impossible_runs(data)]] = False
    rows = np.flatnonzero(usable)
    if not len(rows):
        cause = f"Every run in {table.name} is unfinished or has impossible counts."
        raise PerfkitError(cause, "Give a run that finished.")
    notes = list(table.notes)
    if left_out := len(usable) - len(rows):
        notes.append(f"Left out {count(left_out, 'unfinished or impossible run')}.")
    ours = costs_of(runs.data)
    costs = new_costs(data, found.get(ours.power_column or ""), found.get(ours.energy_column or ""))
    new = _profiled(runs, measured_rows(data, rows, _names(data, runs.all_apps)[rows], costs, tuple(notes)))
    if new.outcomes.empty and new.rates.isna().to_numpy().all():
        raise PerfkitError(
            f"{table.name} has no time, no power and none of the counters of {runs.table.name}.",
            "Name its columns as they are in the open table.",
        )
    return new


def _names(data: Measurements, known: Sequence[str]) -> Names:
    column = data.column(Role.APPLICATION)
    names = data.table.labels(column).fillna(UNNAMED).tolist() if column else [UNNAMED] * len(data.wall)
    return np.array([f"{name} (new)" if name in known else name for name in names], dtype=object)


def _profiled(runs: Runs, measured: MeasuredRuns) -> ProfiledRuns:
    """`measured` has the column names of the open `runs`."""
    rates = _rates(runs.data)
    profile = [feature for feature in runs.features if not feature.is_config]
    return ProfiledRuns(
        **{field.name: getattr(measured, field.name) for field in fields(MeasuredRuns)},
        rates=pd.DataFrame(_values(rates, measured), columns=[feature.name for feature in rates]),
        profile=_values(profile, measured),
    )


def _rates(data: Measurements) -> list[Feature]:
    if instructions := data.column(Role.INSTRUCTIONS):
        counts = features.per_instruction(data, instructions)
    elif data.column(Role.CYCLES):
        counts = features.per_cycle(data)
    else:
        counts = features.per_second(data)
    given = features.as_given(data, Role.RATE) + features.as_given(data, Role.METRIC)
    return features.distinctly_named(counts + given)


def _values(wanted: Sequence[Feature], measured: MeasuredRuns) -> Floats:
    x = np.full((len(measured.rows), len(wanted)), np.nan)
    for index, feature in enumerate(wanted):
        if all(name in measured.data.numbers for name in feature.columns):
            x[:, index] = feature.values(measured.data)[measured.rows]
    return np.where(np.isfinite(x), x, np.nan)
