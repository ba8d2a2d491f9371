"""The Code page."""

import shutil

import pytest

from tests.decisions.code.programs import write_ir, write_kernels
from tests.made_up import written
from tests.web.driver import App
from tests.web.test_walk import walk_page


def zipped(folder):
    shutil.make_archive(folder, "zip", folder)
    return folder.with_suffix(".zip")


def test_without_the_extra_it_gives_the_mix_and_a_forecast_and_says_how_to_install(app, tmp_path, monkeypatch):
    monkeypatch.setattr("perfkit.decisions.code.find_spec", lambda name: None)
    app.upload(written(write_kernels(tmp_path / "code"), tmp_path / "runs.csv"))
    app.visit("code")
    app.upload(zipped(tmp_path / "code"), label="Code")
    assert "2,600 instructions in 13 programs" in app.lead()
    (tmp_path / "bad.ops").write_text("?")
    app.upload(tmp_path / "bad.ops", label="Code")
    assert "bad.ops: line 1" in app.text()
    assert "13 programs" in app.lead()
    assert "fresh: run at 1000 MHz" in App(f"/code?{app.query()}&code-tab=Forecast").text()
    assert "pip install 'perfkit[code]'" in App(f"/code?{app.query()}&code-tab=Data+flow").text()


@pytest.mark.code
def test_it_trains_and_shows_true_and_predicted_labels_that_outlast_a_reload(app, tmp_path):
    app.visit("code")
    app.upload(zipped(write_ir(tmp_path / "code")), label="Code")
    app = App(f"/code?{app.query()}&code-tab=Data+flow")
    app.toggle("Train", app.main)
    assert "In 1 program that it never saw" in app.text()
    app.choose("Root", "line 1")
    (table,) = App(f"/code?{app.query()}").tables()
    assert table.loc[0, ["true", "predicted"]].tolist() == ["root", "root"]
    assert table["true"][1] == "yes"
    assert table["instruction"][0].startswith("b0:")


@pytest.mark.code
def test_every_choice_about_data_flow_outlasts_a_reload(app, tmp_path):
    app.visit("code")
    app.upload(zipped(write_ir(tmp_path / "code", programs=10, functions=4)), label="Code")
    query = f"{app.query()}&code-tab=Data+flow"
    made = walk_page("code", query, lambda choice: choice.place == "sidebar" or choice.kind == "tab_container")
    assert {choice.label for choice in made} == {"Analysis", "Train", "Program", "Function", "Root"}
