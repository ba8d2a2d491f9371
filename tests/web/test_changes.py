import pandas as pd

from tests.decisions.changes.test_changes import campaign, versions
from tests.made_up import written

BEFORE, AFTER = campaign(0, cores=(2, 4)), campaign(1, cores=(2, 4), slower={"app1": 1.3})


def test_a_second_upload_is_compared_and_outlasts_a_reload(app, tmp_path):
    app.goto("/data?model=ridge")
    app.upload(written(BEFORE, tmp_path / "old.csv"))
    app.visit("changes")
    assert "again after the change" in app.lead()
    app.upload(written(AFTER.assign(app="other"), tmp_path / "other.csv"))
    assert "No application is on both sides" in app.text()
    app.upload(written(AFTER, tmp_path / "new.csv"))
    app.goto(f"/changes?{app.query()}")
    assert "From old.csv to new.csv, 1 of 8 applications got slower (app1 +30%)" in app.lead()
    assert (app.charts(), app.tables()[0]["application"].iloc[0]) == (1, "app1")


def test_the_sides_can_be_swapped(app, tmp_path):
    both = pd.concat([BEFORE.assign(compiler="gcc"), AFTER.assign(compiler="icx")])
    app.goto("/data?model=ridge")
    app.upload(written(both, tmp_path / "runs.csv"))
    app.visit("changes")
    assert "From gcc to icx, 1 of 8" in app.lead()
    app.choose("Before", "icx")
    assert "From icx to gcc, none of the 8 applications is shown to be worse and 1 got faster" in app.lead()


def test_nightly_times_open_although_no_model_can_be_scored_on_them(app, tmp_path):
    nightly = versions("date", [f"2026-03-0{day}" for day in range(1, 9)], {"app1": 4})
    app.goto("/")
    app.upload(written(nightly, tmp_path / "nightly.csv"))
    app.visit("changes")
    assert "The time of 1 application stepped: app1 +" in app.lead()
    app.choose("History of", "app7")
    assert (app.charts(), app.tables()[0]["stepped at"].tolist()) == (2, ["2026-03-05"])


def test_add_runs_leads_here(app, tmp_path):
    app.goto("/data?model=ridge&data-tab=Add+runs")
    app.upload(written(BEFORE, tmp_path / "old.csv"))
    first = app.query()
    app.upload(written(AFTER, tmp_path / "new.csv"), label="More runs")
    assert "Changes that you made" not in app.text()
    app.click("See what changed →")
    assert "From version 1 to version 2, 1 of 8 applications got slower" in app.lead()

    app.goto(f"/data?{first}")
    app.upload(written(AFTER.assign(exit_code=139), tmp_path / "new.csv"), label="More runs")
    assert "No run of new.csv can be used" in app.text()
    app.upload(written(AFTER.head(9), tmp_path / "new.csv"), label="More runs")
    assert "old.csv, version 2 (try 2)" in app.text(app.sidebar)
