from perfkit import fit
from perfkit.decisions.predict.model import NEW_APPLICATIONS
from perfkit.runs.examples import simulate

NEW = simulate(NEW_APPLICATIONS, seed=1)


def test_a_model_file_works_with_no_data_set_and_bad_files_lose_nothing(app, tmp_path):
    invalid = simulate()
    model = fit(invalid.assign(PAPI_TOT_INS=invalid["PAPI_TOT_INS"] * 50))
    model.save(tmp_path / "m.perfkit")
    (tmp_path / "cut.perfkit").write_bytes(model.to_bytes()[:9000])
    NEW.drop(columns="PAPI_TOT_CYC").to_csv(tmp_path / "lacking.csv", index=False)
    NEW.filter(regex="PAPI|size|ncore").head(1).assign(app="one").to_csv(tmp_path / "one.csv", index=False)

    app.goto("/predict")
    app.upload(tmp_path / "cut.perfkit")
    assert "cut.perfkit is damaged" in app.alerts()[0]
    app.upload(tmp_path / "m.perfkit")
    assert "Fitted on 40 simulated runs of 5 applications" in app.text()
    app.upload(tmp_path / "lacking.csv")
    assert "lacks a column that the model needs: “PAPI_TOT_CYC”" in app.text()
    app.upload(tmp_path / "one.csv")
    assert model.predict(tmp_path / "one.csv").summary in app.lead()

    app.visit("library")
    app.visit("predict")
    assert "Predicted runtime (s):" in app.text()
    (alert,) = app.alerts()
    assert "invalid data" in alert
    assert "No data yet" in app.text(app.sidebar)


def test_calibrating_is_kept_in_the_address(app):
    app.goto("/predict?model=ridge")
    app.click("Try simulated new runs")
    app.toggle("Calibrate", app.main)
    app.goto(f"/predict?{app.query()}")
    assert "16 of them calibrated" in app.lead()
    assert "Calibrated alike" in app.text()


def test_an_error_goes_when_another_data_set_is_opened(app, tmp_path):
    other = simulate().rename(columns={"size": "nodes"})
    other.to_csv(tmp_path / "other.csv", index=False)
    app.goto("/predict?model=ridge")
    app.click("Try simulated new runs")
    app.visit("data")
    app.upload(tmp_path / "other.csv")
    app.visit("predict")
    assert not app.alerts()
    NEW.to_csv(tmp_path / "new.csv", index=False)
    app.upload(tmp_path / "new.csv", label="New runs")
    assert "lacks a column" in app.alerts()[0]
    app.visit("data")
    app.example()
    app.visit("predict")
    assert not app.alerts()
