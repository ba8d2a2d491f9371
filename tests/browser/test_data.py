"""Getting data in, and putting it right, in Chromium."""

import shutil

import pytest
from playwright.sync_api import expect

from perfkit.example import simulate
from tests.tables import clean, written

pytestmark = pytest.mark.browser


def test_a_bad_upload_is_explained_and_the_open_data_stays(app, tmp_path):
    app.example()
    score = app.score()
    (tmp_path / "empty.csv").touch()
    (tmp_path / "binary.csv").write_bytes(bytes(range(256)) * 9)
    app.main.get_by_text("Open other data").click()
    for path, message in {
        tmp_path / "empty.csv": "empty",
        tmp_path / "binary.csv": "binary.csv",
        written(simulate().iloc[:8], tmp_path / "one.csv"): "1 application",
        written(simulate().rename(columns={"app": "Anwendung"}), tmp_path / "german.csv"): "no application column",
    }.items():
        app.upload(path)
        expect(app.main.get_by_role("alert")).to_contain_text(message)
        assert app.score() == score
    app.click("Open it on the Data page")
    app.choose("Application column", "Anwendung")
    expect(app.sidebar).to_contain_text("german.csv")
    assert app.score() == score


def test_the_data_page_changes_the_runs(app):
    app.example()
    app.visit("data")
    app.choose("Excluded applications", "ocean")
    expect(app.sidebar).to_contain_text("32 simulated runs of 4 applications")
    app.page.keyboard.press("Escape")
    app.choose("Divisor", "cores: counts are summed")
    expect(app.main).to_contain_text("summed over cores: your choice")
    app.goto(app.page.url)
    expect(app.main).to_contain_text("summed over cores: your choice")
    app.click("Forget my choices")
    expect(app.sidebar).to_contain_text("40 simulated runs")

    grid = app.main.get_by_test_id("stDataFrame").first
    grid.scroll_into_view_if_needed()
    box = grid.bounding_box()
    app.page.mouse.dblclick(box["x"] + 0.35 * box["width"], box["y"] + 2.5 * 35, delay=60)  # the role of "size"
    with app.rerun():
        app.page.get_by_role("option", name="ignored").click()
    expect(app.sidebar).to_contain_text("10 features")


def test_a_validity_fix_is_one_click(app, tmp_path):
    app.upload(written(clean(6).assign(PAPI_TOT_CYC=lambda f: f["PAPI_TOT_CYC"] * 1.4), tmp_path / "boosted.csv"))
    app.visit("validity")
    expect(app.main).to_contain_text("eta is above 1")
    app.click("Use a clock of")
    expect(app.main).to_contain_text("No impossible value")


def open_quickly(app, *paths):
    """With ridge, since this is about getting the data in."""
    app.goto(f"{app.url}/data?model=ridge")
    app.upload(*paths)


@pytest.mark.parametrize(
    ("files", "fold", "target", "summary"),
    [
        ("armpm-xu3/*cBench*", True, "A15 Power(W)", "180 runs of 30"),
        ("armpm-xu3/*PARSEC*", True, "A15 Power(W)", "108 runs of 9"),
        ("powmon-a15/*.csv", False, "Power A15", "2,160 runs of 60"),
        ("rodinia-k40/*.csv", False, "duration", "28,648 runs of 6"),
        ("gemstone-xu3/*.csv", False, "duration (s)", "82 runs of 82"),
        ("npb-papi-long/*.csv", True, "cpi", "180 runs of 9"),
    ],
)
def test_raw_tables_are_scored_in_a_few_clicks(app, data, files, fold, target, summary):
    open_quickly(app, *sorted((data / "raw").glob(files)))
    if fold:
        app.click("Fold them into runs")
    expect(app.sidebar).to_contain_text(summary)
    if f"to predict {target}." not in app.sidebar.inner_text():
        app.choose("Target", target)
    expect(app.sidebar).to_contain_text(f"to predict {target}.")
    assert app.score().endswith("%")


def test_a_zip_of_perf_files_is_named_by_a_pattern(app, data, tmp_path):
    open_quickly(app, shutil.make_archive(tmp_path / "perf", "zip", data / "raw", "shortcut-perf"))
    app.page.get_by_role("tab", name="Files and repairs").click()
    with app.rerun():
        app.page.get_by_role("textbox", name="Path pattern").fill("{machine}/{mode}/{compiler}/{app}.txt")
        app.page.keyboard.press("Enter")
    expect(app.main).to_contain_text("It matches 144 of")
    app.click("Use this pattern")
    app.choose("Target", "cpi")
    expect(app.sidebar).to_contain_text("144 runs of 8 applications")
    assert app.score().endswith("%")
