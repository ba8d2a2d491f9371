import json
from dataclasses import replace

import pytest

from perfkit.errors import PerfkitError
from perfkit.models.settings import PRESETS, preset_of
from perfkit.runs import DataSettings, Role
from perfkit.settings import Settings
from perfkit.tables.table import ReadOptions

CHOSEN = Settings(
    ReadOptions(pattern="{app}.txt", pivot=(), fold_by=("a", "b")),
    DataSettings((("é", Role.IGNORED),), "cpi", 3.0, "cores", ("NA",), (4,), (("x", "y"),)),
    PRESETS["naive"],
)
# Written by format 1. It must keep its meaning in every later release.
FORMAT_1 = """{"perfkit_settings": 1,
"read": {"pattern": "{app}.txt", "pivot": [], "fold_by": ["a", "b"], "sheet": null, "decimal": null},
"data": {"roles": [["é", "ignored"]], "target": "cpi", "peak_ghz": 3, "divisor": "cores", "exclude_apps": ["NA"],
         "exclude_rows": [4], "families": [["x", "y"]]},
"model": {"model": "net", "log1p": false, "indicators": false, "solver": "adam", "hidden": 32, "l2": 0.0001,
          "seeds": 1, "early_stopping": false, "standardise": false, "rescale": false, "clip": false}}"""


def test_settings_survive_a_file_and_a_link():
    assert Settings.from_json(CHOSEN.to_json()) == CHOSEN
    linked = Settings.from_json(CHOSEN.to_link())  # the address holds the model beside this
    assert (linked.read, linked.data, linked.model.preset) == (CHOSEN.read, CHOSEN.data, "recommended")
    assert Settings().to_link() == ""


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_format_1_file_opens_however_it_was_saved(encoding):
    assert Settings.from_json(FORMAT_1.encode(encoding)) == replace(CHOSEN, model=preset_of("naive"))


@pytest.mark.parametrize(
    ("document", "message"),
    [
        ({"model": {"seeds": "ten"}}, "model.seeds cannot be"),
        ({"model": {"seeds": 0}}, "seeds is 0"),
        ({"model": {"solver": "newton"}}, "no solver"),
        ({"data": {"roles": [["a", "boss"]]}}, "roles cannot be"),
        ({"data": {"colour": 1}}, "no setting colour"),
        ({"perfkit_settings": 99}, "newer perfkit"),
        ({"perfkit_settings": None}, "does not hold perfkit settings"),
    ],
)
def test_faulty_settings_are_named(document, message):
    with pytest.raises(PerfkitError, match=message):
        Settings.from_json(json.dumps({"perfkit_settings": 1} | document))
