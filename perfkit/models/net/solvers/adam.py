"""Adam as in scikit-learn, and the parts that its variants share."""

import numpy as np

from perfkit.arrays import Floats
from perfkit.models.net.solvers.descent import RATE, Descent
from perfkit.models.net.stack import Memory

BETA1, BETA2, EPSILON = 0.9, 0.999, 1e-8


class Adam(Descent):
    summary = "Scales each weight's step by the recent size of its gradient."
    averages = ("m", "v")

    @staticmethod
    def step(weights: Floats, gradient: Floats, memory: Memory, number: int) -> None:
        # scikit-learn adds epsilon before it corrects the bias, where the variants add it after.
        m, v, work = _accumulate(gradient, memory)
        np.sqrt(v, work)
        work += EPSILON / (1 - BETA2) ** 0.5
        np.divide(m, work, work)
        work *= RATE * (1 - BETA1) / (1 - BETA1**number) * ((1 - BETA2**number) / (1 - BETA2)) ** 0.5
        weights -= work


def moments(gradient: Floats, memory: Memory, number: int) -> tuple[Floats, Floats]:
    """Take in a gradient, and give the bias-corrected m and sqrt(v) + epsilon as new arrays."""
    m, v, root = _accumulate(gradient, memory)
    np.multiply(v, (1 - BETA2) / (1 - BETA2**number), root)
    np.sqrt(root, root)
    root += EPSILON
    return m * ((1 - BETA1) / (1 - BETA1**number)), root


def _accumulate(gradient: Floats, memory: Memory) -> tuple[Floats, Floats, Floats]:
    """The two moments and a scratch array. Each is kept without its factor 1 - beta, which saves a pass."""
    m, v, squares = memory["m"], memory["v"], np.square(gradient)
    m *= BETA1
    m += gradient
    v *= BETA2
    v += squares
    return m, v, squares
