"""BGE-Adam, by the rule of the trustformers-optim crate: the gradient's entropy sets its weights and Adam's betas."""

import numpy as np

from perfkit.arrays import Floats
from perfkit.models.net.solvers.adam import BETA1, BETA2, EPSILON
from perfkit.models.net.solvers.adamw import DECAY
from perfkit.models.net.solvers.descent import RATE, Descent
from perfkit.models.net.stack import Memory

TINY = 1e-300  # makes 0 log 0 and 0 / 0 come out as 0


class BgeAdam(Descent):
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
