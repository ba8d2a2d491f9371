"""Features -> model inputs. Every number used comes from the training runs."""

import threading
from dataclasses import dataclass, replace

import numpy as np
from cachetools import LRUCache, cached

from perfkit.arrays import Floats, Mask, digest
from perfkit.models.defaults import TYPICAL

FIT_BYTES = 4 * 2**20  # for recent preprocessors, in each process


@dataclass(frozen=True)
class Steps:
    """The optional steps of preprocessing, named as in ModelSettings."""

    log1p: bool
    rescale: bool
    indicators: bool
    clip: bool

    def stored(self) -> dict[str, bool]:
        """The steps by name, as model files and the keys of stored results hold them."""
        return {"log1p": self.log1p, "rescale": self.rescale, "indicators": self.indicators, "clip": self.clip}


def signed_log1p(x: Floats) -> Floats:
    """log1p, mirrored for negative values so that it is defined everywhere."""
    squashed: Floats = np.copysign(np.log1p(np.abs(x)), x)
    return squashed


def column_medians(x: Floats) -> Floats:
    """Each column's median, ignoring NaN. NaN for an empty column. Much faster than np.nanmedian on small tables."""
    ordered, present = np.sort(x, axis=0), np.isfinite(x).sum(axis=0)
    columns = np.arange(x.shape[1])
    medians: Floats = (ordered[(present - 1) // 2, columns] + ordered[present // 2, columns]) / 2
    return medians


def log_units(x: Floats, rescale: bool) -> Floats:
    """What each feature is divided by before log1p."""
    if not rescale:
        return np.ones(x.shape[1])
    return np.nan_to_num(column_medians(np.where(x == 0, np.nan, np.abs(x))) / TYPICAL, nan=1.0)


@dataclass(frozen=True, eq=False)
class Preprocessor:
    """Drops constant features, takes logarithms, fills and flags gaps, clips, and standardises."""

    steps: Steps
    kept: Mask  # features that vary in training; the arrays below are for these
    unit: Floats
    fill: Floats
    flagged: Mask  # features that get an indicator
    # For the filled features followed by the indicators:
    low: Floats
    high: Floats
    mean: Floats
    sd: Floats

    @staticmethod
    def fit(x: Floats, steps: Steps) -> "Preprocessor":
        # Clipping is not fitted, so members that differ only in that share the rest.
        fitted = _fit(x, steps)
        if fitted.steps == steps:
            return fitted
        return replace(fitted, steps=steps)

    def transform(self, x: Floats) -> Floats:
        """The inputs, of shape (runs, inputs), for raw features of shape (runs, features)."""
        x = x[:, self.kept]
        x = _filled(signed_log1p(x / self.unit) if self.steps.log1p else x, self.fill, self.flagged)
        if self.steps.clip:
            x = np.minimum(np.maximum(x, self.low), self.high)  # quicker than `clip` on a few rows
        return (x - self.mean) / self.sd


@cached(
    LRUCache(FIT_BYTES, getsizeof=lambda fitted: 2000 + 6 * fitted.mean.nbytes + fitted.kept.nbytes),
    key=lambda x, steps: (digest(x.shape, x), steps.log1p, steps.rescale, steps.indicators),
    lock=threading.Lock(),
)
def _fit(x: Floats, steps: Steps) -> Preprocessor:
    """It is cached because the members of a blend are given the same rows, unless those are thinned."""
    kept = np.fmin.reduce(x, axis=0) < np.fmax.reduce(x, axis=0)
    x = x[:, kept]
    unit = log_units(x, steps.rescale)
    x = signed_log1p(x / unit) if steps.log1p else x
    fill, flagged = column_medians(x), (np.isnan(x).sum(axis=0) > 0) & steps.indicators
    x = _filled(x, fill, flagged)
    sd = x.std(axis=0)
    sd[sd == 0] = 1.0
    return Preprocessor(steps, kept, unit, fill, flagged, x.min(axis=0), x.max(axis=0), x.mean(axis=0), sd)


def _filled(x: Floats, fill: Floats, flagged: Mask) -> Floats:
    if not x.shape[1]:  # a model needs one input, even where nothing varies
        return np.zeros((len(x), 1))
    missing = np.isnan(x)
    if not missing.any() and not flagged.any():
        return np.ascontiguousarray(x)  # as below: the layout decides how sums are rounded
    return np.hstack([np.where(missing, fill, x), missing[:, flagged]])
