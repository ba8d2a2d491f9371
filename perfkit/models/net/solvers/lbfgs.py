"""L-BFGS for a stack of nets, with SciPy's memory and stopping rules.

Nets in a stack cannot wait for each other's line searches. So in each round every net tries one step. It moves if the
loss fell enough, and either way it learns the curvature along that step, which shortens or turns the next one much as
a line search would. The two-loop recursion is written as matrix products, by keeping the inverse of the triangular
matrix of the products s_i . y_j (Byrd, Nocedal and Schnabel's compact form).
"""

import numpy as np

from perfkit.arrays import Floats, Mask
from perfkit.models.net.objective import NetObjective
from perfkit.models.net.stack import Memory, Solver

PAIRS = 10
ENOUGH = 1e-3  # the share of the promised fall that a step must deliver
SETTLED = 1e7 * np.finfo(float).eps  # a smaller relative fall is convergence
MOST_TRIALS = 15_000  # scikit-learn's max_fun
SHORTEST = 0.5**20
SHORTEN, LENGTHEN = 0.5, 2.0  # factors on the step's length: after a refused step, and after one that was too short
# Among ReLU's kinks SciPy stops when a line search happens to gain nothing. With no line search, a net would crawl on
# for thousands of rounds, so it stops when a window of rounds has cut its loss by less than this share.
WINDOW, STALLED = 25, 1e-4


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
            "earlier_loss": (),
        }
        return {name: np.zeros((nets, *shape)) for name, shape in shapes.items()}

    def bind(self) -> None:
        stack = self.stack
        self._trial = np.empty_like(stack.weights)
        self.objective = NetObjective(stack.data, stack.fold, self._trial, stack.spec, self.tick)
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
        memory["earlier_loss"][:] = np.inf
        memory["step"][:] = gradient * -memory["scale"][:, None]

    def advance(self) -> Mask:
        stack, memory = self.stack, self.memory
        if not stack.rounds:
            self._begin()
        gradient, length = stack.gradient, memory["length"]
        loss, new_gradient = self._evaluate()
        slope = np.vecdot(memory["step"], gradient)
        fall, promised = stack.loss - loss, -slope
        moved = fall > ENOUGH * promised
        new_slopes, curvature = self._learn(new_gradient, slope)

        rows = moved[:, None]
        np.copyto(stack.weights, self._trial, where=rows)
        np.copyto(gradient, new_gradient, where=rows)
        np.copyto(memory["slopes"], new_slopes, where=rows)
        np.copyto(loss, stack.loss, where=~moved)
        stack.loss, stack.stepped = loss, moved

        # Wolfe's second condition: where the slope has hardly flattened, the step was too short.
        short = curvature < 0.1 * promised
        full = moved & ~short
        length *= np.where(moved, LENGTHEN, SHORTEN)
        length[full] = 1.0
        self._aim()

        # Like SciPy, test only where a line search would have ended.
        self._converged: Mask = full & (self._flat(gradient) | (fall <= SETTLED * np.maximum(loss, 1.0)))
        done: Mask = self._converged | (length < SHORTEST)
        if stack.rounds % WINDOW == 0:
            done |= (memory["earlier_loss"] - loss < STALLED * loss) | (stack.rounds >= MOST_TRIALS)
            memory["earlier_loss"][:] = loss
        return done

    def converged(self) -> Mask:
        return self._converged

    def _learn(self, new_gradient: Floats, slope: Floats) -> tuple[Floats, Floats]:
        """Replace the oldest pair by the step just tried. Gives each step's slope at the trial, and s . y."""
        memory, slot = self.memory, self.stack.rounds % PAIRS
        steps, inverse, slopes = memory["steps"], memory["inverse"], memory["slopes"]
        change = np.subtract(new_gradient, self.stack.gradient, memory["changes"][:, slot])
        steps[:, slot] = memory["step"]
        slopes[:, slot] = slope
        new_slopes = np.matvec(steps, new_gradient)
        products = new_slopes - slopes
        memory["curvatures"][:, slot] = curvature = products[:, slot]
        # A pair that curves the wrong way gets a zero row and column, which leaves it out.
        usable = curvature > -1e-8 * slope
        np.divide(curvature, np.vecdot(change, change), memory["scale"], where=usable)
        inverse[:, slot] = 0.0
        column = np.matvec(inverse, products)
        column[:, slot] = -1.0
        column *= np.divide(-1.0, curvature, np.zeros(len(slope)), where=usable)[:, None]
        inverse[:, :, slot] = column
        return new_slopes, curvature

    def _aim(self) -> None:
        """The two-loop recursion: set the next step."""
        memory = self.memory
        inverse, changes = memory["inverse"], memory["changes"]
        alpha = np.matvec(inverse, memory["slopes"])
        direction = np.vecmat(alpha, changes)
        direction -= self.stack.gradient
        direction *= memory["scale"][:, None]
        alpha *= memory["curvatures"]
        alpha += np.matvec(changes, direction)
        direction -= np.vecmat(np.vecmat(alpha, inverse), memory["steps"])
        np.multiply(direction, memory["length"][:, None], memory["step"])

    def _flat(self, gradient: Floats) -> Mask:
        """Whether no part of the gradient exceeds `tol`. Its length is quicker to find, and mostly settles that."""
        tol = self.stack.spec.tol
        flat: Mask = np.vecdot(gradient, gradient) <= 2 * tol * tol * gradient.shape[1]
        if np.count_nonzero(flat):
            flat = np.abs(gradient).max(axis=1) <= tol
        return flat
