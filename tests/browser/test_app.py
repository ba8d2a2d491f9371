"""The main job, in Chromium."""

import json

import pytest
from playwright.sync_api import expect

from perfkit.evaluation.best_of import FIXES
from perfkit.evaluation.score import score_runs
from perfkit.example import simulate
from perfkit.settings import Settings
from perfkit.ui.shell.navigation import PAGES
from perfkit.wording import percent
from tests.browser.driver import App
from tests.servers import serve
from tests.tables import ODD_NAMES, fresh_runner, oddly_named, runs_of, written

pytestmark = pytest.mark.browser
CHARTS = {"h1": 2, "h2": 1, "h3": 1, "h4": 2, "h5": 1, "scores": 2, "compare": 1}
TABS = {
    "scores": {"Baselines": 1, "Why one was missed": 0, "Which features matter": 1},
    "compare": {"Every combination": 1, "Model families": 1, "Naive to recommended": 1, "Pick the best": 1},
}


def visit_every_page(app):
    for name in [name for pages in PAGES.values() for name, _ in pages][1:]:
        app.visit(name)
        expect(app.main.get_by_role("heading").first).to_be_visible()
        for tab, charts in {None: CHARTS.get(name, 0), **TABS.get(name, {})}.items():
            if tab:
                app.tab(tab)
            marks = app.marks_per_chart()
            assert len(marks) >= charts, (name, tab)
            assert all(marks), (name, tab)
            app.assert_no_crash()
            expect(app.main.get_by_role("alert").filter(has=app.page.locator("strong"))).to_have_count(0)


def test_a_real_table_on_every_page(app, data):
    app.upload(data / "tables" / "parsec_a15.csv")
    expect(app.sidebar).to_contain_text("108 runs of 9 applications")
    expect(app.sidebar).to_contain_text("nothing to flag")
    visit_every_page(app)


def test_each_toggle_changes_the_score_and_survives_a_switch_and_a_reload(app, data):
    app.upload(data / "tables" / "campaign.csv")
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
    expect(app.sidebar.get_by_role("switch", name="log1p").first).to_be_checked()
    before = app.score()
    app.goto(app.page.url)
    expect(app.sidebar).to_contain_text("campaign.csv")
    assert app.score() == before


def test_a_deep_link_opens_on_a_cold_server(browser, tmp_path):
    with serve(data_dir=tmp_path) as url, App.opened(browser, url) as app:
        app.example()
        app.preset("textbook")
        app.visit("h3")
        link, score = app.page.url.removeprefix(url), app.score()
    with serve(data_dir=tmp_path) as url, App.opened(browser, url + link) as app:
        assert app.score() == score
        expect(app.main).to_contain_text("Is missingness structural?")
        expect(app.sidebar).to_contain_text("simulated data")
        assert app.outside_requests == []


def test_a_link_to_nothing_says_so(app):
    app.goto(f"{app.url}/scores?data=nothing&solver=newton&hidden=-4")
    expect(app.main.get_by_role("alert")).to_be_visible()
    app.example()
    expect(app.main).to_contain_text("Better than a constant")


def test_names_stay_text_on_every_page(app, tmp_path):
    app.upload(written(oddly_named(), tmp_path / "![x](y) *runs*.csv"))
    expect(app.sidebar).to_contain_text("![x](y) *runs*.csv")
    expect(app.main).to_contain_text(f"for {ODD_NAMES[3]}")
    expect(app.main).to_contain_text(ODD_NAMES[4])
    assert ODD_NAMES[3].encode() in app.download("Download the next steps")
    visit_every_page(app)
    app.visit("scores")
    for name in ODD_NAMES[:4]:
        expect(app.main.get_by_test_id("stVegaLiteChart").first).to_contain_text(name)
    assert b"\n'=1+1," in app.download("Download the predictions")


def test_exported_settings_give_the_same_numbers_elsewhere(app, tmp_path):
    app.example()
    app.preset("textbook")
    app.visit("data")
    app.choose("Target", "cpi")
    app.visit("overview")
    exported, score = app.download("Export settings"), app.score()
    settings = Settings.from_json(exported)
    assert (
        percent(score_runs(fresh_runner(), runs_of(simulate(), target=settings.data.target), settings.model).error_pct)
        == score
    )
    assert score.encode() in app.download("Download the report")

    app.goto(app.url)
    app.example()
    assert app.score() != score
    (tmp_path / "settings.json").write_text(json.dumps(json.loads(exported)))
    app.page.get_by_role("button", name="Import settings").click()
    with app.rerun():
        app.page.get_by_test_id("stPopoverBody").locator("input[type=file]").set_input_files(tmp_path / "settings.json")
    expect(app.sidebar).to_contain_text(score)


def test_the_guided_demo_goes_from_naive_to_recommended_and_back(app):
    app.example()
    app.visit("demo")
    app.click("Start the demo")
    expect(app.main).to_contain_text("The naive model")
    scores = [app.score()]
    for fix in FIXES:
        app.click("Next")
        expect(app.main.get_by_role("heading")).to_contain_text(fix.title)
        expect(app.main).to_contain_text(f"from {scores[-1]} to {app.score()}")
        scores.append(app.score())
    assert "log1p" not in app.page.url  # the recommended preset is the default
    app.click("Back")
    assert app.score() == scores[-2]
