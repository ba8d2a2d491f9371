"""The measurements that a target can be worked out from.

Each knows whether a table has it, which columns a saved model must ask for, and which new runs lack it.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from perfkit.arrays import Floats, Ints, Mask
from perfkit.runs.measurements import Measurements
from perfkit.runs.roles import with_role
from perfkit.runs.settings import Divisor, Role


class Trained(Protocol):
    """What a saved model remembers of how its training runs were measured."""

    @property
    def peak_ghz(self) -> float | None: ...
    @property
    def divisor(self) -> Divisor: ...
    @property
    def roles(self) -> tuple[tuple[str, Role], ...]: ...
    @property
    def needs(self) -> tuple[str, ...]: ...


@dataclass(frozen=True)
class Need:
    role: Role
    in_table: str  # follows "eta needs"
    in_run: str  # follows "no usable"
    values: Callable[[Measurements], Floats]

    def is_absent(self, data: Measurements) -> bool:
        return bool(np.isnan(self.values(data)).all())

    def columns(self, data: Measurements, rows: Ints) -> list[str]:
        """Where the training rows had it from."""
        return with_role(data.columns, self.role)

    def gaps(self, data: Measurements, trained: Trained) -> Mask:
        """The new runs that lack it."""
        return np.isnan(self.values(data))


class _Clock(Need):
    """A clock that was set or assumed is kept with the model. One from a column must come with new runs."""

    def columns(self, data: Measurements, rows: Ints) -> list[str]:
        return super().columns(data, rows) if data.clock_source == "column" else []

    def gaps(self, data: Measurements, trained: Trained) -> Mask:
        if trained.peak_ghz is None and data.clock_source != "column":
            return np.ones(len(data.clock), bool)
        return super().gaps(data, trained)


class _Cores(Need):
    """Only counts that are summed over cores need a core count. CPU time over wall time can stand in for it."""

    def columns(self, data: Measurements, rows: Ints) -> list[str]:
        if (data.divisor[rows] == 1).all():
            return []
        cores = super().columns(data, rows)
        if cores and data.numbers[cores].notna().all(axis=None):
            return cores
        return with_role(data.columns, Role.CPU_TIME)

    def gaps(self, data: Measurements, trained: Trained) -> Mask:
        roles = dict(trained.roles)
        had_cores = any(roles[name] in (Role.CORES, Role.CPU_TIME) for name in trained.needs)
        if trained.divisor == "cores" and not had_cores:  # it was trained on summed counts that were never divided
            return np.zeros(len(data.cores), bool)
        return data.summed & np.isnan(data.cores)


CYCLES = Need(Role.CYCLES, "cycles", "cycle count", lambda data: data.cycles)
INSTRUCTIONS = Need(Role.INSTRUCTIONS, "instructions", "instruction count", lambda data: data.instructions)
WALL_TIME = Need(Role.WALL_TIME, "a wall time", "runtime", lambda data: data.wall)
CLOCK = _Clock(Role.CLOCK, "a clock", "clock", lambda data: data.clock)
CORES = _Cores(Role.CORES, "a core count", "core count", lambda data: data.divisor)
