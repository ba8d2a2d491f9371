"""Bring a stored settings document of any format to today's, with every value stated.

What a document leaves out comes from the tables here and from its own recipe, never from a class's defaults, which
are free to change. A new setting gets an entry in UNSTATED (or, for the model, in each recipe's presets) that says
what perfkit did before it existed. A setting that changes its name or its meaning gets a new step.
"""

from collections.abc import Callable
from typing import Any

from perfkit.recipes import FIRST, recipe_of

Document = dict[str, Any]

MARK = "perfkit_settings"
UNSTATED: dict[str, Document] = {
    "read": {"pattern": None, "pivot": None, "fold_by": [], "sheet": None, "decimal": None},
    "data": {
        "roles": [],
        "target": None,
        "peak_ghz": None,
        "divisor": None,
        "time_unit": None,
        "exclude_apps": [],
        "exclude_rows": [],
        "families": [],
        "formulas": [],
        "only_formulas": False,
    },
}


def _name_the_recipe(document: Document) -> Document:
    """Format 1 had no recipes, and was scored as recipe 1 is."""
    return {"recipe": FIRST.number} | document


# The step at index n takes a document from format n + 1 to the next. Append; never edit a released step.
STEPS: tuple[Callable[[Document], Document], ...] = (_name_the_recipe,)
FORMAT = len(STEPS) + 1


def upgrade(stored: Document) -> Document:
    """The settings inside model files and run folders of release 1 state no format, and are of format 1."""
    document = dict(stored)
    stated = document.pop(MARK, 1)
    if type(stated) is not int or not 1 <= stated <= FORMAT:
        raise ValueError(f"settings cannot be of format {str(stated)[:20]}")
    for step in STEPS[stated - 1 :]:
        document = step(document)
    recipe = recipe_of(document.setdefault("recipe", FIRST.number))
    for part, unstated in (UNSTATED | {"model": dict(recipe.presets["recommended"])}).items():
        given = document.get(part, {})
        if not isinstance(given, dict):
            raise ValueError(f"settings.{part} must hold names and values")
        document[part] = unstated | given
    return document
