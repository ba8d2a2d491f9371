"""Runs as the Applications page compares them: the open table's, and new ones put in its terms."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from perfkit.arrays import Floats, Ints, Names
from perfkit.errors import PerfkitError
from perfkit.runs import DataSettings, Role, Runs, features
from perfkit.runs.build import is_simulated, remembered
from perfkit.runs.costs import costs_of, new_costs
from perfkit.runs.counterparts import carried_time_unit, same_columns
from perfkit.runs.features import Feature
from perfkit.runs.measurements import Measurements, impossible_runs, known_events, measure
from perfkit.runs.roles import assign_roles, with_role
from perfkit.runs.settings import CONFIGURATION
from perfkit.tables.collectors.slurm_jobs import why_unfinished
from perfkit.tables.table import Table
from perfkit.wording import count

UNNAMED = "new application"
OUTCOME_TITLES = {"runtime": "time (s)", "power": "power (W)", "energy": "energy (J)"}


@dataclass(frozen=True, eq=False)
class MeasuredRuns:
    """Every frame and array has one row for each run. What is unknown is NaN."""

    apps: Names
    settings: pd.DataFrame  # the configuration
    clock_column: str | None
    cores_column: str | None
    outcomes: pd.DataFrame  # those of runtime (s), power (W) and energy (J) that were measured
    rates: pd.DataFrame  # the counters, in a form that the length of a run does not change
    per_instruction: pd.DataFrame  # the same for the events that perfkit knows, by their quantity
    profile: Floats  # the open table's counter features, by which checks V5 and V6 find neighbours
    simulated: bool
    notes: tuple[str, ...] = ()

    @property
    def app_names(self) -> list[str]:
        return list(pd.unique(self.apps))


@remembered
def known_runs(runs: Runs) -> MeasuredRuns:
    same = {column.name: column.name for column in runs.data.columns}
    return _measured(runs, runs.data, runs.rows, runs.apps, same)


def new_runs(runs: Runs, table: Table) -> MeasuredRuns:
    """Raises PerfkitError if the table holds nothing to show."""
    known = {column.name: column.role for column in runs.data.columns}
    found, _ = same_columns(known, table)
    roles = tuple((found[name], role) for name, role in known.items() if name in found)
    settings = DataSettings(roles=roles, time_unit=carried_time_unit(known, found, runs.settings.time_unit))
    usable = why_unfinished(table) == ""
    data = measure(table, assign_roles(table, settings), settings, usable)
    for role in (Role.CYCLES, Role.INSTRUCTIONS):
        ours, theirs = runs.data.column(role), data.column(role)
        if ours and theirs:
            found[ours] = theirs
    if not runs.impossible_kept:
        usable[[fault.row for fault in impossible_runs(data)]] = False
    rows = np.flatnonzero(usable)
    if not len(rows):
        cause = f"Every run in {table.name} is unfinished or has impossible counts."
        raise PerfkitError(cause, "Give a run that finished.")
    new = _measured(runs, data, rows, _names(data, runs.all_apps)[rows], found)
    if new.outcomes.empty and new.rates.isna().to_numpy().all():
        raise PerfkitError(
            f"{table.name} has no time, no power and none of the counters of {runs.table.name}.",
            "Name its columns as they are in the open table.",
        )
    notes = list(table.notes)
    if left_out := len(usable) - len(rows):
        notes.append(f"Left out {count(left_out, 'unfinished or impossible run')}.")
    return replace(new, notes=tuple(notes))


def _names(data: Measurements, known: Sequence[str]) -> Names:
    column = data.column(Role.APPLICATION)
    names = data.table.labels(column).fillna(UNNAMED).tolist() if column else [UNNAMED] * len(data.wall)
    return np.array([f"{name} (new)" if name in known else name for name in names], dtype=object)


def _measured(runs: Runs, data: Measurements, rows: Ints, apps: Names, found: dict[str, str]) -> MeasuredRuns:
    """`found` gives the name in `data` of each of the open table's columns."""
    ours = {theirs: name for name, theirs in found.items()}
    settings = pd.DataFrame(index=data.numbers.index)
    for name in with_role(data.columns, *CONFIGURATION):
        is_category = name in with_role(data.columns, Role.CONFIG_CATEGORY)
        settings[ours.get(name, name)] = data.table.labels(name) if is_category else data.numbers[name]
    clock, cores = data.column(Role.CLOCK), _varied_cores(data)
    rates = _rates(runs.data)
    instructions = pd.Series(data.instructions, data.numbers.index)
    events = {quantity: data.numbers[name] / instructions for quantity, name in known_events(data).items()}
    profile = [feature for feature in runs.features if not feature.is_config]
    return MeasuredRuns(
        apps=apps,
        settings=settings.iloc[rows].reset_index(drop=True),
        clock_column=ours.get(clock, clock) if clock else None,
        cores_column=ours.get(cores, cores) if cores else None,
        outcomes=_outcomes(runs, data, found).iloc[rows].reset_index(drop=True).dropna(axis=1, how="all"),
        rates=pd.DataFrame(_values(rates, data, found)[rows], columns=[feature.name for feature in rates]),
        per_instruction=pd.DataFrame({**events, "cycles": data.cycles / instructions})
        .iloc[rows]
        .reset_index(drop=True),
        profile=_values(profile, data, found)[rows],
        simulated=is_simulated(data.table),
    )


def _varied_cores(data: Measurements) -> str | None:
    """Of several, such as ranks and threads, the one with most levels."""
    return max(with_role(data.columns, Role.CORES), key=lambda name: data.numbers[name].nunique(), default=None)


def _outcomes(runs: Runs, data: Measurements, found: dict[str, str]) -> pd.DataFrame:
    known = costs_of(runs.data)
    costs = new_costs(data, found.get(known.power_column or ""), found.get(known.energy_column or ""))
    return pd.DataFrame({"runtime": costs.time, "power": costs.power, "energy": costs.energy})


def _rates(data: Measurements) -> list[Feature]:
    if instructions := data.column(Role.INSTRUCTIONS):
        counts = features.per_instruction(data, instructions)
    elif data.column(Role.CYCLES):
        counts = features.per_cycle(data)
    else:
        counts = features.per_second(data)
    given = features.as_given(data, Role.RATE) + features.as_given(data, Role.METRIC)
    return features.distinctly_named(counts + given)


def _values(wanted: Sequence[Feature], data: Measurements, found: dict[str, str]) -> Floats:
    x = np.full((len(data.wall), len(wanted)), np.nan)
    for index, feature in enumerate(wanted):
        if all(found.get(name) in data.numbers for name in feature.columns):
            x[:, index] = feature.renamed(found).values(data)
    return np.where(np.isfinite(x), x, np.nan)
