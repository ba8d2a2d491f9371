import io

import pandas as pd
import pytest
from playwright.sync_api import expect

from tests.decisions.forecasting.sweeps import two_machines

pytestmark = pytest.mark.browser


def test_a_file_for_each_machine_leads_to_the_speed_up_table(app, tmp_path):
    for machine, runs in two_machines().iloc[:-8].groupby("machine"):
        runs.drop(columns="machine").to_csv(tmp_path / f"{machine}.csv", index=False)
    with app.impatient():
        app.upload(tmp_path / "old.csv", tmp_path / "new.csv")
    app.visit("forecast")
    expect(app.main.locator(".pk-lead")).to_contain_text("7 measured there, and 2 forecast")
    expect(app.main).to_contain_text("rests on 7 independent applications")
    assert app.marks_per_chart()[0] >= 9
    assert set(pd.read_csv(io.BytesIO(app.download("Download the forecast"))).machine) == {"new"}
