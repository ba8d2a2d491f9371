import time

import pytest

from perfkit.engine.compute import Call
from perfkit.web.pages import overview
from perfkit.web.server import resources


@pytest.fixture
def opened(app, monkeypatch):
    monkeypatch.delenv("PERFKIT_PREFETCH")
    app.example()
    return app


def line(app, title):
    lines = app.text().splitlines()
    return lines[lines.index(title) + 1]


def test_each_question_has_the_figure_that_scoring_it_gives(opened):
    assert f"{opened.score()} off" in line(opened, "Clock efficiency")
    assert "3 questions were tried" in opened.text()
    cpi = line(opened, "Cycles per instruction")
    forecasts = line(opened, "Forecasts at other settings, from one run")
    opened.click("Score this")
    assert f"{opened.score()} off" in cpi
    opened.click("Score this")
    assert "setup" not in opened.query()
    opened.click("Open")
    assert opened.is_on("forecast")
    assert f"{opened.score()} off" in forecasts


@pytest.mark.slow
def test_a_highlight_links_to_a_page_with_its_figure(app, monkeypatch):
    monkeypatch.delenv("PERFKIT_PREFETCH")
    app.goto("/?model=ridge&forecast-question=Beyond+the+measured+levels")
    app.click("Try the energy example")
    energy = line(app, "simulated data What would save energy")
    forecast = line(app, "predicted What can be forecast")
    app.click("Forecast →")
    assert f"{app.score()} off" in forecast
    app.visit("overview")
    app.click("Energy →")
    assert energy.partition(" One clock for all")[0] in app.lead()


def test_a_toggle_starts_no_other_question(opened, monkeypatch):
    before, titles, submit = line(opened, "Cycles per instruction"), [], resources.jobs().submit

    def noting(*arguments, title, **more):
        titles.append(title)
        return submit(*arguments, title=title, **more)

    monkeypatch.setattr(resources.jobs(), "submit", noting)
    opened.toggle("log1p")
    assert titles
    assert overview.DOING not in titles
    assert line(opened, "Cycles per instruction") == before
    assert "whatever the sidebar says" in opened.text()


def test_a_question_that_is_not_tried_unasked_has_a_button(app):
    app.example()
    assert "questions were tried" not in app.text()
    assert "The advice follows" not in app.text()
    app.click("Try ` Cycles per instruction `")
    assert "off; a constant" in line(app, "Cycles per instruction")


def test_a_cancelled_question_holds_up_nothing(app, monkeypatch):
    def endless(runner, *arguments):
        while True:
            runner.run(Call(None, 0, lambda tick: time.sleep(0.05) or True, ()))

    monkeypatch.delenv("PERFKIT_PREFETCH")
    monkeypatch.setattr(overview, "answer_forecasts", endless)
    app.widget("button", "Try the example").click()
    deadline = time.monotonic() + 60
    while not any(overview.DOING in bar.text for bar in app.at.run().progress):
        assert time.monotonic() < deadline
    assert line(app, "Clock efficiency") == "Waiting for its turn…"
    assert "Of 5 applications" in line(app, "simulated data What bounds the codes")
    app.click("Cancel", app.main)
    assert "off; a constant" in line(app, "Clock efficiency")
    assert "The advice follows" not in app.text()
