"""The grid of roles, which is drawn on a canvas. tests/web/test_data.py has the rest of the Data page."""

import pytest
from playwright.sync_api import expect

pytestmark = pytest.mark.browser


def test_a_role_is_changed_in_the_grid_and_survives_a_reload(app):
    app.example()
    app.visit("data")
    expect(app.sidebar).to_contain_text("11 features")
    grid = app.main.get_by_test_id("stDataFrame").first
    grid.scroll_into_view_if_needed()
    box = grid.bounding_box()
    app.page.mouse.dblclick(box["x"] + 0.35 * box["width"], box["y"] + 2.5 * 35, delay=60)  # the role of "size"
    with app.rerun():
        app.page.get_by_role("option", name="ignored").click()
    expect(app.sidebar).to_contain_text("10 features")
    app.goto(app.page.url)
    expect(app.sidebar).to_contain_text("10 features")
