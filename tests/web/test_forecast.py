import pytest

from perfkit.decisions.forecasting import Forecaster, read_curves, score_forecasts
from perfkit.engine.compute import Runner
from perfkit.loading import load_table
from perfkit.runs.examples import simulate_energy
from perfkit.runs.examples.energy import CODES, new_run_source
from perfkit.settings import Settings
from perfkit.web.pages.forecast import scoring
from perfkit.wording import percent
from tests.decisions.forecasting.sweeps import two_machines

TABLE = simulate_energy(CODES[:7]).query("cores >= 32")


@pytest.fixture(scope="module")
def score():
    return score_forecasts(Runner(), read_curves(load_table(TABLE, Settings()), Settings().data))


def open_table(app, path, table):
    table.to_csv(path, index=False)
    app.goto("/data?model=ridge")
    app.upload(path)
    if app.alerts():
        app.click("Open it on the Data page")
    app.visit("forecast")


def tab(app, title):
    app.goto(f"/forecast?{app.query()}&forecast-tab={title}")
    assert app.alerts() == []


def test_a_known_application_is_hidden_until_revealed_and_picks_refit_nothing(app, tmp_path, score, monkeypatch):
    scored = []

    def counted(*arguments):
        scored.append(arguments)
        return score_forecasts(*arguments)

    monkeypatch.setattr(scoring, "score_forecasts", counted)
    open_table(app, tmp_path / "runs.csv", TABLE)
    assert score.summary in app.lead()
    assert app.score() == percent(score.quantities["runtime"].error_pct)
    assert [toggle.label for toggle in app.sidebar.toggle] == ["Reveal what was measured"]
    app.choose("Application", "stencil")
    assert app.tables()[0]["measured"].count() == 1
    app.toggle("Reveal what was measured")
    assert sorted(app.tables()[0]["measured"]) == pytest.approx(sorted(TABLE.runtime_s[TABLE.app == "stencil"]))

    scored.clear()
    app.set("selectbox", "Pick the configuration with", "core-hours")
    app.set("selectbox", "Slowdown limit", "50")
    assert score.case("stencil").pick("core-hours", 50.0).sentence in app.text()
    app.choose("Application", "graph")
    assert app.tables()[0]["measured"].count() == 1
    assert scored == []

    tab(app, "What did picks save?")
    assert score.picks("core-hours", 50.0).summary in app.text()
    tab(app, "How good is it?")
    assert score.quantities["runtime"].verdict.title in app.text()
    tab(app, "Which runs to measure?")
    assert "the best first run is at" in app.text()
    assert "a second run" in app.text()


def test_a_new_application_at_levels_between_and_beyond(app, tmp_path):
    open_table(app, tmp_path / "runs.csv", TABLE)
    assert [link for link in app.main.get("page_link") if "Energy chooses its clock" in link.label]
    assert "to predict" not in app.text(app.sidebar)
    app.sidebar.file_uploader[0].set_value([("new.csv", new_run_source().data, "text/csv")])
    app.run()
    assert not [link for link in app.main.get("page_link") if "Energy chooses its clock" in link.label]
    assert app.widget("selectbox", "Application").value == "new: newcomer"
    app.set("number_input", "clock (MHz)", 2200.0)
    app.goto(f"/forecast?{app.query()}")
    times = app.tables()[0].set_index("configuration")["forecast time (s)"]
    assert times["2500 MHz, 64 cores"] < times["2200 MHz, 64 cores"] < times["2000 MHz, 64 cores"]
    assert "Interpolated" in app.text()
    app.set("number_input", "clock (MHz)", 3300.0)
    assert "Beyond 3000 MHz" in app.text()
    app.set("number_input", "clock (MHz)", 9000.0)
    assert "it can go as far as" in app.text()


def test_the_score_follows_a_new_run_and_a_run_without_settings_is_where_the_page_says(app, tmp_path):
    open_table(app, tmp_path / "runs.csv", TABLE)
    slow = TABLE.query("app == 'graph' and cores == 64 and freq_mhz == 2000").assign(app="mine")
    for runs, where in ((slow, "2000 MHz"), (slow.drop(columns="freq_mhz"), "3000 MHz")):
        app.sidebar.file_uploader[0].set_value([("new.csv", runs.to_csv(index=False).encode(), "text/csv")])
        app.run()
        assert f"One run at {where}" in app.lead()
        assert "mine: " in app.text()
        app.click("new.csv")


def test_machines_open_on_the_speed_up_table_and_lead_to_the_other_questions(app, tmp_path):
    open_table(app, tmp_path / "runs.csv", two_machines().iloc[:-8])
    assert "On new, compared with old, 9 applications run" in app.lead()
    assert app.tables()[0]["speed-up"].str.contains(" to ").sum() == 3  # two forecasts, and the mean
    for question, words in (("Gaps", "Filled 8 gaps"), ("Beyond the measured levels", "Tested on")):
        app.goto(f"/forecast?{app.query()}&forecast-question={question}")
        assert words in app.lead()


def test_one_application_opens_beyond_its_levels(app, tmp_path):
    open_table(app, tmp_path / "runs.csv", simulate_energy(CODES[:1]).query("freq_mhz == 3000"))
    assert "is forecast to be" in app.lead()


@pytest.mark.parametrize(
    "table",
    [TABLE.query("cores == 64 and freq_mhz == 3000"), TABLE[TABLE.app.isin(["graph", "sparse"])]],
    ids=["one configuration", "two applications"],
)
def test_a_table_that_cannot_be_forecast_says_why_and_offers_the_example(app, tmp_path, table):
    open_table(app, tmp_path / "runs.csv", table)
    assert len(app.alerts()) == 1
    assert "runs.csv" in app.alerts()[0]
    assert app.widget("button", "Try the energy example")


def test_the_predict_page_uses_a_saved_forecaster(app, tmp_path, score):
    forecaster = Forecaster.of(score)
    forecaster.save(tmp_path / "f.perfkit")
    (tmp_path / "new.csv").write_bytes(new_run_source().data)
    TABLE.tail(1).assign(cores=7000).to_csv(tmp_path / "elsewhere.csv", index=False)
    app.goto("/predict")
    app.upload(tmp_path / "f.perfkit")
    assert forecaster.summary in app.lead()
    app.upload(tmp_path / "elsewhere.csv")
    assert "7000 cores" in app.alerts()[0]
    app.upload(tmp_path / "new.csv")
    assert forecaster.predict(tmp_path / "new.csv").cases[0].pick("energy", 10.0).sentence in app.text()
    app.click("Close the forecaster")
    assert "open a saved model" in app.lead()


def test_savings_are_drawn_only_where_there_are_some(app, tmp_path):
    open_table(app, tmp_path / "runs.csv", TABLE.query("cores == 32"))  # there, every code is fastest at the top clock
    tab(app, "What did picks save?")
    assert app.charts() == 2
    app.set("selectbox", "Pick the configuration with", "time")
    assert "hindsight would have saved 0.0%" in app.text()
    assert app.charts() == 0
