"""A table's runs as they were measured, for the questions that need no target and no model."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from perfkit.arrays import Ints, Names
from perfkit.errors import PerfkitError
from perfkit.runs.applications import application_names, exclusions
from perfkit.runs.build import is_simulated, leave_out_impossible
from perfkit.runs.costs import Costs, costs_of
from perfkit.runs.measurements import Measurements, measure
from perfkit.runs.roles import assign_roles, with_role
from perfkit.runs.settings import CONFIGURATION, Column, DataSettings, Role
from perfkit.tables.columns import Kind, Term, meaning
from perfkit.tables.table import VERSION, Table
from perfkit.wording import count, listing

OUTCOME_TITLES = {"runtime": "time (s)", "power": "power (W)", "energy": "energy (J)"}


@dataclass(frozen=True, eq=False)
class MeasuredRuns:
    """The runs in use. Frames and arrays have one row for each, from 0. What is unknown is NaN."""

    data: Measurements  # of the whole table
    rows: Ints  # each run's row in the table
    apps: Names
    settings: pd.DataFrame  # the configuration: categories as text, and numbers as the table has them
    outcomes: pd.DataFrame  # those of runtime (s), power (W) and energy (J) that were measured
    clock_column: str | None
    cores_column: str | None  # of several, such as ranks and threads, the one with most levels
    notes: tuple[str, ...]  # what was repaired or left out

    @property
    def table(self) -> Table:
        return self.data.table

    @property
    def simulated(self) -> bool:
        return is_simulated(self.table)

    @cached_property
    def app_names(self) -> list[str]:
        return list(pd.unique(self.apps))

    @cached_property
    def costs(self) -> Costs:
        return costs_of(self.data, self.rows)


def measured_runs(
    table: Table, settings: DataSettings = DataSettings(), data: Measurements | None = None
) -> MeasuredRuns:
    """The runs that finished, are possible and are not excluded. One run of one application will do.

    A caller who has `Runs` of this table under these settings saves time by giving their `data`.
    """
    columns = data.columns if data else assign_roles(table, settings)
    apps = application_names(table, columns)
    row_filter = exclusions(table, columns, apps, settings)
    data = data or measure(table, columns, settings, row_filter.in_use)
    costs = costs_of(data)
    has_outcome = np.isfinite(costs.time) | np.isfinite(costs.power) | np.isfinite(costs.energy)
    if has_outcome.any():
        row_filter.leave_out(~has_outcome, "no_runtime", "with no time, power or energy")
    impossible, kept = leave_out_impossible(data, row_filter)
    rows = np.flatnonzero(row_filter.in_use)

    reasons = Counter(one.why.partition(":")[0] for one in row_filter.left_out)
    tally = listing(f"{number:,} {why}" for why, number in reasons.most_common())
    if not len(rows):
        raise PerfkitError(
            f"No run in {table.name} can be used ({tally or 'it has no rows'}).",
            "Check the column roles and the excluded applications. Runs that are reported as failed can be kept on "
            "the Data page, or with --keep-failed.",
        )
    notes = []
    if reasons:
        notes.append(f"Left out {count(reasons.total(), 'row')}: {tally}.")
    if data.faults:
        notes.append(f"Treated {count(len(data.faults), 'impossible count')} as missing.")
    if kept:
        notes.append(f"Many runs have impossible counts, such as {impossible[0].why}. Check the columns' roles.")
    return measured_rows(data, rows, apps[rows], costs, tuple(notes))


def measured_rows(data: Measurements, rows: Ints, apps: Names, costs: Costs, notes: tuple[str, ...]) -> MeasuredRuns:
    """These rows of a table. `apps` has an entry for each of them, and `costs` for each row of the table."""
    settings = pd.DataFrame(index=data.numbers.index)
    for column in data.columns:
        if column.role is Role.CONFIG_CATEGORY or _is_own_setting(column, data.table):
            settings[column.name] = data.table.labels(column.name)
        elif column.role in CONFIGURATION:
            settings[column.name] = data.numbers[column.name]
    outcomes = pd.DataFrame({"runtime": costs.time, "power": costs.power, "energy": costs.energy}).iloc[rows]
    core_counts = with_role(data.columns, Role.CORES)
    return MeasuredRuns(
        data=data,
        rows=rows,
        apps=apps,
        settings=settings.iloc[rows].reset_index(drop=True),
        outcomes=outcomes.reset_index(drop=True).dropna(axis=1, how="all"),
        clock_column=data.column(Role.CLOCK),
        cores_column=max(core_counts, key=lambda name: data.numbers[name].nunique(), default=None),
        notes=notes,
    )


def _is_own_setting(column: Column, table: Table) -> bool:
    """Whether it is a setting whose levels applications do not share, such as the name of an input.

    No model can use one, so it is ignored there. But runs that differ in it are not repeats.
    """
    named = meaning(column.name)
    if column.role is not Role.IGNORED or column.chosen or column.name == VERSION:
        return False
    is_setting = named.kind is Kind.SETTING or named.says(Term.PROBLEM)
    return is_setting and table.frame[column.name].nunique() > 1


def changes_work(setting: str) -> bool:
    """Whether the setting's name says that it changes what is computed, and not only how."""
    return meaning(setting).says(Term.PROBLEM_SIZE, Term.INPUT, Term.PROBLEM)


def configuration_numbers(apps: Names, settings: pd.DataFrame) -> Ints:
    """A number for each run that is equal for repeats. They rise with the application, and then with the settings."""
    keys = [pd.factorize(apps)[0], *(settings[name].to_numpy() for name in settings)]
    return np.asarray(pd.Series(np.zeros(len(apps))).groupby(keys, dropna=False).ngroup(), np.intp)


def configurations(settings: pd.DataFrame) -> list[dict[str, object]]:
    """Each row's settings by name, less those that it lacks. Whole numbers are integers."""
    found: list[dict[str, object]] = [{} for _ in range(len(settings))]
    for name, values in settings.items():
        for row, value in zip(np.flatnonzero(values.notna()).tolist(), values.dropna().tolist(), strict=True):
            is_whole = isinstance(value, float) and value.is_integer()
            found[row][str(name)] = int(value) if is_whole else value
    return found


def level(value: object) -> str:
    """A setting's level as text: 2000.0 is "2000"."""
    if isinstance(value, float):
        return f"{value:.10g}"
    return str(value)


def label(settings: Mapping[str, object]) -> str:
    """A configuration as text: "freq_mhz=2000, cores=8"."""
    return ", ".join(f"{name}={level(value)}" for name, value in settings.items())
