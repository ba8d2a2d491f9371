"""The main job, in Chromium."""

import json
import shutil

import pytest
from playwright.sync_api import expect

from perfkit.engine.score import score_runs
from perfkit.runs.examples import simulate
from perfkit.settings import Settings
from perfkit.web.shell.navigation import ENTRIES
from perfkit.wording import percent
from tests.browser.driver import App
from tests.made_up import ODD_NAMES, fresh_runner, oddly_named, runs_of, written
from tests.migrations.pinned import RELEASE1, recorded
from tests.servers import serve

pytestmark = pytest.mark.browser
CHARTS = {"h1": 2, "h2": 1, "h3": 1, "h4": 2, "h5": 1, "scores": 2, "compare": 1, "solvers": 2}
TABS = {
    "scores": {"Baselines": 1, "Why one was missed": 0, "Which features matter": 1},
    "compare": {"Every combination": 1, "Model families": 1, "Naive to recommended": 1, "Pick the best": 1},
}


def visit_every_page(app):
    for name in list(ENTRIES)[1:]:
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
    app.visit("solvers")
    app.click("Time larger nets")
    marks = app.marks_per_chart()
    assert len(marks) == 3
    assert min(marks) >= 7


def test_the_first_chart_and_table_wait_for_no_large_script(app):
    app.page.wait_for_load_state("networkidle")
    app.page.evaluate("performance.clearResourceTimings()")
    app.example()
    app.visit("scores")
    assert app.marks_per_chart()
    fetched = app.page.evaluate("performance.getEntriesByType('resource').map(one => [one.name, one.decodedBodySize])")
    assert [name for name, size in fetched if name.endswith(".js") and size > 300_000] == []


def test_a_toggle_survives_a_switch_and_a_reload(app, tmp_path):
    app.upload(written(simulate(), tmp_path / "campaign.csv"))
    before = app.score()
    app.toggle("log1p")
    app.choose("Solver", "adam")
    after = app.score()
    assert after != before
    app.visit("h2")
    assert app.score() == after
    app.goto(app.page.url)
    expect(app.sidebar).to_contain_text("campaign.csv")
    assert app.score() == after


def test_a_deep_link_opens_on_a_cold_server(browser, tmp_path):
    link = recorded("stored")["links"]["address bar, textbook"]
    store = shutil.copytree(RELEASE1 / "store", tmp_path / "store")
    address = link["address"].replace("/scores", "/h3")
    with serve(data_dir=store) as url, App.opened(browser, url + address) as app:
        assert app.score() == link["score"]
        expect(app.main).to_contain_text("Do missing counters follow a pattern?")
        expect(app.sidebar).to_contain_text("simulated data")
        assert app.outside_requests == []


def test_names_stay_text_on_every_page(app, tmp_path):
    app.upload(written(oddly_named(), tmp_path / "![x](y) *runs*.csv"))
    expect(app.sidebar).to_contain_text("![x](y) *runs*.csv")
    expect(app.main).to_contain_text(f"for {ODD_NAMES[3]}")
    expect(app.main).to_contain_text(ODD_NAMES[4])
    assert ODD_NAMES[3].encode() in app.download("Download the next steps")
    app.visit("scores")
    for name in ODD_NAMES[:4]:
        expect(app.main.get_by_test_id("stVegaLiteChart").first).to_contain_text(name)
    assert b"\n'=1+1," in app.download("Download the predictions")
    visit_every_page(app)


def test_exported_settings_give_the_same_numbers_elsewhere(app, tmp_path):
    app.example()
    app.preset("textbook")
    app.visit("data")
    app.choose("Target", "cycles per instruction (cpi)")
    app.visit("overview")
    exported, score = app.download("Export settings"), app.score()
    settings = Settings.from_json(exported)
    assert (
        percent(score_runs(fresh_runner(), runs_of(simulate(), target=settings.data.target), settings.model).error_pct)
        == score
    )
    app.click("Make the report")
    assert score.encode() in app.download("Download the report")

    app.goto(app.url)
    app.example()
    assert app.score() != score
    (tmp_path / "settings.json").write_text(json.dumps(json.loads(exported)))
    app.page.get_by_role("button", name="Import settings").click()
    with app.rerun():
        app.page.get_by_test_id("stPopoverBody").locator("input[type=file]").set_input_files(tmp_path / "settings.json")
    expect(app.sidebar).to_contain_text(score)
