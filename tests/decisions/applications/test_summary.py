import json

import numpy as np
import pandas as pd
import pytest

import perfkit
from perfkit.decisions.applications import why_no_bounds
from perfkit.loading import load_measured, load_table
from perfkit.runs.examples import simulate_energy
from perfkit.settings import Settings


def rows(frame, **options):
    result = perfkit.applications(pd.DataFrame(frame), **options)
    for section in result.sections():
        for chart in section.charts:
            perfkit.results.Result.draw_chart(chart).to_dict()
    return {row["app"]: row for row in json.loads(json.dumps(result.to_dict(), allow_nan=False))["apps"]}


def bounds(frame):
    return {app: row["bound"] for app, row in rows(frame).items()}


def test_nearly_equal_speedups_on_either_side_of_a_threshold_are_not_contrasted():
    runs = pd.DataFrame({"cores": [1, 1, 8, 8], "freq_mhz": [1000, 2000] * 2, "runtime_s": [16.4, 10, 3.2, 2]})
    assert "That holds down to 1 core." in rows(runs.assign(app="plasma"))["plasma"]["why"]


def test_the_clock_says_what_bounds_a_code_and_at_which_cores():
    runs = pd.MultiIndex.from_product([[1, 2, 4, 8], [1000, 2000]], names=["cores", "freq_mhz"]).to_frame(index=False)
    work = 16_000 / runs["cores"] / runs["freq_mhz"]
    found = rows(
        pd.concat([runs.assign(app="dense", runtime_s=work), runs.assign(app="stream", runtime_s=work.clip(4))])
    )
    assert (found["dense"]["bound"], found["stream"]["bound"]) == ("compute", "memory")
    assert "holds from 4 cores up; with 1 core it is 2.00 times" in found["stream"]["why"]
    assert found["dense"]["best"] == {"cores": 8, "freq_mhz": 2000}
    assert found["dense"]["parallel_efficiency_pct"] == pytest.approx(100)
    assert found["dense"]["runtime_s"] == work.median()


def test_time_that_follows_neither_clock_is_not_called_memory():
    runs = pd.DataFrame({"freq_mhz": [600, 600, 1200, 1200], "mem_mhz": [1000, 3000] * 2})
    parts = {"copy": 3000 / runs["mem_mhz"], "gemm": 1200 / runs["freq_mhz"], "launch": 1.5}
    frame = pd.concat([runs.assign(app=app, runtime_s=time) for app, time in parts.items()])
    assert bounds(frame) == {"copy": "memory", "gemm": "compute", "launch": None}


@pytest.mark.parametrize("scale", [1, 100, 7e9], ids=["fractions", "per cent", "slots"])
def test_top_down_shares(scale):
    names = ["topdown-retiring", "topdown-bad-spec", "topdown-fe-bound", "topdown-be-bound"]
    shares = [[0.08, 0.01, 0.02, 0.89], [0.71, 0.02, 0.07, 0.2], [0.3, 0.42, 0.18, 0.1], [0.36, 0.04, 0.2, 0.4]]
    frame = (scale * pd.DataFrame(shares, columns=names)).assign(app=list("abcd"), runtime_s=[1.5, 2.5, 3.5, 4.5])
    assert bounds(frame) == {"a": "memory", "b": "compute", "c": "branches", "d": "mixed"}


def test_a_gpus_utilisation():
    frame = {
        "app": list("abc"),
        "runtime_s": [1.5, 2.5, 3.5],
        "dram__throughput.avg.pct_of_peak_sustained_elapsed": [88.5, 12.5, 20.5],
        "sm__throughput.avg.pct_of_peak_sustained_elapsed": [15.5, 91.5, 22.5],
    }
    assert bounds(frame) == {"a": "memory", "b": "compute", "c": "mixed"}


def test_bandwidth_counts_only_against_a_ceiling_that_could_be_the_machines():
    frame = pd.DataFrame({"app": list("abc"), "runtime_s": [2.0, 2.5, 4.0], "dram_bytes": [2e11, 1.25e11, 4e9]})
    assert bounds(frame) == {"a": "memory", "b": "mixed", "c": "compute"}
    assert set(bounds(frame.assign(dram_bytes=frame["dram_bytes"] / 100)).values()) == {None}
    assert bounds(frame.head(1)) == {"a": None}


def test_misses():
    runs = simulate_energy().query("freq_mhz == 1500")
    assert {"sparse": "memory", "chemistry": "compute"}.items() <= bounds(runs).items()


@pytest.mark.parametrize(
    "columns",
    [
        {"PAPI_FP_OPS": 2e10, "dram__bytes_read.sum": 5e10, "dram__bytes_write.sum": 3e10},
        {"DP [MFLOP/s]": 1e4, "AVX DP [MFLOP/s]": 9e3, "Memory bandwidth [MBytes/s]": 4e4},
        {"gflops": 10.0, "Memory data volume [GBytes]": 80.0, "Memory read data volume [GBytes]": 50.0},
        {
            "FP_ARITH_INST_RETIRED_SCALAR_DOUBLE": 4e9,
            "FP_ARITH_INST_RETIRED_512B_PACKED_DOUBLE": 1e9,
            "fp_arith_inst_retired.256b_packed_single": 1e9,
            "CAS_COUNT_RD": 1e9,
            "CAS_COUNT_WR": 2.5e8,
        },
    ],
    ids=["PAPI and Nsight", "LIKWID's rates", "volumes", "Intel's events"],
)
@pytest.mark.parametrize("runs", [1, 2])
def test_rates_are_the_same_whichever_tool_counted(columns, runs):
    frame = pd.DataFrame([columns, {name: 1.37 * value for name, value in columns.items()}])
    found = rows(frame.assign(app=["a", "b"], runtime_s=[2.0, 3.1]).head(runs))["a"]
    assert (found["gflops"], found["gbs"]) == pytest.approx((10, 40))


def test_a_rooflines_ceilings_are_the_best_measured_unless_given():
    frame = pd.DataFrame({"app": ["a", "b"], "runtime_s": [1.0, 2.0], "flops": [5e9, 8e10], "dram_bytes": [6e10, 1e9]})
    (roofline,) = perfkit.applications(frame, peak_gbs=100).rooflines
    assert (roofline.peak_gflops, roofline.gflops_given, roofline.peak_gbs, roofline.gbs_given) == (
        40,
        False,
        100,
        True,
    )


def test_a_smaller_size_is_not_the_best_configuration():
    frame = {"app": "a", "size": [1, 1, 2, 2], "cores": [1, 4, 1, 4], "runtime_s": [4.0, 1.0, 8.0, 4.0]}
    found = rows(frame)["a"]
    assert (found["best"], found["parallel_efficiency_pct"]) == ({"size": 2, "cores": 4}, 50)


def test_a_sweep_of_sizes_alone_has_no_best_configuration():
    found = rows({"app": "a", "size": [200_000, 400_000] * 2, "runtime_s": [1.0, 2.0, 1.1, 2.1]})["a"]
    assert (found["best"], found["fastest_at"], found["least_energy_at"]) == (None, None, None)


def test_one_application_without_counters_is_told_what_to_collect():
    frame = pd.DataFrame({"app": "a", "repeat": [1, 2, 3], "runtime_s": [9.9, 10.0, 10.1]})
    found = rows(frame)["a"]
    assert (found["runs"], found["bound"], found["spread_pct"]) == (3, None, pytest.approx(1, abs=0.01))
    assert "cache-misses" in found["why"]
    assert "cache-misses" in why_no_bounds(load_measured(load_table(frame, Settings()), Settings()))


def test_lulesh_on_ice_lake(data):
    runs = pd.read_csv(data / "sweeps/lulesh_icelake.csv")
    found = rows(runs)
    memory = ["CalcAccelerationForNodes", "CalcHourglassControlForElems", "ApplyMaterialPropertiesForElems"]
    assert [found[app]["bound"] for app in [*memory, "CalcKinematicsForElems"]] == ["memory"] * 3 + ["compute"]
    own = runs[runs["app"] == memory[1]].nsmallest(1, "runtime_s").iloc[0]
    np.testing.assert_allclose(found[memory[1]]["gbs"], 64e-9 * (own.CAS_COUNT_RD + own.CAS_COUNT_WR) / own.runtime_s)
