"""Getting data in, and putting it right."""

import shutil

import pytest

from perfkit.glossary import target_choice
from perfkit.tables.columns.plain import in_words
from tests.made_up import clean, written


@pytest.fixture
def app(app):
    """With ridge, since this is about the data."""
    app.goto("/data?model=ridge")
    return app


def test_the_data_page_changes_the_runs(app):
    app.example()
    app.set("multiselect", "Excluded applications", ["ocean"])
    assert "32 simulated runs of 4 applications" in app.text(app.sidebar)
    app.choose("Divisor", "cores: counts are summed")
    assert "summed over cores: your choice" in app.text()
    app.goto(f"/data?{app.query()}")
    assert "summed over cores: your choice" in app.text()
    app.click("Forget my choices")
    assert "40 simulated runs" in app.text(app.sidebar)


def test_a_validity_fix_is_one_click(app, tmp_path):
    app.upload(written(clean(6).assign(PAPI_TOT_CYC=lambda f: f["PAPI_TOT_CYC"] * 1.4), tmp_path / "boosted.csv"))
    app.visit("validity")
    assert "Clock efficiency is above 1" in app.text()
    app.click("Use a clock of")
    assert "No impossible value" in app.text()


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
@pytest.mark.slow
def test_raw_tables_are_scored_in_a_few_clicks(app, data, files, fold, target, summary):
    app.upload(*sorted((data / "raw").glob(files)))
    if fold:
        app.click("Fold them into runs")
    assert summary in app.text(app.sidebar)
    if f"to predict {in_words(target)}." not in app.text(app.sidebar):
        app.choose("Target", target_choice(target))
    assert f"to predict {in_words(target)}." in app.text(app.sidebar)
    assert app.score().endswith("%")


def test_a_zip_of_perf_files_is_named_by_a_pattern(app, data, tmp_path):
    app.upload(shutil.make_archive(tmp_path / "perf", "zip", data / "raw", "shortcut-perf"))
    app.set("text_input", "Path pattern", "{machine}/{mode}/{compiler}/{app}.txt")
    assert "It matches 144 of" in app.text()
    app.click("Use this pattern")
    app.choose("Target", "cycles per instruction (cpi)")
    assert "144 runs of 8 applications" in app.text(app.sidebar)
    assert app.score().endswith("%")
