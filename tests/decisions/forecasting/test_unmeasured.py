"""Gaps, another machine, and levels beyond those measured."""

import json
import re

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

import perfkit
from benchmarks.unmeasured import beyond
from perfkit import PerfkitError
from perfkit.cli import main
from perfkit.wording import percent
from tests.decisions.forecasting.sweeps import sweep, two_machines

BOTH, MISSING = two_machines(), ["app2", "app5"]
SOME = BOTH[(BOTH.machine == "old") | ~BOTH.app.isin(MISSING)]
CORES = np.array([1, 2, 4, 8, 16])


def times(frame, runs):
    return frame.query("quantity == 'runtime'").merge(runs)


def test_gaps_are_filled_and_measured_values_are_no_forecasts(tmp_path):
    runs = sweep()
    runs.drop(index=[2, 3, 24]).to_csv(tmp_path / "runs.csv", index=False)
    done = CliRunner().invoke(
        main, ["forecast", str(tmp_path / "runs.csv"), "-o", str(tmp_path / "o.csv"), "--jobs", "1"]
    )
    assert "Filled 3 gaps in 2 applications" in done.stderr
    both = times(pd.read_csv(tmp_path / "o.csv"), runs)
    gaps, measured = both[both.measured.isna()], both[both.measured.notna()]
    assert (len(gaps), len(measured)) == (3, len(runs) - 3)
    assert np.allclose(measured.measured, measured.runtime_s)
    assert measured[["predicted", "low", "high"]].isna().all(axis=None)
    assert np.allclose(gaps.predicted, gaps.runtime_s, rtol=0.1)
    assert (gaps.low < gaps.high).all()


@pytest.fixture(scope="module")
def to_new():
    return perfkit.forecast(SOME, to="machine=new")


def test_another_machine_is_scored_and_written_alone(to_new):
    assert set(to_new.frame.machine) == {"new"}
    gaps = times(to_new.frame, BOTH).dropna(subset="predicted")
    assert sorted(set(gaps.app)) == MISSING
    assert np.allclose(gaps.predicted, gaps.runtime_s, rtol=0.06)
    score = to_new.quantities["runtime"]
    assert score.error_pct < score.baselines["typical_curve"] / 2
    assert len(score.per_app) == 7


def test_a_stated_error_names_the_applications_that_it_may_not_hold_for(to_new):
    assert "app2" not in to_new.target.how_sure
    odd = SOME.assign(**{"branch-misses": SOME["branch-misses"] * np.where(SOME.app == "app2", 1000, 1)})
    target = perfkit.forecast(odd, to="machine=new").target
    assert "The error may be larger for app2" in target.how_sure
    assert "The error may be larger for app2" in target.filled.summary


def test_the_speed_up_table(to_new):
    table = json.loads(json.dumps(to_new.to_dict()))["to"]
    apps = pd.DataFrame(table["apps"]).set_index("app")
    real = BOTH.query("freq_mhz == 2500").pivot(index="app", columns="machine", values="runtime_s")
    assert np.allclose(apps.speedup, (real.old / real.new)[apps.index], rtol=0.06)
    assert (
        sorted(apps.dropna(subset="speedup_low").index) == sorted(apps.query("source == 'forecast'").index) == MISSING
    )
    assert table["mean"]["speedup"] == pytest.approx(np.exp(np.log(apps.speedup).mean()))
    assert table["mean"]["energy_ratio_low"] < table["mean"]["energy_ratio"] < table["mean"]["energy_ratio_high"]
    assert table["benchmark_next"] in MISSING
    assert to_new.chart().to_dict()


def test_the_summary_says_where_it_compares_and_agrees_with_changes_over_all_configurations():
    runs = BOTH.query("machine == 'old'")
    dearer = runs.assign(machine="new", power_w=runs.power_w * np.where(runs.freq_mhz == 2500, 0.8, 1.5))
    both = pd.concat([runs, dearer], ignore_index=True)
    target, levels = perfkit.forecast(both, to="machine=new").target, runs.freq_mhz.nunique()
    overall = (0.8 * 1.5 ** (levels - 1)) ** (1 / levels)
    assert "0.80 times the energy on average, with 2500 MHz on both sides" in target.summary
    assert f"Over all {levels} configurations" in target.summary
    assert f"the energy ratio averages {overall:.2f} (from 0.80 to 1.50)" in target.summary
    assert target.to_dict()["overall"]["energy_ratio"] == pytest.approx(overall)
    assert f"energy +{100 * (overall - 1):.0f}%" in str(perfkit.changes(both, by="machine"))
    with_gaps = both.query("app != 'app0' or (machine == 'old' and freq_mhz > 1500)")
    assert perfkit.forecast(with_gaps, to="machine=new").target.overall["configurations"] == levels
    assert "Over all" not in perfkit.forecast(both, to="machine=new,freq_mhz=1500").target.summary


def test_part_of_a_machine_is_scored_without_the_rest_of_that_machine(to_new):
    part = perfkit.forecast(SOME, to="machine=new,freq_mhz=1500")
    assert part.to_dict()["from"]["machine"] == "old"
    assert part.quantities["runtime"].baselines["unchanged"] > 30


def test_a_model_refuses_another_machine_and_suspects_an_unnamed_one():
    old, new = BOTH.query("machine == 'old'"), BOTH.query("machine == 'new'")
    with pytest.raises(PerfkitError, match="knows only machine old"):
        perfkit.fit(old, target="power_w", model="ridge").predict(new)
    model = perfkit.fit(old.drop(columns="machine"), target="power_w", model="ridge")
    assert "another machine" in " ".join(model.predict(new.assign(power_w=3 * new.power_w)).notes)
    assert "another machine" not in " ".join(model.predict(old).notes)


@pytest.mark.parametrize(
    ("setting", "law", "words"),
    [
        ("cores", lambda n: 10 + 90 / n, "stop paying"),
        ("ranks", lambda n: 5 + np.log2(n), "weak scaling"),
        ("nodes", lambda n: 100 / n, "still pay"),
        ("size", lambda n: 1e-3 * n**3.0, "a power law"),
    ],
)
def test_one_application_alone_goes_beyond_its_levels(setting, law, words):
    levels = CORES * (4 if setting == "cores" else 1)
    runs = pd.DataFrame({"app": "solver", setting: levels, "runtime_s": law(levels)})
    result = perfkit.forecast(runs, at=[{setting: 2 * levels[-1]}, {setting: 4 * levels[-1]}])
    rows = result.frame.query("quantity == 'runtime'")
    assert np.allclose(rows.predicted, law(rows[setting]), rtol=0.05)
    assert (rows.high / rows.low).is_monotonic_increasing
    assert words in " ".join(result.asked.laws.iloc[0])
    rehearsal = result.to_dict()["quantities"]["runtime"]
    assert rehearsal["error_pct"] < rehearsal["unchanged_error_pct"]
    assert result.chart().to_dict()


def test_too_far_out_is_refused_with_the_limit():
    with pytest.raises(PerfkitError, match="as far as 64"):
        perfkit.forecast(pd.DataFrame({"app": "a", "cores": CORES, "runtime_s": 9 / CORES}), at=["cores=65"])


def test_a_bend_that_others_show_further_out_is_borrowed():
    cores = np.append(CORES, 32)
    curves = [
        pd.DataFrame({"app": f"app{n}", "cores": cores, "runtime_s": 3**n * (n + 100 / cores) * (1 + (cores > 16))})
        for n in range(6)
    ]
    runs = pd.concat(curves, ignore_index=True)
    row = times(perfkit.forecast(runs.iloc[:-1], at=["cores=32"]).frame, runs).iloc[-1]
    assert "corrected by" in row.warning
    assert row.predicted == pytest.approx(row.runtime_s, rel=0.15)


@pytest.mark.parametrize("name", ["lulesh_sapphire.csv", "relearn_regions.csv"])
def test_measured_curves_beside_the_reference(data, name):
    expected = json.loads((data / "sweeps/scaling_expected.json").read_text())[name]
    found = beyond(name, expected["setting"], expected["rows"], with_extra_p=False)
    assert found["unchanged"] == pytest.approx(expected["unchanged"], abs=0.01)
    assert found["predicted"] <= min(0.7 * expected["extra_p"], 1.15 * expected["unchanged"])
    assert 70 <= found["inside"] <= 92


def test_intervals_beyond_the_levels_hold_about_what_they_say():
    random, cores, inside = np.random.default_rng(0), np.arange(2, 34, 2), []
    for _ in range(6):
        curves = [
            pd.DataFrame({"app": f"app{n}", "cores": cores, "runtime_s": 3**n * (serial + 1 / cores)})
            for n, serial in enumerate(10 ** random.uniform(-2.5, -0.7, 6))
        ]
        runs = pd.concat(curves, ignore_index=True)
        runs["runtime_s"] *= random.lognormal(0, 0.02, len(runs))
        result = perfkit.forecast(runs.query("cores <= 16"), at=[{"cores": level} for level in cores[cores > 16]])
        both = times(result.frame, runs)
        inside.append(both.runtime_s.between(both.low, both.high).mean())
    assert 0.7 <= np.mean(inside) <= 0.92


def test_the_error_on_another_machine_comes_with_its_range(to_new):
    document = to_new.to_dict()
    time = document["quantities"]["runtime"]
    errors = pd.DataFrame(time["per_app"]).error_pct
    factor = np.exp(1.9432 * errors.std() / errors.mean() * np.sqrt(1 / 7 + 1 / len(MISSING)))  # t, 6 degrees
    assert time["groups"] == 7
    assert time["error_range_pct"] == pytest.approx([errors.mean() / factor, errors.mean() * factor], rel=1e-3)
    low, high = map(percent, time["error_range_pct"])
    for text in (document["summary"], " ".join(next(to_new.sections()).notes)):
        assert f"off in time ({low} to {high})" in text
        assert "7 independent applications" in text
    assert document["summary"].startswith("On new, compared with old, 9 applications run")


def test_progress_is_written_to_a_log(tmp_path, monkeypatch):
    monkeypatch.setattr("perfkit.cli.printing.LOG_EVERY_S", 0)
    runs = sweep()
    runs.assign(runtime_s=runs.runtime_s * (1 + runs.index / 997)).to_csv(tmp_path / "runs.csv", index=False)
    done = CliRunner().invoke(main, ["forecast", str(tmp_path / "runs.csv"), "--json", "--jobs", "1"])
    shares = [int(share) for share in re.findall(r"^Training: (\d+)%$", done.stderr, re.MULTILINE)]
    assert shares == sorted(shares)
    assert len(set(shares)) > 1
    assert "\r" not in done.stderr
    assert json.loads(done.stdout)["quantities"]
