"""A model with no counters: the training runs' median at the same configuration."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from perfkit.arrays import Floats, Ints, Mask
from perfkit.models.training_set import order_of_codes


@dataclass(frozen=True, eq=False)
class ConfigurationMedians:
    """The median log target at each configuration that training had."""

    setups: Floats  # (configurations, configuration features); model files hold it under this name
    medians: Floats
    otherwise: float  # for a configuration that is not listed
    interpolates: bool = False  # unless it lies between listed ones, or beyond them

    @classmethod
    def fit(cls, config: Floats, y: Floats, groups: Ints, *, fewest_apps: int = 1) -> Self:
        """The medians at the configurations that at least `fewest_apps` applications ran."""
        known = Configurations.of(config, groups, fewest_apps)
        return cls(known.setups[known.listed], known.medians(y)[known.listed], median(y))

    def predict(self, config: Floats) -> Floats:
        """The log target for each row of `config`, which has the shape (runs, configuration features)."""
        listed = len(self.setups)
        distinct, ids = _distinct(np.vstack([self.setups, _comparable(config)]))
        values = np.full(len(distinct), self.otherwise)
        values[ids[:listed]] = self.medians
        if self.interpolates and 0 < listed < len(distinct):
            new = np.bincount(ids[:listed], minlength=len(distinct)) == 0
            values[new] = self._between(distinct[new])
        return values[ids[listed:]]

    def _between(self, config: Floats) -> Floats:
        """Medians for unlisted configurations: linear between the neighbouring levels, and flat beyond the last."""
        nearness = np.ones((len(config), len(self.setups)))
        for listed, wanted in zip(self.setups.T, config.T, strict=True):
            levels, level = np.unique(listed, return_inverse=True)
            place = np.interp(wanted, levels, np.arange(len(levels)))
            nearness *= (1 - np.abs(place[:, None] - level)).clip(0)
        total = nearness.sum(axis=1)
        return np.where(total > 0, (nearness * self.medians).sum(axis=1) / total.clip(1e-300), self.otherwise)


@dataclass(frozen=True, eq=False)
class Configurations:
    """Which training run had which configuration."""

    setups: Floats
    ids: Ints  # each run's row in `setups`
    listed: Mask  # the setups that enough applications ran

    @classmethod
    def of(cls, config: Floats, groups: Ints, fewest_apps: int) -> Self:
        setups, ids = _distinct(_comparable(config))
        # One number for each pair of a configuration and an application, to count the applications that ran each.
        base = groups.max() + 1
        pairs = np.sort(ids * base + groups)
        return cls(setups, ids, np.bincount(pairs[np.diff(pairs, prepend=-1) > 0] // base) >= fewest_apps)

    def medians(self, y: Floats) -> Floats:
        """The median of `y` for each row of `setups`. One that is not listed gets the median of all runs."""
        rising = np.argsort(y)
        ordered, runs = y[rising[order_of_codes(self.ids[rising])]], np.bincount(self.ids)
        first = np.cumsum(runs) - runs
        medians: Floats = (ordered[first + (runs - 1) // 2] + ordered[first + runs // 2]) / 2
        if self.listed.all():
            return medians
        return np.where(self.listed, medians, median(y))

    def interpolating(self, y: Floats) -> ConfigurationMedians:
        """The medians of `y`, which interpolate only in a sweep, where most runs share their configurations."""
        is_sweep = bool(self.listed[self.ids].mean() > 0.5)
        medians = self.medians(y)[self.listed]
        return ConfigurationMedians(self.setups[self.listed], medians, median(y), is_sweep)


def median(values: Floats) -> float:
    """np.median of finite values, without its overhead, which outweighs the work on a few thousand."""
    ordered = np.sort(values)
    return float((ordered[(len(values) - 1) // 2] + ordered[len(values) // 2]) / 2)


def _distinct(rows: Floats) -> tuple[Floats, Ints]:
    """np.unique along the rows, with its inverse, but several times faster."""
    order = np.lexsort(rows.T[::-1]) if rows.shape[1] else np.arange(len(rows))
    ordered = rows.take(order, axis=0)
    is_first = np.arange(len(rows)) == 0
    for column in ordered.T:
        is_first[1:] |= column[1:] != column[:-1]
    ids = np.empty(len(rows), np.intp)
    ids[order] = np.cumsum(is_first) - 1
    return ordered[is_first], ids


def _comparable(config: Floats) -> Floats:
    """The same values, with each NaN replaced by a number that no run has, since NaN equals nothing."""
    return np.where(np.isnan(config), np.finfo(float).min, config)
