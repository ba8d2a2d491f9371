"""The median at the run's configuration, as a member: what a blend falls back on where counters do not carry over."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from perfkit.models import script
from perfkit.models.configuration import Configurations
from perfkit.models.kinds.ridge import Linear
from perfkit.models.member import Key, MemberSpec, SetSize, Tick
from perfkit.models.preprocess import Preprocessor, Steps
from perfkit.models.scaling import Preparation, ScaledFit, Scaling
from perfkit.models.script import MemberScript
from perfkit.models.training_set import TrainingSet

NO_STEPS = Steps(log1p=False, rescale=False, indicators=False, clip=False)


@dataclass(frozen=True)
class MedianMember:
    preparation: Preparation

    @property
    def key(self) -> Key:
        return ("interpolated median", self.preparation.key)

    def seconds(self, shape: SetSize) -> float:
        return 5e-4 + 5e-7 * shape.rows

    def fit_many(self, sets: Sequence[TrainingSet], tick: Tick) -> list[ScaledFit]:
        return [_fit(training) for training in sets]

    def script(self, rows: int) -> MemberScript:
        lines = ("return between(x, y, groups, new)",)
        helpers = (script.USUAL, script.BETWEEN)
        return MemberScript("configuration_median", lines, helpers=helpers, in_order=self.preparation.in_order)


def _fit(training: TrainingSet) -> ScaledFit:
    """The medians, in the form that model files hold: with an estimator that has no inputs and adds nothing."""
    known = Configurations.of(training.x[:, training.is_config], training.groups, fewest_apps=2)
    no_features = Preprocessor.fit(np.zeros((1, training.x.shape[1])), NO_STEPS)
    scaling = Scaling(no_features, training.is_config, known.interpolating(training.y), 0.0, 1.0)
    return ScaledFit(scaling, Linear(np.zeros(1), np.array(0.0)))


def member_for(spec: MemberSpec) -> MedianMember:
    return MedianMember(replace(Preparation.of(spec), steps=NO_STEPS, standardise=False))
