"""Each extra solver against its rule, worked out one number at a time in plain Python."""

import math

import numpy as np
import pytest

from perfkit.models.net import SOLVERS

START = [0.5, -0.2, 0.0]
GRADIENTS = [[0.3, -0.1, 0.02], [-0.2, -0.4, 0.0], [0.05, 0.3, -1.0], [0.1, 0.1, 0.1]]


def by_the_rule(name, gradients):
    weights, m, v, slow = list(START), [0.0] * 3, [0.0] * 3, [0.0] * 3
    for t, gradient in enumerate(gradients, 1):
        beta1, beta2, rate = 0.9, 0.999, 1e-3
        if name == "bge-adam":
            shares = [abs(g) / sum(map(abs, gradient)) for g in gradient]
            entropy = -sum(p * math.log(p) for p in shares if p)
            gradient = [g * math.exp(-0.1 * entropy * p) for g, p in zip(gradient, shares, strict=True)]
            beta1 = min(max(beta1 * (1 + 0.05 * entropy), 0.1), 0.99)
            beta2 = min(max(beta2 * (1 - 0.05 * entropy), 0.9), 0.9999)
        direction = []
        for i, g in enumerate(gradient):
            m[i] = beta1 * m[i] + (1 - beta1) * g
            v[i] = beta2 * v[i] + (1 - beta2) * g * g
            slow[i] = 0.9999 * slow[i] + 0.0001 * g
            top = m[i] / (1 - beta1**t) + (5 * slow[i] if name == "ademamix" else 0)
            direction.append(top / (math.sqrt(v[i] / (1 - beta2**t)) + 1e-8))
        if name == "hn-adam":
            rate *= max(0.1, math.hypot(*direction) / (math.hypot(*direction) + 0.1))
        decay = 0.01 if name in ("adamw", "bge-adam") else 0.0
        weights = [w - rate * (u + decay * w) for w, u in zip(weights, direction, strict=True)]
    return weights


@pytest.mark.parametrize("name", ["adamw", "ademamix", "hn-adam", "bge-adam"])
def test_four_steps_follow_the_rule_for_each_net_alone(name):
    # The second net's gradient is below epsilon, which brings in hn-adam's floor and would show a shared norm.
    gradients = np.array([GRADIENTS, np.multiply(GRADIENTS, 1e-10)[::-1]])
    weights = np.array([START, START])
    memory = SOLVERS[name].new_memory(weights)
    for step in range(4):
        SOLVERS[name].step(weights, gradients[:, step], memory, step + 1)
    for row, own in zip(weights, gradients, strict=True):
        np.testing.assert_allclose(row - START, np.subtract(by_the_rule(name, own.tolist()), START), rtol=1e-8)


@pytest.mark.parametrize(
    ("name", "expected"),
    [("adamw", 2 - 0.00002 - 0.001), ("ademamix", 2 - 0.001 * 1.0005), ("hn-adam", 2 - 0.001 / 1.1)],
)
def test_the_first_step_of_one_weight(name, expected):
    weights = np.array([[2.0]])
    SOLVERS[name].step(weights, np.array([[4.0]]), SOLVERS[name].new_memory(weights), 1)
    assert weights[0, 0] == pytest.approx(expected, abs=1e-10)
