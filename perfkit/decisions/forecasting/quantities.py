"""What can be forecast, and how the quantities follow from each other. Values are natural logs throughout."""

from collections.abc import Collection, Mapping

import numpy as np
import pandas as pd

from perfkit.arrays import Floats, Ints
from perfkit.runs.costs import Objective

LABELS = {"runtime": "time", "power": "power", "energy": "energy", "core_hours": "core-hours"}
UNITS = {"runtime": "s", "power": "W", "energy": "J", "core_hours": "core-hours"}

# The quantities whose product is each objective.
FACTORS = {
    "time": ("runtime",),
    "energy": ("energy",),
    "edp": ("energy", "runtime"),
    "core-hours": ("core_hours",),
}


def learnt_quantities(quantities: Collection[str]) -> list[str]:
    """Those that get a model of their own. The rest are derived, so that the forecasts agree with each other."""
    learnt = [name for name in ("runtime", "power") if name in quantities]
    if "energy" in quantities and len(learnt) < 2:
        learnt.append("energy")
    return learnt


def with_derived(ratios: Mapping[str, Floats], core_ratios: Floats | None) -> dict[str, Floats]:
    """Add energy and core-hours to the log ratios of time and power. The last axis is the configuration."""
    full = dict(ratios)
    if "runtime" in full and "power" in full:
        full["energy"] = full["runtime"] + full["power"]
    if "runtime" in full and core_ratios is not None:
        full["core_hours"] = full["runtime"] + core_ratios
    return full


def cost_ratios(objective: Objective, ratios: Mapping[str, Floats]) -> Floats:
    """The log ratio of the objective."""
    total: Floats = np.sum([ratios[name] for name in FACTORS[objective.name]], axis=0)
    return total


def median_of_known(values: Floats) -> Floats:
    """The median of each column's finite values. NaN, and no warning, where there are none."""
    ordered, number = np.sort(values, axis=0), np.isfinite(values).sum(axis=0)  # NaN sorts last
    columns = np.arange(values.shape[1])
    median: Floats = (ordered[(number - 1) // 2, columns] + ordered[number // 2, columns]) / 2
    return median


def mean_of_each(values: Floats, owners: Ints) -> Floats:
    """The mean of each owner's rows, in the order of the owners' numbers."""
    means: Floats = pd.DataFrame(values).groupby(owners).mean().to_numpy(float)
    return means if values.ndim > 1 else means[:, 0]
