"""Features -> model inputs. Every number used comes from the training runs."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from perfkit.arrays import Floats, Mask
from perfkit.models.defaults import TYPICAL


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
    squashed: Floats = np.sign(x) * np.log1p(np.abs(x))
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

    @classmethod
    def fit(cls, x: Floats, steps: Steps) -> Self:
        kept = np.fmin.reduce(x, axis=0) < np.fmax.reduce(x, axis=0)
        x = x[:, kept]
        unit = log_units(x, steps.rescale)
        x = signed_log1p(x / unit) if steps.log1p else x
        fill, flagged = column_medians(x), (np.isnan(x).sum(axis=0) > 0) & steps.indicators
        x = _filled(x, fill, flagged)
        sd = x.std(axis=0)
        sd[sd == 0] = 1.0
        return cls(steps, kept, unit, fill, flagged, x.min(axis=0), x.max(axis=0), x.mean(axis=0), sd)

    def transform(self, x: Floats) -> Floats:
        """The inputs, of shape (runs, inputs), for raw features of shape (runs, features)."""
        x = x[:, self.kept]
        x = _filled(signed_log1p(x / self.unit) if self.steps.log1p else x, self.fill, self.flagged)
        if self.steps.clip:
            x = x.clip(self.low, self.high)
        return (x - self.mean) / self.sd


def _filled(x: Floats, fill: Floats, flagged: Mask) -> Floats:
    if not x.shape[1]:  # a model needs one input, even where nothing varies
        return np.zeros((len(x), 1))
    missing = np.isnan(x)
    return np.hstack([np.where(missing, fill, x), missing[:, flagged]])
