"""From predictions to percentage errors, with every application weighing the same."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from perfkit.arrays import Floats, Ints, Mask
from perfkit.evaluation.paired import Paired, paired_by_group
from perfkit.evaluation.samples import Samples


@dataclass(frozen=True, eq=False)
class HeldOutPredictions:
    """Predictions of the log target from models that never saw these samples, and what they come to."""

    samples: Samples
    predicted: Floats  # one for each sample
    scored: Mask  # the samples that were held out; the other predictions mean nothing

    @classmethod
    def of_all(cls, samples: Samples, predicted: Floats) -> "HeldOutPredictions":
        return HeldOutPredictions(samples, predicted, np.ones(len(predicted), bool))

    def only(self, rows: Mask) -> "HeldOutPredictions":
        """The same predictions, scored on fewer samples."""
        return HeldOutPredictions(self.samples, self.predicted, self.scored & rows)

    @cached_property
    def apps(self) -> Ints:
        """The applications that have a scored sample, as places in `samples.app_names`."""
        return np.flatnonzero(np.bincount(self.samples.apps[self.scored]))

    @property
    def app_names(self) -> list[str]:
        return [self.samples.app_names[app] for app in self.apps]

    @cached_property
    def per_app(self) -> Floats:
        """In the order of `app_names`."""
        return self.samples.app_errors(self.predicted[self.scored], self.scored)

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
        return self.app_names[index], float(self.per_app[index])

    def against(self, other: "HeldOutPredictions") -> Paired:
        if not np.array_equal(self.scored, other.scored):
            raise ValueError("Predictions can be compared only on the same samples.")
        return paired_by_group(self.per_app, other.per_app, self.samples.group_of_app[self.apps])
