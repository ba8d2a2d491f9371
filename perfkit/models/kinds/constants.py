"""Members that use no counters. They are the baselines, so they are not offered as model families."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from perfkit.arrays import Floats, Mask
from perfkit.models.configuration import ConfigurationMedians
from perfkit.models.member import Fitted, Key, SetSize, Tick
from perfkit.models.training_set import TrainingSet


@dataclass(frozen=True)
class Constant(Fitted):
    value: float

    def predict(self, x: Floats) -> Floats:
        return np.full(len(x), self.value)


@dataclass(frozen=True, eq=False)
class ByConfiguration(Fitted):
    medians: ConfigurationMedians
    is_config: Mask

    def predict(self, x: Floats) -> Floats:
        return self.medians.predict(x[:, self.is_config])


class _WithoutCounters(ABC):
    def seconds(self, shape: SetSize) -> float:
        return 1e-4 + 1e-7 * shape.rows

    def fit_many(self, sets: Sequence[TrainingSet], tick: Tick) -> list[Fitted]:
        return [self.fit(training) for training in sets]

    @abstractmethod
    def fit(self, training: TrainingSet) -> Fitted: ...


@dataclass(frozen=True)
class Median(_WithoutCounters):
    @property
    def key(self) -> Key:
        return ("median",)

    def fit(self, training: TrainingSet) -> Fitted:
        return Constant(float(np.median(training.y)))


@dataclass(frozen=True)
class Mean(_WithoutCounters):
    @property
    def key(self) -> Key:
        return ("mean",)

    def fit(self, training: TrainingSet) -> Fitted:
        return Constant(float(training.y.mean()))


@dataclass(frozen=True)
class ConfigurationMedian(_WithoutCounters):
    """The median of the training runs at the same configuration, or of all of them where there are none."""

    @property
    def key(self) -> Key:
        return ("configuration median",)

    def fit(self, training: TrainingSet) -> Fitted:
        medians = ConfigurationMedians.fit(training.x[:, training.is_config], training.y, training.groups)
        return ByConfiguration(medians, training.is_config)
