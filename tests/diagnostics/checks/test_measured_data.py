"""The known answers for the measured and the awkward tables."""

import json

import pytest

from perfkit.diagnostics.checks import Case, run_check
from perfkit.engine.score import baselines, score_runs
from perfkit.models.settings import ModelSettings
from perfkit.tables.table import ReadOptions
from tests.made_up import RIDGE, fresh_runner, runs_at

ARMPM = "raw/armpm-xu3/xu3_cset_perfcpu_{}_eMMC_big.data"
TOO_FEW_OR_UNLIKE = ("raw/rodinia-k40", "raw/npb-papi-long", "raw/shortcut-perf")  # for ridge to beat a constant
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


@pytest.mark.parametrize(
    ("table", "target", "verdict", "beats_a_constant"),
    [
        ("parsec_a15.csv", "eta", "better", True),
        ("parsec_a15.csv", "cpi", "cannot_tell", True),
        ("parsec_a15.csv", "power_w", "better", True),
        ("cbench_a15.csv", "eta", "cannot_tell", False),
        ("cbench_a15.csv", "cpi", "better", True),
        ("cbench_a15.csv", "power_w", "better", True),
    ],
)
@pytest.mark.slow
def test_the_six_tasks(data, expected, table, target, verdict, beats_a_constant):
    apart, answers = runs_at(data / "tables" / table, target=target, twins="apart"), expected[table][target]
    assert baselines(apart).median.error_pct == pytest.approx(answers["constant"], abs=6e-4)
    assert baselines(apart).configuration.error_pct == pytest.approx(answers["per_configuration"], abs=6e-4)
    runs = runs_at(data / "tables" / table, target=target)
    assert [check(code, runs).status for code in ("V1", "V2")] == ["ok", "ok"]
    score = score_runs(fresh_runner(), runs, ModelSettings())
    assert score.verdict.code == verdict
    assert (score.error_pct < 0.9 * baselines(runs).median.error_pct) == beats_a_constant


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
    assert not runs.faults
    score = score_runs(fresh_runner(), runs, RIDGE)
    assert (score.verdict.code == "better") == (path not in TOO_FEW_OR_UNLIKE)
    assert score.error_pct > 5  # a give-away that got through would bring it near zero


@pytest.mark.parametrize(
    ("path", "target", "twins", "unlike", "fewest"),
    [
        ("tables/cbench_a15.csv", "eta", "security_blowfish_d security_blowfish_e", "security_sha", 20),
        ("raw/powmon-a15", "Power A15", "bw_mem_cp_200m bw_mem_cp_700m bw_mem_cp_2000m", "dhrystone", 35),
        ("sweeps/titanx_power.csv", "power_w", "old_2MM old_3MM old_GEMM", "ATAX", 25),
        ("sweeps/rajaperf_quartz.csv", "runtime_s", "Basic_DAXPY Basic_DAXPY_ATOMIC", "Algorithm_SORT", 30),
        (
            "sweeps/lulesh_sapphire.csv",
            "power_w",
            "CalcEnergyForElems:KERNEL_1 CalcEnergyForElems:KERNEL_2",
            "IntegrateStressForElems",
            12,
        ),
    ],
)
def test_known_twins_are_grouped_and_most_applications_remain(data, path, target, twins, unlike, fewest):
    runs = runs_at(data / path, target=target)
    group = dict(zip(runs.apps, runs.groups, strict=True))
    assert len({group[name] for name in twins.split()}) == 1
    assert group[unlike] != group[twins.split()[0]]
    assert len(runs.group_names) >= fewest


@pytest.mark.parametrize("path", ["tables/parsec_a15.csv", "sweeps/spechpc_tiny.csv", "sweeps/loghin_x86.csv"])
def test_suites_of_different_codes_have_no_twins(data, path):
    assert not runs_at(data / path).twins.sets


def test_lulesh_has_wrapped_counts_of_512_bit_instructions(data):
    runs, column = runs_at(data / "sweeps/lulesh_icelake.csv"), "FP_ARITH_INST_RETIRED_512B_PACKED_DOUBLE"
    values = check("V1", runs).values
    assert (len(values["lines"]), values["columns"]) == (628, [column])
    assert runs.data.numbers[column].isna().sum() == 628


@pytest.mark.parametrize("target", ["eta", "runtime_s"])
def test_a_utilisation_that_is_eta_with_noise_is_no_feature(data, target):
    runs = runs_at(data / "faults/evidence/leak_util.csv", target=target)
    assert "cpu_util" in check("V2", runs).values["columns"]
    assert not any("cpu_util" in feature.columns for feature in runs.features)
