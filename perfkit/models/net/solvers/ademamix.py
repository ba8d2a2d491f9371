"""AdEMAMix: Adam, with a second and much slower average of the gradient."""

from perfkit.arrays import Floats
from perfkit.models.net.solvers.adam import moments
from perfkit.models.net.solvers.descent import RATE, Descent
from perfkit.models.net.stack import Memory

BETA3, MIX = 0.9999, 5.0


class AdEMAMix(Descent):
    summary = "Adam, plus 5 times a slow average of the gradient (beta 0.9999)."
    averages = ("m", "v", "slow")

    @staticmethod
    def step(weights: Floats, gradient: Floats, memory: Memory, number: int) -> None:
        m, root = moments(gradient, memory, number)
        slow = memory["slow"]
        slow *= BETA3
        slow += (1 - BETA3) * gradient
        weights -= RATE * (m + MIX * slow) / root
