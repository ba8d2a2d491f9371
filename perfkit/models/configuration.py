"""A model with no counters: the training runs' median at the same configuration."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from perfkit.arrays import Floats, Ints


@dataclass(frozen=True, eq=False)
class ConfigurationMedians:
    setups: Floats  # (configurations, configuration features)
    medians: Floats
    otherwise: float  # for a configuration that is not listed

    @classmethod
    def fit(cls, config: Floats, y: Floats, groups: Ints, *, fewest_apps: int = 1) -> Self:
        """Lists the configurations that at least `fewest_apps` applications ran."""
        setups, setup = np.unique(_comparable(config), axis=0, return_inverse=True)
        apps = np.bincount(np.unique(setup * (groups.max() + 1) + groups) // (groups.max() + 1))
        medians = np.array(pd.Series(y).groupby(setup).median(), dtype=float)
        return cls(setups[apps >= fewest_apps], medians[apps >= fewest_apps], float(np.median(y)))

    def predict(self, config: Floats) -> Floats:
        known = dict(zip(map(tuple, self.setups.tolist()), self.medians.tolist(), strict=True))
        return np.array([known.get(tuple(row), self.otherwise) for row in _comparable(config).tolist()])


def _comparable(config: Floats) -> Floats:
    return np.nan_to_num(config, nan=np.finfo(float).min)
