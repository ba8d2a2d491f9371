"""What each run cost, and the objectives that a configuration can be picked by."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from perfkit.arrays import Floats, Ints
from perfkit.errors import PerfkitError
from perfkit.runs.measurements import Measurements
from perfkit.runs.settings import Role
from perfkit.runs.targets.measured import Power
from perfkit.runs.targets.target import varying_columns
from perfkit.tables.columns import Term, meaning
from perfkit.tables.columns.units import joules, watts
from perfkit.wording import listing

ObjectiveName = Literal["time", "energy", "edp", "core-hours"]
Cost = Literal["time", "power", "energy", "cores"]
SECONDS_PER_HOUR = 3600

# What to call each where it is missing, and how to supply it.
_MISSING: dict[Cost, tuple[str, str]] = {
    "time": ("wall time", "Add a column such as runtime_s, or give one the role “wall_time”."),
    "power": ("power", "Add a column such as power_w, or one such as energy_j beside the wall time."),
    "energy": ("energy", "Add a column such as energy_j, or one such as power_w beside the wall time."),
    "cores": ("core count", "Add a column such as cores, or give one the role “cores”."),
}


@dataclass(frozen=True, eq=False)
class Costs:
    """Arrays of one shape, measured or forecast. What is unknown is NaN."""

    time: Floats  # seconds
    power: Floats  # watts
    energy: Floats  # joules
    cores: Floats
    power_column: str | None = None
    energy_column: str | None = None

    def has(self, cost: Cost) -> bool:
        return bool(np.isfinite(getattr(self, cost)).any())


@dataclass(frozen=True)
class Objective:
    """Something to have least of."""

    name: ObjectiveName
    label: str  # follows "least"
    unit: str
    needs: tuple[Cost, ...]  # it is their product
    scale: float = 1.0

    def of(self, costs: Costs) -> Floats:
        values: Floats = np.prod([getattr(costs, cost) for cost in self.needs], axis=0) * self.scale
        return values

    def is_possible(self, costs: Costs) -> bool:
        return all(costs.has(cost) for cost in self.needs)

    def require(self, costs: Costs, table_name: str) -> None:
        for cost in self.needs:
            require(costs, cost, table_name, f"picking by {self.label}")


OBJECTIVES: dict[str, Objective] = {
    objective.name: objective
    for objective in (
        Objective("time", "time", "s", ("time",)),
        Objective("energy", "energy", "J", ("energy",)),
        Objective("edp", "energy × delay", "J·s", ("energy", "time")),
        Objective("core-hours", "core-hours", "core-hours", ("time", "cores"), 1 / SECONDS_PER_HOUR),
    )
}


def objective_named(name: str) -> Objective:
    if name not in OBJECTIVES:
        raise PerfkitError(f"There is no objective “{name}”.", f"There are {listing(OBJECTIVES)}.", option="minimise")
    return OBJECTIVES[name]


def require(costs: Costs, cost: Cost, table_name: str, purpose: str) -> None:
    """Refuse a table that lacks `cost`. `purpose` is what needs it, such as "a slowdown limit"."""
    if not costs.has(cost):
        what, remedy = _MISSING[cost]
        raise PerfkitError(f"{table_name} has no {what}, which {purpose} needs.", remedy, option="minimise")


def slowest_ratio(max_slowdown: float | None) -> float:
    """A limit in per cent as the largest ratio of times that it allows: 1.1 for 10, and infinity for None."""
    if max_slowdown is None:
        return np.inf
    if not 0 <= max_slowdown < np.inf:
        raise PerfkitError(
            f"A slowdown limit of {max_slowdown:g}% makes no sense.",
            "Give it in per cent, from 0 up, such as 10.",
            option="max_slowdown",
        )
    return 1 + max_slowdown / 100


def costs_of(data: Measurements, rows: Ints | None = None) -> Costs:
    """The costs of these rows of the table, or of all."""
    return _costs(data, *_columns(data), rows)


def new_costs(data: Measurements, power_column: str | None, energy_column: str | None) -> Costs:
    """The costs of new runs, from their counterparts of the known table's columns, or with neither from their own.

    A single run cannot show which of several columns varies.
    """
    if power_column or energy_column:
        return _costs(data, power_column, energy_column, None)
    return costs_of(data)


def _costs(data: Measurements, power_column: str | None, energy_column: str | None, rows: Ints | None) -> Costs:
    """Each run's time, power and energy. Where a run lacks time or power, the energy column gives what it can."""
    power = _values(data, power_column) * watts(power_column or "")
    stated_energy = _values(data, energy_column) * joules(energy_column or "")
    energy = power * data.wall
    energy = np.where(np.isfinite(energy), energy, stated_energy)
    power = np.where(np.isfinite(power), power, stated_energy / data.wall)
    kept = slice(None) if rows is None else rows
    return Costs(data.wall[kept], power[kept], energy[kept], data.cores[kept], power_column, energy_column)


def _columns(data: Measurements) -> tuple[str | None, str | None]:
    """The power and the energy column. Of several rails, the one that the workloads move most."""
    energies = [
        column.name
        for column in varying_columns(data, Role.OUTCOME)
        if meaning(column.name).says(Term.ENERGY)
        and not meaning(column.name).says(Term.POWER, Term.RATE, Term.RATIO, Term.SPREAD, Term.ENERGY_DELAY)
    ]
    powers = [name for name in Power.suggested(data) if not meaning(name).says(Term.SPREAD, Term.RATIO)]
    powers.sort(key=lambda name: (meaning(name).says(Term.NOT_TYPICAL), -data.numbers[name].std() * watts(name)))
    energies.sort(key=lambda name: -data.numbers[name].std() * joules(name))
    return next(iter(powers), None), next(iter(energies), None)


def _values(data: Measurements, column: str | None) -> Floats:
    if column is None or column not in data.numbers:
        return np.full(len(data.wall), np.nan)
    values = data.numbers[column].to_numpy(float)
    return np.where(values > 0, values, np.nan)
