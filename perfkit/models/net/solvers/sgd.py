"""Gradient descent with Nesterov's momentum, as in scikit-learn."""

from perfkit.arrays import Floats
from perfkit.models.net.solvers.descent import RATE, Descent
from perfkit.models.net.stack import Memory

MOMENTUM = 0.9


class Sgd(Descent):
    summary = "Steps down the gradient, with momentum 0.9."
    averages = ("velocity",)

    @staticmethod
    def step(weights: Floats, gradient: Floats, memory: Memory, number: int) -> None:
        velocity, push = memory["velocity"], RATE * gradient
        velocity *= MOMENTUM
        velocity -= push
        weights -= push
        weights += MOMENTUM * velocity
