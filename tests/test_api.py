import json

import pytest
from click.testing import CliRunner

import perfkit
from perfkit.cli import main
from perfkit.example import simulate
from tests.tables import written


def test_the_public_names():
    assert sorted(perfkit.__all__) == ["Model", "PerfkitError", "Settings", "compare", "diagnose", "fit", "score"]


@pytest.mark.parametrize("name", ["score", "diagnose", "compare"])
def test_a_function_gives_what_its_command_prints(name, tmp_path):
    path = written(simulate(), tmp_path / "runs.csv")
    options = ["--model", "ridge", "--exclude-app", "ocean", "--ignore", "size", "--jobs", "1", "--json"]
    printed = json.loads(CliRunner().invoke(main, [name, str(path), *options]).stdout)
    assert (
        getattr(perfkit, name)(path, model="ridge", exclude_apps=["ocean"], roles={"size": "ignored"}).to_dict()
        == printed
    )


def test_a_frame_and_exported_settings_work_too(tmp_path):
    settings = perfkit.Settings.from_json(perfkit.Settings().with_options(preset="naive", seeds=2).to_json())
    from_file = perfkit.score(str(written(simulate(), tmp_path / "runs.csv")), preset="naive", seeds=2)
    assert perfkit.score(simulate(), settings).error_pct == from_file.error_pct


@pytest.mark.parametrize(
    ("options", "message"),
    [({"colour": 1}, "no option"), ({"preset": "best"}, "no preset"), ({"exclude_apps": "ocean"}, "list of names")],
)
def test_a_faulty_option_is_named(options, message):
    with pytest.raises(perfkit.PerfkitError, match=message):
        perfkit.score(simulate(), **options)
