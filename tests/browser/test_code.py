"""The Code page in Chromium."""

import shutil

import pytest

from tests.decisions.code.programs import write_kernels
from tests.made_up import written

pytestmark = pytest.mark.browser


def test_the_mix_and_the_forecast_are_drawn(app, tmp_path):
    app.upload(written(write_kernels(tmp_path / "code", apps=5), tmp_path / "runs.csv"))
    app.visit("code")
    app.upload(shutil.make_archive(tmp_path / "code", "zip", tmp_path / "code"))
    assert app.marks_per_chart()[0] > 0
    app.tab("Forecast")
    assert len(app.marks_per_chart()) == 4
    assert all(app.marks_per_chart())
