"""Prediction intervals from held-out errors. The group of applications is the unit of evidence.

Each of the K groups has a weight of 1 / (K + 1), shared among its runs. The last share stands for the new
application, which may be worse than any of them. So K groups can support a coverage of K / (K + 1) at most,
however many runs they have.
"""

import math

import numpy as np

from perfkit.arrays import Floats, Ints
from perfkit.errors import PerfkitError
from perfkit.wording import percent

WILDEST = 30.0  # decades; keeps a wild net's predictions and intervals finite
USUAL_COVERAGE = 80
COVERAGES = (50, 80, 90, 95)  # those that are offered; any whole percentage can be asked for
FAR = 0.5  # a feature this many training ranges outside that range makes a run unlike any in training
WIDEST = 3.0  # the most that an interval is widened for such a run


def ranges_outside(values: Floats, low: Floats, high: Floats) -> Floats:
    """How far each value is outside its training range, in such ranges. Zero if inside, unknown or constant."""
    outside = np.maximum(low - values, values - high) / np.where(high > low, high - low, np.nan)
    return np.nan_to_num(outside).clip(min=0)


def widening_for(outside: Floats) -> Floats:
    """The factor on an interval's half-width, from `ranges_outside`. The last axis is the feature."""
    factor: Floats = (1 + outside.max(axis=-1, initial=0) - FAR).clip(1, WIDEST)
    return factor


def require_coverage(coverage: int) -> None:
    if coverage not in range(1, 100):
        raise PerfkitError(f"A coverage of {coverage} is not possible.", "Give a whole percentage from 1 to 99.")


def highest_coverage(apps: int) -> int:
    """The highest coverage that this many groups can support, in whole percent."""
    return 100 * apps // (apps + 1)


def apps_needed(coverage: int) -> int:
    """The fewest groups that can support this coverage."""
    return math.ceil(coverage / (100 - coverage))


def is_possible(widths: tuple[float, ...]) -> bool:
    """Whether `half_widths` could have given these."""
    return 50 <= len(widths) < 100 and all(0 <= width <= WILDEST for width in widths)


def span(width: float) -> str:
    """A half width, around the prediction: "−9.1% to +10.0%"."""
    return f"−{percent(100 * (1 - 10**-width))} to +{percent(100 * (10**width - 1))}"


def mean_error_range(errors: Floats, others: float = math.inf) -> tuple[float, float] | None:
    """Where the mean error of that many other groups is likely to lie, from one held-out error for each group.

    It is Student's 90% interval for the ratio of two means, taken in logs since errors are skewed and never negative.
    None for fewer than two groups.
    """
    if len(errors) < 2:
        return None
    mean = float(errors.mean())
    if not mean:
        return 0.0, 0.0
    from scipy.special import stdtrit  # slow to load, and commands that only predict never get here

    spread = errors.std(ddof=1) / mean * math.sqrt(1 / len(errors) + 1 / others)
    factor = math.exp(stdtrit(len(errors) - 1, 0.95) * spread)
    return mean / factor, mean * factor


def half_widths(misses: Floats, groups: Ints) -> tuple[float, ...]:
    """Half-widths of an interval, in the unit of `misses`, for a coverage of 1%, 2% and so on up to the highest."""
    _, group, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    order = np.argsort(np.abs(misses), kind="stable")
    covered = np.cumsum(1 / sizes[group[order]])
    wanted = np.arange(1, highest_coverage(len(sizes)) + 1) * (len(sizes) + 1) / 100
    # The allowance is for rounding in the sum, and is less than any one run's weight.
    places = np.searchsorted(covered, wanted - 0.01 / len(misses)).clip(max=len(misses) - 1)
    return tuple(np.abs(misses)[order[places]].tolist())
