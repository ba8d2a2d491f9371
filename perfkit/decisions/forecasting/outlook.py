"""One case's forecast as log ratios, with the training cases' errors under the same given runs.

Intervals and the margins of picks both come from those errors, so they need no further fit.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from perfkit.arrays import Floats, Ints
from perfkit.decisions.forecasting.curves import Curves
from perfkit.decisions.forecasting.fitting import Fit
from perfkit.decisions.forecasting.method import Estimate, corrected
from perfkit.decisions.forecasting.quantities import mean_of_known, with_derived
from perfkit.engine.intervals import half_widths

Ratios = dict[str, Floats]


@dataclass(frozen=True, eq=False)
class Outlook:
    curves: Curves
    origin: int
    fit: Fit
    row: int  # of the fit
    given: Ratios  # of the learnt quantities; NaN but at the given runs

    @cached_property
    def groups(self) -> Ints:
        return self.curves.groups[self.fit.training]

    @cached_property
    def inner_truth(self) -> Ratios:
        training = self.curves.only(self.fit.training)
        return self._derived(training.ratios(self.origin))

    @cached_property
    def forecast(self) -> Ratios:
        return self._derived({name: self._corrected(name, one.forecast) for name, one in self.fit.learnt.items()})

    @cached_property
    def typical(self) -> Ratios:
        """The typical curve, corrected by the same runs."""
        return self._derived({name: self._corrected(name, one.typical) for name, one in self.fit.learnt.items()})

    @cached_property
    def inner(self) -> Ratios:
        """Each training case's forecast, had it been held out with runs at the same configurations given."""
        inner = {}
        for name, learnt in self.fit.learnt.items():
            inner[name], is_given = learnt.forecast.inner.copy(), np.isfinite(self.given[name])
            if is_given.sum() > 1:
                truth = self.inner_truth[name]
                residuals = truth - learnt.forecast.inner
                for case, group in enumerate(self.groups):
                    others, given = residuals[self.groups != group], np.where(is_given, truth[case], np.nan)
                    inner[name][case] = corrected(self.curves.grid, self.origin, others, inner[name][case], given)
        return self._derived(inner)

    def _corrected(self, name: str, estimate: Estimate) -> Floats:
        residuals = self.inner_truth[name] - estimate.inner
        return corrected(self.curves.grid, self.origin, residuals, estimate.curves[self.row], self.given[name])

    def _derived(self, ratios: Ratios) -> Ratios:
        return with_derived(ratios, self.curves.core_ratios(self.origin))

    def misses(self, quantity: str) -> Floats:
        return np.abs(self.inner_truth[quantity] - self.inner[quantity])

    def usual_miss(self, quantity: str) -> Floats:
        """For each configuration. It is zero at a given run."""
        return mean_of_known(self.misses(quantity), axis=0)

    def half_width(self, quantity: str, coverage: int) -> Floats:
        """The usual miss, times what covers that share of the training cases. NaN if they are too few to tell."""
        misses, usual = self.misses(quantity), self.usual_miss(quantity)
        # A new case has no part in the usual miss, so a training case is measured against the others' too.
        number = np.isfinite(misses).sum(axis=0)
        of_others = (usual * number - misses) / np.maximum(number - 1, 1)
        cases, places = np.nonzero(of_others > 1e-9)
        if not len(cases):
            return np.where(usual <= 1e-9, 0.0, np.nan)
        factors = half_widths(misses[cases, places] / of_others[cases, places], self.groups[cases])
        return usual * (factors[coverage - 1] if coverage <= len(factors) else np.nan)
