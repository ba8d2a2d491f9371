"""The grid of roles, which is drawn on a canvas. tests/web/test_data.py has the rest of the Data page."""

import shutil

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


def write_times(folder, codes, sites, suffix="csv"):
    """Times alone do not show whether the folders or the files are the applications."""
    for slower, site in enumerate(sites, 1):
        (folder / site).mkdir(parents=True)
        for code in codes:
            rows = "".join(f"{cores},{len(code) * slower / cores**0.9:.5f}\n" for cores in (1, 2, 4))
            (folder / site / f"{code}.{suffix}").write_text(f"cores,runtime_s\n{rows}")
    return shutil.make_archive(folder, "zip", folder)


def test_a_reading_is_chosen_and_the_parts_of_a_path_are_clicked(app, tmp_path):
    sites = ["genoa", "grace", "icelake"]
    app.goto(f"{app.url}/?model=ridge")
    app.upload(write_times(tmp_path / "runs", ["lu", "fft", "heron", "stencil"], sites))
    expect(app.main).to_contain_text("Which of these is right?")
    with app.rerun():
        app.main.get_by_role("button", name="Read it this way").nth(1).click()
    expect(app.sidebar).to_contain_text("36 runs of 3 applications")

    app.visit("data")
    app.tab("Files and repairs")
    with app.rerun():
        app.main.get_by_text("Application", exact=True).locator("visible=true").last.click()
    with app.rerun():
        app.main.get_by_text("Machine", exact=True).first.click()
    app.goto(app.page.url)
    expect(app.sidebar).to_contain_text("36 runs of 4 applications")
    expect(app.main).to_contain_text("{machine}/{app}.csv")

    app.tab("Add runs")
    app.upload(write_times(tmp_path / "more", ["ocean", "ice", "chemistry", "md"], sites, "txt"))
    with app.rerun():
        app.main.get_by_role("button", name="Read it this way").first.click()
    expect(app.sidebar).to_contain_text("72 runs of 8 applications")
