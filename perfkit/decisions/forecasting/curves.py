"""A table as curves: the quantities that can be forecast, the columns read, and each case's values on the grid."""

import math
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from perfkit.arrays import Floats, Ints, Mask, digest
from perfkit.decisions.forecasting.grid import Grid
from perfkit.decisions.picks import changes_the_work
from perfkit.engine.task import FEWEST_APPS
from perfkit.errors import PerfkitError
from perfkit.runs import Role
from perfkit.runs.configuration import machine_column
from perfkit.runs.costs import OBJECTIVES, Costs, Objective, objective_named, require, slowest_ratio
from perfkit.runs.measurements import Measurements
from perfkit.runs.settings import COUNTS, TEXTUAL, Column
from perfkit.runs.twins import Twins
from perfkit.settings import Settings
from perfkit.tables.columns import Term, meaning
from perfkit.tables.columns.words import find
from perfkit.tables.table import Table
from perfkit.wording import count

LABELS = {"runtime": "time", "power": "power", "energy": "energy", "core_hours": "core-hours"}
UNITS = {"runtime": "s", "power": "W", "energy": "J", "core_hours": "core-hours"}

# The quantities whose product is each objective.
FACTORS = {
    "time": ("runtime",),
    "energy": ("energy",),
    "edp": ("energy", "runtime"),
    "core-hours": ("core_hours",),
}


def learnt_quantities(quantities: Collection[str]) -> list[str]:
    """The quantities that get a model of their own. The rest are derived, so that the forecasts agree."""
    learnt = [name for name in ("runtime", "power") if name in quantities]
    if "energy" in quantities and len(learnt) < 2:
        learnt.append("energy")
    return learnt


def with_derived(ratios: Mapping[str, Floats], core_ratios: Floats | None) -> dict[str, Floats]:
    """Add energy and core-hours to the log ratios of time and power. The last axis is the configuration."""
    full = dict(ratios)
    if "runtime" in full and "power" in full:
        full["energy"] = full["runtime"] + full["power"]
    if "runtime" in full and core_ratios is not None:
        full["core_hours"] = full["runtime"] + core_ratios
    return full


def cost_ratios(objective: Objective, ratios: Mapping[str, Floats]) -> Floats:
    """The log ratio of the objective."""
    total: Floats = np.sum([ratios[name] for name in FACTORS[objective.name]], axis=0)
    return total


def median_of_known(values: Floats) -> Floats:
    """The median of each column's finite values. NaN, and no warning, where there are none."""
    ordered, number = np.sort(values, axis=0), np.isfinite(values).sum(axis=0)  # NaN sorts last
    columns = np.arange(values.shape[1])
    median: Floats = (ordered[(number - 1) // 2, columns] + ordered[number // 2, columns]) / 2
    return median


def mean_of_each(values: Floats, owners: Ints) -> Floats:
    """The mean of each owner's rows, in the order of the owners' numbers."""
    order = np.argsort(owners, kind="stable")
    starts, known = np.unique(owners[order], return_index=True)[1], ~np.isnan(values[order])
    totals, numbers = (np.add.reduceat(one, starts) for one in (np.where(known, values[order], 0.0), 1.0 * known))
    return np.where(numbers > 0, totals / np.maximum(numbers, 1), np.nan)


READINGS = (*COUNTS, Role.RATE, Role.METRIC, Role.CPU_TIME)


@dataclass(frozen=True)
class Layout:
    """Which columns a forecast reads. New runs are read by the same rules."""

    roles: tuple[tuple[str, Role], ...]
    counters: tuple[str, ...]  # the columns that describe the given run
    case_columns: tuple[str, ...]  # settings that each application has its own levels of
    power_column: str | None
    energy_column: str | None

    def named(self, *roles: Role) -> list[str]:
        return [name for name, role in self.roles if role in roles]


def setting_values(table: Table, name: str, role: Role) -> pd.Series:
    """Text for a category, and otherwise numbers."""
    if role in TEXTUAL:
        return table.labels(name)
    return pd.to_numeric(table.frame[name], errors="coerce").replace([np.inf, -np.inf], np.nan)


def case_labels(table: Table, apps: pd.Series, columns: list[str]) -> pd.Series:
    labels = apps
    for name in columns:
        labels = labels + f", {name}=" + table.labels(name).fillna("")
    return labels


def measured_values(data: Measurements, costs: Costs) -> pd.DataFrame:
    """One row for each of the table's, and a column for each quantity."""
    core_hours = OBJECTIVES["core-hours"].of(costs) if data.column(Role.CORES) else np.nan
    return pd.DataFrame({"runtime": costs.time, "power": costs.power, "energy": costs.energy, "core_hours": core_hours})


def readings(data: Measurements, columns: list[str | None], per_second: bool) -> Floats:
    """Shape (table rows, columns), with NaN for a column that is None.

    Totals become rates, since how long a run lasted says nothing of its kind.
    """
    roles = {column.name: column.role for column in data.columns}
    values = np.full((len(data.wall), len(columns)), np.nan)
    for place, name in enumerate(columns):
        if name is not None and name in data.numbers:
            values[:, place] = data.numbers[name].to_numpy(float)
            if per_second and roles[name] in (*COUNTS, Role.CPU_TIME):
                values[:, place] /= data.wall
    return np.where(np.abs(values) < 1e30, values, np.nan)


@dataclass(frozen=True, eq=False)
class Cells:
    """Where a table's rows belong among cases and configurations. The rows of one cell are repeats."""

    rows: Ints
    cases: Ints  # of each of those rows
    places: Ints  # in the grid
    shape: tuple[int, int]  # (cases, configurations)

    @property
    def codes(self) -> Ints:
        return self.cases * self.shape[1] + self.places

    @property
    def first_rows(self) -> Ints:
        """The first row of each case."""
        return self.rows[np.unique(self.cases, return_index=True)[1]]

    def medians(self, values: Floats) -> Floats:
        """The median of each cell's repeats, shape (cases, configurations, columns), from (table rows, columns)."""
        medians = pd.DataFrame(values[self.rows]).groupby(self.codes).median()
        return medians.reindex(range(math.prod(self.shape))).to_numpy(float).reshape(*self.shape, values.shape[1])

    def logs(self, values: pd.DataFrame) -> dict[str, Floats]:
        """The log of each quantity's medians. Energy is made to be power × time, which the medians need not be."""
        medians = self.medians(values.to_numpy(float))
        every = np.log(np.where(np.isfinite(medians) & (medians > 0), medians, np.nan))
        logs = {name: every[:, :, place].copy() for place, name in enumerate(values.columns)}
        product = logs["runtime"] + logs["power"]
        return logs | {"energy": np.where(np.isnan(product), logs["energy"], product)}


FEWEST_TO_LEARN_FROM = FEWEST_APPS - 1


@dataclass(frozen=True, eq=False)
class Curves:
    """A case is an application, or one input of it. Repeats are folded into their median, and a gap is NaN."""

    name: str
    grid: Grid
    layout: Layout
    cases: tuple[str, ...]
    apps: tuple[str, ...]  # of each case
    groups: Ints  # of each case: what is held out together
    logs: dict[str, Floats]  # quantity -> natural logs, shape (cases, configurations)
    readings: Floats  # (cases, configurations, counters)
    settings: Settings = Settings()  # how the table was read
    twins: Twins = Twins()
    simulated: bool = False
    notes: tuple[str, ...] = ()
    unconfirmed: tuple[str, ...] = ()  # counters that nothing recognised, on which no win may rest
    hold: tuple[str, ...] = ()  # settings that the user keeps picks from changing
    widens: bool = True  # the intervals of a run far from training. Forecasters of format 1 did not
    target: str = ""  # set on the curves of a `Bridge`: the configurations that they lead to

    @property
    def quantities(self) -> list[str]:
        return list(self.logs)

    @property
    def counters(self) -> tuple[str, ...]:
        return self.layout.counters

    @property
    def objectives(self) -> list[str]:
        return [name for name, factors in FACTORS.items() if set(factors) <= self.logs.keys()]

    @property
    def machine(self) -> str | None:
        """The setting of the grid that names the machine, if any."""
        return machine_column(Column(name, role, "") for name, role in self.layout.roles if name in self.grid.columns)

    @cached_property
    def app_codes(self) -> Ints:
        return pd.factorize(np.array(self.apps, object))[0]

    @cached_property
    def has_run(self) -> Mask:
        """Whether anything was measured, shape (cases, configurations)."""
        found: Mask = np.any([np.isfinite(logs) for logs in self.logs.values()], axis=0)
        return found

    def place_of(self, case: str) -> int:
        return self.cases.index(find(case, self.cases, "application", self.name))

    def measured(self, case: str) -> list[int]:
        return [int(place) for place in np.flatnonzero(self.has_run[self.place_of(case)])]

    def groups_with(self, found: Mask) -> Ints:
        """For each configuration, the number of groups that have a case for which `found` holds."""
        numbers: Ints = pd.DataFrame(found).groupby(self.groups).any().sum().to_numpy(np.intp)
        return numbers

    @cached_property
    def support(self) -> Ints:
        """For each configuration, the groups that were run there."""
        return self.groups_with(self.has_run)

    @cached_property
    def origins(self) -> list[int]:
        """The configurations that a forecast can start from and be scored."""
        return [int(place) for place in np.flatnonzero(self.support >= FEWEST_APPS)]

    @cached_property
    def usual_origin(self) -> int:
        """The best-measured configuration, and of equals the one with the highest settings."""
        counted = self.groups_with(np.isfinite(self.readings).any(axis=2) & self.has_run)
        return max(self.origins, key=lambda place: (counted[place] + self.support[place], place))

    def require_origin(self, origin: int) -> None:
        if not self.origins:
            raise PerfkitError(
                f"With twins counted once, fewer than {FEWEST_APPS} applications in {self.name} share a configuration.",
                "Add runs of other applications.",
            )
        if origin not in self.origins:
            raise PerfkitError(
                f"{self.name} has runs of {count(int(self.support[origin]), 'application')} at "
                f"{self.grid.in_words(origin)}, and a forecast from there needs {FEWEST_APPS}.",
                f"Start from another configuration, such as {self.grid.label(self.usual_origin)}.",
                option="origin",
            )

    def goal(self, objective: str, max_slowdown: float | None) -> Objective:
        """The objective of that name. Raises PerfkitError if the table cannot serve it, or the limit."""
        chosen = objective_named(objective)
        slowest_ratio(max_slowdown)  # refuses a limit that makes no sense
        kinds = ("runtime", "power", "energy", "core_hours")
        time, power, energy, cores = (self.logs.get(name, np.empty(0)) for name in kinds)
        present = Costs(time, power, energy, cores)
        chosen.require(present, self.name)
        if max_slowdown is not None:
            require(present, "time", self.name, "a slowdown limit")
        return chosen

    def holding(self, settings: Collection[str]) -> "Curves":
        """The same curves, on which picks also leave these settings as they are in the given run."""
        if not settings:
            return self
        known = [*self.grid.names, *dict(self.grid.fixed), *self.layout.case_columns]
        named = [find(name, known, "setting", self.name) for name in settings]
        return replace(self, hold=tuple(dict.fromkeys([*self.hold, *named])))

    def counts_workers(self, setting: str) -> bool:
        """Whether a setting is a number of cores, ranks or nodes."""
        return setting in self.layout.named(Role.CORES) or meaning(setting).says(Term.NODES, Term.WORKERS)

    @cached_property
    def held(self) -> list[str]:
        """The settings that no pick changes: the user's, the problem's size and input, and a weak scaling's cores."""
        return [
            name for name in self.grid.names if name in self.hold or changes_the_work(name) or self.scales_weakly(name)
        ]

    def scales_weakly(self, setting: str) -> bool:
        """Whether the typical run is fastest on the fewest cores, as it is when the work grows with them."""
        if "runtime" not in self.logs or setting not in self.grid.columns or not self.counts_workers(setting):
            return False
        changes: list[float] = []
        for line in self.grid.lines(self.grid.columns.index(setting)).values():
            times = self.logs["runtime"][:, line]
            changes.extend(median_of_known((times[:, 1:] - times[:, :1]).T) if len(line) > 1 else [])
        known = [change for change in changes if np.isfinite(change)]
        return bool(known) and float(np.median(known)) > 0

    def choosable(self, origin: int) -> Mask:
        """The configurations that a pick may move to from `origin`."""
        held = [[row.get(name) for name in self.held] for row in map(self.grid.in_full, self.grid.configurations)]
        return np.array([levels == held[origin] for levels in held])

    def core_hours_a_second(self) -> Floats:
        """The log of core-hours per second at each configuration. NaN where the settings do not state the cores."""
        logs = median_of_known(self.logs["core_hours"] - self.logs["runtime"])
        if {*self.grid.names, *dict(self.grid.fixed)}.issuperset(self.layout.named(Role.CORES)):
            return logs
        return logs * np.nan

    def ratios(self, origin: int) -> dict[str, Floats]:
        """The logs of the learnt quantities, as ratios to the run at `origin`."""
        return {name: self.logs[name] - self.logs[name][:, [origin]] for name in learnt_quantities(self.logs)}

    def core_ratios(self, origin: int) -> Floats | None:
        if "core_hours" not in self.logs:
            return None
        ratios: Floats = self._log_cores - self._log_cores[origin]
        return ratios

    @cached_property
    def _log_cores(self) -> Floats:
        return self.grid.product(self.layout.named(Role.CORES))

    def features(self, origin: int) -> Floats:
        """What is known of each case from its run at `origin`: the counters, then the power, then the log time."""
        unknown = np.full(self.has_run.shape, np.nan)
        power, time = (self.logs.get(name, unknown)[:, origin] for name in ("power", "runtime"))
        return np.column_stack([self.readings[:, origin], np.exp(power), time])

    def with_twins_together(self) -> "Curves":
        """The same curves with each set of twins in one group, even if the user had them held out apart."""
        if not self.twins.split:
            return self
        groups = self.groups.copy()
        for names in self.twins.sets:
            joined = groups[np.isin(self.apps, names)]
            if len(joined):
                groups[np.isin(groups, joined)] = joined[0]
        return replace(self, groups=pd.factorize(groups)[0], twins=replace(self.twins, split=False))

    def without_unconfirmed(self) -> "Curves":
        kept = [place for place, name in enumerate(self.counters) if name not in self.unconfirmed]
        layout = replace(self.layout, counters=tuple(self.counters[place] for place in kept))
        return replace(self, layout=layout, readings=self.readings[:, :, kept], unconfirmed=())

    @cached_property
    def key(self) -> str:
        """A digest of everything that a forecast can depend on."""
        described = (self.grid, self.layout, self.cases, self.apps, self.quantities, self.unconfirmed)
        return digest(described, self.groups, self.readings, *self.logs.values())
