import pytest

from perfkit.storage import Store
from perfkit.storage.admin import Admin
from perfkit.storage.bin import Bin
from tests.decisions.tuning.sweeps import planted, renamed_copies
from tests.made_up import written

# Streamlit puts None in a column of numbers, in the copy of the grid that it returns and the page does not use.
WITH_EMPTY_CELLS = pytest.mark.filterwarnings("ignore:Setting an item of incompatible dtype")


def test_a_sweep_outlasts_a_bad_file_and_its_direction_can_be_corrected(app, tmp_path):
    app.visit("tuning")
    app.upload(written(planted(families=5), tmp_path / "sweep.csv"))
    sentence = app.lead()
    assert "always using steady" in sentence

    app.upload(written(planted()[:3], tmp_path / "few.csv"), label="Times or throughputs: ")
    assert "few.csv has 3 problems" in app.alerts()[0]
    assert app.lead() == sentence

    app.widget("radio", "The values are").set_value("Throughputs: higher is better")
    app.click("Apply")
    assert "read as throughputs" in app.text()
    app.goto(f"/tuning?{app.query()}")
    assert "40 problems in 5 families, 3 candidates, read as throughputs" in app.text()


def test_the_open_runs_can_be_tuned(app):
    app.example()
    app.visit("tuning")
    app.click("Tune the open runs")
    assert "10 simulated problems in 5 families, 4 candidates" in app.text()
    assert "128 cores" in app.lead()
    app.set("segmented_control", "Objective", "energy")
    assert "has no energy" in app.alerts()[0]
    app.set("segmented_control", "Objective", "core-hours")
    app.set("selectbox", "Slowdown limit", "50")
    app.goto(f"/tuning?{app.query()}")
    assert "least core-hours, to be at most 50% slower" in app.text()


@pytest.fixture
def tuning(app, tmp_path):
    app.visit("tuning")
    app.upload(written(planted(families=3), tmp_path / "sweep.csv"))
    app.set("segmented_control", "Selector", "trees")
    return app


def new_picks(app):
    tables = [table for table in app.tables() if "missing or out of range" in table]
    return dict(zip(tables[0]["problem"], tables[0]["pick"], strict=True)) if tables else None


@WITH_EMPTY_CELLS
def test_typed_problems_outlast_another_page_and_a_reload_and_none_is_made_up(tuning):
    assert new_picks(tuning) is None
    assert "Download the new picks" not in [button.label for button in tuning.main.download_button]
    tuning.edit_grid(added=[{"size": 150}, {"problem": "only a name"}, {"problem": "total", "size": 2e5, "density": 1}])
    picks = {"problem 1": "small", "total": "large"}
    assert new_picks(tuning) == picks
    tuning.visit("library")
    tuning.visit("tuning")
    assert new_picks(tuning) == picks
    tuning.goto(f"/tuning?{tuning.query()}")
    assert new_picks(tuning) == picks
    tuning.edit_grid(edited={1: {"size": 150}}, deleted=[0])
    assert new_picks(tuning) == {"only a name": "small", "total": "large"}
    tuning.click("Clear the new problems")
    assert new_picks(tuning) is None


@WITH_EMPTY_CELLS
def test_typed_problems_that_cannot_be_stored_say_so(tuning, tmp_path):
    Admin(tmp_path / "store", "admin").set_quota("local", 1)
    tuning.edit_grid(added=[{"size": 150}])
    assert "quota" in tuning.alerts()[0]


def test_uploaded_problems_outlast_a_reload_and_are_saved_with_the_sweep(tuning, tmp_path):
    (tmp_path / "new.csv").write_text("matrix,size,density\ntiny,150,0.5\nhuge,200000,\n")
    tuning.upload(tmp_path / "new.csv", label="new problems")
    picks = {"tiny": "small", "huge": "large"}
    tuning.visit("library")
    tuning.goto(f"/tuning?{tuning.query()}")
    assert new_picks(tuning) == picks

    tuning.click("Save")
    tuning.click("Save")
    assert len(Store(tmp_path / "store").datasets("sweep")) == 1
    Admin(tmp_path / "store", "admin").transfer("local", "ada@example.org")
    Bin(tmp_path / "store", "local").discard_uploads()
    tuning.goto(f"/tuning?{tuning.query()}")
    assert new_picks(tuning) == picks
    tuning.goto("/library")
    assert "simulated data" not in tuning.text()
    tuning.click("Open")
    assert new_picks(tuning) == picks


def test_twins_can_be_held_out_apart(app, tmp_path):
    app.visit("tuning")
    app.upload(written(renamed_copies(planted(families=3, each=4), noise=0), tmp_path / "sweep.csv"))
    assert "24 problems in 3 families" in app.text()
    app.set("selectbox", "Twins", "apart")
    app.goto(f"/tuning?{app.query()}")
    assert "24 problems in 6 families" in app.text()
    assert "not really unseen" in app.lead()
