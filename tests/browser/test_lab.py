import pytest
from playwright.sync_api import expect

pytestmark = pytest.mark.browser


def test_each_monitor_is_charted_and_the_log_downloads(app):
    app.example()
    app.visit("training")
    open_tab(app, "Log")
    assert app.download("Download the log").decode("utf-8-sig").startswith("iteration,")
    for tab in "Loss", "Gradients", "Weights", "Time":
        open_tab(app, tab)
        expect(app.main.get_by_role("tabpanel").locator("g.role-mark > *").first).to_be_attached()


def open_tab(app, name):
    app.main.get_by_role("tab", name=name, exact=True).click()
