"""Support-vector regression with a radial kernel."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from sklearn.svm import SVR

from perfkit.arrays import Floats
from perfkit.models.member import Key, ModelKind, Request, Shape, Tick
from perfkit.models.plain import Estimator, Plain, Shapes
from perfkit.models.scaling import Preparation, ScaledMember
from perfkit.models.script import Script
from perfkit.recipes.recipe import SvrRules


@dataclass(frozen=True, eq=False)
class Kernels(Plain):
    """A weighted sum of radial basis functions. A flat target leaves none."""

    NAME = "kernels"
    SHAPES: ClassVar[Shapes] = {
        "centres": (float, "centres inputs"),
        "weights": (float, "centres"),
        "gamma": (float, ""),
        "bias": (float, ""),
    }
    LONGEST: ClassVar[dict[str, int]] = {"centres": 20_000}
    centres: Floats
    weights: Floats
    gamma: Floats
    bias: Floats

    def predict(self, x: Floats) -> Floats:
        squared = np.vecdot(x, x)[:, None] - 2 * x @ self.centres.T + np.vecdot(self.centres, self.centres)
        total: Floats = np.exp(-self.gamma * squared.clip(0)) @ self.weights + self.bias
        return total


@dataclass(frozen=True, eq=False)
class SupportVectors(Estimator):
    """Scores are scikit-learn's own predictions, from which those of Kernels differ by rounding."""

    fitted: SVR

    def predict(self, x: Floats) -> Floats:
        predicted: Floats = self.fitted.predict(x)
        return predicted

    def to_plain(self) -> Kernels:
        svr = self.fitted
        return Kernels(svr.support_vectors_, svr.dual_coef_[0], np.array(float(svr.gamma)), np.array(svr.intercept_[0]))


@dataclass(frozen=True)
class SvrMember(ScaledMember):
    rules: SvrRules

    @property
    def key(self) -> Key:
        return ("svr", self.preparation.key, self.rules.c, self.rules.epsilon, self.rules.gamma)

    def seconds(self, shape: Shape) -> float:
        return 2e-3 + 2e-9 * self.preparation.rows(shape.rows) ** 2 * shape.features

    def fit(self, x: Floats, y: Floats, tick: Tick) -> SupportVectors:
        svr = SVR(C=self.rules.c, epsilon=self.rules.epsilon, gamma=self.rules.gamma / x.shape[1])
        return SupportVectors(svr.fit(x, y))

    def script(self, rows: int) -> Script:
        lines = (
            f"model = SVR(C={self.rules.c}, epsilon={self.rules.epsilon}, gamma={self.rules.gamma} / x.shape[1])",
            "predicted = model.fit(x, y).predict(new)",
        )
        return self.preparation.around(Script("support_vectors", lines, ("from sklearn.svm import SVR",)), rows)


def _member(request: Request) -> SvrMember:
    return SvrMember(Preparation.of(request), request.recipe.svr)


KIND = ModelKind("svr", "support vectors", _member, Kernels)
