"""A simulated sweep with a planted rule: the bundled example, and the tables that tests and benchmarks need."""

import numpy as np
import pandas as pd

from perfkit.arrays import Floats
from perfkit.runs.roles import ORIGIN
from perfkit.tables.csv import csv_bytes
from perfkit.tables.table import Source

FAMILIES = (
    *("beam", "bridge", "cavity", "circuit", "citation", "climate", "crystal", "dam", "engine", "finance", "fluid"),
    *("genome", "grid", "heart", "lattice", "mesh", "network", "ocean", "plasma", "protein", "road", "shell"),
    *("turbine", "web"),
)


def simulate_sweep(each: int = 12, *, seed: int = 0, hidden: float = 0.12) -> pd.DataFrame:
    """Milliseconds of four imaginary sparse kernels, on `each` matrices of every family.

    `balanced` is never far off. `scalar` wins on short rows, `vector` on long ones, and `blocked` on large matrices.
    `hidden` is the spread, in log time, of what a family does to a kernel that no feature reveals.
    """
    random = np.random.default_rng(seed)
    family = np.repeat(np.arange(len(FAMILIES)), each)

    def drawn(low: float, high: float, within: float) -> Floats:
        return 10 ** (random.uniform(low, high, len(FAMILIES))[family] + random.normal(0, within, len(family)))

    rows = np.round(drawn(3.5, 6.5, 0.35))
    per_row = 1 + drawn(0.0, 2.6, 0.2)
    relative = {
        "balanced": np.ones(len(family)),
        "scalar": 0.4 + per_row / 14,
        "vector": 0.45 + 28 / per_row,
        "blocked": 0.6 + np.sqrt(2e5 / rows),
    }
    frame = pd.DataFrame(
        {
            "matrix": [f"{name}_{number + 1:02}" for name in FAMILIES for number in range(each)],
            "rows": rows,
            "nonzeros": np.round(rows * per_row),
        }
    )
    for kernel, factor in relative.items():
        luck = random.normal(0, hidden, len(FAMILIES))[family] + random.normal(0, 0.03, len(family))
        frame[f"{kernel}_ms"] = np.round((0.02 + frame["nonzeros"] / 2e7) * factor * np.exp(luck), 5)
    return frame.assign(**{ORIGIN: "simulated"})


def example_sweep() -> Source:
    """A row per measurement, with the kernel in a column."""
    wide = simulate_sweep().rename(columns=lambda name: name.removesuffix("_ms"))
    long = wide.melt(
        ["matrix", "rows", "nonzeros", ORIGIN], var_name="kernel", value_name="time_ms", ignore_index=False
    )
    columns = ["matrix", "rows", "nonzeros", "kernel", "time_ms", ORIGIN]
    return Source("example-sweep.csv", csv_bytes(long.sort_index(kind="stable")[columns]))
