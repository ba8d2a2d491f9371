from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from perfkit import Model, PerfkitError, fit
from perfkit.decisions.predict.calibration import shifts
from perfkit.runs.examples import simulate

OLD = next(iter(sorted((Path(__file__).parents[2] / "migrations").rglob("new.csv")))).parent


def campaign(apps, seed):
    """Power follows the counts, times a factor for each application that nothing shows, and 2% of noise."""
    random = np.random.default_rng(seed)
    frame = pd.DataFrame([(f"{seed}-{app}", cores) for app in range(apps) for cores in (1, 2, 4, 8, 16, 32)])
    frame.columns = ["app", "cores"]
    rate = 10 ** random.uniform(8, 9, len(frame))
    hidden = np.repeat(random.lognormal(0, 0.3, apps), 6) * random.lognormal(0, 0.02, len(frame))
    seconds = random.uniform(5, 9, len(frame))
    return frame.assign(runtime_s=seconds, PAPI_L2_DCM=(rate * seconds).round(), power_w=rate**0.3 * hidden)


@pytest.fixture(scope="module")
def power():
    return fit(campaign(15, 0), model="ridge", target="power_w")


def test_the_rehearsed_gain_and_intervals_hold_on_new_applications(power):
    truth = campaign(40, 1)
    one_each = truth.assign(power_w=truth["power_w"].where(truth["cores"] == 4))
    result = Model.from_bytes(power.to_bytes()).predict(one_each, calibrate=True)
    frame, others, rehearsed = result.frame, truth["cores"] != 4, result.calibration
    assert frame["calibrated_on"].tolist() == others.astype(int).tolist()
    error = 100 * (frame["predicted"] / truth["power_w"] - 1).abs()[others].mean()
    assert error == pytest.approx(rehearsed.error_pct, rel=0.3)
    assert rehearsed.error_pct < rehearsed.uncalibrated_error_pct / 3
    assert 0.72 < truth["power_w"].between(frame["low"], frame["high"])[others].mean() < 0.95
    assert rehearsed.beats_baseline
    assert rehearsed.sentence in result.notes
    pd.testing.assert_series_equal(frame["high"][~others], power.predict(one_each).frame["high"][~others])


def test_the_baselines_get_the_same_runs():
    frame = campaign(15, 0)
    frame["power_w"] *= frame["cores"] / (frame["PAPI_L2_DCM"] / frame["runtime_s"]) ** 0.3  # the counts say nothing
    card = fit(frame, model="ridge", target="power_w").card
    assert card.baseline_error_pct > 50
    assert card.calibration(1).baseline == "the typical curve"
    assert card.calibration(1).baseline_error_pct < 5
    assert not card.calibration(1).beats_baseline


def test_a_run_is_never_calibrated_on_itself_its_repeats_or_another_application():
    misses = np.array([1.0, 3.0, 5.0, np.nan, 100.0])
    shift, given = shifts(misses, np.array([*"aaaab"], object), np.array([0, 0, 1, 2, 0]))
    assert shift.tolist() == [5, 5, 2, 3.5, 0]
    assert given.tolist() == [1, 1, 1, 2, 0]


def test_what_cannot_be_calibrated_says_why(power):
    with pytest.raises(PerfkitError, match="nothing to calibrate on"):
        power.predict(campaign(2, 1).drop(columns="power_w"), calibrate=True)
    with pytest.raises(PerfkitError, match="Fit it again"):
        Model.load(min(OLD.glob("*.perfkit"))).predict(OLD / "new.csv", calibrate=True)
    one_run_each = campaign(15, 0).iloc[::7]
    with pytest.raises(PerfkitError, match="more than one configuration"):
        fit(one_run_each, model="ridge", target="power_w").predict(campaign(2, 1), calibrate=True)


def test_power_is_not_predicted_without_a_wall_time_or_counters(power):
    frame = campaign(1, 1)
    frame.loc[0, "runtime_s"] = frame.loc[1, "PAPI_L2_DCM"] = np.nan
    result = power.predict(frame).frame
    assert result["predicted"].isna().tolist() == [True, True, False, False, False, False]
    assert "no wall time" in result["warning"][0]
    assert "none of the counters" in result["warning"][1]


def test_a_row_copied_to_another_core_count_points_to_forecast(new):
    model = fit(simulate(), model="ridge")
    assert not model.predict(new).frame["warning"].str.contains("Forecast").any()
    copy = new.tail(1).filter(regex="app|PAPI|size").assign(ncore=new["ncore"].min())
    result = model.predict(pd.concat([new, copy]))
    assert result.frame["warning"].str.contains("Forecast").tolist() == [False] * len(new) + [True]
    assert any("Forecast" in warning for warning in result.warnings)
    assert any("Forecast" in note for note in model.predict(copy).notes)
