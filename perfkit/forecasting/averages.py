"""Means and medians over arrays with gaps. Where there is nothing to average they give NaN, and no warning."""

import numpy as np
import pandas as pd

from perfkit.arrays import Floats, Ints


def mean_of_known(values: Floats, axis: int = -1) -> Floats:
    known = np.isfinite(values)
    number = known.sum(axis)
    return np.where(number > 0, np.where(known, values, 0.0).sum(axis) / np.maximum(number, 1), np.nan)


def median_of_known(values: Floats) -> Floats:
    """Down the rows."""
    ordered, number = np.sort(values, axis=0), np.isfinite(values).sum(axis=0)  # NaN sorts last
    columns = np.arange(values.shape[1])
    median: Floats = (ordered[(number - 1) // 2, columns] + ordered[number // 2, columns]) / 2
    return median


def mean_of_each(values: Floats, owners: Ints) -> Floats:
    """The mean of each owner's rows, in the order of the owners' numbers."""
    means: Floats = pd.DataFrame(values).groupby(owners).mean().to_numpy(float)
    return means if values.ndim > 1 else means[:, 0]


def error_pct(forecast: Floats, truth: Floats) -> Floats:
    """The absolute percentage error of log ratios, averaged over the configurations."""
    return 100 * mean_of_known(np.abs(np.expm1(forecast - truth)))
