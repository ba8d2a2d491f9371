"""Pick the candidate that costs least within a slowdown limit, and add up what such picks saved.

`cost` (joules, seconds, core-hours) and `time` have shape (cases, candidates), with NaN where there is no value. A
choice gives each case's candidate, as a column number. `max_slowdown` is in per cent of the default's time, or None.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from perfkit.arrays import Floats, Ints, Mask
from perfkit.runs.costs import slowest_ratio
from perfkit.tables.columns import Term, meaning

RISK = 0.10  # the share of cases for which a forecast pick may turn out too slow
ROUNDING = 1e-9


def changes_the_work(setting: str) -> bool:
    """Whether a setting names the problem's size or input, which no pick may change. A block's size is free."""
    named = meaning(setting)
    if named.says(Term.PROBLEM_SIZE, Term.PROBLEM):
        return True
    return named.says(Term.PROBLEM_FEATURE) and not named.says(Term.PIECE)


SEE_POLICY = "For codes that were measured at several clocks, choose on the Energy page, or with perfkit policy."


def is_policy_question(objective: str | None, settings: Iterable[str]) -> bool:
    """Whether picks by this objective set a clock to save energy. For measured codes, the policy answers that."""
    return objective in ("energy", "edp") and any(meaning(name).is_frequency for name in settings)


def taken(cells: Floats, choice: Ints | int) -> Floats:
    """Each case's value at its chosen candidate, shape (cases,)."""
    values: Floats = cells[np.arange(len(cells)), choice]
    return values


def keeps_limit(time: Floats, default: Ints | int, max_slowdown: float | None, margin: Floats | float = 0.0) -> Mask:
    """Whether each candidate is fast enough, shape (cases, candidates). Under a limit, an unknown time is not."""
    if max_slowdown is None:
        return np.ones(time.shape, bool)
    slowest = taken(time, default)[:, None] * slowest_ratio(max_slowdown)
    return np.asarray(time * np.exp(margin) <= slowest * (1 + ROUNDING))


def pick(
    cost: Floats,
    time: Floats,
    default: Ints | int,
    max_slowdown: float | None = None,
    margin: Floats | float = 0.0,
    allowed: Mask | bool = True,
) -> Ints:
    """Each case's cheapest candidate that keeps the limit, shape (cases,).

    Only ratios within a case matter, so the values may be forecast ratios to the default.

    Args:
        default: The candidate in use, for all cases or for each. It is always allowed, and wins a tie.
        margin: How far a time may be underestimated, in natural logs. It is added before the limit is applied.
        allowed: The candidates that may be picked. Like `margin`, it is broadcast to (cases, candidates).
    """
    cheaper = cost < taken(cost, default)[:, None] * (1 - ROUNDING)
    possible = cheaper & allowed & keeps_limit(time, default, max_slowdown, margin)
    cheapest = np.where(possible, cost, np.inf).argmin(axis=1)
    return np.where(possible.any(axis=1), cheapest, default)


def best_fixed(
    cost: Floats,
    time: Floats,
    default: int,
    max_slowdown: float | None = None,
    risk: float = 1.0,
    allowed: Mask | bool = True,
    groups: Ints | None = None,
) -> int:
    """The one candidate for all cases with the least total cost, of those whose total time keeps the limit.

    Args:
        risk: The largest share of cases for which it may be too slow. Picks that run a risk are set beside the same.
        groups: Each case's application. In that share, the cases of one count once.
    """
    too_slow = np.where(np.isfinite(time), ~keeps_limit(time, default, max_slowdown), np.nan)
    seldom_too_slow = ~(_share(too_slow, groups) > risk + ROUNDING)
    totals = _total_ratios(cost, default), _total_ratios(time, default)
    return int(pick(*totals, default, max_slowdown, allowed=seldom_too_slow & allowed)[0])


def _total_ratios(values: Floats, default: int) -> Floats:
    """Each candidate's total over the default's, on the cases that have both. Shape (1, candidates)."""
    known = np.isfinite(values + values[:, [default]])
    return _ratio(np.where(known, values, 0).sum(axis=0), np.where(known, values[:, [default]], 0).sum(axis=0))[None]


def _share(holds: Floats, groups: Ints | None) -> Floats:
    """The mean of each column's known values, in which every group weighs the same. NaN where none is known."""
    if groups is not None:
        codes = np.unique(groups, return_inverse=True)[1]
        sums, numbers = np.zeros((2, codes.max() + 1, holds.shape[1]))
        np.add.at(sums, codes, np.nan_to_num(holds))
        np.add.at(numbers, codes, np.isfinite(holds))
        holds = _ratio(sums, numbers)
    return _ratio(np.nansum(holds, axis=0), np.isfinite(holds).sum(axis=0))


def _ratio(above: Floats, below: Floats) -> Floats:
    return above / np.where(below > 0, below, np.nan)


@dataclass(frozen=True)
class Outcome:
    """What one choice for each case came to, against the default. Costs and times are added up before dividing."""

    saving_pct: float
    slowdown_pct: float
    over_limit_pct: float  # of the cases


@dataclass(frozen=True, eq=False)
class PickScore:
    """Picks against what was measured, beside the default, one candidate for all, and hindsight."""

    cost: Floats  # in the table's own units, so that a long run weighs more than a short one
    time: Floats
    default: Ints
    picked: Ints
    fixed: Ints  # from `best_fixed`. It differs between cases where each fold chose its own
    max_slowdown: float | None = None
    allowed: Mask | bool = True  # the candidates that hindsight may pick
    groups: Ints | None = None  # as for `best_fixed`

    @cached_property
    def oracle(self) -> Ints:
        """The choice made with hindsight."""
        return pick(self.cost, self.time, self.default, self.max_slowdown, allowed=self.allowed)

    def savings_pct(self, choice: Ints) -> Floats:
        """Each case's saving, in per cent of its default's cost. For the whole, see `outcome`."""
        return 100 * (1 - taken(self.cost, choice) / taken(self.cost, self.default))

    def slowdowns_pct(self, choice: Ints) -> Floats:
        """Each case's extra time, in per cent of its default's."""
        return 100 * (taken(self.time, choice) / taken(self.time, self.default) - 1)

    def too_slow(self, choice: Ints) -> Mask:
        """The cases in which this choice broke the limit."""
        return ~keeps_limit(self.time, self.default, self.max_slowdown)[np.arange(len(choice)), choice]

    def outcome(self, choice: Ints) -> Outcome:
        """The totals of `picked`, `fixed`, `oracle` or any other choice."""
        cost = taken(self.cost, choice).sum() / taken(self.cost, self.default).sum()
        time = taken(self.time, choice).sum() / taken(self.time, self.default).sum()
        over_limit = _share(self.too_slow(choice)[:, None].astype(float), self.groups)[0]
        return Outcome(float(100 * (1 - cost)), float(100 * (time - 1)), float(100 * over_limit))
