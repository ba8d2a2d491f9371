"""A table into curves. No target is needed: a run counts if it has a time, a power or an energy."""

from collections import Counter
from collections.abc import Collection
from dataclasses import replace

import numpy as np
import pandas as pd

from perfkit.arrays import Ints
from perfkit.decisions.forecasting.curves import (
    FEWEST_TO_LEARN_FROM,
    LABELS,
    READINGS,
    Cells,
    Curves,
    Layout,
    case_labels,
    measured_values,
    readings,
    setting_values,
)
from perfkit.decisions.forecasting.grid import Grid, Tied, level_text
from perfkit.decisions.predict.card import only_machine
from perfkit.engine.task import FEWEST_APPS
from perfkit.errors import PerfkitError
from perfkit.runs import DataSettings, Role
from perfkit.runs.applications import RowFilter, application_names, exclusions
from perfkit.runs.build import MOST_IMPOSSIBLE, is_simulated
from perfkit.runs.configuration import deciding_settings, describe_rows
from perfkit.runs.costs import costs_of
from perfkit.runs.measurements import Measurements, impossible_runs, measure
from perfkit.runs.roles import BOOKKEEPING, assign_roles, with_role
from perfkit.runs.settings import CONFIGURATION
from perfkit.runs.twins import group_applications
from perfkit.settings import Settings
from perfkit.tables.columns import Kind, Term, meaning
from perfkit.tables.table import Table
from perfkit.wording import count, listing

MOST_CASES = 5000
MOST_CONFIGURATIONS = 2000
MOST_READINGS = 20_000_000  # cases × configurations × counters
FAR_APART = 2.0  # repeats that differ by this factor are hardly repeats


def read_curves(
    table: Table,
    settings: Settings | DataSettings = Settings(),
    *,
    every_run: bool = False,
    named: Collection[str] = (),
) -> Curves:
    """Raises PerfkitError when there is nothing to forecast, nothing to forecast across, or too few applications.

    With `every_run`, one application will do, and runs that no other application shares are kept. The `named` settings
    are forecast across even if each application has its own levels of them.
    """
    whole = settings if isinstance(settings, Settings) else Settings(data=settings)
    columns = assign_roles(table, whole.data)
    names = application_names(table, columns)
    row_filter = exclusions(table, columns, names, whole.data)
    for_any_target = row_filter.in_use
    data = measure(table, columns, whole.data, row_filter.in_use)
    costs = costs_of(data)
    values = measured_values(data, costs)
    rows = _usable_rows(data, values, row_filter)
    apps = pd.Series(names, dtype="str")
    group_names, twins = group_applications(data, names, whole.data, for_any_target, rows)
    groups = pd.Series(group_names)
    if not every_run:
        if problem := twins.too_few(table.name, groups[rows].nunique(), FEWEST_APPS):
            raise problem
        _require_applications(table, groups[rows].nunique(), apps[rows].nunique())

    across, own, fixed = _sort_settings(data, rows, apps, groups, named)
    fixed += tuple(only_machine(data, rows).items())
    own += _unnamed_inputs(data, across, own, rows, apps)
    tied = _tied_settings(data, across)
    across = across.drop(columns=[one.name for one in tied])
    complete = across.dropna()
    shared = complete
    if not every_run:
        shared = complete[
            groups[complete.index].groupby([complete[name] for name in complete]).transform("nunique") > 1
        ]
    configurations = list(shared.itertuples(index=False, name=None))
    numeric = tuple(shared[name].dtype.kind == "f" for name in shared)
    grid = Grid(tuple(shared.columns), numeric, tuple(sorted(set(configurations))), fixed, tied)
    kept = shared.index.to_numpy(np.intp)

    counters = [name for name in with_role(columns, *READINGS) if data.numbers[name].iloc[kept].nunique() > 1]
    case_of_row, cases = pd.factorize(case_labels(table, apps, own)[kept])
    _require_a_size(table, len(cases), len(grid), len(counters))
    places = np.array([grid.places[one] for one in configurations], np.intp)
    cells = Cells(kept, case_of_row, places, (len(cases), len(grid)))
    logs = cells.logs(values)
    roles = tuple((column.name, column.role) for column in columns)
    curves = Curves(
        name=table.name,
        grid=grid,
        layout=Layout(roles, tuple(counters), tuple(own), costs.power_column, costs.energy_column),
        cases=tuple(cases),
        apps=tuple(apps[cells.first_rows]),
        groups=pd.factorize(groups[cells.first_rows])[0],
        logs={name: logs[name] for name in LABELS if np.isfinite(logs[name]).any()},
        readings=cells.medians(readings(data, [*counters], costs.has("time"))),
        settings=whole,
        twins=twins,
        simulated=is_simulated(table),
        unconfirmed=tuple(column.name for column in columns if column.unconfirmed and column.name in counters),
    )
    if len(grid) < 2 or not (every_run or curves.origins):
        raise _nothing_across(table, f"fewer than {FEWEST_APPS} applications share their {listing(grid.columns)}")
    lost = Counter(one.why for one in row_filter.left_out)
    for why, gone in (
        ("a setting is empty", across.index.difference(complete.index)),
        ("no other application was run at that configuration", complete.index.difference(shared.index)),
    ):
        lost[f"{why} ({describe_rows(table, columns, gone.tolist())})"] = len(gone)
    repeats = values.iloc[kept].groupby(cells.codes)
    return replace(curves, notes=tuple(_notes(curves, data, lost, repeats.max() / repeats.min())))


def _usable_rows(data: Measurements, values: pd.DataFrame, row_filter: RowFilter) -> Ints:
    unmeasured = values.isna().all(axis=1).to_numpy()
    if unmeasured.all():
        raise PerfkitError(
            f"{data.table.name} has no wall time, power or energy to forecast.",
            "Add a column such as runtime_s or power_w, or give one the role “wall_time”.",
            option="roles",
        )
    row_filter.leave_out(unmeasured, "no_target", "no time, power or energy")
    impossible = np.isin(np.arange(len(values)), [fault.row for fault in impossible_runs(data)]) & row_filter.in_use
    # More than that share is a misread column, as in a score.
    if impossible.sum() <= MOST_IMPOSSIBLE * row_filter.in_use.sum():
        row_filter.leave_out(impossible, "impossible", "impossible counts")
    return np.flatnonzero(row_filter.in_use)


def _require_applications(table: Table, groups: int, apps: int) -> None:
    if groups < FEWEST_APPS:
        raise PerfkitError(
            f"{table.name} has {count(groups, 'application' if groups == apps else 'application group')}, and a "
            f"forecast needs at least {FEWEST_APPS}: one to hold out and {FEWEST_TO_LEARN_FROM} to learn from.",
            "Add runs of other applications, or check the application column and the exclusions. To carry one "
            "application's own curve further, name a level (on the Forecast page, or with --at).",
        )


def _sort_settings(
    data: Measurements, rows: Ints, apps: pd.Series, groups: pd.Series, named: Collection[str]
) -> tuple[pd.DataFrame, list[str], tuple[tuple[str, str], ...]]:
    """The values of the settings to forecast across, the names of those that make cases, and the fixed ones."""
    across, own, fixed = pd.DataFrame(index=rows), [], []
    for column in data.columns:
        if column.role not in CONFIGURATION:
            continue
        levels = setting_values(data.table, column.name, column.role)[rows]
        if levels.nunique() == 1:
            fixed.append((column.name, level_text(levels.dropna().iloc[0])))
        elif (levels.groupby(apps).nunique() > 1).any():
            # A level that two applications have by chance is not shared.
            sharing = groups[rows].groupby(levels).transform("nunique") >= min(FEWEST_APPS, groups[rows].nunique())
            if sharing.mean() >= 0.5 or column.name in named:
                across[column.name] = levels
            else:
                own.append(column.name)
    if across.columns.empty:
        why = f"applications do not share their {listing(own)}" if own else "no setting varies within an application"
        raise _nothing_across(data.table, why)
    return across, own, tuple(fixed)


def _tied_settings(data: Measurements, across: pd.DataFrame) -> tuple[Tied, ...]:
    """Those of these settings that another of them decides."""
    found = []
    for name, by in deciding_settings(data.table, data.columns).items():
        if name in across and by in across:
            pairs = across[[by, name]].dropna().drop_duplicates().sort_values(by).itertuples(index=False)
            levels = tuple((level_text(level), level_text(own)) for level, own in pairs)
            found.append(Tied(name, by, across[name].dtype.kind == "f", levels))
    return tuple(found)


def _unnamed_inputs(data: Measurements, across: pd.DataFrame, own: list[str], rows: Ints, apps: pd.Series) -> list[str]:
    """Text that is no setting to a score, such as each application's input files, but that tells its sweeps apart."""
    found: list[str] = []
    for column in data.columns:
        name, named = column.name, meaning(column.name)
        if column.role is not Role.IGNORED or column.chosen or name in BOOKKEEPING:
            continue
        if name in data.numbers or named.kind is Kind.TIMESTAMP or named.says(Term.IDENTIFIER, Term.LABEL):
            continue
        before = across.assign(**{"": case_labels(data.table, apps, [*own, *found])[rows]}).drop_duplicates()
        after = across.assign(**{"": case_labels(data.table, apps, [*own, *found, name])[rows]}).drop_duplicates()
        sweeps_are_whole = len(after) / after[""].nunique() >= 0.75 * len(before) / before[""].nunique()
        if len(after) > len(before) and sweeps_are_whole:
            found.append(name)
    return found


def _nothing_across(table: Table, why: str) -> PerfkitError:
    return PerfkitError(
        f"{table.name} has nothing to forecast across: {why}.",
        "Add runs of the same applications at other clocks, core counts or other settings. If a column holds such a "
        "setting, give it a configuration role (on the Data page, or with --role).",
        option="roles",
    )


def _require_a_size(table: Table, cases: int, configurations: int, counters: int) -> None:
    if cases > MOST_CASES or configurations > MOST_CONFIGURATIONS or cases * configurations * counters > MOST_READINGS:
        raise PerfkitError(
            f"{table.name} is too large to forecast: it has {count(cases, 'case')}, "
            f"{count(configurations, 'configuration')} and {count(counters, 'counter')}. The limits are {MOST_CASES:,} "
            f"cases, {MOST_CONFIGURATIONS:,} configurations and {MOST_READINGS:,} for the product of the three.",
            "Ignore some settings or counters, or exclude applications.",
        )


def _notes(curves: Curves, data: Measurements, lost: Counter[str], spans: pd.DataFrame) -> list[str]:
    notes = ["This data is simulated."] if curves.simulated else []
    notes += [f"Left {count(rows, 'row')} out of the forecast: {why}." for why, rows in lost.items() if rows]
    if data.faults:
        notes.append(f"Treated {count(len(data.faults), 'impossible count')} as missing.")
    if own := curves.layout.case_columns:
        notes.append(f"Applications do not share their {listing(own)}, so each value makes a case of its own.")
    if unlike := int((spans > FAR_APART).any(axis=1).sum()):
        notes.append(
            f"At {count(unlike, 'configuration')} an application's repeats differ more than twofold, and their median "
            "is used. If a column tells them apart, give it a configuration role."
        )
    if curves.settings.data.why_not_held_out:
        notes.append(curves.settings.data.why_not_held_out)
    return notes + curves.twins.notes()
