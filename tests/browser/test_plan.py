"""The Plan page's downloads are of what was typed, with no Enter before the click."""

import tomllib

import pytest

pytestmark = pytest.mark.browser


def test_the_campaigns_hold_what_was_just_typed(app):
    app.visit("plan")
    app.page.get_by_label("Settings, one on each line").fill("size = 007, 8")
    assert tomllib.loads(app.download("Download the campaign").decode())["grid"] == {"size": ["007", 8]}

    app.visit("overview")
    app.example()
    app.visit("plan")
    app.tab("Runs")
    app.page.get_by_label("Command for one run").fill("./{app}")
    app.page.keyboard.press("Enter")
    app.settle()
    app.page.get_by_label("Command for one run").fill("./{app} {size}")
    assert b'./{app} {size}"' in app.download("Download the campaign")
    app.page.get_by_label("Budget, in core-hours").fill("40")
    assert tomllib.loads(app.download("Download the campaign").decode())["core_hours"] == 40
