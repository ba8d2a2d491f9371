"""Where the user's features are not what the user will take them for, in sentences."""

from perfkit.runs.build import Runs
from perfkit.runs.formulas.functions import FunctionFeature
from perfkit.wording import listing


def formula_notes(runs: Runs) -> list[str]:
    notes = [f"Your feature {name} is not used: {why}." for name, why in runs.unused_formulas]
    entangled = [f.name for f in runs.features if isinstance(f, FunctionFeature) and f.uses_other_rows]
    if entangled:
        notes.append(
            f"A run's {listing(entangled)} depends on other rows, so it may leak from the held-out application. "
            "Work each feature out from its own row, and leave scaling and filling gaps to the model."
        )
    return notes
