"""Early stopping on validation applications: the monitor that `Problem.stop_early` switches on."""

import numpy as np

from perfkit.arrays import Mask
from perfkit.models.net.stack import Memory, Monitor, Stack

PATIENCE = 10  # scikit-learn's n_iter_no_change


class EarlyStopping(Monitor):
    """Stops a net whose validation loss has not fallen by a share `tol` for over `patience` iterations."""

    def __init__(self, patience: int = PATIENCE) -> None:
        self.patience = patience

    def start(self, stack: Stack, memory: Memory) -> None:
        memory["best"] = np.full(len(stack.ids), np.inf)
        memory["waited"] = np.zeros(len(stack.ids), np.intp)
        memory["weights"] = stack.weights.copy()
        memory["loss"] = stack.loss.copy()

    def watch(self, stack: Stack, memory: Memory) -> Mask:
        loss, best, waited = stack.validation_loss(stack.weights), memory["best"], memory["waited"]
        better = stack.stepped & (loss < best)
        waited += stack.stepped & ~np.isnan(loss)
        waited[better & (loss < best * (1 - stack.spec.tol))] = 0
        np.copyto(best, loss, where=better)
        np.copyto(memory["loss"], stack.loss, where=better)
        np.copyto(memory["weights"], stack.weights, where=better[:, None])
        return waited > self.patience

    def finish(self, stack: Stack, memory: Memory, done: Mask) -> None:
        restored = done & np.isfinite(memory["best"])
        stack.weights[restored] = memory["weights"][restored]
        stack.loss = np.where(restored, memory["loss"], stack.loss)
