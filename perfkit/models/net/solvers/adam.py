"""Adam and its variants."""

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


DECAY = 0.01


class AdamW(Descent):
    """AdamW: Adam, with weight decay applied to the weights and not through the gradient."""

    summary = "Adam, and each step also shrinks the weights directly (decay 0.01)."
    averages = ("m", "v")

    @staticmethod
    def step(weights: Floats, gradient: Floats, memory: Memory, number: int) -> None:
        m, root = moments(gradient, memory, number)
        weights *= 1 - RATE * DECAY
        weights -= RATE * m / root


BETA3, MIX = 0.9999, 5.0


class AdEMAMix(Descent):
    """AdEMAMix: Adam, with a second and much slower average of the gradient."""

    summary = "Adam, plus 5 times a slow average of the gradient (beta 0.9999)."
    averages = ("m", "v", "slow")

    @staticmethod
    def step(weights: Floats, gradient: Floats, memory: Memory, number: int) -> None:
        m, root = moments(gradient, memory, number)
        slow = memory["slow"]
        slow *= BETA3
        slow += (1 - BETA3) * gradient
        weights -= RATE * (m + MIX * slow) / root


TINY = 1e-300  # makes 0 log 0 and 0 / 0 come out as 0


class BgeAdam(Descent):
    """BGE-Adam, as in the trustformers-optim crate: the gradient's entropy weighs it and sets the betas."""

    summary = "AdamW, with the gradient and both betas adjusted by how evenly the gradient is spread."
    averages = ("m", "v")

    @staticmethod
    def step(weights: Floats, gradient: Floats, memory: Memory, number: int) -> None:
        share = np.abs(gradient)
        share /= share.sum(axis=1, keepdims=True) + TINY
        entropy = -np.vecdot(share, np.log(share + TINY))[:, None]
        weighted = gradient * np.exp(-0.1 * entropy * share)
        beta1 = np.clip(BETA1 * (1 + 0.05 * entropy), 0.1, 0.99)
        beta2 = np.clip(BETA2 * (1 - 0.05 * entropy), 0.9, 0.9999)
        m, v = memory["m"], memory["v"]
        m += (1 - beta1) * (weighted - m)
        v += (1 - beta2) * (np.square(weighted) - v)
        weights *= 1 - RATE * DECAY
        weights -= RATE / (1 - beta1**number) * m / (np.sqrt(v / (1 - beta2**number)) + EPSILON)


class HnAdam(Descent):
    """HN-Adam, by the rule of the trustformers-optim crate: Adam's rate follows the length of its direction."""

    summary = "Adam, with the rate cut by up to 90% when its direction is short."
    averages = ("m", "v")

    @staticmethod
    def step(weights: Floats, gradient: Floats, memory: Memory, number: int) -> None:
        direction, root = moments(gradient, memory, number)
        direction /= root
        length = np.sqrt(np.vecdot(direction, direction))[:, None]
        weights -= RATE * np.maximum(0.1, length / (length + 0.1)) * direction
