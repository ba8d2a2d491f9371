from dataclasses import fields, replace

import pytest

from perfkit import settings as link
from perfkit.errors import PerfkitError
from perfkit.models.settings import preset_of, presets, recommended
from perfkit.recipes import FIRST, RECIPES
from perfkit.settings import Settings
from tests.settings.test_settings import CHOSEN, FORMAT_1


@pytest.fixture
def later(monkeypatch):
    """A made-up newest recipe, which recommends other values."""
    values = FIRST.presets["recommended"] | {"model": "ridge", "seeds": 3, "clip": False}
    recipe = replace(FIRST, number=99, presets=FIRST.presets | {"recommended": values})
    monkeypatch.setitem(RECIPES, recipe.number, recipe)
    monkeypatch.setattr(link, "NEWEST", recipe)
    return recipe.number


@pytest.mark.parametrize("short", [False, True])
def test_both_kinds_of_link_name_their_recipe_and_give_the_settings_back(later, short):
    for recipe in (1, later):
        for model in presets(recipe).values():
            settings = replace(CHOSEN, model=model)
            query = link.to_query(settings, "abc", "def", short=short)
            assert (query["data"], query["analysis"], query["recipe"]) == ("abc", "def", str(recipe))
            assert link.from_query(query) == settings
    assert link.to_query(Settings(model=recommended(later)), "abc", short=True) == {"data": "abc", "recipe": "99"}


def test_only_an_empty_address_means_the_newest_recipe(later):
    assert link.from_query({}).model == link.from_query({"data": "", "tab": "2"}).model == recommended(later)
    assert link.from_query({"data": "abc"}).model == recommended(1)
    assert link.from_query({"log1p": "false"}).model == replace(recommended(1), log1p=False)
    assert link.from_query({"preset": "naive", "l2": "2"}).model == replace(preset_of("naive", 1), l2=2.0)
    assert link.from_query({"recipe": "99", "hidden": "4"}).model == replace(recommended(later), hidden=4)


@pytest.mark.parametrize(
    "query", [{"recipe": "7"}, {"recipe": "²"}, {"log1p": "maybe"}, {"hidden": "1.5"}, {"l2": "nan"}, {"setup": "{"}]
)
def test_a_damaged_address_is_refused(query):
    with pytest.raises(PerfkitError):
        link.from_query(query)


def test_a_document_takes_what_it_leaves_out_from_its_own_recipe(later):
    assert Settings.from_json(FORMAT_1).model.recipe == 1
    assert Settings.from_json('{"perfkit_settings": 1}').model == recommended(1)
    assert Settings.from_json('{"perfkit_settings": 2}').model == recommended(1)
    assert Settings.from_json('{"perfkit_settings": 2, "recipe": 99}').model == recommended(later)


def test_another_recipe_keeps_a_preset_and_the_values_set_by_hand(later):
    first = Settings(model=recommended(1))
    assert first.with_options(recipe=later).model == recommended(later)
    assert first.with_options(preset="naive").with_options(recipe=later).model == preset_of("naive", later)
    assert first.with_options(hidden=4).with_options(recipe=later).model == replace(recommended(later), hidden=4)
    assert first.with_options(recipe=later, preset="recommended", seeds=2).model == replace(recommended(later), seeds=2)


@pytest.mark.parametrize("recipe", RECIPES)
def test_every_setting_is_stored_and_has_a_meaning_in_files_from_before_it(recipe):
    """If this fails, give the new setting its entry in settings/upgrade.py, or in each recipe's presets."""
    settings = Settings(model=recommended(recipe))
    live = {field.name for part in (settings.read, settings.data, settings.model) for field in fields(part)}
    assert settings.flat().keys() == live - {"functions"}
    assert len({frozenset(values) for values in RECIPES[recipe].presets.values()}) == 1
