"""Table + settings -> runs: the target, the features and the groups, with a record of all that was left out."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property, wraps
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from perfkit.arrays import Floats, Ints, Mask, Names, digest
from perfkit.errors import PerfkitError
from perfkit.runs.applications import LeftOut, RowFilter, application_names, exclusions
from perfkit.runs.features import Feature, configuration, feature_matrix
from perfkit.runs.formulas.chosen import choose_features, wanted_target
from perfkit.runs.giveaways import Giveaway
from perfkit.runs.measurements import Fault, Measurements, impossible_runs, measure
from perfkit.runs.roles import ORIGIN, assign_roles, with_role
from perfkit.runs.settings import DataSettings, Role
from perfkit.runs.targets import Target, choose_target
from perfkit.runs.twins import Twins, group_applications
from perfkit.tables.table import Table
from perfkit.wording import count, listing

T = TypeVar("T")

MOST_IMPOSSIBLE = 0.2  # beyond this share of runs the fault is the table's, and dropping rows would hide it


@dataclass(frozen=True, eq=False)
class Runs:
    """The runs in use. Arrays have one entry per run, and `rows` gives each one's row in the table."""

    data: Measurements
    settings: DataSettings
    target: Target
    features: tuple[Feature, ...]
    rows: Ints
    apps: Names
    groups: Names  # what is held out together: the application, with its twins and its family
    twins: Twins
    x: Floats  # (runs, features)
    y: Floats  # log10 of the target
    left_out: tuple[LeftOut, ...]
    faults: tuple[Fault, ...]  # cells that were made missing
    impossible: tuple[Fault, ...]  # whole runs
    impossible_kept: bool
    giveaways: tuple[Giveaway, ...]
    unused_formulas: tuple[tuple[str, str], ...] = ()  # (name, why)
    memo: dict[object, Any] = field(default_factory=dict, repr=False, init=False)

    @property
    def table(self) -> Table:
        return self.data.table

    @property
    def app_column(self) -> str:
        return with_role(self.data.columns, Role.APPLICATION)[0]

    @cached_property
    def app_names(self) -> list[str]:
        return list(pd.unique(self.apps))

    @cached_property
    def all_apps(self) -> list[str]:
        """The names of all the table's applications, with those that are left out."""
        return list(self.table.labels(self.app_column).dropna().unique())

    @cached_property
    def group_names(self) -> list[str]:
        return list(pd.unique(self.groups))

    @cached_property
    def app_codes(self) -> Ints:
        """Each run's place in `app_names`."""
        return pd.factorize(self.apps)[0]

    @cached_property
    def group_codes(self) -> Ints:
        return pd.factorize(self.groups)[0]

    @cached_property
    def group_of_app(self) -> Ints:
        """Each application's group code."""
        return self.group_codes[np.unique(self.app_codes, return_index=True)[1]]

    @property
    def evidence(self) -> str:
        """The word for what a paired test counts: "applications" or "application groups"."""
        return "applications" if len(self.group_names) == len(self.app_names) else "application groups"

    @property
    def scored_on(self) -> str:
        """What an error on these runs holds for, to follow "on". It is "a new application" unless it is flattered."""
        return "these applications" if self.twins.split else replace(self.settings, twins="together").scored_on

    @cached_property
    def configuration_id(self) -> Ints:
        """A number that is equal for runs of the same configuration."""
        setups = self.x[:, self.is_config]
        if self.settings.only_formulas:  # runs still differ in the settings that the model is not shown
            setups = feature_matrix(configuration(self.data), self.data)[self.rows]
        return np.unique(np.nan_to_num(setups, nan=np.inf), axis=0, return_inverse=True)[1]

    @cached_property
    def is_config(self) -> Mask:
        return np.array([feature.is_config for feature in self.features], dtype=bool)

    @cached_property
    def has_gaps(self) -> bool:
        return bool(np.isnan(self.x).any())

    @cached_property
    def measured(self) -> Floats:
        return self.target.measured(self.data)[self.rows]

    @cached_property
    def key(self) -> str:
        """A digest of everything that a fit can depend on."""
        return digest(self.x.shape, self.x, self.y, self.is_config, self.group_codes)

    @property
    def simulated(self) -> bool:
        return is_simulated(self.table)

    @property
    def invalid(self) -> bool:
        """Whether impossible values or a give-away reach the model."""
        return self.impossible_kept or any(giveaway.reaches_model for giveaway in self.giveaways)

    def config_columns(self) -> list[str]:
        return list(dict.fromkeys(name for feature in self.features if feature.is_config for name in feature.columns))


def remembered(compute: Callable[[Runs], T]) -> Callable[[Runs], T]:
    """Keep a result that depends on the runs alone for as long as they live."""

    @wraps(compute)
    def recall(runs: Runs) -> T:
        if compute not in runs.memo:
            runs.memo[compute] = compute(runs)
        result: T = runs.memo[compute]
        return result

    return recall


def is_simulated(table: Table) -> bool:
    return ORIGIN in table.frame and bool((table.frame[ORIGIN] == "simulated").any())


def build_runs(table: Table, settings: DataSettings = DataSettings()) -> Runs:
    """The table's runs under these settings. Raises PerfkitError without an application column or a target."""
    columns = assign_roles(table, settings)
    apps = application_names(table, columns)
    row_filter = exclusions(table, columns, apps, settings)
    for_any_target = row_filter.in_use
    data = measure(table, columns, settings, row_filter.in_use)
    target = choose_target(data, wanted_target(settings))
    y = target.log_values(data)
    faults = tuple(fault for fault in data.faults if row_filter.in_use[fault.row])
    if np.isfinite(data.wall).any():
        row_filter.leave_out(np.isnan(data.wall), "no_runtime", "no runtime")
    row_filter.leave_out(~np.isfinite(y), "no_target", f"no usable value of {target.words}")

    impossible, kept = leave_out_impossible(data, row_filter)
    rows = np.flatnonzero(row_filter.in_use)
    _require_a_target_that_varies(table, target, y[rows], row_filter)

    groups, twins = group_applications(data, apps, settings, for_any_target, rows)
    chosen = choose_features(data, target, settings, rows, pd.factorize(apps[rows])[0])
    return Runs(
        data=data,
        settings=settings,
        target=target,
        features=chosen.features,
        rows=rows,
        apps=apps[rows],
        groups=groups[rows],
        twins=twins,
        x=chosen.x,
        y=y[rows],
        left_out=row_filter.left_out,
        faults=faults,
        impossible=impossible,
        impossible_kept=kept,
        giveaways=chosen.giveaways,
        unused_formulas=chosen.unused,
    )


def leave_out_impossible(data: Measurements, row_filter: RowFilter) -> tuple[tuple[Fault, ...], bool]:
    """The faults of the impossible runs in use, and whether they are so many that they were kept."""
    impossible = tuple(fault for fault in impossible_runs(data) if row_filter.in_use[fault.row])
    kept = len({fault.row for fault in impossible}) > MOST_IMPOSSIBLE * row_filter.in_use.sum()
    if not kept:
        why = np.full(len(data.wall), "", object)
        for fault in impossible:
            why[fault.row] = f"impossible: {fault.why}"
        row_filter.leave_out(why != "", "impossible", why)
    return impossible, bool(kept)


def _require_a_target_that_varies(table: Table, target: Target, y: Floats, row_filter: RowFilter) -> None:
    if not len(y):
        tally = [f"{number} {why}" for why, number in Counter(one.why for one in row_filter.left_out).most_common()]
        raise PerfkitError(
            f"No run in {table.name} can be used ({listing(tally) or 'it has no rows'}).",
            "Check the column roles, the target and the excluded applications. Runs that are reported as failed "
            "can be kept on the Data page, or with --keep-failed.",
        )
    if len(y) == 1:
        raise PerfkitError(
            f"There is only one usable run in {table.name}.",
            "A score needs runs of at least three applications. Give all their files together.",
        )
    if np.ptp(y) < 1e-7:
        raise PerfkitError(
            f"The target {target.words} is constant in {table.name}: {10 ** y[0]:.4g} in all {count(len(y), 'run')}.",
            "There is nothing to predict. Choose another target, or add runs that differ.",
            option="target",
        )
