"""L-BFGS for a stack of nets, with SciPy's memory and stopping rules.

Nets in a stack cannot wait for each other's line searches. So in each round every net tries one step. It moves if the
loss fell enough, and either way it learns the curvature along that step, which shortens or turns the next one much as
a line search would. The two-loop recursion is written as matrix products, by keeping the inverse of the triangular
matrix of the products s_i . y_j (Byrd, Nocedal and Schnabel's compact form).
"""

import numpy as np

from perfkit.models.net.objective import Objective
from perfkit.models.net.stack import Memory, Solver
from perfkit.models.net.types import Flags, Floats

PAIRS = 10
ENOUGH = 1e-3  # the share of the promised fall that a step must deliver
SETTLED = 1e7 * np.finfo(float).eps  # a smaller relative fall is convergence
MOST_TRIALS = 15_000  # scikit-learn's max_fun
SHORTEST = 0.5**20


class Lbfgs(Solver):
    summary = "Estimates the loss's curvature from the last 10 steps, on all rows at once."

    @classmethod
    def new_memory(cls, weights: Floats) -> Memory:
        nets, size = weights.shape
        shapes = {
            "gradient": (size,),
            "step": (size,),
            "steps": (PAIRS, size),
            "changes": (PAIRS, size),
            "inverse": (PAIRS, PAIRS),
            "curvatures": (PAIRS,),
            "slopes": (PAIRS,),
            "scale": (),
            "length": (),
        }
        return {name: np.zeros((nets, *shape)) for name, shape in shapes.items()}

    def bind(self) -> None:
        stack = self.stack
        self._trial = np.empty_like(stack.weights)
        self.objective = Objective(stack.data, stack.fold, self._trial, stack.layout, stack.spec, batched=False)
        self._share, self._half = 1 / self.objective.rows[:, None], 0.5 / self.objective.rows
        stack.gradient = self.memory["gradient"]

    def _evaluate(self) -> tuple[Floats, Floats]:
        np.add(self.stack.weights, self.memory["step"], self._trial)
        loss, penalty = self.objective.evaluate(self.stack.lap)
        loss += penalty
        loss *= self._half
        self.objective.gradient *= self._share
        return loss, self.objective.gradient

    def _begin(self) -> None:
        """Measure the starting point, and aim a step of length 1 down the gradient."""
        memory, gradient = self.memory, self.stack.gradient
        self.stack.loss, gradient[:] = self._evaluate()
        memory["scale"][:] = 1 / np.sqrt(np.vecdot(gradient, gradient) + 1e-300)
        memory["length"][:] = 1.0
        memory["step"][:] = gradient * -memory["scale"][:, None]

    def advance(self) -> Flags:
        stack, memory = self.stack, self.memory
        if not stack.rounds:
            self._begin()
        gradient, step, steps, changes = stack.gradient, memory["step"], memory["steps"], memory["changes"]
        inverse, curvatures, slopes = memory["inverse"], memory["curvatures"], memory["slopes"]
        scale, length = memory["scale"], memory["length"]
        slot = stack.rounds % PAIRS

        loss, new_gradient = self._evaluate()
        slope = np.vecdot(step, gradient)
        fall = stack.loss - loss
        moved = fall > -ENOUGH * slope
        change = np.subtract(new_gradient, gradient, changes[:, slot])
        steps[:, slot] = step
        slopes[:, slot] = slope
        new_slopes = np.matvec(steps, new_gradient)
        products = new_slopes - slopes
        curvature = products[:, slot]
        curved = curvature > -1e-8 * slope
        rho = curved / np.where(curved, curvature, 1.0)
        np.divide(curvature, np.vecdot(change, change), scale, where=curved)
        curvatures[:, slot] = curvature
        inverse[:, slot] = 0.0
        inverse[:, :, slot] = np.matvec(inverse, products) * -rho[:, None]
        inverse[:, slot, slot] = rho

        rows = moved[:, None]
        np.copyto(stack.weights, self._trial, where=rows)
        np.copyto(gradient, new_gradient, where=rows)
        np.copyto(slopes, new_slopes, where=rows)
        stack.loss, stack.stepped = np.where(moved, loss, stack.loss), moved
        steep = curvature < -0.1 * slope
        length[:] = np.where(moved, np.where(steep, 2 * length, 1.0), 0.5 * length)

        alpha = np.matvec(inverse, slopes)
        direction = np.vecmat(alpha, changes)
        direction -= gradient
        direction *= scale[:, None]
        alpha *= curvatures
        alpha += np.matvec(changes, direction)
        direction -= np.vecmat(np.vecmat(alpha, inverse), steps)
        np.multiply(direction, length[:, None], step)

        self._converged: Flags = (np.abs(gradient).max(axis=1) <= stack.spec.tol) | (
            moved & ~steep & (fall <= SETTLED * np.maximum(loss, 1.0))
        )
        return self._converged | (length < SHORTEST) | (stack.rounds >= MOST_TRIALS)

    def converged(self) -> Flags:
        return self._converged
