"""What seems to hold an application back. These are rules of thumb, so each needs two signs that agree."""

from dataclasses import dataclass
from typing import Literal

import pandas as pd

from perfkit.applications.scaling import Speedup
from perfkit.columns.events import label_of

# Events are per 1,000 instructions.
LAST_CACHE = ("l3_misses", "llc_load_misses", "cache_misses")
MANY_MISSES, MANY_L2_MISSES, FEW_MISSES = 5.0, 15.0, 1.0  # a further cache may catch what L2 misses
MANY_MISPREDICTIONS = 10.0
BUSY_IPC = 1.2
FOLLOWS_CLOCK = 0.75  # see Speedup.follows
SCALES_BADLY = 0.5  # of the ideal speedup over cores

Code = Literal["memory", "branches", "core"]
TITLES = {
    "memory": "Seems bound by memory",
    "branches": "Seems held back by mispredicted branches",
    "core": "Seems bound by the cores’ own work",
}


@dataclass(frozen=True)
class Bound:
    code: Code
    evidence: str

    @property
    def title(self) -> str:
        return TITLES[self.code]


def seeming_bound(
    per_instruction: "pd.Series[float]", with_clock: Speedup | None, with_cores: Speedup | None
) -> Bound | None:
    """None where the counters support nothing, or the measured speedup over clocks says otherwise."""
    known = per_instruction.dropna()
    cache = next((quantity for quantity in (*LAST_CACHE, "l2_misses") if quantity in known), None)
    if cache is None or "cycles" not in known:
        return None
    ipc, misses = 1 / known["cycles"], 1000 * known[cache]
    mispredictions = 1000 * known.get("branch_misses", 0.0)
    signs = f"It has {misses:.2g} {label_of(cache)} per 1,000 instructions, and {ipc:.2f} instructions per cycle."
    code: Code
    if misses >= (MANY_MISSES if cache in LAST_CACHE else MANY_L2_MISSES) and ipc < BUSY_IPC:
        code = "memory"
    elif misses < FEW_MISSES and ipc >= BUSY_IPC:
        code = "core"
    elif misses < FEW_MISSES and mispredictions >= MANY_MISPREDICTIONS:
        code = "branches"
        signs += f" It mispredicts {mispredictions:.0f} branches per 1,000 instructions."
    else:
        return None
    if with_clock:
        if (with_clock.follows >= FOLLOWS_CLOCK) == (code == "memory"):
            return None
        signs += (
            f" At {with_clock.high / with_clock.low:.2g} times the clock it ran {with_clock.times:.2f} times as fast."
        )
    if code != "memory" and with_cores and with_cores.times < SCALES_BADLY * with_cores.high / with_cores.low:
        signs += (
            f" But {with_cores.high / with_cores.low:.3g} times the cores made it only {with_cores.times:.1f} times as "
            "fast, so serial work or waiting may matter more."
        )
    return Bound(code, signs)
