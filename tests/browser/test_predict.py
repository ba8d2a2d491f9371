import io

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

from perfkit import Model
from perfkit.decisions.predict.model import NEW_APPLICATIONS
from perfkit.runs.examples import simulate
from tests.migrations.pinned import FORMAT1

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


def test_a_new_applications_name_stays_text_in_the_chart(app, tmp_path):
    odd = "*x* ![](http://127.0.0.1:1/a) <b>"
    NEW.head(1).assign(app=odd).to_csv(tmp_path / "one.csv", index=False)
    app.goto(app.url + "/predict")
    app.upload(FORMAT1 / "ridge.perfkit")
    app.upload(tmp_path / "one.csv")
    expect(app.main.get_by_test_id("stVegaLiteChart")).to_contain_text(odd)
