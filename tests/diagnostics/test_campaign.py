import numpy as np
import pandas as pd
import pytest

from perfkit.diagnostics.campaign import extent, response
from perfkit.loading import load, load_measured
from perfkit.settings import Settings
from perfkit.views.charts.campaign import campaign_chart
from perfkit.views.charts.files import Figure


def sweep(clocks, cores=(1,)):
    """Time falls with clock × cores, and power rises with the clock."""
    levels = [["a", "b", "c"], clocks, cores]
    frame = pd.MultiIndex.from_product(levels, names=["app", "freq_mhz", "cores"]).to_frame(index=False)
    work = frame["app"].map({"a": 1e4, "b": 2e4, "c": 9e4})
    return frame.assign(runtime=work / frame["freq_mhz"] / frame["cores"], power_w=frame["freq_mhz"] / 10)


def measured(frame):
    return load_measured(load(frame, Settings()).table, Settings())


def test_gaps_are_counted_and_do_not_bend_the_curves():
    frame = sweep([1000, 2000], [1, 8])
    assert extent(measured(frame)) == "3 applications × 4 configurations: no gaps."
    runs = measured(frame.drop(index=[1, 4]))
    assert extent(runs) == "3 applications × 4 configurations: 2 of 12 have no usable run."
    found = response(runs)
    assert (found.setting, found.reference) == ("freq_mhz", 2000)
    slow = found.ratios.query("level == 1000").set_index("quantity").loc[["runtime", "power", "energy"]]
    np.testing.assert_allclose(slow[["low", "median", "high"]].T, [[2, 0.5, 1]] * 3)


def test_a_setting_that_no_application_varies_is_passed_over():
    frame = sweep([1000], [1, 8])
    frame.loc[frame["app"] == "a", "freq_mhz"] = 2000
    assert response(measured(frame)).setting == "cores"


def test_with_no_clock_or_cores_the_setting_that_matters_most_is_shown():
    frame = sweep([1000, 1010, 1020], [1, 8]).drop(columns="power_w")
    frame["opt"], frame["compiler"] = "O" + frame.pop("freq_mhz").astype(str), frame.pop("cores").map({1: "x", 8: "y"})
    assert response(measured(frame)).setting == "compiler"


def test_with_no_setting_the_chart_has_the_longest_applications():
    chart, caption = campaign_chart(measured(sweep([1000])))
    assert caption == "Every application."
    assert Figure(chart, False).data()["median time (s)"].tolist()[:3] == pytest.approx([90, 20, 10])
