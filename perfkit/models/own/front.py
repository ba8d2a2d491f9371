"""What the toggles do in front of a user's estimator. With all of them off, it gets the features as they are."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from perfkit.arrays import Floats, Mask
from perfkit.models.preprocess import Steps, column_medians, log_units, signed_log1p


@dataclass(frozen=True, eq=False)
class Front:
    """Unlike Preprocessor, it scales and drops nothing: those steps are the estimator's own business."""

    steps: Steps
    names: Sequence[str]
    unit: Floats
    low: Floats
    high: Floats
    fill: Floats | None
    flagged: Mask

    @classmethod
    def fit(cls, x: Floats, names: Sequence[str], steps: Steps, typical: float, *, fill_gaps: bool) -> Self:
        return cls(
            steps,
            names or [f"x{index}" for index in range(x.shape[1])],
            unit=log_units(x, steps.rescale, typical),
            low=np.nan_to_num(np.fmin.reduce(x, axis=0), nan=-np.inf),
            high=np.nan_to_num(np.fmax.reduce(x, axis=0), nan=np.inf),
            fill=np.nan_to_num(column_medians(x)) if fill_gaps else None,
            flagged=(np.isnan(x).sum(axis=0) > 0) & steps.indicators,
        )

    def transform(self, x: Floats) -> pd.DataFrame:
        """A frame, so that a pipeline can pick features by name."""
        missing = np.isnan(x)
        if self.steps.clip:
            x = x.clip(self.low, self.high)
        if self.fill is not None:
            x = np.where(missing, self.fill, x)
        if self.steps.log1p:
            x = signed_log1p(x / self.unit)
        flags = [f"{name} is missing" for name, flagged in zip(self.names, self.flagged, strict=True) if flagged]
        # Column by column, as the user's own frame would be: the order of a sum decides its last digit.
        values = np.asfortranarray(np.hstack([x, missing[:, self.flagged]]))
        return pd.DataFrame(values, columns=[*self.names, *flags], copy=False)
