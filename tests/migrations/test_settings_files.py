"""The settings files of releases 1 and 2 open with every value that they state."""

import json

import pytest

from perfkit import Settings
from perfkit.migrations.settings import FORMAT
from perfkit.models.settings import RECOMMENDED
from tests.migrations.pinned import HERE, RELEASE1

FILES = [RELEASE1 / f"{name}.json" for name in ("naive", "textbook", "recommended", "changed")]
FILES += sorted((HERE / "release2" / "settings").glob("*.json"))


@pytest.mark.parametrize("file", FILES, ids=lambda file: f"{file.parent.name}/{file.name}")
def test_a_settings_file_keeps_every_value_when_it_is_read_and_written_again(file):
    settings = Settings.from_json(file.read_text())
    then, now = json.loads(file.read_text()), json.loads(settings.to_json())
    for part in "read", "data", "model":
        assert {name: now[part][name] for name in then[part]} == then[part]
    assert now["perfkit_settings"] == FORMAT
    assert "recipe" not in now
    assert Settings.from_json(settings.to_json()) == settings


@pytest.mark.parametrize(
    "document", [{"perfkit_settings": 1}, {"perfkit_settings": 2, "recipe": 1}, {"perfkit_settings": 2, "recipe": 2}]
)
def test_what_a_settings_file_leaves_out_is_as_recommended(document):
    assert Settings.from_json(json.dumps(document)).model == RECOMMENDED
