import numpy as np
import pandas as pd
import pytest

import perfkit
from perfkit.decisions.policy import Terms, make_policy, why_no_policy
from perfkit.loading import load_measured, load_table
from perfkit.runs.examples import simulate_energy
from perfkit.runs.examples.energy import CODES
from perfkit.settings import Settings
from tests.decisions.policy.sweeps import estimates_of, outcome, sweep, trial


def test_ice_lake_agrees_with_plain_pandas(data):
    table = pd.read_csv(data / "sweeps" / "lulesh_icelake.csv")
    result = perfkit.policy(table, set="freq_mhz", default={"freq_mhz": 2800, "cores": 18}, max_slowdown=5).to_dict()
    runs = table.query("cores == 18")
    saved, times = outcome(result["picks"], runs)
    assert len(times) == 21
    assert times.max() <= 1.05
    assert saved - 0.75 < result["saving_pct"] <= saved < 12.15  # the least of the raw values gives 12.1
    assert result["saving_pct"] > 11
    joules = runs.query("freq_mhz == 2800").set_index("app").eval("runtime_s * power_w")
    ratios = pd.DataFrame(result["picks"]).set_index("app")["energy_ratio"]
    assert result["saving_pct"] == pytest.approx(100 * (1 - (joules * ratios).sum() / joules.sum()))
    assert result["fixed"]["configuration"] == {"freq_mhz": 2200}
    assert result["fixed"]["saving_pct"] == pytest.approx(7.3, abs=0.05)


@pytest.mark.parametrize("shape", [{}, {"corner": True}, {"repeats": 3}])
def test_noise_neither_flatters_the_saving_nor_breaks_the_limit(shape):
    stated, true, best, broken, _ = trial(range(100, 110), **shape)
    assert best / 2 < stated <= true
    assert broken <= 0.1


def test_a_run_that_was_fast_by_luck_adds_nothing_to_the_saving():
    runs, _ = sweep(noise=0.03, levels=2)
    lucky = runs.copy()
    first = lucky["app"] == "code0"
    runs.loc[first, "runtime_s"], lucky.loc[first, "runtime_s"] = [100, 100], [97, 100]
    ratios = [make_policy(estimates_of(one), Terms(10), None).frame["energy_ratio"].iloc[0] for one in (runs, lucky)]
    assert ratios[1] == pytest.approx(ratios[0], abs=0.005)
    assert ratios[0] < 0.9


@pytest.mark.parametrize("apps", [1, 12])
def test_exact_runs_give_the_exact_picks(apps):
    runs, _ = sweep(apps, repeats=2)
    result = make_policy(estimates_of(runs), Terms(10), None)
    fast = runs[runs["runtime_s"] <= 1.1 * runs.groupby("app")["runtime_s"].transform("last")]
    best = fast.loc[fast.eval("runtime_s * power_w").groupby(fast["app"], sort=False).idxmin()]
    assert result.frame["freq_mhz"].tolist() == best["freq_mhz"].tolist()
    assert result.saving_pct == pytest.approx(outcome(result.picks, runs)[0], abs=0.05)


def test_the_rest_of_the_node_moves_the_best_clock_and_cooling_does_not():
    known = estimates_of(sweep()[0])
    bare, whole, cooled = (
        make_policy(known, Terms(30, **more), None) for more in ({}, {"other_watts": 600}, {"pue": 2})
    )
    assert (whole.frame["freq_mhz"] >= bare.frame["freq_mhz"]).all()
    assert whole.frame["freq_mhz"].mean() > bare.frame["freq_mhz"].mean()
    assert whole.saving_pct < bare.saving_pct == cooled.saving_pct


def test_the_chart_has_the_figure_of_each_limit():
    known = estimates_of(sweep(noise=0.01)[0])
    chart = make_policy(known, Terms(6), None).trade_off().set_index("max_slowdown_pct")["saving_pct"]
    assert chart.is_monotonic_increasing
    assert [chart[limit] for limit in (6, 15)] == [make_policy(known, Terms(n), None).saving_pct for n in (6, 15)]


def test_other_settings_stay_as_they_are():
    table = simulate_energy(CODES[:4])
    assert perfkit.policy(table).to_dict()["held"] == {"cores": 64}
    held = perfkit.policy(table, default="cores=16", max_slowdown=25)
    assert held.picks == perfkit.policy(table.query("cores == 16"), max_slowdown=25).picks


@pytest.mark.parametrize("given_at", [3000, 2500])
def test_a_single_run_gets_the_forecasts_pick(given_at):
    table = simulate_energy().query("cores == 64")
    known, new = table.query("app != 'stencil'"), table.query(f"app == 'stencil' and freq_mhz == {given_at}")
    result = perfkit.policy(pd.concat([known, new]), max_slowdown=30)
    *others, pick = result.picks
    assert (pick["app"], pick["source"]) == ("stencil", "forecast")
    assert others == perfkit.policy(known, max_slowdown=30).picks
    assert pick["energy_ratio"] == pytest.approx(1 - outcome([pick], table)[0] / 100, abs=0.08)
    assert pick["configuration"]["freq_mhz"] < 3000
    if given_at == 3000:
        case = perfkit.forecast(known, new=new).new.cases[0]
        assert pick["configuration"] == case.grid.settings(case.pick("energy", 30).index)


def test_a_single_run_with_too_little_to_forecast_from_is_named():
    result = perfkit.policy(sweep(3)[0].iloc[:15])
    assert [pick["app"] for pick in result.picks] == ["code0", "code1"]
    assert "No level is chosen for code2" in " ".join(result.notes)


@pytest.mark.parametrize(
    ("change", "options", "words"),
    [
        (lambda runs: runs.drop(columns="power_w"), {}, "has no power"),
        (lambda runs: runs.query("freq_mhz == 2800"), {}, "no clock or power cap varies"),
        (lambda runs: runs.assign(cores=4), {"set": "cores"}, "cores does not vary"),
        (lambda runs: runs.assign(size=np.arange(len(runs)) % 2), {"set": "size"}, "how large a job is"),
        (lambda runs: runs, {"set": "frequency"}, "no setting named"),
        (lambda runs: runs, {"default": "freq_mhz=2750"}, "Give one of 1600, 1800"),
        (lambda runs: runs, {"max_slowdown": -1}, "makes no sense"),
        (lambda runs: runs, {"pue": 0.5}, "makes no sense for --pue"),
    ],
)
def test_bad_input_names_its_cause(change, options, words):
    runs = change(sweep(3)[0])
    with pytest.raises(perfkit.PerfkitError, match=words):
        perfkit.policy(runs, **options)
    problem = why_no_policy(load_measured(load_table(runs, Settings()), Settings()))
    assert (problem is None) == bool(options)
