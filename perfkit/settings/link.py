"""Settings as the query parameters of an address, and back. The address bar and the Library's links both use this.

Each model setting is a parameter of its own name. The reading and data settings travel together in `setup`.
"""

from collections.abc import Mapping
from dataclasses import replace

from perfkit.errors import PerfkitError
from perfkit.models.net import sizes
from perfkit.models.settings import preset_of
from perfkit.recipes import FIRST, NEWEST, recipe_of
from perfkit.recipes.recipe import Value
from perfkit.settings.settings import Settings

DATA, ANALYSIS, SETUP, RECIPE, PRESET = "data", "analysis", "setup", "recipe", "preset"
MEND = "Copy the whole link again, or take that part out of the address."


def to_query(
    settings: Settings, dataset_id: str, analysis_id: str | None = None, *, short: bool = False
) -> dict[str, str]:
    """With `short`, model values that are the recipe's recommended ones are left out. The recipe never is."""
    query = {DATA: dataset_id} if dataset_id else {}
    if analysis_id:
        query[ANALYSIS] = analysis_id
    query[RECIPE] = str(settings.recipe.number)
    for name, recommended in settings.recipe.presets["recommended"].items():
        value = getattr(settings.model, name)
        if not short or value != recommended:
            query[name] = _text(value)
    if setup := settings.to_link():
        query[SETUP] = setup
    return query


def recipe_in(query: Mapping[str, str]) -> int:
    """An address that holds some work but names no recipe was made before there were any. An empty one is new work."""
    if text := query.get(RECIPE):
        return recipe_of(int(text) if text.isdecimal() and len(text) < 10 else text).number
    if any(query.get(name) for name in (DATA, SETUP, PRESET, *FIRST.presets["recommended"])):
        return FIRST.number
    return NEWEST.number


def from_query(query: Mapping[str, str]) -> Settings:
    """What the address leaves out comes from its own recipe. Raises PerfkitError for a value that cannot be."""
    recipe = recipe_of(recipe_in(query))
    given = {
        name: _value(name, query[name], type(recommended))
        for name, recommended in recipe.presets["recommended"].items()
        if query.get(name)
    }
    model = preset_of(query.get(PRESET) or "recommended", recipe.number).changed(given)
    setup = Settings.from_json(query[SETUP], "The link") if query.get(SETUP) else Settings.from_document({})
    return replace(setup, model=model)


def _text(value: Value | sizes.Hidden) -> str:
    if isinstance(value, tuple):
        return sizes.as_text(value)
    return str(value).lower() if isinstance(value, bool) else str(value)


def _value(name: str, text: str, kind: type[Value]) -> Value | sizes.Hidden:
    try:
        if name == "hidden":
            return sizes.read(text)
        if kind is bool:
            return {"true": True, "false": False}[text.lower()]
        return kind(text)
    except (KeyError, ValueError):
        raise PerfkitError(f"The link's {name} cannot be “{text[:40]}”.", MEND) from None
