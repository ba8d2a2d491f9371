import json

import numpy as np
import pandas as pd
import pytest

import perfkit
from tests.decisions.tuning.sweeps import planted
from tests.decisions.tuning.test_command import run
from tests.made_up import written


def clocks():
    """At half the clock, power is 40%. Codes that miss the cache lose 5% of time there, and the others take double."""
    random, rows = np.random.default_rng(0), []
    for app in range(16):
        waits, seconds = app % 2, random.uniform(10, 20)
        misses = random.uniform(1e7, 2e7) * (100 if waits else 1)
        for mhz, slowdown, watts in (2000, 1, 100), (1000, 1.05 if waits else 2, 40):
            rows.append((f"code{app}", mhz, 4, seconds * slowdown, watts, random.uniform(1e10, 1.1e10), misses))
    columns = ["app", "freq_mhz", "cores", "runtime_s", "power_w", "PAPI_TOT_INS", "PAPI_L2_DCM"]
    return pd.DataFrame(rows, columns=columns)


def tuned(frame=None, **choices):
    return perfkit.tune(clocks() if frame is None else frame, from_runs="freq_mhz", **choices)


@pytest.mark.parametrize(("minimise", "best"), [("time", 2000), ("core-hours", 2000), ("energy", 1000)])
def test_the_best_candidate_follows_the_objective(minimise, best):
    assert set(tuned(minimise=minimise, selector="net").picks()["oracle"]) == {f"freq_mhz={best}"}


def test_a_limit_keeps_the_clock_up_where_it_matters(tmp_path):
    result = tuned(minimise="energy", max_slowdown=30, selector="trees")
    document = result.to_dict()
    assert result.picks()["pick"].tolist() == ["freq_mhz=2000", "freq_mhz=1000"] * 8
    joules = clocks().query("freq_mhz == 2000").eval("runtime_s * power_w").to_numpy()
    saving = 100 * (1 - 0.4 * 1.05) * joules[1::2].sum() / joules.sum()
    assert document["saving_pct"] == pytest.approx(saving)
    assert document["oracle_saving_pct"] == pytest.approx(document["saving_pct"])
    assert (document["over_limit_pct"], document["fixed_saving_pct"]) == (0, 0)
    assert f"{saving:.0f}% less energy in total than always using 2000 MHz" in repr(result)
    assert "perfkit policy" in result.caveats[-1]
    options = [written(clocks(), tmp_path / "runs.csv"), "--from-runs", "freq_mhz", "--minimise", "energy"]
    printed = json.loads(run(*options, "--max-slowdown", 30, "--selector", "trees", "--json").stdout)
    assert printed.pop("speedup_interval") == pytest.approx(document.pop("speedup_interval"))
    assert printed == pytest.approx(document)


def test_short_runs_that_gain_much_are_no_saving_beside_long_ones_that_gain_nothing():
    frame = clocks()
    short = frame["app"].str[4:].astype(int) % 2 == 1
    frame.loc[short, ["runtime_s", "PAPI_TOT_INS", "PAPI_L2_DCM"]] /= 100
    document = tuned(frame, minimise="energy", max_slowdown=30, selector="trees").to_dict()
    assert document["speedup"] > 1.5
    assert document["saving_pct"] < 1
    assert document["verdict"] == "cannot_tell"


def test_a_held_out_time_cannot_save_its_own_pick():
    frame = clocks()
    frame.loc[3, "runtime_s"] *= 1.5  # it looks like the codes that wait, and is not
    result = tuned(frame, minimise="energy", max_slowdown=10, selector="trees")
    assert result.picks().loc[1, ["pick", "oracle"]].tolist() == ["freq_mhz=1000", "freq_mhz=2000"]
    assert result.to_dict()["over_limit_pct"] == 100 / 16


def test_what_an_objective_lacks_is_named():
    with pytest.raises(perfkit.PerfkitError, match="no energy"):
        tuned(clocks().drop(columns="power_w"), minimise="edp")
    with pytest.raises(perfkit.PerfkitError, match="need a table of runs"):
        perfkit.tune(planted(), max_slowdown=5)


def test_new_problems_keep_names_under_another_heading():
    sweep = planted(families=5)
    new = sweep.head(2).rename(columns={"problem": "matrix"})
    result = perfkit.tune(sweep, lower_is_better=True, selector="net", pick_for=new)
    assert result.new_picks["problem"].tolist() == new["matrix"].tolist()
