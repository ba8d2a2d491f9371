"""A model with no counters: the training runs' median at the same configuration."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from perfkit.arrays import Floats, Ints


@dataclass(frozen=True, eq=False)
class ConfigurationMedians:
    setups: Floats  # (configurations, configuration features); model files hold it under this name
    medians: Floats
    otherwise: float  # for a configuration that is not listed

    @classmethod
    def fit(cls, config: Floats, y: Floats, groups: Ints, *, fewest_apps: int = 1) -> Self:
        """Lists the configurations that at least `fewest_apps` applications ran."""
        configurations, configuration_id = np.unique(_comparable(config), axis=0, return_inverse=True)
        # One number for each pair of a configuration and an application, to count the applications that ran each.
        base = groups.max() + 1
        pairs = np.unique(configuration_id * base + groups)
        listed = np.bincount(pairs // base) >= fewest_apps
        medians = np.array(pd.Series(y).groupby(configuration_id).median(), dtype=float)
        return cls(configurations[listed], medians[listed], float(np.median(y)))

    def predict(self, config: Floats) -> Floats:
        known = dict(zip(map(tuple, self.setups.tolist()), self.medians.tolist(), strict=True))
        return np.array([known.get(tuple(row), self.otherwise) for row in _comparable(config).tolist()])


def _comparable(config: Floats) -> Floats:
    """NaN equals nothing, so a missing value becomes a number that no run has."""
    return np.nan_to_num(config, nan=np.finfo(float).min)
