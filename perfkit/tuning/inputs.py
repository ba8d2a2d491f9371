"""Problems' features -> model inputs. Every number and level used comes from the training problems."""

from itertools import combinations

import numpy as np
import pandas as pd

from perfkit.arrays import Floats, Mask
from perfkit.models.preprocess import Preprocessor, Steps
from perfkit.runs.roles import MOST_LEVELS

STEPS = Steps(log1p=True, rescale=True, indicators=True, clip=True)
MOST_SIZES = 6  # which give 15 ratios; with more, the user has made features of their own


def model_inputs(training: pd.DataFrame, new: pd.DataFrame) -> tuple[Floats, Floats]:
    """The features and the ratios between sizes, scaled.

    Which candidate wins usually depends on a ratio, such as non-zeros per row, and trees cannot divide.
    """
    numbers = [name for name in training if training[name].dtype.kind == "f"]
    sizes = [name for name in numbers if _is_size(training[name])]
    pairs = list(combinations(sizes, 2)) if len(sizes) <= MOST_SIZES else []
    levels = [
        (name, level)
        for name in training
        if name not in numbers
        for level in training[name].value_counts().index[:MOST_LEVELS]
    ]

    def matrix(features: pd.DataFrame) -> Floats:
        columns = [features[name] for name in numbers]
        columns += [features[above] / features[below] for above, below in pairs]
        columns += [features[name] == level for name, level in levels]
        x = np.array(columns, dtype=float).reshape(len(columns), len(features)).T
        return np.where(np.isfinite(x), x, np.nan)

    x = matrix(training)
    scaling = Preprocessor.fit(x, STEPS)
    return scaling.transform(x), scaling.transform(matrix(new))


def _is_size(values: "pd.Series[float]") -> bool:
    """Whole numbers, never negative, over more than a decade."""
    values = values.dropna()
    return bool((values % 1 == 0).all() and values.min() >= 0 and values.max() > 10 * max(1.0, values.min()))


def unfamiliar(training: pd.DataFrame, new: pd.DataFrame) -> dict[str, Mask]:
    """For each feature, the new problems where it is missing or unlike any in training."""
    found = {}
    for name, known in training.items():
        if known.dtype.kind == "f":
            familiar = new[name].between(known.min(), known.max())
        else:
            familiar = new[name].isin(known.dropna())
        found[str(name)] = ~familiar.to_numpy(bool)
    return found
