"""What perfkit understood, what it asks, and the list of changes."""

import pytest

import perfkit
from perfkit.runs.examples import simulate
from perfkit.settings import Settings
from tests.diagnostics.checks.test_doubts import INPUTS, repeated, with_mystery
from tests.made_up import clean, written


@pytest.fixture
def app(app):
    app.goto("/?model=ridge")
    return app


def test_one_click_settles_an_unconfirmed_column_and_another_undoes_that(app, tmp_path):
    app.upload(written(with_mystery(), tmp_path / "runs.csv"))
    app.choose("Target", "power_w")
    shown = app.text()
    assert "rests on 1 unconfirmed column" in shown
    assert shown.index("Unrecognised zq") < shown.index("Applications 12 in app")
    app.click("Keep")
    assert "unconfirmed" not in app.text()
    assert "Role of zq: metric" in app.text()
    app.click("Undo")
    assert "rests on 1 unconfirmed column" in app.text()


def test_it_asks_for_the_application_and_the_time_and_takes_a_unit(app, tmp_path):
    frame = repeated(1)[["app", "size", "ncore", "runtime_s", "PAPI_TOT_CYC", "PAPI_L2_DCM"]]
    frame = frame.assign(runtime_s=frame["runtime_s"] * 1000).rename(columns={"app": "Wer", "runtime_s": "Dauer"})
    app.upload(written(frame, tmp_path / "runs.csv"))
    assert (app.lead(), app.alerts()) == ("Which column names the application?", [])
    assert "6 applications: app01" in app.text()
    app.click("Wer")
    assert app.lead() == "Which column holds each run's wall time?"
    app.click("Dauer")
    assert "Dauer states no unit" in app.text()
    assert "Lost counts" in app.text()
    app.choose("Its unit", "milliseconds")
    assert "Dauer, in milliseconds" in app.text()
    assert "Lost counts" not in app.text()


def test_a_fix_shows_in_the_list_of_changes_and_reset_covers_reading_options(app):
    app.upload(INPUTS / "lost_counts.csv")
    app.click("Leave out 1 application")
    assert "Application left out: elm" in app.text()
    app.visit("data")
    app.choose("Long table: metric names", "app")
    assert "Long table's names and values: “app” and “llc_misses”." in app.alerts()[0]
    assert "--pivot" not in app.alerts()[0]
    app.click("Forget my choices")
    assert not app.alerts()
    assert "setup" not in app.query()


def test_a_settings_file_waits_for_its_runs_and_says_what_it_changed(app, tmp_path):
    (tmp_path / "s.json").write_text(Settings().with_options(model="ridge", exclude_rows=[2]).to_json())
    app.upload(tmp_path / "s.json")
    assert "That is a settings file" in app.text()
    app.upload(written(clean(5), tmp_path / "runs.csv"))
    assert "s.json changed exclude rows" in app.text()
    assert "1 row by number: (runs.csv, line 3). If it was made for another table" in app.text()
    assert "That is a settings file" not in app.text()


def test_a_model_file_opens_on_the_predict_page(app, tmp_path):
    perfkit.fit(simulate(), model="ridge", jobs=1).save(tmp_path / "saved.bin")
    app.upload(tmp_path / "saved.bin")
    assert app.is_on("predict")
    assert app.widget("button", "saved.bin")


def test_h4_scores_the_net_that_it_offers(app):
    app.goto("/h4?preset=naive")
    app.example()
    units = app.widget("button", "hidden units").label.split()[1]
    assert f"Error: {units} units" in [metric.label for metric in app.main.metric]
