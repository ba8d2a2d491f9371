"""A user's estimator and outside predictions in the app, and finding one's way on Compare and Scores."""

from sklearn.linear_model import Ridge
from sklearn.neural_network import MLPRegressor

import perfkit
from perfkit.models.own import estimator
from perfkit.runs.examples import simulate
from tests.made_up import written


def opened(app, page, more=""):
    app.goto("/?model=ridge")
    app.example()
    app.goto(f"/{page}?{app.query()}{more}")


def test_an_estimator_joins_the_families_and_its_link_says_when_it_is_gone(app):
    with estimator.offering({"mine:net": MLPRegressor(hidden_layer_sizes=(4, 3), max_iter=5), "mine:line": Ridge()}):
        opened(app, "h4")
        app.choose("Model family", "your estimator mine:net", app.sidebar)
        assert not app.widget("toggle", "log1p", app.sidebar).value
        assert app.widget("selectbox", "Solver", app.sidebar).value == "adam"
        assert "hidden layers of 4 and 3 units" in app.text()
        app.choose("Model family", "your estimator mine:line", app.sidebar)
        for page in ("solvers", "training"):
            app.visit(page)
            assert "cannot look inside your estimator" in app.alerts()[0]
        app.visit("h1")
        assert "does not apply" in app.lead()
    for page in ("scores", "h1", "h4", "h5", "compare"):
        app.goto(f"/{page}?{app.query()}")
        assert "“mine:line”, which this perfkit was not started with" in app.alerts()[0]
        assert not app.sidebar.metric


def test_uploaded_predictions_are_judged_and_outlast_a_reload(app, tmp_path):
    theirs = perfkit.score(written(simulate(), tmp_path / "runs.csv"), model="ridge", log1p=False).predictions()
    opened(app, "compare", "&compare-tab=Predictions made elsewhere")
    app.upload(written(theirs[["app", "line"]], tmp_path / "wrong.csv"), label="Held-out predictions")
    assert "no column called predicted" in app.alerts()[0]
    app.upload(written(theirs.iloc[1:], tmp_path / "theirs.csv"), label="Held-out predictions")
    app.goto(f"/compare?{app.query()}")
    assert f"On the same {len(theirs) - 1} runs" in app.text()
    assert "cannot check" in app.text()
    assert "no prediction for this run" in app.text()


def test_why_one_was_missed_follows_the_worst_application(app):
    opened(app, "scores", "&scores-tab=Why one was missed")
    before = perfkit.score(simulate(), model="ridge").score.worst[0]
    after = perfkit.score(simulate(), preset="naive").score.worst[0]
    assert app.widget("selectbox", "Application", app.main).value == before
    app.preset("naive")
    assert app.widget("selectbox", "Application", app.main).value == after != before


def test_h1_has_one_control_for_the_targets_scale(app):
    opened(app, "h1")
    app.preset("naive")
    assert [one.label for one in [*app.main.toggle, *app.main.button]].count("Standardise the target") == 1
