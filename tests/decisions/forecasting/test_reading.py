"""A forecast goes across the settings that are free, by the rule that every other question uses."""

import numpy as np
import pytest

import perfkit
from perfkit.decisions.forecasting.forecaster import decode, encode
from perfkit.decisions.forecasting.new_forecasts import read_new_cases
from perfkit.errors import PerfkitError
from perfkit.loading import load_table
from perfkit.settings import Settings
from tests.decisions.forecasting.sweeps import curves_of, sweep, two_machines
from tests.tables.files.test_layouts import LAYOUTS


@pytest.mark.parametrize(
    ("name", "columns", "apps", "configurations"),
    [
        ("count_as_setting.csv", ("sm_clock",), 8, 4),
        ("machine_dropped", ("gpu_device_name", "N"), 6, 12),
        ("mean_ms.csv", ("gpu_device_name", "N"), 6, 9),
    ],
)
def test_layouts_that_were_misread(name, columns, apps, configurations):
    curves = curves_of(LAYOUTS / name)
    assert curves.grid.columns == columns
    assert np.isfinite(curves.logs["runtime"]).sum() == apps * configurations


def one_clock_each():
    frame = two_machines()
    low, high = frame["freq_mhz"].min(), frame["freq_mhz"].max()
    return frame[frame["freq_mhz"] == frame["machine"].map({"old": low, "new": high})], int(low), int(high)


def test_a_machines_one_clock_is_no_axis_and_may_still_be_named():
    frame, low, high = one_clock_each()
    curves = curves_of(frame)
    grid = curves.grid
    assert grid.columns == ("machine",)
    assert grid.find({"machine": "old", "freq_mhz": low}) == grid.find({"freq_mhz": low}) == grid.places["old",]
    assert grid.settings(grid.places["new",]) == {"machine": "new", "freq_mhz": high}
    with pytest.raises(PerfkitError, match="machine decides freq_mhz"):
        grid.find({"machine": "old", "freq_mhz": high})
    assert decode(encode(curves, 0, "", None, None), "saved")[0].grid == grid
    report = perfkit.forecast(frame, origin=f"machine=old,freq_mhz={low}")
    assert report.to_dict()["from"] == {"machine": "old", "freq_mhz": low}


def test_a_new_run_need_not_state_it_and_may_not_contradict_it():
    frame, _, high = one_clock_each()
    curves, new = curves_of(frame), frame.head(1).assign(app="mine")
    assert read_new_cases(curves, load_table(new.drop(columns="freq_mhz"), Settings())).curves.has_run.sum() == 1
    with pytest.raises(PerfkitError, match="machine decides freq_mhz"):
        read_new_cases(curves, load_table(new.assign(freq_mhz=high), Settings()))


def test_a_curve_runs_along_the_setting_that_decides_and_picks_keep_the_work():
    frame = sweep().eval("size = cores * 100")
    curves = curves_of(frame)
    grid = curves.grid
    assert set(map(len, grid.lines(grid.columns.index("cores")).values())) == {frame["cores"].nunique()}
    assert grid.frame()["size"][curves.choosable(0)].nunique() == 1
