"""The known answers for the measured and the awkward tables."""

import json

import numpy as np
import pytest

from perfkit.diagnostics.checks import Case, run_check
from perfkit.engine.score import baselines, score_runs
from perfkit.models.settings import ModelSettings
from perfkit.tables.table import ReadOptions
from tests.made_up import RIDGE, fresh_runner, runs_at

ARMPM = "raw/armpm-xu3/xu3_cset_perfcpu_{}_eMMC_big.data"
FREQUENCY = "CPU(4) Frequency(MHz)"


@pytest.fixture
def expected(data):
    return json.loads((data / "tables" / "expected.json").read_text())


def check(code, runs):
    return run_check(code, Case(runs))


@pytest.mark.parametrize("path", ["tables/campaign.csv", "awkward/summed_over_cores.csv"])
def test_the_campaign(data, expected, path):
    runs, answers = runs_at(data / path, exclude_apps=("chemistry",) * ("tables" in path)), expected["campaign.csv"]
    assert len(runs.y) == answers["rows"]
    for code in ("H1", "H3", "H4"):
        for name, value in answers[code].items():
            assert check(code, runs).values[name] == pytest.approx(value)
    assert [check(code, runs).status for code in ("V1", "V2")] == ["ok", "ok"]


@pytest.mark.parametrize("table", ["parsec_a15.csv", "cbench_a15.csv"])
@pytest.mark.parametrize("target", ["eta", "cpi", "power_w"])
@pytest.mark.slow
def test_the_six_tasks(data, expected, table, target):
    runs, answers = runs_at(data / "tables" / table, target=target), expected[table][target]
    assert baselines(runs).median.error_pct == pytest.approx(answers["constant"], abs=6e-4)
    assert baselines(runs).configuration.error_pct == pytest.approx(answers["per_configuration"], abs=6e-4)
    assert [check(code, runs).status for code in ("V1", "V2")] == ["ok", "ok"]
    assert score_runs(fresh_runner(), runs, ModelSettings()).error_pct <= 1.05 * answers["constant"]


def test_impossible_counts(data):
    runs = runs_at(data / "awkward/impossible_counts.csv")
    assert check("V1", runs).values["lines"] == [3, 11, 20, 28]
    assert [runs.table.origin["line"][one.row] for one in runs.left_out] == [11]
    assert len(runs.faults) == 3
    assert score_runs(fresh_runner(), runs, RIDGE).verdict.code != "invalid_data"


def test_boosted_clock(data):
    runs = runs_at(data / "awkward/boosted_clock.csv")
    assert check("V1", runs).status == "warning"
    assert check("V1", runs).remedies[0].change.peak_ghz > 2.25
    assert not runs.invalid


def test_leaking_column(data):
    runs = runs_at(data / "awkward/leaking_column.csv")
    assert check("V2", runs).values["columns"] == ["score"]
    assert not any("score" in feature.columns for feature in runs.features)


def test_counter_in_one_application(data):
    path = data / "awkward/counter_in_one_app.csv"
    runs, without = runs_at(path), runs_at(path, roles=(("PAPI_L1_DCA", "ignored"),))
    assert "PAPI_L1_DCA" in check("H3", runs).notes[0]
    first, second = (
        score_runs(fresh_runner(), r, ModelSettings()).predicted[r.apps == "stencil"] for r in (runs, without)
    )
    assert first.tolist() == second.tolist()


def test_odd_names(data):
    assert runs_at(data / "awkward/odd_names.csv").app_names == ["NA", "007", "=1+1", "*a*_b.c[0]", "</script><b>é"]


@pytest.mark.parametrize(
    ("path", "options", "target", "rows", "apps", "giveaways"),
    [
        (
            ARMPM.format("cBench"),
            {"fold_by": ("Benchmark", "Run(#)", FREQUENCY)},
            "A15 Power(W)",
            180,
            30,
            ["A15 Voltage(V)", "A15 Current(A)"],
        ),
        (
            ARMPM.format("PARSEC"),
            {"fold_by": ("Benchmark", "Run(#)", "Cores(#)", FREQUENCY)},
            "A15 Power(W)",
            108,
            9,
            ["A15 Voltage(V)", "A15 Current(A)"],
        ),
        ("raw/powmon-a15", {}, "Power A15", 2160, 60, ["Voltage A15", "Power A7"]),
        ("raw/rodinia-k40", {}, "duration", 28648, 6, ["global_load_throughput", "l2_throughput_.reads."]),
        ("raw/gemstone-xu3", {}, "duration (s)", 82, 82, ["start time (ms)", "end time (ms)"]),
        ("raw/npb-papi-long", {"fold_by": ("version", "app", "threads")}, "cpi", 180, 9, []),
        ("raw/shortcut-perf", {"pattern": "{machine}/{mode}/{compiler}/{app}.txt"}, "cpi", 144, 8, []),
    ],
)
def test_raw_tables_are_scored_without_their_give_aways(data, path, options, target, rows, apps, giveaways):
    runs = runs_at(data / path, ReadOptions(**options), target=target)
    assert (len(runs.y), len(runs.app_names)) == (rows, apps)
    assert set(giveaways) <= set(check("V2", runs).values["columns"])
    assert not any("throughput" in feature.formula for feature in runs.features)
    assert np.isfinite(score_runs(fresh_runner(), runs, RIDGE).error_pct)


def test_the_bandwidth_twins_are_found(data):
    families = check("V5", runs_at(data / "raw/powmon-a15", target="Power A15")).values["families"]
    assert any({"bw_mem_cp_200m", "bw_mem_cp_700m", "bw_mem_cp_2000m"} <= set(family) for family in families)
