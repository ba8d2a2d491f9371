"""Where the user's features are not what the user will take them for, in sentences."""

import numpy as np

from perfkit.runs.build import Runs
from perfkit.runs.formulas.functions import FunctionFeature
from perfkit.wording import count, listing


def formula_notes(runs: Runs) -> list[str]:
    notes = [f"Your feature {name} is not used: {why}." for name, why in runs.unused_formulas]
    entangled = [f.name for f in runs.features if isinstance(f, FunctionFeature) and f.uses_other_rows]
    if entangled:
        notes.append(
            f"A run's {listing(entangled)} depends on other rows, so it may leak from the held-out application. "
            "Work each feature out from its own row, and leave scaling and filling gaps to the model."
        )
    return notes


def gap_notes(runs: Runs) -> list[str]:
    """Gaps that the user's arithmetic makes, which no count of missing counters shows."""
    notes = []
    for feature, values in zip(runs.features, runs.x.T, strict=True):
        if not feature.is_users:
            continue
        measured = runs.data.numbers.filter(feature.columns).iloc[runs.rows].notna().all(axis=1).to_numpy()
        if gaps := int((np.isnan(values) & measured).sum()):
            notes.append(
                f"Your feature {feature.name} has no value in {count(gaps, 'run')} whose columns were measured, "
                "as after a division by zero or the log of zero. It is treated as missing there."
            )
    return notes
