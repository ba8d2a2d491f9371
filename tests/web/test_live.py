"""What a page shows while its score is under way."""

import threading

from perfkit.engine.compute import MemoryCache
from perfkit.engine.compute import runner as dispatch
from perfkit.engine.score import score_runs
from perfkit.web.pages import applications
from perfkit.web.widgets import live


def test_a_provisional_figure_stands_in_for_the_score_and_gives_no_verdict(app, monkeypatch):
    app.goto("/scores?model=ridge")
    app.example()
    final = app.text()
    two_done, finish = threading.Event(), threading.Event()

    def pausing(runner, runs, model):
        def report(progress):
            runner._report(progress)
            if len(progress.errors) == 2:
                two_done.set()
                finish.wait(60)

        return score_runs(runner.caching_in(MemoryCache()).reporting(report), runs, model)

    monkeypatch.setattr(dispatch, "BATCH_SECONDS", 0)
    monkeypatch.setattr(live, "score_runs", pausing)
    monkeypatch.setattr(live, "is_quick", lambda *arguments: False)
    try:
        app.at.run()
        assert two_done.wait(60)
        app.at.run()
        assert app.sidebar.metric[0].label == "Provisional error"
        assert f"provisional The model is {app.score()} off on 2 of " in app.text()
        assert "A constant guess on the same" in app.text(app.sidebar)
        assert "than a constant" in final
        assert "than a constant" not in app.text()
    finally:
        finish.set()
    app.run()
    assert app.text() == final
    assert app.sidebar.metric[0].label == "Error on a new application"


def test_cost_terms_are_fitted_once_for_any_number_of_redraws(app, monkeypatch):
    fitted, cost_terms = [], applications.cost_terms
    monkeypatch.setattr(applications, "cost_terms", lambda runs, name: fitted.append(name) or cost_terms(runs, name))
    app.goto("/applications?model=ridge")
    app.example()
    app.run()
    assert "Its terms in the additive cost model" in app.text()
    assert len(fitted) == 1
