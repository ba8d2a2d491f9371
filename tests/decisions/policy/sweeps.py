"""Sweeps whose true curves are known."""

import numpy as np
import pandas as pd

from perfkit.decisions.policy import Terms, estimate, make_policy, read_sweep
from perfkit.engine.compute import Runner
from perfkit.loading import load_measured, load_table
from perfkit.settings import Settings


def sweep(apps=12, levels=7, repeats=1, noise=0.0, seed=0, corner=False):
    """Runs with `noise` on time and on power, and their true values by application and clock.

    With `corner`, a code does not slow at all until its clock is too low to fill the memory's bandwidth.
    """
    rng = np.random.default_rng(seed)
    rows = []
    for app in range(apps):
        computing, seconds, dynamic = rng.uniform() ** 2, rng.uniform(50, 500), rng.uniform(100, 220)
        for mhz in np.linspace(1600, 2800, levels).round():
            slower = 1 - computing + computing * 2800 / mhz
            if corner:
                slower = max(1, (0.5 + computing / 2) * 2800 / mhz)
            rows.append((f"code{app}", mhz, seconds * slower, 120 + dynamic * (mhz / 2800) ** 2.4))
    truth = pd.DataFrame(rows, columns=["app", "freq_mhz", "runtime_s", "power_w"])
    runs = pd.concat([truth] * repeats, ignore_index=True)
    runs[["runtime_s", "power_w"]] *= rng.lognormal(0, noise, (len(runs), 2))
    return runs, truth


def estimates_of(runs):
    return estimate(Runner(), read_sweep(load_measured(load_table(runs, Settings()), Settings())), Settings())


def outcome(picks, runs):
    """In plain pandas: the per cent of these runs' joules that the picks save, and each pick's time ratio."""
    cells = runs.assign(joules=runs["runtime_s"] * runs["power_w"]).groupby(["app", "freq_mhz"])
    cells = cells[["runtime_s", "joules"]].median()
    picked = cells.loc[[(pick["app"], pick["configuration"]["freq_mhz"]) for pick in picks]].droplevel(1)
    default = cells.xs(runs["freq_mhz"].max(), level=1).loc[picked.index]
    return 100 * (1 - picked["joules"].sum() / default["joules"].sum()), picked["runtime_s"] / default["runtime_s"]


def trial(seeds, **shape):
    """Means over noisy sweeps at a 5% limit: the stated, true and best possible saving, and two shares.

    Those are of the picks that break the limit, and of the intervals that hold the true saving.
    """
    results = []
    for seed in seeds:
        runs, truth = sweep(noise=0.03, seed=seed, **shape)
        policy = make_policy(estimates_of(runs), Terms(), None).to_dict()
        saved, times = outcome(policy["picks"], truth)
        low, high = policy["saving_pct_interval"]
        fast = truth[truth["runtime_s"] <= 1.05 * truth.groupby("app")["runtime_s"].transform("last")]
        joules = (fast["runtime_s"] * fast["power_w"]).groupby(fast["app"])
        best = 100 * (1 - joules.min().sum() / joules.last().sum())
        results.append((policy["saving_pct"], saved, best, (times > 1.05).mean(), low <= saved <= high))
    return np.mean(results, axis=0)
