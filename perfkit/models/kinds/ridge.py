"""Ridge regression."""

from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np

from perfkit.arrays import Floats
from perfkit.models.defaults import RIDGE_ALPHA
from perfkit.models.member import Key, MemberSpec, SetSize, Tick
from perfkit.models.scaling import PlainEstimator, Preparation, ScaledMember, Shapes
from perfkit.models.script import MemberScript


@dataclass(frozen=True, eq=False)
class Linear(PlainEstimator):
    NAME = "linear"
    SHAPES: ClassVar[Shapes] = {"weights": (float, "inputs"), "bias": (float, "")}
    weights: Floats
    bias: Floats

    def predict(self, x: Floats) -> Floats:
        return x @ self.weights + self.bias


@dataclass(frozen=True)
class RidgeMember(ScaledMember):
    @property
    def key(self) -> Key:
        return ("ridge", self.preparation.key)

    def seconds(self, shape: SetSize) -> float:
        return 1e-3 + 1e-7 * self.preparation.rows(shape.rows) * shape.features

    def fit(self, x: Floats, y: Floats, tick: Tick) -> Linear:
        from sklearn.linear_model import Ridge

        fitted = Ridge(alpha=RIDGE_ALPHA).fit(x, y)
        return Linear(fitted.coef_, np.array(fitted.intercept_))

    def script(self, rows: int) -> MemberScript:
        line = f"predicted = Ridge(alpha={RIDGE_ALPHA}).fit(x, y).predict(new)"
        return self.preparation.around(
            MemberScript("ridge", (line,), ("from sklearn.linear_model import Ridge",)), rows
        )


def member_for(spec: MemberSpec) -> RidgeMember:
    # Ridge predicts the same at any scale of the target.
    return RidgeMember(replace(Preparation.of(spec), standardise=False))
