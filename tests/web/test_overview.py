import time

import pytest

from perfkit.diagnostics import answers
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


def test_each_question_has_the_figure_that_following_it_gives(opened):
    assert f"{opened.score()} off" in line(opened, "Share of the peak clock’s cycles used (eta)")
    assert "3 questions were tried" in opened.text()
    cpi = line(opened, "Cycles per instruction (cpi)")
    forecasts = line(opened, "Forecasts at other settings, from one run")
    opened.click("Follow")
    assert "to predict cpi" in opened.text(opened.sidebar)
    assert f"{opened.score()} off" in cpi
    opened.click("Follow")
    assert "setup" not in opened.query()
    opened.click("Open")
    assert opened.is_on("forecast")
    assert f"{opened.score()} off" in forecasts


def test_a_toggle_starts_no_other_question(opened, monkeypatch):
    before, titles, submit = line(opened, "Cycles per instruction (cpi)"), [], resources.jobs().submit

    def noting(*arguments, title, **more):
        titles.append(title)
        return submit(*arguments, title=title, **more)

    monkeypatch.setattr(resources.jobs(), "submit", noting)
    opened.toggle("log1p")
    assert titles
    assert overview.DOING not in titles
    assert line(opened, "Cycles per instruction (cpi)") == before
    assert "Only the open question follows" in opened.text()


def test_a_question_that_is_not_tried_unasked_has_a_button(app):
    app.example()
    assert "questions were tried" not in app.text()
    assert "The advice follows" not in app.text()
    app.click("Try ` cpi `")
    assert "off; a constant" in line(app, "Cycles per instruction (cpi)")
    assert "2 questions were tried" in app.text()


def test_a_cancelled_question_holds_up_nothing(app, monkeypatch):
    def endless(runner, *arguments):
        while True:
            runner.run(Call(None, 0, lambda tick: time.sleep(0.05) or True, ()))

    monkeypatch.delenv("PERFKIT_PREFETCH")
    monkeypatch.setattr(answers, "answer_target", endless)
    app.widget("button", "Try the example").click()
    deadline = time.monotonic() + 60
    while not any(overview.DOING in bar.text for bar in app.at.run().progress):
        assert time.monotonic() < deadline
    assert line(app, "Forecasts at other settings, from one run") == "Waiting for its turn…"
    app.click("Cancel", app.main)
    assert "off in time" in line(app, "Forecasts at other settings, from one run")
    assert "The advice follows" not in app.text()
