from dataclasses import fields, replace

import pytest

from perfkit import settings as link
from perfkit.errors import PerfkitError
from perfkit.models.settings import NAIVE, PRESETS, RECOMMENDED
from perfkit.settings import Settings
from tests.settings.test_settings import CHOSEN


@pytest.mark.parametrize("short", [False, True])
def test_both_kinds_of_link_give_the_settings_back(short):
    for model in PRESETS.values():
        settings = replace(CHOSEN, model=model)
        query = link.to_query(settings, "abc", "def", short=short)
        assert (query["data"], query["analysis"]) == ("abc", "def")
        assert link.from_query(query) == settings
    assert link.to_query(Settings(), "abc", short=True) == {"data": "abc"}


@pytest.mark.parametrize("stored", [{}, {"recipe": "1"}, {"recipe": "2"}], ids=str)
def test_what_an_address_of_any_release_leaves_out_comes_from_its_preset(stored):
    assert link.from_query(stored | {"data": "abc", "tab": "2"}).model == RECOMMENDED
    assert link.from_query(stored | {"log1p": "false"}).model == replace(RECOMMENDED, log1p=False)
    assert link.from_query(stored | {"preset": "naive", "l2": "2"}).model == replace(NAIVE, l2=2.0)


@pytest.mark.parametrize("query", [{"log1p": "maybe"}, {"hidden": "1.5"}, {"l2": "nan"}, {"setup": "{"}])
def test_a_damaged_address_is_refused(query):
    with pytest.raises(PerfkitError):
        link.from_query(query)


def test_every_setting_is_stored_and_has_a_meaning_in_files_from_before_it():
    """If this fails, give the new setting its entry in migrations/settings.py."""
    settings = Settings()
    live = {field.name for part in (settings.read, settings.data, settings.model) for field in fields(part)}
    assert settings.flat().keys() == live - {"functions"}
