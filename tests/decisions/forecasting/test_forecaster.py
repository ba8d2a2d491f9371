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


def test_it_interpolates_between_levels_and_goes_beyond_only_as_far_as_it_can_rehearse(forecaster):
    result = forecaster.predict(ONE_RUN, at=[{"freq_mhz": 1750, "cores": 4}, {"freq_mhz": 3000}, {"freq_mhz": 5000}])
    time = result.frame.query("quantity == 'runtime' and cores == 4").set_index("freq_mhz")
    assert time.predicted[2000] < time.predicted[1750] < time.predicted[1500]
    spans = np.log(time.high / time.low)
    share = np.log(1750 / 1500) / np.log(2000 / 1500)
    assert spans[1750] > (1 - share) * spans[1500] + share * spans[2000] + 1e-6
    assert time.predicted[3000] / time.predicted[2500] == pytest.approx(0.5 + 0.5 * 2500 / 3000, rel=0.03)
    assert np.isnan(time.predicted[5000])
    assert "it can go as far as 4160" in time.warning[5000]


def test_a_run_far_from_training_gets_wider_intervals(forecaster):
    near, far = (forecaster.predict(runs).frame for runs in (ONE_RUN, ONE_RUN.assign(**{"branch-misses": 1e12})))
    assert np.log(far.high / far.low)[0] == pytest.approx(3 * np.log(near.high / near.low)[0])


def test_a_new_run_may_have_other_units(forecaster):
    other = ONE_RUN.assign(freq_ghz=ONE_RUN.freq_mhz / 1000, power_mw=ONE_RUN.power_w * 1000)
    frame = forecaster.predict(other.drop(columns=["freq_mhz", "power_w"])).frame
    assert np.allclose(frame.predicted, forecaster.predict(ONE_RUN).frame.predicted)


def test_a_run_without_counters_or_power_still_gets_a_time(forecaster):
    result = forecaster.predict(ONE_RUN[["freq_mhz", "cores", "runtime_s"]])
    assert set(result.frame.quantity) == {"runtime", "core_hours"}
    assert result.frame.predicted.notna().all()
    assert "lacks cache-misses" in result.frame.warning[0]


@pytest.mark.parametrize(
    ("runs", "cause"),
    [
        (ONE_RUN.assign(freq_mhz=1234), "1234 MHz"),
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
