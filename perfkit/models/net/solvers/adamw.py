"""AdamW: Adam, with weight decay applied to the weights and not through the gradient."""

from perfkit.arrays import Floats
from perfkit.models.net.solvers.adam import moments
from perfkit.models.net.solvers.descent import RATE, Descent
from perfkit.models.net.stack import Memory

DECAY = 0.01


class AdamW(Descent):
    summary = "Adam, and each step also shrinks the weights directly (decay 0.01)."
    averages = ("m", "v")

    @staticmethod
    def step(weights: Floats, gradient: Floats, memory: Memory, number: int) -> None:
        m, root = moments(gradient, memory, number)
        weights *= 1 - RATE * DECAY
        weights -= RATE * m / root
