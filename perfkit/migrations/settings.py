"""Bring a stored settings document of any format to today's, with every value stated.

What a document leaves out comes from the tables here, never from a class's defaults, which are free to change. A new
setting gets an entry that says what perfkit did before it existed. A setting that changes its name or its meaning
gets a new step.
"""

import json
from collections.abc import Callable
from typing import Any

Document = dict[str, Any]

MARK = "perfkit_settings"
UNSTATED: dict[str, Document] = {
    "read": {
        "pattern": None,
        "pivot": None,
        "fold_by": [],
        "sheet": None,
        "decimal": None,
        "encoding": None,
        "machine_columns": None,
    },
    "data": {
        "roles": [],
        "dropped_counters": [],
        "target": None,
        "peak_ghz": None,
        "divisor": None,
        "time_unit": None,
        "exclude_apps": [],
        "exclude_rows": [],
        "families": [],
        "twins": "together",
        "keep_failed": False,
        "formulas": [],
        "only_formulas": False,
    },
}
UNSTATED_MODEL: Document = {
    "model": "blend",
    "log1p": True,
    "indicators": True,
    "solver": "lbfgs",
    "hidden": 8,
    "l2": 1.0,
    "seeds": 5,
    "early_stopping": False,
    "standardise": True,
    "rescale": True,
    "clip": True,
}


def _drop_the_recipe(document: Document) -> Document:
    """Format 2 added the number of a set of constants to score with. There is only one set now."""
    return {name: value for name, value in document.items() if name != "recipe"}


# The step at index n takes a document from format n + 1 to the next. Append; never edit a released step.
STEPS: tuple[Callable[[Document], Document], ...] = (
    dict,  # format 2 only added a key
    _drop_the_recipe,
)
FORMAT = len(STEPS) + 1


def upgrade(stored: Document) -> Document:
    """The settings inside model files and run folders of release 1 state no format, and are of format 1."""
    document = dict(stored)
    stated = document.pop(MARK, 1)
    if type(stated) is not int or not 1 <= stated <= FORMAT:
        raise ValueError(f"settings cannot be of format {str(stated)[:20]}")
    for step in STEPS[stated - 1 :]:
        document = step(document)
    for part, unstated in (UNSTATED | {"model": UNSTATED_MODEL}).items():
        given = document.get(part, {})
        if not isinstance(given, dict):
            raise ValueError(f"settings.{part} must hold names and values")
        document[part] = unstated | given
    return document


def has_retired_model(stored: str) -> bool:
    """Whether these settings, as JSON, were scored with release 1's constants, which release 2 kept as recipe 1."""
    document = json.loads(stored)
    return bool(document.get(MARK, 1) < 3 and document.get("recipe", 1) == 1)


def has_old_frame_digest(setup: Document) -> bool:
    """Whether release 1 or 2 started this run folder on a data frame, whose digest was then that of its CSV.

    It cannot be compared, and need not be: each fold and checkpoint is found by a digest of its own training values.
    """
    return bool(setup["data_name"] == "data frame" and setup["settings"].get(MARK, 1) < 3)
