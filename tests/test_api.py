import json

import pytest
from click.testing import CliRunner

import perfkit
from perfkit.cli import main
from perfkit.runs.examples import simulate
from tests.made_up import written


def test_the_public_names():
    assert sorted(perfkit.__all__) == [
        "Forecaster",
        "Model",
        "PerfkitError",
        "PerfkitRegressor",
        "Settings",
        "applications",
        "changes",
        "compare",
        "counters",
        "diagnose",
        "export",
        "fit",
        "forecast",
        "judge",
        "plan",
        "policy",
        "report",
        "score",
        "tune",
    ]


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


def with_a_run_that_has_no_name():
    frame = simulate()
    frame.loc[3, "app"] = None
    return frame


@pytest.mark.parametrize("name", ["score", "diagnose", "compare", "fit"])
def test_every_result_has_notes_and_a_lost_row_warns_at_the_callers_line(name):
    with pytest.warns(UserWarning, match="Left out 1 row: 1 with no application name") as warned:
        result = getattr(perfkit, name)(with_a_run_that_has_no_name(), model="ridge", seeds=1, hidden=2)
    assert [warning.filename for warning in warned] == [__file__]
    assert "Left out 1 row: 1 with no application name." in result.notes


def test_rows_that_the_user_excluded_are_noted_without_a_warning():
    assert "Left out 1 row: 1 excluded by you." in perfkit.score(simulate(), model="ridge", exclude_rows=[1]).notes


def test_a_file_that_cannot_be_read_warns_but_a_readme_does_not(tmp_path):
    written(simulate(), tmp_path / "runs.csv")
    (tmp_path / "README.md").write_text("Runs of May.")
    model = perfkit.fit(tmp_path, model="ridge")
    (tmp_path / "more.csv.gz").write_bytes(b"\x1f\x8b cut short")
    for call in (lambda: perfkit.score(tmp_path, model="ridge"), lambda: model.predict(tmp_path)):
        with pytest.warns(UserWarning, match=r"more\.csv\.gz"):
            notes = call().notes
        assert any("more.csv.gz" in note for note in notes)
