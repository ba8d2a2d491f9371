"""What is measured of one solver."""

from dataclasses import dataclass

import numpy as np

from perfkit.arrays import Floats
from perfkit.evaluation.held_out import HeldOutPredictions

HEADINGS = {
    "error_pct": "error (%)",
    "net_error_pct": "net alone (%)",
    "final_loss": "final loss",
    "iteration_ms": "ms/iteration",
    "iterations_to_common_loss": "iterations to common",
    "ms_to_common_loss": "ms to common",
    "state_bytes": "state (bytes)",
    "seed_spread_pct": "spread (%)",
}


@dataclass(frozen=True, eq=False)
class Measures:
    solver: str
    score: HeldOutPredictions  # of the whole model
    net_alone: HeldOutPredictions  # the same, unless the model is a blend
    spread: Floats  # for each application, the standard deviation of one net's error over random seeds
    diverged: int
    nets: int
    # For each net of the trials, and infinite where it diverged:
    final_loss: Floats
    to_common: Floats  # iterations
    iteration_ms: float
    state_bytes: int

    @property
    def to_common_ms(self) -> Floats:
        return self.to_common * self.iteration_ms

    def figures(self) -> dict[str, str | float]:
        """By their names in JSON."""
        return {
            "solver": self.solver,
            "error_pct": self.score.error_pct,
            "net_error_pct": self.net_alone.error_pct,
            "final_loss": _median(self.final_loss),
            "iteration_ms": self.iteration_ms,
            "iterations_to_common_loss": _median(self.to_common),
            "ms_to_common_loss": _median(self.to_common_ms),
            "state_bytes": self.state_bytes,
            "seed_spread_pct": float(self.spread.mean()),
            "diverged": self.diverged,
            "nets": self.nets,
        }


def _median(values: Floats) -> float:
    middle = float(np.median(values))
    return middle if np.isfinite(middle) else np.nan
