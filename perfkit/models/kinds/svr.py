"""Support-vector regression with a radial kernel."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from perfkit.arrays import Floats
from perfkit.models.defaults import SVR_C, SVR_EPSILON, SVR_GAMMA, SVR_TOLERANCE
from perfkit.models.member import Key, MemberSpec, SetSize, Tick
from perfkit.models.scaling import PlainEstimator, Preparation, ScaledMember, Shapes
from perfkit.models.script import MemberScript


@dataclass(frozen=True, eq=False)
class Kernels(PlainEstimator):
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
        total: Floats = radial(x, self.centres, float(self.gamma)) @ self.weights + self.bias
        return total


def radial(x: Floats, centres: Floats, gamma: float) -> Floats:
    """The kernel, of shape (runs, centres). It is worked out in place, since new arrays cost more than the sums."""
    values: Floats = -2 * x @ centres.T
    values += np.vecdot(x, x)[:, None]
    values += np.vecdot(centres, centres)
    np.maximum(values, 0, out=values)
    values *= -gamma
    np.exp(values, out=values)
    return values


# `radial`, for an exported script. With rbf_kernel's rounding, the solver would stop at another point.
RADIAL = '''\
def radial(x, centres, gamma):
    """The radial kernel, rounded just as perfkit's is: its last digit breaks the ties between the solver's steps."""
    squared = -2 * x @ centres.T + np.vecdot(x, x)[:, None] + np.vecdot(centres, centres)
    return np.exp(-gamma * squared.clip(0))
'''


@dataclass(frozen=True)
class SvrMember(ScaledMember):
    @property
    def key(self) -> Key:
        return ("svr", self.preparation.key)

    def seconds(self, shape: SetSize) -> float:
        return 2e-3 + 2e-9 * self.preparation.rows(shape.rows) ** 2 * shape.features

    def fit(self, x: Floats, y: Floats, tick: Tick) -> Kernels:
        import sklearn
        from sklearn.svm import SVR

        gamma = SVR_GAMMA / x.shape[1]
        svr = SVR(kernel="precomputed", C=SVR_C, epsilon=SVR_EPSILON, tol=SVR_TOLERANCE)
        with sklearn.config_context(skip_parameter_validation=True, assume_finite=True):
            svr.fit(radial(x, x, gamma), y)
        return Kernels(x[svr.support_], svr.dual_coef_[0], np.array(gamma), np.array(svr.intercept_[0]))

    def script(self, rows: int) -> MemberScript:
        lines = (
            f"x, new = [radial(runs, x, gamma={SVR_GAMMA} / x.shape[1]) for runs in (x, new)]",
            f'model = SVR(kernel="precomputed", C={SVR_C}, epsilon={SVR_EPSILON}, tol={SVR_TOLERANCE})',
            "predicted = model.fit(x, y).predict(new)",
        )
        imports = ("from sklearn.svm import SVR",)
        return self.preparation.around(MemberScript("support_vectors", lines, imports, (RADIAL,)), rows)


def member_for(spec: MemberSpec) -> SvrMember:
    return SvrMember(Preparation.of(spec))
