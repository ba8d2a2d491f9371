"""The model files of releases 1 and 2 predict what they did, and a forecaster learns from the same curves."""

import numpy as np
import pandas as pd
import pytest

from perfkit import Model
from tests.migrations.pinned import FORMAT1, HERE, perfkit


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


@pytest.mark.parametrize(
    ("model", "printed", "options"),
    [
        *(
            (f"models/{name}", f"models/{name}", ())
            for name in ("additive", "blend", "formula", "net", "recipe1", "ridge", "svr", "trees")
        ),
        ("models/blend", "models/blend-coverage-50", ("--coverage", 50)),
    ],
)
def test_a_file_of_release_2_gives_the_same_predictions(model, printed, options, tmp_path):
    model = HERE / "release2" / f"{model}.perfkit"
    perfkit("predict", model, model.with_name("new.csv"), "-o", tmp_path / "now.csv", *options)
    now, then = pd.read_csv(tmp_path / "now.csv"), pd.read_csv(HERE / "release2" / f"{printed}.csv")
    assert set(now) >= set(then)
    same = ["app", "quantity", "predicted", "low", "high", "measured"]
    pd.testing.assert_frame_equal(now[same], then[same], rtol=1e-9)


def test_a_forecaster_of_release_2_forecasts_inside_the_intervals_that_it_gave(tmp_path):
    """It holds curves and no trees, and release 2's manual says that a later one may forecast otherwise from them."""
    folder = HERE / "release2" / "forecaster"
    perfkit("predict", folder / "energy.perfkit", folder / "new.csv", "-o", tmp_path / "now.csv")
    now, then = pd.read_csv(tmp_path / "now.csv"), pd.read_csv(folder / "forecasts.csv")
    assert set(now) >= set(then)
    same = ["app", "quantity", "measured"]
    pd.testing.assert_frame_equal(now[same], then[same], rtol=1e-9)
    assert now["predicted"].between(then["low"] * (1 - 1e-9), then["high"] * (1 + 1e-9)).all()
