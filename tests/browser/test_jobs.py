"""Long work and the browser's history, which AppTest cannot see."""

import pytest
from playwright.sync_api import expect

from tests.browser.driver import RUNNING_JOB
from tests.made_up import clean, written

pytestmark = pytest.mark.browser
# Far longer than the test, which never waits for it.
SLOW = "model=net&solver=adam&hidden=64&seeds=10"


def test_a_score_goes_on_through_other_pages_and_a_reload_until_it_is_cancelled(app, tmp_path):
    with app.impatient():
        app.goto(f"{app.url}/data?{SLOW}")
        app.upload(written(clean(40), tmp_path / "runs.csv"))
        expect(app.sidebar.locator(RUNNING_JOB)).to_contain_text("Holding out each application")
        expect(app.sidebar.locator(RUNNING_JOB)).not_to_contain_text(" 0%")
        before = app.progress()
        app.visit("h2")
        expect(app.main.locator(".pk-lead")).to_be_visible()
        app.goto(app.page.url)
        assert app.progress() >= before > 0
    app.click("Cancel", app.sidebar)
    expect(app.sidebar).to_contain_text("was cancelled")
    with app.impatient():
        app.click("Start again", app.sidebar)
        expect(app.sidebar.locator(RUNNING_JOB)).to_be_visible()
    app.preset("naive")
    assert app.score().endswith("%")


def test_each_action_is_one_step_back_and_links_carry_the_view(app):
    app.goto(f"{app.url}/scores?model=ridge")
    addresses = []
    for act in (app.example, lambda: app.tab("Baselines"), lambda: app.preset("naive"), lambda: app.visit("h2")):
        addresses.append(app.page.url)
        act()
    following = app.main.get_by_role("link", name="H3").get_attribute("href")
    assert following.partition("?")[2] == app.page.url.partition("?")[2]
    for address in reversed(addresses[1:]):
        app.back()
        assert app.page.url == address
    expect(app.page.get_by_role("tab", name="By application")).to_have_attribute("aria-selected", "true")
    expect(app.sidebar.get_by_role("switch", name="log1p").first).to_be_checked()


def test_the_overview_does_not_move_while_it_scores_and_says_when_that_was_cancelled(app, tmp_path):
    watch = """() => {
      window.tops = new Set();
      const look = () => {
        tops.add(Math.round(document.querySelector(".st-key-card").getBoundingClientRect().top));
        requestAnimationFrame(look);
      };
      look();
    }"""
    with app.impatient():
        app.goto(f"{app.url}/?{SLOW}")
        app.upload(written(clean(41), tmp_path / "runs.csv"))
        app.page.evaluate(watch)
        expect(app.sidebar.get_by_test_id("stMetricValue")).to_contain_text("%")
        app.page.wait_for_timeout(3000)  # six polls
        assert len(app.page.evaluate("[...tops]")) == 1
    app.click("Cancel", app.sidebar)
    expect(app.main).to_contain_text("Waits for the score, which was cancelled.")
    expect(app.main).not_to_contain_text("under way")
