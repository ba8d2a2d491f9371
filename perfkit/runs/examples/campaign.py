"""Simulated campaigns: the first example, a template, and the tables that tests and benchmarks need."""

from dataclasses import dataclass
from itertools import product
from typing import Literal

import numpy as np
import pandas as pd

from perfkit.runs.measurements import ASSUMED_GHZ
from perfkit.runs.roles import ORIGIN
from perfkit.tables.csv import csv_bytes
from perfkit.tables.table import Source

Signal = Literal["counters", "configuration", "none"]
PASSES = "ABCD"


@dataclass(frozen=True)
class Profile:
    """An imaginary application. Rates are per instruction."""

    name: str
    flops: float
    loads: float
    l2_misses: float
    tlb_misses: float
    branches: float
    mispredicted: float  # per branch
    lacks: tuple[str, ...] = ()  # counters of a pass that was never run for it


EXAMPLE = (
    Profile("ocean", 0.45, 0.42, 1.4e-2, 5e-4, 0.04, 0.006),
    Profile("molecular", 1.10, 0.33, 1.5e-3, 1e-4, 0.09, 0.020),
    Profile("lattice", 2.20, 0.36, 5.0e-3, 6e-5, 0.02, 0.003, ("PAPI_BR_INS", "PAPI_BR_MSP")),
    Profile("multigrid", 0.25, 0.47, 3.0e-2, 4e-3, 0.11, 0.012, ("PAPI_FP_OPS",)),
    Profile("fourier", 0.85, 0.40, 8.0e-3, 1e-3, 0.06, 0.004, ("PAPI_TLB_DM", "PAPI_BR_MSP")),
)


def simulate(
    apps: int | tuple[Profile, ...] = EXAMPLE, *, seed: int = 0, signal: Signal = "counters", repeats: int = 1
) -> pd.DataFrame:
    """A campaign in the home layout: 2 sizes x 4 core counts for each application, with per-rank counts.

    Ranks wait for each other, and `signal` says what decides how long: the cache misses and the core count, the core
    count alone, or nothing that the table holds. Each application also has a level of its own that nothing explains.
    """
    rng = np.random.default_rng(seed)
    profiles = [_random_profile(f"app{n + 1:02}", rng) for n in range(apps)] if isinstance(apps, int) else apps
    rows = []
    for app in profiles:
        work, level = rng.lognormal(29, 0.6), rng.normal(0, 0.25 if signal == "none" else 0.08)
        for size, cores, _ in product((1, 4), (16, 32, 64, 128), range(repeats)):
            counts = _counts(app, work * size / cores * rng.lognormal(0, 0.1), size, rng)
            misses = counts["PAPI_L2_DCM"] / counts["PAPI_TOT_INS"]
            waiting = 0.3 * rng.lognormal(level, 0.06)
            waiting *= (cores / 45) ** 0.5 if signal != "none" else 1
            waiting *= (misses / 6e-3) ** 0.55 if signal == "counters" else 1
            wall = counts["PAPI_TOT_CYC"] / (ASSUMED_GHZ * 1e9) * (1.05 + waiting)
            times = {f"wall_{name}": round(wall * rng.lognormal(0, 0.012), 3) for name in PASSES}
            run = {"app": app.name, "size": size, "ncore": cores, "runtime_s": times["wall_A"], **times}
            rows.append(run | {name: np.nan if name in app.lacks else round(n) for name, n in counts.items()})
    return pd.DataFrame(rows).assign(**{ORIGIN: "simulated"})


def _counts(app: Profile, instructions: float, size: int, rng: np.random.Generator) -> dict[str, float]:
    def about(rate: float, spread: float) -> float:
        return float(rate * instructions * rng.lognormal(0, spread))

    misses, branches = about(app.l2_misses * size**0.3, 0.35), about(app.branches, 0.08)
    return {
        "PAPI_TOT_CYC": about(0.4, 0.1) + 18 * misses,
        "PAPI_TOT_INS": instructions,
        "PAPI_FP_OPS": about(app.flops, 0.1),
        "PAPI_L1_DCA": about(app.loads, 0.05),
        "PAPI_L2_DCM": misses,
        "PAPI_TLB_DM": about(app.tlb_misses * size**0.7, 1.1),
        "PAPI_BR_INS": branches,
        "PAPI_BR_MSP": branches * min(0.5, app.mispredicted * rng.lognormal(0, 1.1)),
    }


def _random_profile(name: str, rng: np.random.Generator) -> Profile:
    typical, spread = np.array([0.7, 0.4, 6e-3, 4e-4, 0.06, 0.007]), np.array([0.7, 0.12, 0.9, 1.3, 0.5, 0.7])
    flops, loads, l2_misses, tlb_misses, branches, mispredicted = (typical * rng.lognormal(0, spread)).tolist()
    return Profile(name, flops, loads, min(l2_misses, 0.06), tlb_misses, branches, mispredicted)


def example_source() -> Source:
    return Source("simulated-example.csv", csv_bytes(simulate()))


def template_csv() -> bytes:
    """The home layout's header, to fill in."""
    return csv_bytes(simulate().drop(columns=ORIGIN).iloc[:0])
