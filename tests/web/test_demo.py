import pandas as pd
import pytest

import perfkit
from perfkit.diagnostics.demo import BY_NAME, STEPS
from perfkit.runs.examples import simulate_energy
from perfkit.runs.examples.energy import CODES, job_log_source
from perfkit.wording import percent
from tests.made_up import clean, written
from tests.web import walk

SMALL = simulate_energy(CODES[:4]).query("cores >= 32").drop(columns=["PAPI_BR_INS", "PAPI_BR_MSP"])


def title(app):
    return app.main.title[0].value


def start_on(app, table, tmp_path):
    app.goto("/data?model=ridge")
    app.upload(written(table, tmp_path / "runs.csv"))
    app.visit("demo")
    app.click("Give it on")


def go_to(app, name):
    while title(app) != next(step.title for step in STEPS if step.name == name):
        app.click("Next")


def test_on_the_example_three_toggles_mend_a_naive_net(app):
    app.goto("/demo")
    app.click("Start the demo")
    assert "14 codes were run 224 times in all. We hide climate." in app.lead()  # the first, as on any table
    assert not app.sidebar.metric  # the score would give the story away
    go_to(app, "naive")
    naive = perfkit.score(simulate_energy(), preset="naive", target="power_w").to_dict()
    assert app.score() == percent(naive["error_pct"])
    assert "Worse than a constant" in app.text()
    go_to(app, "why")
    assert app.lead().startswith("H1, H2")
    go_to(app, "toggles")
    assert f"from {percent(naive['error_pct'])} to {app.score()}" in app.lead()
    assert "graph alone accounts for" in app.text()  # why log1p's huge fall is "cannot tell"
    assert app.widget("toggle", "log1p", app.sidebar).value
    assert app.widget("selectbox", "Solver", app.sidebar).value == "lbfgs"
    assert float(app.score().rstrip("%")) < naive["baseline_error_pct"]


def test_the_hidden_code_is_forecast_as_the_command_does_and_gets_a_pick(app, tmp_path):
    table = simulate_energy(CODES[:5]).query("cores == 64 and freq_mhz in (1500, 3000)")
    start_on(app, table, tmp_path)
    app.goto(f"/demo?{app.query()}&demo-step=forecast&demo-app=stencil")
    assert "%" not in app.lead()
    app.click("Next")
    times = perfkit.forecast(table).to_dict()["quantities"]["runtime"]
    (own,) = [one for one in times["per_app"] if one["app"] == "stencil"]
    assert f"{percent(own['error_pct'])} off in time" in app.lead()
    app.click("Next")
    assert app.lead().startswith(("stencil: Run at", "stencil: Stay at"))
    assert app.widget("selectbox", "Slowdown limit").value == "10"
    app.click("Next")
    assert app.lead() == perfkit.policy(table).summary
    assert "give the Energy page a job log" in app.text()
    assert app.widget("button", "Next").disabled


def test_the_example_s_regression_and_saving_are_those_of_their_own_pages(app, tmp_path):
    app.goto("/demo")
    app.click("Start the demo")
    start = app.query()
    (tmp_path / "jobs.txt").write_bytes(job_log_source().data)
    saving = perfkit.policy(simulate_energy(), mix=tmp_path / "jobs.txt").summary
    for name, page, words in (("changes", "Changes", "2 of 14 applications got slower"), ("saving", "Energy", saving)):
        app.goto(f"/demo?{start}&demo-step={name}")
        lead = app.lead()
        assert words in lead
        app.click(f"More on the {page} page →")
        assert lead in app.lead()
        app.click("← Back to the guided demo")
        assert app.lead() == lead
    app.click("Leave")
    assert "energy-mix" not in app.query()
    app.visit("changes")
    app.click("Try a simulated upgrade")
    assert "2 of 14 applications got slower" in app.lead()


def test_the_simulated_upgrade_and_log_do_not_follow_to_other_runs(app, tmp_path):
    app.goto("/demo")
    app.click("Start the demo")
    app.goto(f"/data?{app.query()}&changes-upload=upgrade&energy-mix=log&new-runs=new")
    app.upload(written(clean(4), tmp_path / "other.csv"))
    assert "new-runs" not in app.query()
    assert "changes-upload" not in app.query()
    assert "energy-mix" not in app.query()


def test_the_example_is_known_under_any_name(app, tmp_path):
    app.upload(written(simulate_energy(), tmp_path / "energy.csv"))
    app.visit("changes")
    app.click("Try a simulated upgrade")
    assert "2 of 14 applications got slower" in app.lead()


def test_a_table_with_two_versions_is_compared_across_them(app, tmp_path):
    later = SMALL.assign(runtime_s=SMALL["runtime_s"] * (1 + 0.3 * (SMALL["app"] == "stencil")))
    start_on(app, pd.concat([SMALL.assign(compiler="old"), later.assign(compiler="new")]), tmp_path)
    app.goto(f"/demo?{app.query()}&demo-step=changes")
    assert app.lead() == "From old to new, 1 of 4 applications got slower (stencil +30%)."
    assert "simulated upgrade" not in app.text()


def test_a_stored_link_to_a_merged_step_opens_the_one_that_holds_it():
    merged = {name: BY_NAME[name].name for name in ("hide", "log1p", "indicators", "solver")}
    assert merged == {"hide": "codes", "log1p": "toggles", "indicators": "toggles", "solver": "toggles"}


def test_the_pick_starts_at_the_usual_limit_whatever_it_saves(app):
    app.goto("/demo")
    app.click("Start the demo")
    app.goto(f"/demo?{app.query()}&demo-step=pick")
    for code in "graph", "stencil":
        app.set("selectbox", "The hidden code", code)
        assert app.widget("selectbox", "Slowdown limit").value == "10"
        assert app.lead().startswith((f"{code}: Run at", f"{code}: Stay at"))
    saved = perfkit.forecast(simulate_energy()).score.picks("energy", 10).per_case["saving_pct"]
    assert f"The picks move {(saved != 0).sum()} of 14" in app.text()
    app.set("selectbox", "Slowdown limit", "30")
    assert app.lead().startswith("stencil: Run at")
    assert "Measured there" in app.lead()


def test_the_pick_draws_savings_only_where_there_are_some(app, tmp_path):
    start_on(app, SMALL, tmp_path)
    app.goto(f"/demo?{app.query()}&demo-step=pick")
    assert "Every code, hidden in turn" in app.text()
    app.set("selectbox", "Pick the configuration with", "time")
    assert "hindsight would have saved 0.0%" in app.text()
    assert "Every code, hidden in turn" not in app.text()


def test_a_step_that_cannot_help_and_one_that_does_not_both_say_so(app, tmp_path):
    start_on(app, SMALL, tmp_path)
    go_to(app, "toggles")
    assert "nothing to flag" in app.text()
    with_toggles = app.score()
    app.click("Next")
    app.goto(f"/demo?{app.query()}&preset=naive")
    assert "does not help here" in app.lead()
    assert f"from {with_toggles} to {app.score()}" in app.lead()
    assert "the sidebar's settings" in app.text()


@pytest.mark.parametrize("name", ["naive", "pick"])
def test_the_step_the_hidden_code_and_a_flipped_toggle_outlast_a_reload(app, tmp_path, name):
    start_on(app, SMALL, tmp_path)
    app.goto(f"/demo?{app.query()}&demo-step={name}")
    app.set("selectbox", "The hidden code", "stencil")
    if app.sidebar.toggle:
        app.toggle("log1p")
    shown = walk.view(app)
    app.goto(f"/demo?{app.query()}")
    assert walk.view(app) == shown
    assert "stencil" in app.text()


def test_leaving_the_demo_gives_the_model_and_the_target_back(app, tmp_path):
    start_on(app, SMALL, tmp_path)
    assert "power_w" in app.query()
    app.click("Leave")
    assert title(app) == "Guided demo"
    app.visit("scores")
    assert "to predict clock efficiency" in app.text(app.sidebar)
    assert app.widget("selectbox", "Model family").value == "ridge"


def test_an_upload_midway_is_not_scored_with_the_demo_s_net(app, tmp_path):
    start_on(app, SMALL, tmp_path)
    app.visit("data")
    app.upload(written(clean(4), tmp_path / "other.csv"))
    app.visit("scores")
    assert app.widget("selectbox", "Model family").value == "ridge"


def test_a_table_with_one_configuration_is_told_what_to_collect(app, tmp_path):
    start_on(app, simulate_energy(CODES[:6]).query("cores == 64 and freq_mhz == 3000"), tmp_path)
    start = app.query()
    for name, words in (("changes", "again after the change"), ("forecast", "gives no forecast"), ("saving", "clock")):
        app.goto(f"/demo?{start}&demo-step={name}")
        assert words in app.text()
        assert not app.main.get("vega_lite_chart")
