import io

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

from perfkit import Model, fit
from perfkit.example import simulate
from perfkit.predict.demo import NEW_APPLICATIONS

pytestmark = pytest.mark.browser
NEW = simulate(NEW_APPLICATIONS, seed=1)


def test_one_click_predicts_simulated_runs_and_the_saved_model_agrees(app):
    app.goto(app.url + "/predict")
    app.click("Try simulated new runs")
    expect(app.main).to_contain_text("Predicted runtime for 16 simulated runs; the 80% interval")
    expect(app.main).to_contain_text("Features are missing in 8 runs")
    expect(app.main.locator("g.role-mark > *")).to_have_count(3 * 16)
    with app.rerun():
        app.main.get_by_text("50%", exact=True).click()
    expect(app.main).to_contain_text("the 50% interval")
    shown = pd.read_csv(io.BytesIO(app.download("Download predictions")))
    saved = Model.from_bytes(app.download("Save the model")).predict(NEW, 50).frame
    np.testing.assert_allclose(shown[["predicted", "low", "high"]], saved[["predicted", "low", "high"]])

    app.preset("textbook")
    assert Model.from_bytes(app.download("Save the model")).card.settings.model.preset == "textbook"
    expect(app.main).to_contain_text("the 50% interval")


def test_a_model_file_works_with_no_data_set_and_bad_files_lose_nothing(app, tmp_path):
    odd, invalid = "*x* ![](http://127.0.0.1:1/a) <b>", simulate()
    model = fit(invalid.assign(PAPI_TOT_INS=invalid["PAPI_TOT_INS"] * 50))
    model.save(tmp_path / "m.perfkit")
    (tmp_path / "cut.perfkit").write_bytes(model.to_bytes()[:9000])
    NEW.drop(columns="PAPI_TOT_CYC").to_csv(tmp_path / "lacking.csv", index=False)
    NEW.filter(regex="PAPI|size|ncore").head(1).assign(app=odd).to_csv(tmp_path / "one.csv", index=False)

    app.goto(app.url + "/predict")
    app.upload(tmp_path / "cut.perfkit")
    expect(app.main.get_by_role("alert")).to_contain_text("cut.perfkit is damaged")
    app.upload(tmp_path / "m.perfkit")
    expect(app.main).to_contain_text("Fitted on 40 simulated runs of 5 applications")
    app.upload(tmp_path / "lacking.csv")
    expect(app.main).to_contain_text("lacks a column that the model needs: “PAPI_TOT_CYC”")
    app.upload(tmp_path / "one.csv")
    expect(app.main).to_contain_text(model.predict(tmp_path / "one.csv").summary)
    expect(app.main.get_by_test_id("stVegaLiteChart")).to_contain_text(odd)

    app.visit("library")
    app.visit("predict")
    expect(app.main).to_contain_text("Predicted runtime (s):")
    expect(app.main.get_by_role("alert")).to_contain_text("invalid data")
    expect(app.sidebar).to_contain_text("No data yet")
