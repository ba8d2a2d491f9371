"""All that scoring knows of a question: what to learn from, what to predict, and whose each sample is."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from perfkit.arrays import Floats, Ints, Mask, digest
from perfkit.models.fit import Training

WILDEST_MISS = 30  # in powers of ten; keeps a diverged net's error finite


@dataclass(frozen=True, eq=False)
class Samples:
    """A sample may be a run, a pair of runs or anything else with features and a log target."""

    x: Floats  # (samples, features)
    y: Floats  # log10 of the target
    is_config: Mask  # for each feature
    apps: Ints  # each sample's place in `app_names`; errors are averaged within these
    app_names: Sequence[str]
    groups: Ints  # numbered from 0; a group's applications are held out together, and are one piece of evidence
    sign: float = 1  # -1 where errors are those of the target's reciprocal, as eta's are those of the runtime

    @cached_property
    def key(self) -> str:
        """A digest of everything that a fit can depend on."""
        return digest(self.x.shape, self.x, self.y, self.is_config, self.groups)

    @cached_property
    def group_of_app(self) -> Ints:
        group = np.zeros(len(self.app_names), np.intp)
        group[self.apps] = self.groups
        return group

    def training(self, rows: Mask | slice = slice(None)) -> Training:
        return Training(self.x[rows], self.y[rows], self.groups[rows], self.is_config)

    def percent_off(self, predicted: Floats, rows: Ints | Mask | slice = slice(None)) -> Floats:
        """The signed error of predictions of the log target for those rows, on the quantity that users care about."""
        miss = np.clip(self.sign * (predicted - self.y[rows]), -WILDEST_MISS, WILDEST_MISS)
        return 100 * (10**miss - 1)

    def app_errors(self, predicted: Floats, rows: Ints | Mask | slice = slice(None)) -> Floats:
        """The mean absolute error of each application among those rows, in the order of `app_names`."""
        return mean_by(self.apps[rows], np.abs(self.percent_off(predicted, rows)))


def mean_by(codes: Ints, values: Floats) -> Floats:
    """The mean for each code that occurs, in order of code."""
    counts = np.bincount(codes)
    means: Floats = np.bincount(codes, values)[counts > 0] / counts[counts > 0]
    return means
