"""Problems by candidates, with a measurement in each cell, and a record of what was cleaned on the way."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from perfkit.arrays import Floats, Ints, Names, digest
from perfkit.decisions.tuning.sweep_columns import SweepColumns
from perfkit.runs.costs import Objective
from perfkit.runs.twins import Twins
from perfkit.wording import count


@dataclass(frozen=True, eq=False)
class Sweep:
    name: str
    layout: SweepColumns
    problems: Names
    families: Names
    features: pd.DataFrame  # a row per problem; numbers or words
    candidates: tuple[str, ...]
    values: Floats  # (problems, candidates), as measured; NaN for a failed run
    notes: tuple[str, ...]
    simulated: bool
    twins: Twins = Twins()  # those that their names or the family column do not put together
    why_flattered: str | None = None  # set where the picks are not really held out, so that no win counts
    # Only a table of runs has these.
    objective: Objective | None = None  # what `values` holds
    seconds: Floats | None = None  # shaped as `values`
    max_slowdown: float | None = None  # in percent of the default's time

    @property
    def saves(self) -> str | None:
        """What picks are to use less of, unless they are just to be fast."""
        return self.objective.label if self.objective and self.objective.name != "time" else None

    @property
    def gain(self) -> str:
        """What to call the default's cost over a pick's."""
        return "gain" if self.saves else "speedup"

    @property
    def quantity(self) -> str:
        if self.objective and self.saves:
            label, unit = self.objective.label, self.objective.unit
            return label if label == unit else f"{label} ({unit})"
        return "time" if self.lower_is_better else "throughput"

    @cached_property
    def log_time(self) -> Floats:
        """As `log_cost`, whatever the objective."""
        if self.seconds is None:
            return self.log_cost
        return np.log(np.where(np.isnan(self.seconds), np.nanmax(self.seconds, axis=1, keepdims=True), self.seconds))

    @property
    def lower_is_better(self) -> bool:
        return bool(self.layout.lower_is_better)

    @cached_property
    def charged(self) -> Floats:
        """What picking each candidate gives. A failed run gives its problem's worst value."""
        worst = (np.nanmax if self.lower_is_better else np.nanmin)(self.values, axis=1, keepdims=True)
        return np.where(np.isnan(self.values), worst, self.values)

    @cached_property
    def log_cost(self) -> Floats:
        """The log of the time, or of 1 / throughput: a difference of two is a log speedup."""
        return np.log(self.charged) * (1 if self.lower_is_better else -1)

    @cached_property
    def family_codes(self) -> Ints:
        return pd.factorize(self.families)[0]

    @cached_property
    def key(self) -> str:
        """A digest of everything that a pick can depend on."""
        rows = pd.util.hash_pandas_object(self.features, index=False).to_numpy()
        return digest((self.values.shape, list(self.features)), rows, self.log_cost, self.log_time, self.family_codes)

    @property
    def summary(self) -> str:
        kind = "simulated problem" if self.simulated else "problem"
        reading = f"read as {'times' if self.lower_is_better else 'throughputs'}"
        if self.saves:
            reading = f"picked for the least {self.saves}"
        if self.max_slowdown is not None:
            reading += f", to be at most {self.max_slowdown:g}% slower than the default"
        return (
            f"{self.name}: {count(len(self.problems), kind)} in {self.family_codes.max() + 1:,} families, "
            f"{count(len(self.candidates), 'candidate')}, {reading}."
        )
