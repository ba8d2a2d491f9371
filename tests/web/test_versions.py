from perfkit.web.widgets import text
from tests.made_up import clean, written


def test_added_runs_make_a_new_version_and_the_old_link_stays(app, tmp_path):
    frame = clean(7)
    app.goto("/?model=ridge")
    app.upload(written(frame.head(40), tmp_path / "old.csv"))
    old_score, old_link = app.score(), app.query()
    app.goto(f"/data?{old_link}&data-tab=Add+runs")
    app.upload(written(frame.iloc[39:], tmp_path / "new.csv"), label="More runs")
    assert "Version 2 adds 16 runs. Left out 1 duplicate" in app.text()
    assert "Its 2 new applications" in app.text()
    assert "old.csv, version 2" in app.text(app.sidebar)

    app.goto(f"/data?{app.query()}")
    assert "On the 5 applications that both versions have" in app.text()
    app.goto(f"/scores?{old_link}")
    assert "40 simulated runs" in app.text(app.sidebar)
    assert app.score() == old_score

    app.goto(f"/data?{old_link}&data-tab=Add+runs")
    app.click(text.code("old.csv, version 2"))
    assert "56 simulated runs" in app.text(app.sidebar)
