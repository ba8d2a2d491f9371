"""One case's forecast as log ratios, with the training cases' errors under the same given runs.

Intervals and the margins of picks both come from those errors, so they need no further fit.
"""

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from functools import cached_property
from typing import TypeVar, cast

import numpy as np

from perfkit.arrays import Floats, Ints
from perfkit.decisions.forecasting.curves import Curves, with_derived
from perfkit.decisions.forecasting.method import Estimate, corrected, further_places, pulls
from perfkit.decisions.forecasting.task import Fit
from perfkit.engine.intervals import half_widths, ranges_outside, widening_for
from perfkit.engine.task import mean_of_known

Ratios = dict[str, Floats]
T = TypeVar("T")


def excess(seen: Floats, features: Floats) -> Floats:
    """How many training ranges each feature of a run is outside that range. The last, its length, may be anything."""
    return ranges_outside(features[:-1], np.fmin.reduce(seen)[:-1], np.fmax.reduce(seen)[:-1])


def widening(seen: Floats, features: Floats) -> float:
    """The factor on the intervals of a run with these features."""
    return float(widening_for(excess(seen, features)))


@dataclass(frozen=True, eq=False)
class CaseRatios:
    """Ratios are natural logs against the run at `origin`. The last axis of every array is the configuration."""

    curves: Curves
    origin: int
    fit: Fit
    row: int  # of the fit
    given: Ratios  # of the learnt quantities; NaN but at the given runs
    wider: float = 1.0  # the factor on its intervals, for a run far from training

    def once(self, key: Hashable, work: Callable[[], T]) -> T:
        """`work()`, done once for all the fit's cases that are given the same configurations.

        Anything that takes a pass over the training cases belongs here, or time would grow with the square of their
        number. `key` names the work, and all else that it depends on.
        """
        return self._once_for_all((key, *(np.isfinite(given).tobytes() for given in self.given.values())), work)

    def _once_for_all(self, key: Hashable, work: Callable[[], T]) -> T:
        key = (self.curves, self.origin, key)
        if key not in self.fit.shared:
            self.fit.shared[key] = work()
        return cast(T, self.fit.shared[key])

    @property
    def groups(self) -> Ints:
        """The group of each training case."""
        return self._once_for_all("groups", lambda: self.curves.groups[self.fit.training])

    @property
    def inner_truth(self) -> Ratios:
        """The training cases' measured ratios."""

        def work() -> Ratios:
            ratios = self.curves.ratios(self.origin)
            return self._derived({name: values[self.fit.training] for name, values in ratios.items()})

        return self._once_for_all("truth", work)

    @cached_property
    def forecast(self) -> Ratios:
        """This case's ratios, corrected by its given runs."""
        return self._derived({name: self._corrected(name, one.forecast) for name, one in self.fit.learnt.items()})

    @cached_property
    def typical(self) -> Ratios:
        """The typical curve, corrected by the same runs."""
        return self._derived({name: self._corrected(name, one.typical) for name, one in self.fit.learnt.items()})

    @property
    def inner(self) -> Ratios:
        """Each training case's forecast, had it been held out with runs at the same configurations given."""
        return self.once("inner", self._inner)

    def _inner(self) -> Ratios:
        inner = {}
        for name, learnt in self.fit.learnt.items():
            inner[name], is_given = learnt.forecast.inner.copy(), np.isfinite(self.given[name])
            if is_given.sum() > 1:
                truth = self.inner_truth[name]
                residuals = truth - learnt.forecast.inner
                for case, group in enumerate(self.groups):
                    others, given = residuals[self.groups != group], np.where(is_given, truth[case], np.nan)
                    places = further_places(self.origin, inner[name][case], given)
                    pull = pulls(self.curves.grid, self.origin, others, places)
                    inner[name][case] = corrected(inner[name][case], given, places, pull)
        return self._derived(inner)

    def _corrected(self, name: str, estimate: Estimate) -> Floats:
        forecast, given = estimate.curves[self.row], self.given[name]
        places = further_places(self.origin, forecast, given)
        pull = self._once_for_all(
            (estimate, places),
            lambda: pulls(self.curves.grid, self.origin, self.inner_truth[name] - estimate.inner, places),
        )
        return corrected(forecast, given, places, pull)

    def _derived(self, ratios: Ratios) -> Ratios:
        return with_derived(ratios, self.curves.core_ratios(self.origin))

    def misses(self, quantity: str) -> Floats:
        """The absolute errors in inner validation, in log units. Shape (training cases, configurations)."""
        return np.abs(self.inner_truth[quantity] - self.inner[quantity])

    def mean_miss(self, quantity: str) -> Floats:
        """The mean of `misses` at each configuration. It is zero at a given run."""
        return self.once(("mean miss", quantity), lambda: mean_of_known(self.misses(quantity), axis=0))

    def half_width(self, quantity: str, coverage: int) -> Floats:
        """Half-width of the prediction interval at each configuration, in log units. NaN with too few groups."""
        return self.wider * self.once(("half width", quantity, coverage), lambda: self._half_width(quantity, coverage))

    def _half_width(self, quantity: str, coverage: int) -> Floats:
        misses, usual = self.misses(quantity), self.mean_miss(quantity)
        # A new case has no part in the mean miss, so a training case is measured against the other groups' too.
        known, group = np.isfinite(misses), np.unique(self.groups, return_inverse=True)[1]
        totals, numbers = np.zeros((2, group.max() + 1, len(usual)))
        np.add.at(totals, group, np.where(known, misses, 0))
        np.add.at(numbers, group, known.astype(float))
        others = (totals.sum(axis=0) - totals) / np.maximum(numbers.sum(axis=0) - numbers, 1)
        of_others = np.where(known, others[group], np.nan)
        cases, places = np.nonzero(of_others > 1e-9)
        if not len(cases):
            return np.where(usual <= 1e-9, 0.0, np.nan)
        factors = half_widths(misses[cases, places] / of_others[cases, places], self.groups[cases])
        if coverage > len(factors):
            return np.full(len(usual), np.nan)
        return usual * factors[coverage - 1]
