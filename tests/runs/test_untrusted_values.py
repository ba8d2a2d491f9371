"""Failed runs, parts above their whole and readings of the target never reach a model."""

import numpy as np
import pytest

from perfkit.decisions.forecasting.reading import read_curves
from perfkit.diagnostics.checks import Case, run_check
from perfkit.engine.score import score_runs
from perfkit.runs.examples import simulate_energy
from tests.made_up import RIDGE, clean, fresh_runner, runs_of


def columns_in_use(runs):
    return {name for feature in runs.features for name in feature.columns}


def test_failed_runs_do_not_move_the_score_or_the_forecast():
    frame = simulate_energy()
    failed = frame.index % 9 == 0
    crashed = frame.assign(exit_code=139 * failed, runtime_s=frame["runtime_s"] * np.where(failed, 3, 1))
    left, sound, kept = runs_of(crashed), runs_of(frame[~failed]), runs_of(crashed, keep_failed=True)
    errors = [score_runs(fresh_runner(), runs, RIDGE).error_pct for runs in (left, sound, kept)]
    assert errors[0] == errors[1] < errors[2]
    curves = read_curves(left.table)
    assert curves.has_run.sum() == (~failed).sum()
    assert f"Left {failed.sum()} rows out of the forecast: failed: exit_code is 139." in curves.notes


@pytest.mark.parametrize(
    ("part", "whole"),
    [
        ("FP_ARITH_INST_RETIRED_512B_PACKED_DOUBLE", "PAPI_TOT_INS"),
        ("PAPI_LD_INS", "PAPI_TOT_INS"),
        ("PAPI_RES_STL", "PAPI_TOT_CYC"),
    ],
)
def test_a_part_above_its_whole_becomes_missing(part, whole):
    frame = clean(6)
    frame[part] = (frame[whole] * np.linspace(0.1, 1.9, len(frame))).round()
    assert not runs_of(frame).faults
    frame.loc[[3, 20], part] += 2.0**47
    runs = runs_of(frame)
    assert run_check("V1", Case(runs)).values == {"lines": [5, 22], "columns": [part]}
    assert np.flatnonzero(runs.data.numbers[part].isna()).tolist() == [3, 20]
    assert not runs.left_out


def test_a_column_that_is_always_above_the_whole_has_another_scope():
    frame = clean(6)
    assert not runs_of(frame.assign(PAPI_LD_INS=frame["PAPI_TOT_INS"] * 8)).faults


@pytest.mark.parametrize("target", ["eta", "runtime_s"])
@pytest.mark.parametrize("noise", [0.01, 0.03, 0.05])
@pytest.mark.parametrize("name", ["cpu_util", "zq"])
def test_a_noisy_reading_of_eta_is_no_feature_of_eta_or_a_time(target, noise, name):
    frame = clean(signal="none").drop(columns=[f"wall_{letter}" for letter in "ABCD"])
    eta = frame["PAPI_TOT_CYC"] / 2.25e9 / frame["runtime_s"]
    eta, frame["runtime_s"] = eta**3, frame["runtime_s"] / eta**2  # applications that differ well beyond the noise
    frame[name] = 100 * eta * np.random.default_rng(0).lognormal(0, noise, len(frame))
    runs = runs_of(frame, target=target)
    assert name in run_check("V2", Case(runs)).values["columns"]
    assert name not in columns_in_use(runs)


def test_a_noisy_reading_of_power_goes_and_a_strong_feature_stays():
    frame = simulate_energy()
    noise = np.random.default_rng(0).lognormal(0, 0.03, len(frame))
    frame["power_w"] *= np.random.default_rng(1).lognormal(0, 0.3, 14).repeat(16)
    runs = runs_of(frame.assign(zq=frame["power_w"] / 7 * noise), target="power_w")
    assert "zq" not in columns_in_use(runs)
    runs = runs_of(frame.assign(zq=(frame["power_w"] / 100 * noise**3) ** 3), target="power_w")
    assert "zq" in columns_in_use(runs)


def test_a_gpu_counts_parts_for_each_thread_and_the_whole_for_each_warp():
    frame = clean(6).rename(columns={"PAPI_TOT_INS": "inst_executed"})
    frame["integer_instructions"] = (frame["inst_executed"] * np.resize([1, 2, 30], len(frame))).round()
    runs = runs_of(frame)
    assert np.isfinite(runs.data.instructions).all()
    assert not runs.faults
