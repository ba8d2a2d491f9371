import pytest
from playwright.sync_api import expect

from perfkit.example import EXAMPLE

pytestmark = pytest.mark.browser


def test_solvers_are_compared_and_one_click_adopts_one(app):
    app.example()
    app.visit("solvers")
    expect(app.main).to_contain_text("too few to tell the solvers' errors apart")
    expect(app.main).to_contain_text("Memory: sgd")
    app.click("Use sgd")
    assert "solver=sgd" in app.page.url
    expect(app.main.get_by_role("button", name="sgd is in use").first).to_be_disabled()
    app.click("Time larger nets")
    marks = app.marks_per_chart()
    assert len(marks) == 3
    assert min(marks) >= 7


def test_each_monitor_is_charted_for_the_chosen_fold(app):
    app.example()
    app.visit("training")
    opening = app.main.locator(".pk-lead").inner_text()
    app.choose("Held-out application", EXAMPLE[2].name)
    expect(app.main.locator(".pk-lead")).not_to_have_text(opening)
    open_tab(app, "Log")
    assert app.download("Download the log").decode("utf-8-sig").startswith("iteration,")
    for tab in "Loss", "Gradients", "Weights", "Time":
        open_tab(app, tab)
        expect(app.main.get_by_role("tabpanel").locator("g.role-mark > *").first).to_be_attached()
    open_tab(app, "Cost of monitors")
    app.click("Time the monitors")
    expect(app.main).to_contain_text("10 together add")


def open_tab(app, name):
    app.main.get_by_role("tab", name=name, exact=True).click()
