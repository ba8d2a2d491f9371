"""A table as curves: for each case, its values at each configuration."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from perfkit.arrays import Floats, Ints, Mask, digest
from perfkit.decisions.forecasting.grid import Grid
from perfkit.decisions.forecasting.layout import Layout
from perfkit.decisions.forecasting.quantities import FACTORS, learnt_quantities
from perfkit.engine.task import FEWEST_APPS
from perfkit.errors import PerfkitError
from perfkit.runs import Role
from perfkit.runs.costs import Costs, Objective, objective_named, require, slowest_ratio
from perfkit.runs.twins import Twins
from perfkit.settings import Settings
from perfkit.tables.columns.words import find
from perfkit.wording import count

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
    logs: dict[str, Floats]  # quantity -> (cases, configurations)
    readings: Floats  # (cases, configurations, counters)
    settings: Settings = Settings()  # how the table was read
    twins: Twins = Twins()
    simulated: bool = False
    notes: tuple[str, ...] = ()
    unconfirmed: tuple[str, ...] = ()  # counters that nothing recognised, on which no win may rest

    @property
    def quantities(self) -> list[str]:
        return list(self.logs)

    @property
    def counters(self) -> tuple[str, ...]:
        return self.layout.counters

    @property
    def objectives(self) -> list[str]:
        return [name for name, factors in FACTORS.items() if set(factors) <= self.logs.keys()]

    @cached_property
    def app_codes(self) -> Ints:
        return pd.factorize(np.array(self.apps, object))[0]

    @cached_property
    def has_run(self) -> Mask:
        """(cases, configurations)"""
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
        if origin not in self.origins:
            raise PerfkitError(
                f"{self.name} has runs of {count(int(self.support[origin]), 'application')} at "
                f"{self.grid.label(origin)}, and a forecast from there needs {FEWEST_APPS}.",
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

    def ratios(self, origin: int) -> dict[str, Floats]:
        """The logs of the learnt quantities, as ratios to the run at `origin`."""
        return {name: self.logs[name] - self.logs[name][:, [origin]] for name in learnt_quantities(self.logs)}

    def core_ratios(self, origin: int) -> Floats | None:
        if "core_hours" not in self.logs:
            return None
        cores = self.grid.product(self.layout.named(Role.CORES))
        ratios: Floats = cores - cores[origin]
        return ratios

    def features(self, origin: int) -> Floats:
        """What is known of each case from its run at `origin`: the counters, then the power, then the log time."""
        unknown = np.full(self.has_run.shape, np.nan)
        power, time = (self.logs.get(name, unknown)[:, origin] for name in ("power", "runtime"))
        return np.column_stack([self.readings[:, origin], np.exp(power), time])

    def only(self, cases: Ints) -> "Curves":
        return replace(
            self,
            cases=tuple(self.cases[place] for place in cases),
            apps=tuple(self.apps[place] for place in cases),
            groups=self.groups[cases],
            logs={name: logs[cases] for name, logs in self.logs.items()},
            readings=self.readings[cases],
        )

    def without_unconfirmed(self) -> "Curves":
        kept = [place for place, name in enumerate(self.counters) if name not in self.unconfirmed]
        layout = replace(self.layout, counters=tuple(self.counters[place] for place in kept))
        return replace(self, layout=layout, readings=self.readings[:, :, kept], unconfirmed=())

    @cached_property
    def key(self) -> str:
        """A digest of everything that a forecast can depend on."""
        described = (self.grid, self.layout, self.cases, self.apps, self.quantities, self.unconfirmed)
        return digest(described, self.groups, self.readings, *self.logs.values())
