"""What only a browser shows of the address: new tabs, Back and the grid. tests/web/test_walk.py uses every control."""

import io

import pandas as pd
import pytest
from playwright.sync_api import expect

from perfkit.runs.examples import simulate_energy
from perfkit.runs.examples.energy import CODES
from perfkit.storage import Store
from perfkit.web.shell.navigation import ENTRIES
from tests.browser.driver import App
from tests.decisions.tuning.sweeps import planted
from tests.made_up import written
from tests.servers import serve
from tests.storage.driver import Visitor

pytestmark = pytest.mark.browser
SMALL = "model=ridge&hidden=2&seeds=1"
VIEW = """() => {
  const isShown = one => one.checkVisibility({visibilityProperty: true});
  const shown = selector => [...document.querySelectorAll(selector)].filter(isShown);
  return [
    ...shown('.pk-lead, .pk-name, .pk-small, [data-testid="stMetricValue"]').map(one => one.textContent),
    ...shown('[role="tab"][aria-selected="true"], [role="radio"][aria-checked="true"]').map(one => one.textContent),
    ...shown('input:not([type="file"]), textarea').map(one => `${one.ariaLabel}: ${one.value} ${one.checked}`),
  ];
}"""


def view(app):
    app.assert_no_crash()
    return app.page.evaluate(VIEW)


def make_choices(app):
    """Use the first control of each kind that the page has. Returns how many were used."""
    used = 0
    for selector in (
        '[role="combobox"]:enabled',
        '[data-testid="stCheckbox"] label:has(input:enabled)',
        '[role="radio"][aria-checked="false"]',
        '[role="tab"][aria-selected="false"]',
    ):
        control = app.main.locator(selector).filter(visible=True).first
        if not control.count():
            continue
        if "combobox" in selector:
            control.scroll_into_view_if_needed()
            control.click()
            expect(app.page.get_by_role("option").first).to_be_visible()
            control = app.page.locator('[role="option"][aria-selected="false"]').last
            if not control.count():
                app.page.keyboard.press("Escape")
                continue
        with app.rerun():
            control.click()
        used += 1
    return used


def test_every_page_is_the_same_after_a_reload_and_in_a_new_tab(app, tmp_path):
    app.goto(f"{app.url}/tuning?{SMALL}")
    app.upload(written(planted(families=3), tmp_path / "sweep.csv"))
    app.visit("overview")
    app.upload(written(simulate_energy(CODES[:4]).query("cores >= 32"), tmp_path / "runs.csv"))
    start, walked = app.page.url.partition("?")[2], []
    for name in ENTRIES:
        app.goto(f"{app.url}/{name}?{start}")
        if not make_choices(app):
            continue
        walked.append(name)
        chosen, address = view(app), app.page.url
        app.page.reload()
        app.settle()
        assert view(app) == chosen, name
        with app.page.context.new_page() as page:
            other = App(page, app.url)
            other.goto(address)
            assert view(other) == chosen, name
    assert {"data", "scores", "forecast", "tuning", "library", "training"} <= set(walked)


def test_problems_typed_into_the_grid_outlast_another_page_and_a_reload(app, tmp_path):
    app.goto(f"{app.url}/tuning?selector=trees")
    app.upload(written(planted(families=3), tmp_path / "sweep.csv"))
    app.tab("New problems")
    grid = app.main.get_by_test_id("stDataFrame").filter(visible=True).first
    grid.scroll_into_view_if_needed()
    with app.rerun():
        grid.click(position={"x": 150, "y": 52})  # the empty row adds one, and opens its first cell
    for column, typed in enumerate(("tiny", "150", "0.5")):
        if column:
            grid.click(position={"x": (column + 0.5) * grid.bounding_box()["width"] / 3, "y": 52}, delay=60)
            app.page.keyboard.press("Enter")
        app.page.locator(".gdg-input").fill(typed)
        with app.rerun():
            app.page.keyboard.press("Enter")
    app.visit("library")
    app.visit("tuning")
    app.goto(app.page.url)
    picks = pd.read_csv(io.BytesIO(app.download("Download the new picks")))
    assert picks[["problem", "pick"]].to_numpy().tolist() == [["tiny", "small"]]


def test_a_draft_is_used_with_one_click_and_back_brings_it_back(app):
    app.goto(f"{app.url}/data?{SMALL}&data-tab=Formulas")
    app.example()
    box = app.main.get_by_role("textbox", name="Your own features")
    box.fill("twice = 2 * ncore")
    with app.rerun():
        box.press("Control+Enter")
    expect(box).to_be_focused()
    app.goto(app.page.url)
    expect(app.main).to_contain_text("The model would have")
    app.click("Use these formulas")
    expect(app.main).to_contain_text("The model has")
    app.back()
    expect(app.main).to_contain_text("The model would have")
    expect(box).to_have_value("twice = 2 * ncore")


def test_a_double_click_saves_once_and_back_undoes_one_opening_at_a_time(browser, tmp_path):
    with serve(data_dir=tmp_path / "store") as url, Visitor.opened(browser, f"{url}/library?{SMALL}") as user:
        user.example()
        user.fill_form("Save this analysis", name="First")
        with user.rerun():
            user.popover.get_by_role("button", name="Save").dblclick()
        expect(user.item("First")).to_have_count(1)
        user.visit("scores")
        user.toggle("log1p")
        user.toggle("Missingness indicators")
        user.visit("library")
        user.save("Save this analysis", "Second")
        assert len(Store(tmp_path / "store").analyses()) == 2

        history = []
        for name in ("First", "Second"):
            history.append((user.page.url, user.score()))
            user.click("Open", user.item(name))
            history.append((user.page.url, user.score()))
            user.visit("library")
        for earlier in reversed(history):
            user.back()
            assert (user.page.url, user.score()) == earlier
