"""The second example: imaginary applications on an imaginary 64-core node, over clocks and core counts, with power.

A core's own work speeds up with the clock, and waiting for memory does not. All cores share the memory's bandwidth, and
a share of each program is serial (Amdahl's law). A busy core draws clock x voltage squared, and the voltage rises with
the clock. So the configuration that uses least energy differs between applications.
"""

from dataclasses import dataclass, replace
from functools import cache
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from perfkit.runs.roles import ORIGIN
from perfkit.tables.csv import csv_bytes
from perfkit.tables.table import Source

CLOCKS_MHZ = (1500, 2000, 2500, 3000)
CORES = (8, 16, 32, 64)
MISS_WAIT_S = 30e-9  # for one miss of the last cache, less what overlaps with other work
MOST_MISSES_PER_S = 1.0e9  # the memory's bandwidth, in cache lines
LOGGED_JOBS, DAY_S = 6000, 86_400
IDLE_W, MEMORY_W = 70.0, 45.0  # the second at full bandwidth


@dataclass(frozen=True)
class SimulatedCode:
    """An imaginary application. Rates are per instruction."""

    name: str
    cpi: float  # when nothing waits for memory
    l3_misses: float
    serial: float  # the share of its work that one core does alone
    flops: float
    branches: float
    tlb_misses: float
    lacks: tuple[str, ...] = ()  # counters of a pass that was never run for it


NO_FLOPS, NO_BRANCHES = ("PAPI_FP_OPS",), ("PAPI_BR_INS", "PAPI_BR_MSP")
CODES = (
    SimulatedCode("climate", 0.55, 7e-3, 0.010, 0.50, 0.06, 5e-4),
    SimulatedCode("chemistry", 0.36, 2e-4, 0.004, 2.60, 0.03, 1e-5),
    SimulatedCode("stencil", 0.45, 2.0e-2, 0.002, 0.55, 0.02, 2e-4, NO_BRANCHES),
    SimulatedCode("particles", 0.48, 6e-4, 0.002, 1.10, 0.09, 6e-5),
    SimulatedCode("graph", 0.90, 2.6e-2, 0.020, 0.002, 0.19, 4e-2, NO_FLOPS),
    SimulatedCode("montecarlo", 0.75, 1e-4, 0.001, 0.35, 0.15, 4e-6),
    SimulatedCode("sparse", 0.60, 3.2e-2, 0.006, 0.22, 0.08, 6e-3),
    SimulatedCode("spectral", 0.42, 4e-3, 0.015, 0.95, 0.04, 1e-3, NO_BRANCHES),
    SimulatedCode("genome", 0.70, 2e-3, 0.070, 0.001, 0.21, 3e-3, NO_FLOPS),
    SimulatedCode("seismic", 0.40, 1.1e-2, 0.003, 1.30, 0.02, 1e-4),
    SimulatedCode("mesher", 0.85, 1.2e-3, 0.110, 0.08, 0.17, 8e-4),
    SimulatedCode("plasma", 0.50, 2.6e-3, 0.006, 0.80, 0.07, 3e-4, ("PAPI_TLB_DM",)),
    SimulatedCode("crash", 0.62, 5e-3, 0.040, 0.40, 0.11, 4e-4),
    SimulatedCode("combustion", 0.52, 1.5e-2, 0.012, 0.60, 0.05, 7e-4),
)
NEW_CODE = SimulatedCode("newcomer", 0.50, 9e-3, 0.005, 0.70, 0.05, 4e-4)
# What an imaginary upgrade of the compiler does. It leaves the other applications as they were.
UPGRADE: dict[str, dict[str, Any]] = {
    "chemistry": {"cpi": 0.42},
    "seismic": {"l3_misses": 1.4e-2},
    "mesher": {"cpi": 0.79},
}


def simulate_energy(
    codes: tuple[SimulatedCode, ...] = CODES, *, seed: int = 0, rerun_seed: int | None = None
) -> pd.DataFrame:
    """One run of each application at each clock and core count. Counts are summed over the cores.

    With a `rerun_seed`, the applications are those of `seed`, and the noise of their runs is new.
    """
    rng, rerun_rng = np.random.default_rng(seed), np.random.default_rng(rerun_seed)
    rows = []
    for code in codes:
        # Its work, a way of its own to wait and to draw power, which no counter shows, and its mispredicted branches.
        traits = rng.lognormal(30, 0.6), rng.lognormal(0, 0.15), rng.lognormal(0, 0.05), rng.lognormal(-4.8, 0.9)
        for mhz, cores in product(CLOCKS_MHZ, CORES):
            run = _run(code, traits, mhz, cores, rng)  # made in any case, as the next one's traits are drawn after it
            rows.append(run if rerun_seed is None else _run(code, traits, mhz, cores, rerun_rng))
    return pd.DataFrame(rows).assign(**{ORIGIN: "simulated"})


def _run(
    code: SimulatedCode, traits: tuple[float, ...], mhz: int, cores: int, rng: np.random.Generator
) -> dict[str, object]:
    work, own_wait, own_power, mispredicted = traits
    instructions = work * rng.lognormal(0, 0.003)
    misses = instructions * code.l3_misses * rng.lognormal(0, 0.02)
    wall, busy_s = _seconds(code, instructions, misses, own_wait, mhz, cores)
    cycles = busy_s * mhz * 1e6
    watts = _watts(mhz, busy_s / wall, instructions / cycles, misses / wall) * own_power
    counts = _counts(code, instructions, cycles, misses, mispredicted, rng)
    # Cores hand cache lines to each other wherever they wait for one of them.
    counts["PAPI_CA_ITV"] = instructions * (code.serial * cores) ** 2 * 1e-4 * rng.lognormal(0, 0.4)
    return {
        "app": code.name,
        "freq_mhz": mhz,
        "cores": cores,
        "runtime_s": round(wall * rng.lognormal(0.02, 0.01), 2),
        "power_w": round(watts * rng.lognormal(0, 0.008), 1),
        **{name: np.nan if name in code.lacks else round(n) for name, n in counts.items()},
    }


def _seconds(
    code: SimulatedCode, instructions: float, misses: float, own_wait: float, mhz: int, cores: int
) -> tuple[float, float]:
    """The wall time, and the time that the cores are busy, added up. A core that waits for memory is busy."""
    on_one_core = instructions * code.cpi / (mhz * 1e6) + misses * MISS_WAIT_S * own_wait
    serial = on_one_core * code.serial
    shared_out = (on_one_core - serial) / cores
    at_full_bandwidth = misses / MOST_MISSES_PER_S
    parallel = (shared_out**3 + at_full_bandwidth**3) ** (1 / 3)  # the longer of the two, with a soft corner
    barriers = serial * cores / 100  # cores sleep here
    return serial + parallel + barriers, serial + parallel * cores


def _watts(mhz: int, busy_cores: float, ipc: float, misses_per_s: float) -> float:
    ghz = mhz / 1000
    volts = 0.62 + 0.055 * ghz**2
    busy_core = 0.5 * volts + ghz * volts**2 * (0.75 + 0.25 * ipc)
    return IDLE_W + busy_cores * busy_core + MEMORY_W * misses_per_s / MOST_MISSES_PER_S


def _counts(
    code: SimulatedCode,
    instructions: float,
    cycles: float,
    misses: float,
    mispredicted: float,
    rng: np.random.Generator,
) -> dict[str, float]:
    branches = instructions * code.branches * rng.lognormal(0, 0.02)
    return {
        "PAPI_TOT_CYC": cycles,
        "PAPI_TOT_INS": instructions,
        "PAPI_FP_OPS": instructions * code.flops * rng.lognormal(0, 0.02),
        "PAPI_L2_DCM": misses * rng.lognormal(0.7, 0.15) + instructions * 4e-4,
        "PAPI_L3_TCM": misses,
        "PAPI_TLB_DM": instructions * code.tlb_misses * rng.lognormal(0, 0.7),
        "PAPI_BR_INS": branches,
        "PAPI_BR_MSP": branches * min(0.4, mispredicted * rng.lognormal(0, 0.6)),
    }


def job_log_source() -> Source:
    """What sacct would print for a quarter of a year on some 250 such nodes. Some jobs are of no known application."""
    rng = np.random.default_rng(0)
    names = [pattern.format(code.name) for code in CODES for pattern in ("{}", "run_{}.sh", "{}-prod2")]
    names += ["python", "bash", "train.sh", "clim_hist"]
    shares = rng.lognormal(0, 0.9, len(names)) * np.where(np.arange(len(names)) < 3 * len(CODES), 1, 3)
    nodes = 2 ** rng.integers(0, 6, LOGGED_JOBS)
    seconds = np.minimum(rng.lognormal(9.9, 1, LOGGED_JOBS), DAY_S).astype(int)
    start = np.datetime64("2025-01-01T00:00:00") + np.sort(rng.integers(0, 90 * DAY_S, LOGGED_JOBS))
    log = {
        "JobID": 100_001 + np.arange(LOGGED_JOBS),
        "JobName": rng.choice(names, LOGGED_JOBS, p=shares / shares.sum()),
        "State": np.where(seconds == DAY_S, "TIMEOUT", "COMPLETED"),
        "NNodes": nodes,
        "NCPUS": nodes * max(CORES),
        "ElapsedRaw": seconds,
        "Start": start.astype(str),
        "End": (start + seconds).astype(str),
        "Comment": "simulated",
    }
    return Source("simulated-jobs.txt", pd.DataFrame(log).to_csv(sep="|", index=False, lineterminator="\n").encode())


def new_run_source() -> Source:
    """One run, at the highest clock on all cores, of an application that the example lacks."""
    return Source("simulated-new-run.csv", csv_bytes(simulate_energy((NEW_CODE,), seed=1).tail(1)))


def upgrade_source() -> Source:
    """The whole campaign, run again after the UPGRADE."""
    upgraded = tuple(replace(code, **UPGRADE.get(code.name, {})) for code in CODES)
    return Source("simulated-upgrade.csv", csv_bytes(simulate_energy(upgraded, rerun_seed=1)))


@cache
def energy_source() -> Source:
    return Source("simulated-energy.csv", csv_bytes(simulate_energy()))
