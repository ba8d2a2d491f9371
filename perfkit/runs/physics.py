"""Find the runs that no machine can have made."""

import numpy as np

from perfkit.arrays import Floats
from perfkit.columns.events import quantity_of
from perfkit.runs.measurements import Fault, FaultCode, Measurements
from perfkit.runs.roles import with_role
from perfkit.runs.settings import COUNTS, Role

TOP_GHZ = 7.0
TOP_IPC = 10.0
TOP_MISS_RATIO = 1.05  # misses and accesses often come from different passes
MISSES_AND_ACCESSES = {
    "l1d_misses": "l1d_accesses",
    "l1i_misses": "l1i_accesses",
    "l2_misses": "l2_accesses",
    "l3_misses": "l3_accesses",
    "branch_misses": "branches",
}


def known_events(data: Measurements) -> dict[str, str]:
    """Quantity to column. Of several columns for one quantity, the first."""
    counters = reversed(with_role(data.columns, *COUNTS))
    return {quantity: name for name in counters if (quantity := quantity_of(name))}


def impossible_runs(data: Measurements) -> tuple[Fault, ...]:
    # Without a core count, a high cycle rate may only be many cores' cycles added up.
    ghz = np.where(np.isfinite(data.cores), data.cycles / data.wall / data.divisor / 1e9, np.nan)
    faults = _above(ghz, TOP_GHZ, data.column(Role.CYCLES), "too_fast", "GHz per core")
    ipc = data.instructions / data.cycles
    faults += _above(ipc, TOP_IPC, data.column(Role.INSTRUCTIONS), "too_many_instructions", "instructions per cycle")
    events = known_events(data)
    for misses, accesses in MISSES_AND_ACCESSES.items():
        if misses in events and accesses in events:
            below = data.numbers[events[accesses]]
            ratio = (data.numbers[events[misses]] / below.where(below > 0)).to_numpy(float)
            faults += _above(ratio, TOP_MISS_RATIO, events[misses], "too_many_misses", f"times {events[accesses]}")
    return tuple(sorted(faults, key=lambda fault: fault.row))


def _above(values: Floats, limit: float, column: str | None, code: FaultCode, unit: str) -> list[Fault]:
    rows = np.flatnonzero(values > limit)
    return [Fault(int(row), column or "", float(values[row]), code, f"{values[row]:.3g} {unit}") for row in rows]
