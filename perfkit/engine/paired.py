"""Compare two sets of errors, with the application as the unit of evidence."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Literal

import numpy as np

from perfkit.arrays import Floats, Ints
from perfkit.wording import p_value

LEVEL = 0.05
RESAMPLES = 2048  # exact up to 11 applications

Label = Literal["helps", "hurts", "cannot tell"]


@dataclass(frozen=True)
class Paired:
    """A change in error, in percentage points: negative is better."""

    change: float
    low: float  # a 90% interval, which matches the two one-sided tests
    high: float
    p: float  # one-sided, in the direction of the change
    wins: int  # applications whose error fell
    units: int

    @property
    def label(self) -> Label:
        if self.p > LEVEL or not self.change:
            return "cannot tell"
        return "helps" if self.change < 0 else "hurts"

    def too_few(self, units: str, together: int = 1) -> str | None:
        """A clause for when even a unanimous result could be luck. `units` is a plural, such as "applications"."""
        needed = fewest_units(together)
        if self.units >= needed:
            return None
        shared = f" across {together} tests" if needed > fewest_units() else ""
        return f"{self.units} {units} can never rule out luck{shared}: that takes at least {needed}"

    def luck(self, units: str) -> str:
        """How strong the evidence is, as a clause to follow a tally and a comma."""
        if too_few := self.too_few(units):
            return f"but {too_few}"
        if self.label == "cannot tell":
            return f"which could be luck ({p_value(self.p)})"
        return f"which is unlikely to be luck ({p_value(self.p)})"


def fewest_units(together: int = 1) -> int:
    """How many must all agree to pass the test, when that many tests share a Holm correction."""
    return math.ceil(math.log2(together / LEVEL))


def paired(after: Floats, before: Floats) -> Paired:
    """A sign-flip test on the per-application differences."""
    differences = after - before
    differences[np.isclose(after, before, rtol=1e-9, atol=1e-12)] = 0
    return _sign_flip_test(tuple(differences.tolist()))


def paired_by_group(after: Floats, before: Floats, groups: Ints) -> Paired:
    """Test per-application values. A group of near twins is one piece of evidence."""
    return paired(by_group(after, groups), by_group(before, groups))


def by_group(values: Floats, groups: Ints) -> Floats:
    """One value for each group, which weighs as much as its members do: their mean is the mean of `values`."""
    groups = np.unique(groups, return_inverse=True)[1]
    weight = (groups.max() + 1) / len(values)
    return np.bincount(groups, values * weight).astype(float)


@lru_cache(maxsize=4096)
def _sign_flip_test(values: tuple[float, ...]) -> Paired:
    differences = np.array(values)
    change, units, wins = float(differences.mean()), len(values), int((differences < 0).sum())
    if units < 2 or not change:
        return Paired(change, float(differences.min()), float(differences.max()), 1.0, wins, units)
    from scipy.stats import permutation_test  # slow to load, and commands that only predict never get here

    result = permutation_test(
        (differences,),
        np.mean,
        permutation_type="samples",
        vectorized=True,
        n_resamples=RESAMPLES,
        batch=256,
        alternative="less" if change < 0 else "greater",
        rng=np.random.default_rng(0),
    )
    return Paired(change, *_interval(differences), float(result.pvalue), wins, units)


def _interval(differences: Floats) -> tuple[float, float]:
    """The shifts that the test would not reject. Their limits are quantiles of the means of random subsets."""
    units = len(differences)
    if 2**units <= RESAMPLES:  # every subset but the empty one, as the binary digits of 1, 2, 3...
        subsets = (np.arange(1, 2**units)[:, None] >> np.arange(units)) & 1
    else:
        subsets = np.random.default_rng(0).integers(0, 2, (RESAMPLES, units), dtype=np.int8)
        subsets = subsets[subsets.any(axis=1)]
    means = np.sort(subsets @ differences / subsets.sum(axis=1))
    cut = max(0, int(LEVEL * (len(means) + 1)) - 1)
    return float(means[cut]), float(means[-1 - cut])


def holm(tests: Sequence[Paired]) -> list[Paired]:
    """The same tests with their p-values raised for having been made together."""
    adjusted, floor = list(tests), 0.0
    for rank, index in enumerate(sorted(range(len(tests)), key=lambda index: tests[index].p)):
        floor = max(floor, min(1.0, (len(tests) - rank) * tests[index].p))
        adjusted[index] = replace(tests[index], p=floor)
    return adjusted
