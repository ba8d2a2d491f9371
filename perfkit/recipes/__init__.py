"""Recipes: the constants behind the presets. Each is one file, and keeps its numbers once released."""

from importlib import import_module
from numbers import Integral

from perfkit.errors import PerfkitError
from perfkit.recipes.recipe import Part, Recipe
from perfkit.wording import listing

__all__ = ["FIRST", "NEWEST", "RECIPES", "Part", "Recipe", "recipe_of"]

FILES = ("v1", "v2")

_LISTED: list[Recipe] = [import_module(f"{__name__}.{file}").RECIPE for file in FILES]
RECIPES = {recipe.number: recipe for recipe in _LISTED}
FIRST = RECIPES[1]  # what anything stored without a recipe means
NEWEST = RECIPES[max(RECIPES)]  # what new work gets


def recipe_of(number: object) -> Recipe:
    if isinstance(number, bool) or not isinstance(number, Integral) or int(number) not in RECIPES:
        raise PerfkitError(
            f"There is no recipe {repr(number)[:20]}.",
            f"Choose from {listing(map(str, RECIPES))}, or upgrade perfkit if it comes from a later release.",
        )
    return RECIPES[int(number)]
