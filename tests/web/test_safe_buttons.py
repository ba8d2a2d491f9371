"""No button, Undo or upload takes away runs that open."""

import json
from urllib.parse import quote

import pytest

from perfkit.runs import DataSettings
from perfkit.runs.examples import simulate
from tests.decisions.tuning.sweeps import planted
from tests.made_up import written

FLOPS = "flops = PAPI_FP_OPS / runtime_s"


def opened(app, page, **data):
    app.goto("/data?model=ridge")
    app.example()
    app.goto(f"/{page}&{app.query()}&setup={quote(json.dumps({'perfkit_settings': 1, 'data': data}))}")


def test_agreeing_that_a_formula_gives_the_target_away_removes_it(app):
    opened(app, "validity?", formulas=[FLOPS])
    app.click("Agree, and ignore")
    assert "flops" not in app.query()
    assert app.score().endswith("%")


@pytest.mark.parametrize("choice", [{"target": "twice"}, {"only_formulas": True}])
def test_undoing_formulas_takes_what_rests_on_them(app, choice):
    opened(app, "data?", formulas=["twice = 2 * PAPI_FP_OPS"], **choice)
    app.at.button(key=f"undo {int('target' in choice)}").click()
    app.run()
    assert "twice" not in app.query()
    assert app.alerts() == []


def test_a_typo_that_comes_with_the_click_stays_a_draft(app):
    opened(app, "data?data-tab=Formulas")
    app.set("text_area", "Your own features", "twice = 2 * ncore")
    app.widget("text_area", "Your own features").set_value("twice = 2 * ncroe")
    app.click("Use these formulas")
    assert app.widget("text_area", "Your own features").value == "twice = 2 * ncroe"
    assert "ncroe" in app.alerts()[0]
    assert app.score().endswith("%")


def test_an_undo_that_would_leave_no_runs_is_refused_with_the_reason(app):
    opened(app, "data?", formulas=["twice = 2 * PAPI_FP_OPS"], target="twice")
    app.goto(f"/data?{app.query()}")
    before = app.query()
    with pytest.MonkeyPatch.context() as patch:  # as if a later setting came to rest on another
        patch.setattr(DataSettings, "with_formulas", lambda self, formulas: DataSettings(target=self.target))
        app.run()
        app.at.button(key="undo 1").click()
        app.run()
    assert app.query() == before
    assert app.alerts()[0].startswith("Nothing was changed")


def test_a_table_that_needs_a_question_does_not_replace_the_open_data(app, tmp_path):
    opened(app, "data?")
    before = app.query()
    app.upload(written(simulate(4).drop(columns="app"), tmp_path / "nameless.csv"))
    assert app.query() == before
    assert "Example campaign is still open" in app.text()


def test_reasons_stand_where_they_are_looked_for(app):
    opened(app, "h4?log1p=false&demo-step=why", exclude_rows=[2, 10])
    app.goto(f"/h4?{app.query().replace('model=ridge', 'model=net&seeds=1&hidden=2')}")
    app.set("text_input", "Hidden units", "many", app.main)
    assert "“many” is no size of a net" in app.text()
    assert "It acts only with log1p" in app.text(app.sidebar)
    app.click("← Back to the guided demo")
    assert app.is_on("demo")
    app.visit("data")
    assert "2 rows left out: lines 3 and 11" in app.text()


def test_applying_the_same_columns_keeps_the_default_and_a_name_is_saved_once(app, tmp_path):
    app.goto("/tuning?selector=trees")
    app.upload(written(planted(families=3), tmp_path / "sweep.csv"))
    app.click("Save")
    app.set("selectbox", "Default", "small")
    app.click("Apply")
    assert "default=small" in app.query()
    app.click("Save")
    assert "already saved this sweep" in app.alerts()[0]


def test_a_remedy_that_makes_the_error_explode_is_not_shown_as_ok(app):
    app.goto("/h3?preset=naive&indicators=true")
    app.example()
    assert app.lead().startswith("! warning")
    assert "multigrid alone accounts for" in app.lead()
