"""HN-Adam, by the rule of the trustformers-optim crate: Adam's rate follows the length of its direction."""

import numpy as np

from perfkit.arrays import Floats
from perfkit.models.net.solvers.adam import moments
from perfkit.models.net.solvers.descent import RATE, Descent
from perfkit.models.net.stack import Memory


class HnAdam(Descent):
    summary = "Adam, with the rate cut by up to 90% when its direction is short."
    averages = ("m", "v")

    @staticmethod
    def step(weights: Floats, gradient: Floats, memory: Memory, number: int) -> None:
        direction, root = moments(gradient, memory, number)
        direction /= root
        length = np.sqrt(np.vecdot(direction, direction))[:, None]
        weights -= RATE * np.maximum(0.1, length / (length + 0.1)) * direction
