"""How picks fare against a slowdown limit, which is always measured from the default."""

import numpy as np

from perfkit.arrays import Floats, Mask
from perfkit.runs.costs import slowest_ratio
from perfkit.tuning.selectors import Forecast, Selector

ROUNDING = 1e-9
MOST_TOO_SLOW = 0.1  # the share of training problems on which a fixed choice may break the limit


def within(log_slowdown: Floats, max_slowdown: float | None) -> Mask:
    return np.asarray(log_slowdown <= np.log(slowest_ratio(max_slowdown)) + ROUNDING)


def expected_within(timing: Forecast, selector: Selector, max_slowdown: float | None) -> Mask:
    """The cautious selector wants a standard deviation of the trees in hand."""
    in_hand = timing.doubt if selector == "cautious" else 0.0
    return within(in_hand - timing.gain, max_slowdown)


def best_fixed(log_cost: Floats, log_time: Floats, default: int, max_slowdown: float | None) -> int:
    """What a person would do without a model: the one candidate that costs least and is seldom too slow."""
    too_slow = ~within(log_time - log_time[:, [default]], max_slowdown)
    return int(np.where(too_slow.mean(axis=0) <= MOST_TOO_SLOW, log_cost.mean(axis=0), np.inf).argmin())
