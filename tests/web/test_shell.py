"""What surrounds every page: the sidebar, its score, and links."""

import pytest

from perfkit.runs.examples import simulate
from tests.made_up import written


def test_each_toggle_changes_the_score_and_survives_a_page_switch(app):
    app.example()
    app.visit("scores")
    seen = [app.score()]
    for change in (
        lambda: app.toggle("log1p"),
        lambda: app.toggle("Missingness indicators"),
        lambda: app.choose("Solver", "adam"),
        lambda: app.preset("naive"),
    ):
        change()
        assert app.score() != seen[-1]
        seen.append(app.score())
    app.visit("h2")
    assert app.score() == seen[-1]
    app.toggle("log1p", within=app.main)
    assert app.widget("toggle", "log1p", app.sidebar).value
    assert app.score() != seen[-1]


@pytest.mark.parametrize("page", ["data", "validity", "library", "tuning"])
def test_model_controls_leave_the_pages_that_they_do_not_affect(app, page):
    app.goto("/scores?model=ridge")
    app.example()
    app.visit(page)
    assert not [*app.sidebar.toggle, *app.sidebar.selectbox]
    assert bool(app.sidebar.metric) == (page != "tuning")


def test_the_sidebar_leads_with_the_familiar_solvers_and_training_offers_only_what_it_uses(app):
    app.goto("/training")
    assert app.widget("selectbox", "Solver", app.sidebar).options[:3] == ["lbfgs", "adam", "sgd"]
    assert [box.label for box in app.sidebar.selectbox] == ["Solver"]
    app.goto("/predict?predict-model=any")
    assert not app.sidebar.toggle


def test_several_files_are_named_in_the_singular(app, tmp_path):
    app.goto("/data?model=ridge")
    app.upload(*(written(simulate()[day::2], tmp_path / f"day{day}.csv") for day in (0, 1)))
    app.visit("library")
    assert "day0.csv (with 1 other file) is private" in app.text()


def test_a_link_to_nothing_says_so(app):
    app.goto("/scores?data=nothing&solver=newton&hidden=-4")
    assert "no data set that you can open" in app.alerts()[0]
    app.example()
    assert "Better than a constant" in app.text()


def test_a_bad_upload_is_explained_and_the_open_data_stays(app, tmp_path):
    app.goto("/?model=ridge")
    app.example()
    score = app.score()
    (tmp_path / "empty.csv").touch()
    (tmp_path / "binary.csv").write_bytes(bytes(range(256)) * 9)
    for path, message in {
        tmp_path / "empty.csv": "empty",
        tmp_path / "binary.csv": "binary.csv",
    }.items():
        app.upload(path)
        (alert,) = app.alerts()
        assert message in alert
        assert app.score() == score
    app.upload(written(simulate().iloc[:8], tmp_path / "one.csv"))
    assert "one.csv" in app.text(app.sidebar)
    app.upload(written(simulate().rename(columns={"app": "Anwendung"}), tmp_path / "german.csv"))
    assert "one.csv" in app.text(app.sidebar)
    app.click("Open it and choose the column")
    app.goto(f"/data?{app.query()}")
    app.choose("Application column", "Anwendung")
    assert "german.csv" in app.text(app.sidebar)
    assert app.score() == score


def test_the_driver_fails_on_a_page_that_does_not_exist(app):
    with pytest.raises(AssertionError, match="no page /nowhere"):
        app.goto("/nowhere")
