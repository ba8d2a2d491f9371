from perfkit.storage import Store
from perfkit.storage.bin import Bin
from perfkit.wording import percent
from tests.storage.samples import ADA
from tests.storage.test_reopened import saved


def opened(app, analysis):
    app.goto("/library")
    app.click("Open")
    assert f"analysis={analysis.id}" in app.query()


def test_an_opened_analysis_shows_its_name_owner_and_notes_on_every_page(app, tmp_path):
    store = Store(tmp_path / "store")
    analysis = saved(store)
    store.edit_analysis(analysis.id, "<b>First</b>", "Try cpi next.", ADA)
    opened(app, analysis)
    app.visit("h2")
    for words in "<b>First</b>", ADA, "Try cpi next.":
        assert words in app.text()
    assert "Scored again" not in app.text()

    app.toggle("log1p", app.sidebar)
    assert "With the settings now in use" in app.text()
    assert "log1p on → off" in app.text()

    Bin(store.folder, ADA).put(analysis.id)
    app.run()
    assert "no longer in the library" in app.text()


def test_a_score_that_has_moved_stands_beside_the_stored_one_with_its_cause(app, tmp_path):
    store = Store(tmp_path / "store")
    analysis = saved(store, roles={"PAPI_L2_DCM": "ignored"})
    opened(app, analysis)
    stored = percent(analysis.scores.error_pct)
    assert f"saved with an error of {stored}. Scored again today, the error is {app.score()}" in app.text()
    assert "PAPI_L2_DCM (ignored → counter)" in app.text()
