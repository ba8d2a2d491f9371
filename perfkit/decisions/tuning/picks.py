"""Held-out picks, and what they gained over the default."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from perfkit.arrays import Floats, Ints, Mask
from perfkit.decisions.tuning.selectors import Forecast, Selector
from perfkit.decisions.tuning.sweep import Sweep
from perfkit.engine.paired import Paired, by_group, paired
from perfkit.runs.costs import slowest_ratio

# How picks fare against a slowdown limit, which is always measured from the default.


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


SMALLEST_CHANGE = 0.02  # in log speedup. Folds share training problems, so a win must also be worth having
MOST_UNITS = 1000  # of the test; more families than this are pooled


@dataclass(frozen=True, eq=False)
class Picks:
    """For each problem, the candidate picked while it was held out, and its fold's default."""

    sweep: Sweep
    picked: Ints
    default: Ints
    fixed: Ints | None = None  # under a slowdown limit, its fold's best single candidate that seldom breaks it

    @cached_property
    def log_slowdown(self) -> Floats:
        """Of every candidate, against the default."""
        return self.sweep.log_time - taken(self.sweep.log_time, self.default)[:, None]

    @cached_property
    def keeps_limit(self) -> Mask:
        return within(self.log_slowdown, self.sweep.max_slowdown)

    def too_slow(self, choice: Ints) -> float:
        """The share of problems on which this choice really broke the limit."""
        return float((~self.keeps_limit[np.arange(len(choice)), choice]).mean())

    def saving(self, choice: Ints) -> float:
        """As a share of the default's cost, by the geometric mean."""
        return float(1 - np.exp(-self.gains(choice).mean()))

    @cached_property
    def oracle(self) -> Ints:
        """The best candidate that ran, and kept the limit."""
        usable = np.isfinite(self.sweep.values) & self.keeps_limit
        best: Ints = np.where(usable, self.sweep.log_cost, np.inf).argmin(axis=1)
        return best

    def gains(self, choice: Ints) -> Floats:
        """Each problem's log speedup over the default."""
        return taken(self.sweep.log_cost, self.default) - taken(self.sweep.log_cost, choice)

    @cached_property
    def speedups(self) -> Floats:
        return np.exp(self.gains(self.picked))

    @property
    def speedup(self) -> float:
        return float(np.exp(self.gains(self.picked).mean()))

    @property
    def oracle_speedup(self) -> float:
        return float(np.exp(self.gains(self.oracle).mean()))

    @property
    def has_room(self) -> bool:
        """Whether any selector could gain something worth having."""
        return bool(np.log(self.oracle_speedup) >= SMALLEST_CHANGE)

    @property
    def reached(self) -> float | None:
        """The share of the oracle's gain. It is negative for a slowdown."""
        return (self.speedup - 1) / (self.oracle_speedup - 1) if self.oracle_speedup > 1 + 1e-9 else None

    @property
    def switched(self) -> float:
        return float((self.picked != self.default).mean())

    @cached_property
    def test(self) -> Paired:
        """The change in log cost, with the family as the unit of evidence."""
        costs, units = -self.gains(self.picked), self.sweep.family_codes % MOST_UNITS
        # Centred first, so that a large family is not stronger evidence merely for being large.
        pulls = by_group(costs - costs.mean(), units)
        return paired(costs.mean() + pulls, np.zeros(len(pulls)))

    @property
    def interval(self) -> tuple[float, float]:
        return float(np.exp(-self.test.high)), float(np.exp(-self.test.low))


def taken(cells: Floats, choice: Ints) -> Floats:
    return cells[np.arange(len(choice)), choice]
