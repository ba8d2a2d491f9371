"""The notebook of a page gives that page's answer."""

import pytest

from perfkit.decisions.notebook import Notebook
from perfkit.runs.examples import simulate, simulate_energy
from perfkit.web.pages import notebook
from tests.made_up import written
from tests.notebooks import names_after, unzipped


@pytest.fixture
def answer(monkeypatch, tmp_path):
    """Gives the variables of the notebook that the page last offered, once it has called a function."""
    offered = []
    monkeypatch.setattr(notebook, "Notebook", lambda *given: offered.append(Notebook(*given)) or offered[-1])
    return lambda function: names_after(unzipped(offered[-1].to_zip(), tmp_path / f"{len(offered)}"), function)


@pytest.mark.slow
def test_the_policy_has_the_limit_the_price_and_the_job_log(app, answer):
    app.goto("/energy?energy-limit=15&energy-price=0.3&energy-pue=1.2&energy-tab=Job log&energy-default-freq_mhz=2400")
    app.click("Try the energy example")
    app.click("Try a simulated job log")
    policy = answer("policy")["policy"]
    assert (policy.terms.max_slowdown, policy.terms.price, policy.terms.pue) == (15, 0.3, 1.2)
    assert policy.kwh_per_year
    assert policy.answer().text in app.text()


def test_the_changes_have_the_same_sides_from_any_page(app, answer, tmp_path):
    app.goto("/changes?changes-by=freq_mhz&changes-before=3000")
    app.click("Try the energy example")
    shown = app.text()
    app.visit("applications")
    assert answer("changes")["changes"].sentence in shown


@pytest.mark.slow
def test_the_changes_have_the_second_upload(app, answer, tmp_path):
    app.goto("/changes")
    app.example()
    slower = simulate().assign(runtime_s=lambda runs: runs["runtime_s"] * 1.5)
    app.upload(written(slower, tmp_path / "later.csv"))
    assert answer("changes")["changes"].sentence in app.text()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("query", "sentence"),
    [
        ("", lambda names: names["forecast"].target.answer().text),
        ("forecast-to-machine=B", lambda names: names["forecast"].target.answer().text),
        ("forecast-question=Beyond the measured levels", lambda names: names["forecast"].asked.summary),
        ("forecast-question=Gaps", lambda names: names["forecast"].gaps.summary),
        ("forecast-question=From one run", lambda names: names["forecast"].score.summary),
        ("forecast-minimise=energy&forecast-limit=30", lambda names: names["case"].pick("energy", 30).sentence),
    ],
)
def test_the_forecast_has_the_same_question(app, answer, tmp_path, query, sentence):
    runs = simulate_energy().query("freq_mhz > 2000")
    runs = runs.assign(machine=runs["freq_mhz"].map({3000: "A"}).fillna("B")).drop(columns="freq_mhz").iloc[9:]
    app.goto("/")
    app.upload(written(runs, tmp_path / "two.csv"))
    app.goto(f"/forecast?{app.query()}&{query}")
    assert sentence(answer("forecast")) in app.text()


@pytest.mark.slow
def test_the_forecast_has_the_new_run_and_the_level_asked_for(app, answer):
    app.goto("/forecast?forecast-at-freq_mhz=2250&forecast-limit=30")
    app.click("Try the energy example")
    app.click("Try a simulated new run")
    forecast = answer("forecast")["forecast"]
    assert forecast.new.cases[0].pick("energy", 30).sentence in app.text()
    assert 2250 in forecast.frame["freq_mhz"].tolist()
