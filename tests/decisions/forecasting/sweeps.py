"""A small simulated sweep in which one counter tells how much of the time the clock cannot shorten."""

import numpy as np
import pandas as pd

from perfkit.decisions.forecasting import read_curves, score_forecasts
from perfkit.engine.compute import Runner
from perfkit.loading import load_table
from perfkit.settings import Settings

TOP = {"freq_mhz": 2500, "cores": 4}


def sweep(apps=7, seed=0):
    random, rows = np.random.default_rng(seed), []
    for app, stalled in enumerate(np.linspace(0.05, 0.95, apps)):
        seconds, branches = random.lognormal(3, 1), random.lognormal(15, 1)
        for mhz in (1000, 1500, 2000, 2500):
            for cores in (2, 4):
                time = seconds * (stalled + (1 - stalled) * 2500 / mhz) * 4 / cores * random.lognormal(0, 0.005)
                power = (20 + cores * (2 - stalled) * (mhz / 1000) ** 2.5) * random.lognormal(0, 0.005)
                counts = {"cache-misses": round(1e7 * stalled * seconds), "branch-misses": round(branches * seconds)}
                rows.append(
                    {"app": f"app{app}", "freq_mhz": mhz, "cores": cores, "runtime_s": time, "power_w": power, **counts}
                )
    return pd.DataFrame(rows)


def two_machines():
    """The new machine has more bandwidth, so a code gains as much as it waits for memory."""
    old, new = (sweep(apps=9).query("cores == 4").drop(columns="cores") for _ in range(2))
    new["runtime_s"] /= 1.1 + new.app.str[3:].astype(int) / 8
    return pd.concat([old.assign(machine="old"), new.assign(machine="new")], ignore_index=True)


def curves_of(data, **options):
    settings = Settings().with_options(**options)
    return read_curves(load_table(data, settings), settings)


def score_of(data, trees=20, **options):
    return score_forecasts(Runner(), curves_of(data, **options), trees=trees)
