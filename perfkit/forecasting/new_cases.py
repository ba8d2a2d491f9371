"""A table of new applications' runs into cases, by the rules that the training table was read with."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from perfkit.arrays import Floats
from perfkit.errors import PerfkitError
from perfkit.forecasting.curves import FEWEST_TO_LEARN_FROM, Curves
from perfkit.forecasting.grid import Configuration, is_same_level
from perfkit.forecasting.layout import READINGS, Cells, case_labels, measured_values, readings, setting_values
from perfkit.intake import Table
from perfkit.intake.collectors.slurm_jobs import why_unfinished
from perfkit.runs import DataSettings, Role
from perfkit.runs.costs import new_costs
from perfkit.runs.counterparts import GUESSED, alike_notes, carried_time_unit, same_columns, unmatched_columns
from perfkit.runs.measurements import Measurements, measure
from perfkit.runs.roles import Column
from perfkit.wording import count, listing

MOST_NEW_CASES = 1000
UNNAMED = "new application"


@dataclass(frozen=True, eq=False)
class NewCases:
    curves: Curves  # on the training grid, with the training table's quantities and counters
    asked: dict[str, list[Configuration]]  # by case: the rows that have a configuration and no measurement
    notes: list[str]


def read_new_cases(known: Curves, table: Table) -> NewCases:
    data, found, notes = _measure(known, table)
    power, energy = (found.get(name or "") for name in (known.layout.power_column, known.layout.energy_column))
    values = measured_values(data, new_costs(data, power, energy))
    if (unfinished := why_unfinished(table) != "").any():
        values[unfinished] = np.nan
        notes.append(f"Took {count(int(unfinished.sum()), 'run')} whose job did not complete as not measured.")
    named = data.column(Role.APPLICATION)
    apps = table.labels(named).fillna(UNNAMED) if named else pd.Series(UNNAMED, table.frame.index, dtype="str")
    labels = case_labels(table, apps, [found[name] for name in known.layout.case_columns if name in found])
    if labels.nunique() > MOST_NEW_CASES:
        cause = f"{table.name} has {labels.nunique():,} cases to forecast, and the limit is {MOST_NEW_CASES:,}."
        raise PerfkitError(cause, "Forecast them in parts.")

    is_measured = values[known.quantities].notna().any(axis=1).to_numpy()
    places, asked, strays = np.full(len(labels), -1), dict[str, list[Configuration]](), []
    for row, configuration in enumerate(_configurations(known, table, found)):
        place = known.grid.places.get(configuration) if configuration else None
        if configuration is None:
            strays.append(f"{table.place(row)}, which lacks a setting")
        elif not is_measured[row]:
            asked.setdefault(labels[row], []).append(configuration)
        elif place is None or known.support[place] < FEWEST_TO_LEARN_FROM:
            strays.append(known.grid.describe(configuration))
        else:
            places[row] = place
    rows = np.flatnonzero(places >= 0)
    _require_a_run(known, table, len(rows), strays)
    if strays:
        where = "; ".join(list(dict.fromkeys(strays))[:3])
        notes.append(f"Left out {count(len(strays), 'run')} at configurations that training lacks, such as {where}.")
    case_of_row, cases = pd.factorize(labels[rows])
    if lost := [label for label in labels.unique() if label not in cases]:
        notes.append(f"No forecast for {listing(lost)}, with no measured run at a known configuration.")
    _require_the_fixed_settings(known, table, found)

    cells = Cells(rows, case_of_row, places[rows], (len(cases), len(known.grid)))
    logs = cells.logs(values)
    if "core_hours" in known.logs and np.isnan(logs["core_hours"]).all():
        logs["core_hours"] = logs["runtime"] + _core_hours_a_second(known)
    rates = readings(data, [found.get(name) for name in known.counters], "runtime" in known.logs)
    curves = replace(
        known,
        name=table.name,
        cases=tuple(cases),
        apps=tuple(apps[cells.first_rows]),
        groups=np.arange(len(cases)),
        logs={name: logs[name] for name in known.logs},
        readings=cells.medians(rates),
    )
    return NewCases(curves, asked, notes)


def _measure(known: Curves, table: Table) -> tuple[Measurements, dict[str, str], list[str]]:
    """The new table's numbers, its name for each training column, and notes."""
    ours = dict(known.layout.roles)
    found, alike = same_columns(ours, table)
    roles = {theirs: ours[name] for name, theirs in found.items()}
    for column in unmatched_columns(table, roles):
        if column.role not in (*GUESSED, Role.PASS_TIME, Role.OUTCOME):
            continue
        roles[column.name] = column.role
        name = next((name for name in known.layout.named(column.role) if name not in found), None)
        if name and column.role in READINGS:
            found[name] = alike[name] = column.name
    columns = tuple(Column(name, roles.get(name, Role.IGNORED), "the forecaster") for name in table.frame.columns)
    settings = DataSettings(divisor="one", time_unit=carried_time_unit(ours, found, known.settings.data.time_unit))
    data = measure(table, columns, settings, np.ones(len(table.frame), bool))
    return data, found, alike_notes(alike)


def _core_hours_a_second(known: Curves) -> Floats:
    """For new runs that do not state a core count which was the same in all of training."""
    logs: Floats = pd.DataFrame(known.logs["core_hours"] - known.logs["runtime"]).median().to_numpy(float)
    stated = {*known.grid.columns, *dict(known.grid.fixed)}.issuperset(known.layout.named(Role.CORES))
    return logs if stated else logs * np.nan


def _configurations(known: Curves, table: Table, found: dict[str, str]) -> list[Configuration | None]:
    grid, roles = known.grid, dict(known.layout.roles)
    if lacking := [f"“{name}”" for name in grid.columns if name not in found]:
        raise PerfkitError(
            f"{table.name} does not say at which configuration its runs were made: it lacks {listing(lacking)}.",
            f"Add a column for each setting, or take them from the files' names with --pattern. {grid.choices()}",
            option="pattern",
        )
    settings = pd.DataFrame({name: setting_values(table, found[name], roles[name]) for name in grid.columns})
    parsed = {
        row: grid.parse(dict(zip(grid.columns, row, strict=True))) for row in set(settings.dropna().itertuples(False))
    }
    return [parsed.get(row) for row in settings.itertuples(False)]


def _require_a_run(known: Curves, table: Table, usable: int, strays: list[str]) -> None:
    if usable:
        return
    if strays:
        raise PerfkitError(
            f"No run in {table.name} is at a configuration that the training applications were run at ({strays[0]}).",
            f"Measure one at a known configuration, such as {known.grid.label(known.usual_origin)}. "
            f"{known.grid.choices()}",
        )
    raise PerfkitError(
        f"No run in {table.name} has a measured time or power, and a forecast starts from one.",
        "Give the new application's run with the same columns as the training runs.",
    )


def _require_the_fixed_settings(known: Curves, table: Table, found: dict[str, str]) -> None:
    """Such a run is at an unknown configuration too, however well its other settings match."""
    for name, only in known.grid.fixed:
        if name in found:
            for level in table.labels(found[name]).dropna().unique():
                if not is_same_level(level, only):
                    raise PerfkitError(
                        f"{table.name} has a run at {name}={level}, but every training run has {name}={only}.",
                        f"Give runs at {name}={only}, or leave the column out if it makes no difference.",
                    )
