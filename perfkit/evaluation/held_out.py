"""From predictions to percentage errors, with every application weighing the same."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from perfkit.arrays import Floats, Ints
from perfkit.evaluation.paired import Paired, paired
from perfkit.runs import Runs


def percent_off(runs: Runs, predicted: Floats, rows: Ints | slice = slice(None)) -> Floats:
    """The signed error of each prediction of the log target, on the quantity that users care about."""
    miss = np.clip(runs.target.sign * (predicted - runs.y[rows]), -30, 30)  # keeps a wild net's error finite
    return 100 * (10**miss - 1)


def mean_by(codes: Ints, values: Floats) -> Floats:
    """The mean for each code that occurs, in order of code."""
    counts = np.bincount(codes)
    means: Floats = np.bincount(codes, values)[counts > 0] / counts[counts > 0]
    return means


@dataclass(frozen=True, eq=False)
class Errors:
    """Held-out predictions of the log target, one for each run, and what they come to."""

    runs: Runs
    predicted: Floats

    @cached_property
    def per_app(self) -> Floats:
        """In the order of `runs.app_names`."""
        return mean_by(self.runs.app_codes, np.abs(percent_off(self.runs, self.predicted)))

    @property
    def error_pct(self) -> float:
        """The headline."""
        return float(self.per_app.mean())

    @property
    def median_pct(self) -> float:
        return float(np.median(self.per_app))

    @property
    def worst(self) -> tuple[str, float]:
        index = int(self.per_app.argmax())
        return self.runs.app_names[index], float(self.per_app[index])

    def against(self, other: "Errors") -> Paired:
        return compare_errors(self.runs, self.per_app, other.per_app)

    def predictions(self) -> pd.DataFrame:
        """One row for each run, in the user's units."""
        runs, origin = self.runs, self.runs.table.origin.iloc[self.runs.rows]
        off = percent_off(runs, self.predicted)
        frame = pd.DataFrame({"app": runs.apps, "file": origin["file"].to_numpy(), "line": origin["line"].to_numpy()})
        results = {"measured": runs.measured, "predicted": runs.measured * (1 + off / 100), "error_pct": off}
        for name in runs.config_columns():
            heading = f"{name} (configuration)" if name in frame or name in results else name
            frame[heading] = runs.table.frame[name].to_numpy()[runs.rows]
        return frame.assign(**results, **({"data_origin": "simulated"} if runs.simulated else {}))


def compare_errors(runs: Runs, after: Floats, before: Floats) -> Paired:
    """Test per-application errors. A family is one piece of evidence, weighted as the headline weighs it."""
    group = runs.group_of_app
    weight = len(runs.group_names) / len(runs.app_names)
    return paired(*(np.bincount(group, errors * weight).astype(float) for errors in (after, before)))
