import json

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

import perfkit
from perfkit import PerfkitError
from perfkit.cli import main
from perfkit.decisions.forecasting import Forecaster
from perfkit.decisions.forecasting.method import TREES
from tests.decisions.forecasting.sweeps import TOP, score_of, sweep

RUNS = sweep()
KNOWN, NEW = RUNS.query("app != 'app3'"), RUNS.query("app == 'app3'")
ONE_RUN = NEW.tail(1)


@pytest.fixture(scope="module")
def forecaster():
    return Forecaster.from_bytes(Forecaster.of(score_of(KNOWN)).to_bytes())


def test_a_saved_forecaster_gives_what_holding_the_application_out_gives(forecaster):
    held_out = score_of(RUNS, trees=TREES).case("app3").frame()
    frame = forecaster.predict(ONE_RUN).frame
    assert list(frame) == ["app", *TOP, "quantity", "predicted", "low", "high", "measured", "pick", "warning"]
    assert np.allclose(frame[["predicted", "low", "high"]], held_out[["predicted", "low", "high"]])


def test_it_interpolates_between_levels_and_refuses_to_go_beyond(forecaster):
    result = forecaster.predict(ONE_RUN, at=[{"freq_mhz": 1750, "cores": 4}, {"freq_mhz": 4000, "cores": 4}])
    time = result.frame.query("quantity == 'runtime' and cores == 4").set_index("freq_mhz")
    assert time.predicted[2000] < time.predicted[1750] < time.predicted[1500]
    assert np.isnan(time.predicted[4000])
    assert "beyond the measured levels, 1000 to 2500" in time.warning[4000]


def test_a_run_without_counters_or_power_still_gets_a_time(forecaster):
    result = forecaster.predict(ONE_RUN[["freq_mhz", "cores", "runtime_s"]])
    assert set(result.frame.quantity) == {"runtime", "core_hours"}
    assert result.frame.predicted.notna().all()
    assert "lacks cache-misses" in result.frame.warning[0]


@pytest.mark.parametrize(
    ("runs", "cause"),
    [
        (ONE_RUN.assign(freq_mhz=1234), "freq_mhz=1234"),
        (ONE_RUN.drop(columns="cores"), "lacks “cores”"),
        (ONE_RUN.drop(columns=["runtime_s", "power_w"]), "has a measured time or power"),
    ],
)
def test_a_new_run_that_cannot_start_a_forecast_says_why(forecaster, runs, cause):
    with pytest.raises(PerfkitError, match=cause):
        forecaster.predict(runs)


def test_a_damaged_file_is_refused(forecaster):
    with pytest.raises(PerfkitError, match="damaged"):
        Forecaster.from_bytes(forecaster.to_bytes()[:-200])


def run(command):
    result = CliRunner().invoke(main, command.split(), catch_exceptions=False)
    assert result.exit_code == 0, result.stderr
    return result.stdout


def test_the_commands_and_python_agree(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, runs in {"known": KNOWN, "a": ONE_RUN, "b": NEW.head(1)}.items():
        runs.to_csv(f"{name}.csv", index=False)
    new = "--new a.csv b.csv -o first.csv --minimise energy --max-slowdown 30 --save saved.pfk --jobs 1"
    printed = run(f"forecast known.csv --from freq_mhz=2500,cores=4 {new} --json")
    result = perfkit.forecast("known.csv", origin=TOP, new=["a.csv", "b.csv"], minimise="energy", max_slowdown=30)
    assert json.loads(printed) == result.to_dict()
    assert all(one.chart().to_dict() for one in (result, result.forecaster, result.new))
    run("predict saved.pfk a.csv b.csv -o later.csv")
    first = pd.read_csv("first.csv")
    pd.testing.assert_frame_equal(first, pd.read_csv("later.csv"))
    assert first.groupby("quantity").pick.sum().eq(1).all()
    assert first.groupby("quantity").measured.count().eq(2).all()
    assert "really saved" in run(f"forecast known.csv {new}")


def test_calibrating_a_forecaster_changes_nothing_and_says_so(forecaster, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "saved.pfk").write_bytes(forecaster.to_bytes())
    ONE_RUN.to_csv("new.csv", index=False)
    run("predict saved.pfk new.csv -o plain.csv")
    result = CliRunner().invoke(main, "predict saved.pfk new.csv -o calibrated.csv --calibrate")
    assert "--calibrate changes nothing" in result.stderr
    pd.testing.assert_frame_equal(pd.read_csv("calibrated.csv"), pd.read_csv("plain.csv"))
