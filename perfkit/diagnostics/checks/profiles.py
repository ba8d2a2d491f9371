"""How alike applications are in their counters. This describes the table, and no model is fitted on it."""

import numpy as np
import pandas as pd

from perfkit.arrays import Floats, Ints
from perfkit.models.preprocess import log_units, signed_log1p
from perfkit.runs import Runs
from perfkit.runs.build import remembered

MOST_APPS = 3000  # distances take memory that grows with its square


@remembered
def log_features(runs: Runs) -> Floats:
    return logged(runs.x)


def logged(x: Floats) -> Floats:
    return signed_log1p(x / log_units(x, rescale=True))


@remembered
def distances(runs: Runs) -> Floats | None:
    return distances_between(log_features(runs)[:, ~runs.is_config], runs.app_codes)


def distances_between(logs: Floats, app_codes: Ints) -> Floats | None:
    """Distances (apps, apps) between median counter features. The typical pair is 1 apart, the diagonal infinite."""
    frame = pd.DataFrame(logs)
    if frame.empty or not 2 <= len(np.unique(app_codes)) <= MOST_APPS:
        return None
    medians = ((frame - frame.mean()) / frame.std()).groupby(app_codes).median()
    apart = apart_where_known(medians.to_numpy(float))
    np.fill_diagonal(apart, np.inf)
    known = apart[np.isfinite(apart)]
    return apart / (float(np.median(known)) or 1.0) if len(known) else None


def apart_where_known(x: Floats) -> Floats:
    """Distances between rows, from the columns that both have, scaled up to all. Infinite where they share none.

    scikit-learn's `nan_euclidean_distances` is the same, but loading it would delay a page by a second.
    """
    known = np.isfinite(x)
    values, has = np.where(known, x, 0.0), known.astype(float)
    squares, shared = values**2 @ has.T, has @ has.T
    sums = (squares + squares.T - 2 * values @ values.T).clip(0)
    return np.where(shared > 0, np.sqrt(sums * x.shape[1] / shared.clip(1)), np.inf)
