import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from perfkit import PerfkitError
from perfkit.decisions.forecasting import first_runs, method, score_forecasts
from perfkit.decisions.forecasting.method import TREES
from perfkit.engine.compute import Runner
from tests.decisions.forecasting.sweeps import TOP, curves_of, score_of, sweep

TABLES = [
    "tables/parsec_a15",
    "tables/cbench_a15",
    "sweeps/lulesh_icelake",
    "sweeps/lulesh_sapphire",
    "sweeps/titanx_power",
    "sweeps/rajaperf_quartz",
]


@pytest.fixture(scope="module")
def score():
    return score_of(sweep(), trees=TREES)


@pytest.mark.parametrize("name", TABLES)
def test_baselines_equal_the_independent_reference(data, name):
    expected = json.loads((data / "sweeps/forecast_expected.json").read_text())[f"{name}.csv"]
    curves = curves_of(data / f"{name}.csv", twins="apart")
    curves = replace(curves, layout=replace(curves.layout, counters=()), readings=curves.readings[:, :, :0])  # quicker
    score = score_forecasts(Runner(), curves, curves.grid.find(expected["from"]), trees=10)
    assert score.quantities.keys() - {"energy"} == expected.keys() - {"from", "pick"}
    for quantity in score.quantities.keys() - {"energy"}:
        for baseline in ("unchanged", "typical_curve"):
            assert score.quantities[quantity].baselines[baseline] == pytest.approx(
                expected[quantity][baseline], abs=6e-4
            )
    if "pick" in expected:
        assert score.picks("energy", 10).per_case.oracle_saving_pct.mean() == pytest.approx(
            expected["pick"]["oracle"]["saving_pct"], abs=6e-3
        )


@pytest.mark.parametrize("further", [[], [{"freq_mhz": 1000, "cores": 2}]])
def test_nothing_of_a_held_out_application_but_its_given_runs_reaches_its_forecast(score, further):
    runs = sweep()
    given = np.any([(runs[list(TOP)] == pd.Series(one)).all(axis=1) for one in [TOP, *further]], axis=0)
    hidden, measures = runs.index[(runs.app == "app3") & ~given], list(runs.columns[3:])
    runs = runs.astype(dict.fromkeys(measures, float))
    runs.loc[hidden, measures] *= np.random.default_rng(0).lognormal(0, 1, (len(hidden), len(measures)))
    changed = score_of(runs.drop(index=hidden[-1]), trees=TREES)
    also = [score.curves.grid.find(one) for one in further]
    before, after = (one.case("app3", also).frame("energy", 10) for one in (score, changed))
    pd.testing.assert_frame_equal(before.drop(columns="measured"), after.drop(columns="measured"), check_exact=True)
    assert before[["predicted", "low", "high"]].notna().all(axis=None)
    assert not np.allclose(score.case("app2").frame().predicted, changed.case("app2").frame().predicted)


def test_a_counter_that_tells_beats_the_typical_curve(score):
    time = score.quantities["runtime"]
    assert time.verdict.code == "better"
    assert time.error_pct < time.baselines["typical_curve"] / 2
    assert list(time.baselines) == ["unchanged", "ideal_scaling", "typical_curve", "linear_projection"]


def test_further_runs_lower_the_error_on_what_is_left(score):
    time = score.further_runs().query("quantity == 'runtime'").set_index("runs")
    assert time.error_pct[1] == pytest.approx(score.quantities["runtime"].error_pct)
    assert (time.error_pct[[2, 3]] < time.one_run_error_pct[[2, 3]] / 2).all()


def test_picks_refit_nothing_and_report_what_was_measured(score, monkeypatch):
    monkeypatch.setattr(method, "_fit_curves", None)
    assert all(score.picks(objective, 5).oracle_saving_pct >= 0 for objective in score.curves.objectives)
    picks, runs = score.picks("energy", 30), sweep()
    runs["pick"] = "freq_mhz=" + runs.freq_mhz.astype(str) + ", cores=" + runs.cores.astype(str)
    energy = (runs.runtime_s * runs.power_w).set_axis(pd.MultiIndex.from_frame(runs[["app", "pick"]]))
    used = sum(energy[one.case, one.pick] for one in picks.per_case.itertuples())
    assert picks.saving_pct == pytest.approx(100 * (1 - used / energy[:, "freq_mhz=2500, cores=4"].sum()))
    assert 0 < picks.saving_pct <= picks.oracle_saving_pct
    assert picks.over_limit_pct == 0


def test_first_runs_rank_every_origin():
    ranking = first_runs(Runner(), curves_of(sweep().query("cores == 4").drop(columns="power_w")))
    assert sorted(ranking.origin) == [0, 1, 2, 3]
    assert ranking.error_pct.is_monotonic_increasing


@pytest.mark.parametrize("label", [lambda number: 100 + number, lambda number: f"file{number}"])
def test_inputs_that_applications_do_not_share_are_cases_held_out_together(label):
    runs = pd.concat([sweep().assign(part=0), sweep(seed=1).assign(part=1)])
    runs["size"] = (2 * runs.app.str[3:].astype(int) + runs.pop("part")).map(label)
    score = score_of(runs)
    assert score.curves.grid.columns == ("freq_mhz", "cores")
    assert len(score.cases) == 14
    assert len(score.quantities["runtime"].per_app) == 7
    assert all(
        score.curves.apps[case] not in np.array(score.curves.apps)[fit.training]
        for case, (fit, _) in score.fits.items()
    )


def test_categories_gaps_and_power_alone():
    runs = sweep().sample(frac=0.8, random_state=0).drop(columns=["runtime_s", "cache-misses", "branch-misses"])
    score = score_of(runs.assign(compiler=runs.pop("cores").map({2: "gcc", 4: "clang"})))
    assert list(score.quantities) == ["power"]
    assert score.quantities["power"].error_pct < score.quantities["power"].baselines["unchanged"]
    assert "no counters" in score.quantities["power"].verdict.text
    with pytest.raises(PerfkitError, match="has no energy"):
        score.picks("energy")


def test_three_applications_get_the_typical_curve_and_no_interval():
    score = score_of(sweep(apps=3))
    time = score.quantities["runtime"]
    assert (time.error_pct, time.coverage_pct) == (time.baselines["typical_curve"], None)
    assert "typical curve is used" in score.case("app0").warnings[0]
    assert np.isfinite(score.picks("energy", 10).saving_pct)


@pytest.mark.parametrize(
    ("runs", "cause"),
    [
        (sweep(apps=2), "needs at least 3"),
        (sweep().query("freq_mhz == 1000 and cores == 2"), "nothing to forecast across"),
        (sweep().drop(columns=["runtime_s", "power_w"]), "no wall time, power or energy"),
    ],
)
def test_a_table_that_cannot_be_forecast_says_why(runs, cause):
    with pytest.raises(PerfkitError, match=cause):
        curves_of(runs)


def test_a_win_that_rests_on_an_unconfirmed_column_does_not_count_until_it_is_confirmed():
    runs = sweep(apps=10).drop(columns="power_w").rename(columns={"cache-misses": "zq"})
    verdict = score_of(runs).quantities["runtime"].verdict
    assert (verdict.code, verdict.rests_on) == ("cannot_tell", ("zq",))
    assert score_of(runs, roles={"zq": "counter"}).quantities["runtime"].verdict.code == "better"
