"""Release 1's model files predict what they did."""

import numpy as np
import pandas as pd
import pytest

from perfkit import Model
from tests.migrations.pinned import FORMAT1, perfkit


@pytest.mark.parametrize("name", ["blend", "ridge"])
def test_a_model_file_gives_the_same_predictions(name, tmp_path):
    model, new = FORMAT1 / f"{name}.perfkit", FORMAT1 / "new.csv"
    perfkit("predict", model, new, "-o", tmp_path / "predictions.csv")
    Model.load(model).save(tmp_path / "saved-again.perfkit")
    expected, numbers = pd.read_csv(FORMAT1 / f"{name}.csv"), ["predicted", "low", "high", "measured", "coverage_pct"]
    for frame in (
        pd.read_csv(tmp_path / "predictions.csv"),
        Model.load(model).predict(new).frame,
        Model.load(tmp_path / "saved-again.perfkit").predict(new).frame,
    ):
        assert set(frame) >= set(expected)
        assert list(frame["app"]) == list(expected["app"])
        np.testing.assert_allclose(frame[numbers].astype(float), expected[numbers], rtol=1e-9)
