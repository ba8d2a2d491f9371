from tests.tables import written
from tests.tuning.sweeps import planted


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
    assert "ncore=128" in app.lead()
    app.set("segmented_control", "Objective", "energy")
    assert "has no energy" in app.alerts()[0]
    app.set("segmented_control", "Objective", "core-hours")
    app.set("selectbox", "Slowdown limit", "50")
    app.goto(f"/tuning?{app.query()}")
    assert "least core-hours, to be at most 50% slower" in app.text()
