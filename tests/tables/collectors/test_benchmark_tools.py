"""ReFrame, Extra-P, hyperfine and Google Benchmark. The last two are also run, where they are installed."""

import json
import shutil
import subprocess
from pathlib import Path

import pytest

from perfkit.errors import PerfkitError
from tests.tables.samples import EXTRAP, GOOGLE_BENCHMARK, HYPERFINE, REFRAME, REFRAME_3, ROCPROF, SACCT, table_of

BENCHMARKS = """#include <benchmark/benchmark.h>
static void running_mean(benchmark::State& state) {
  for (auto _ : state) state.SetIterationTime(state.range(0) * 1e-3);
  state.counters["cells"] = 5;
  state.SetComplexityN(state.range(0));
}
static void broken(benchmark::State& state) { state.SkipWithError("no input"); }
BENCHMARK(running_mean)->ArgName("n")->Arg(2)->Arg(8)->UseManualTime()->Iterations(3)
    ->Unit(benchmark::kMicrosecond)->Complexity();
BENCHMARK(broken);
BENCHMARK_MAIN();
"""


def columns(files, *names):
    return table_of(files).frame[list(names)].fillna(-1).to_numpy().tolist()


def test_a_reframe_run_that_missed_its_reference_is_kept_and_one_with_no_value_is_a_loss():
    rows = columns(REFRAME, "app", "machine", "size", "solve_time (ms)")
    assert rows == [["Ocean", "hill:batch", 1, 1500], ["Ocean", "hill:batch", 2, 4500]]
    table = table_of(REFRAME)
    assert list(table.frame) == ["app", "environ", "num_tasks", "machine", "size", "solve_time (ms)"]
    assert table.losses == ("Tests with no performance value were left out: line 4.",)


@pytest.mark.parametrize("test", ["Ocean %size=4 /5d8946f2 @hill:batch+gnu", "Ocean_4 on hill:batch using gnu"])
def test_the_lines_of_one_reframe_job_are_one_run(test):
    text = REFRAME_3.replace("Ocean_4 on hill:batch using gnu", test)
    assert table_of(text).frame.to_numpy().tolist() == [
        ["Ocean", "hill:batch", "gnu", 96, 4, 7.5, 12],
        ["Ocean", "hill:batch", "gnu", 96, 4, 7.25, 13],
    ]


def test_extra_p_has_the_same_runs_in_each_format():
    measured = [("time", 4, [5, 5.5]), ("time", 8, [2.5, 3]), ("visits", 4, [10]), ("visits", 8, [20])]
    lines = [
        json.dumps({"params": {"p": p, "n": 100}, "callpath": "main->solve", "metric": metric, "value": value})
        for metric, p, values in measured
        for value in values
    ]
    metrics = {m: [{"point": [p, 100], "values": v} for own, p, v in measured if own == m] for m in ("time", "visits")}
    document = json.dumps({"parameters": ["p", "n"], "measurements": {"main->solve": metrics}})
    right = [["main->solve", p, 100, time, p * 2.5] for p, time in ((4, 5), (4, 5.5), (8, 2.5), (8, 3))]
    for text in (EXTRAP, "\n".join(lines), document):
        assert columns(text, "kernel", "p", "n", "runtime_s", "visits") == right


def test_extra_p_with_no_region_is_named_after_its_file():
    assert columns({"ocean.txt": "PARAMETER p\nPOINTS 2 4\nDATA 8\nDATA 5\n"}, "app", "runtime_s")[1] == ["ocean", 5]


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ("DATA 5 5.5\n", "", "line 6: 1 DATA lines start here, for 2 points"),
        ("5.5", "5,5", "line 6: 5,5 is not a number"),
        ("(8 100)", "(8)", "line 3: the point 8 does not have"),
    ],
)
def test_extra_p_faults_have_their_lines(old, new, said):
    with pytest.raises(PerfkitError, match=said):
        table_of(EXTRAP.replace(old, new))


def test_a_hyperfine_command_is_one_application_at_every_value():
    assert columns(HYPERFINE, "app", "t", "runtime_s", "exit_code") == [
        ["./fft2 -j{t}", 2, 4, -1],
        ["./fft2 -j{t}", 2, 4.5, -1],
        ["./fft2 -j{t}", 4, 2, -1],
        ["./fft2 -j{t}", 4, 0.5, 139],
    ]


def test_google_benchmarks_summaries_are_no_runs():
    assert columns(GOOGLE_BENCHMARK, "app", "arg1", "threads", "runtime_s") == [
        ["Grid/sweep", 8, 1, 0.0025],
        ["Grid/sweep", 8, 4, 0.001],
    ]


@pytest.mark.skipif(not shutil.which("hyperfine"), reason="needs hyperfine")
def test_real_hyperfine(tmp_path):
    exports = ["--export-json", tmp_path / "out.json", "--export-csv", tmp_path / "out.csv"]
    values = ["-L", "program", "sleep,true", "-L", "t", "0.01,0.02"]
    subprocess.run(["hyperfine", "-N", "-r", "2", *values, *exports, "{program} {t}"], check=True, capture_output=True)
    results = json.loads((tmp_path / "out.json").read_text())["results"]
    every, medians = (table_of((tmp_path / name).read_bytes()).frame for name in ("out.json", "out.csv"))
    assert every["runtime_s"].tolist() == pytest.approx([time for one in results for time in one["times"]])
    assert medians["runtime_s"].tolist() == pytest.approx([one["median"] for one in results])
    cases = sorted(medians[["app", "t"]].to_numpy().tolist())
    assert cases == [[app, t] for app in ("sleep {t}", "true {t}") for t in (0.01, 0.02)]


@pytest.mark.skipif(
    not (shutil.which("g++") and Path("/usr/include/benchmark/benchmark.h").exists()), reason="needs libbenchmark-dev"
)
def test_real_google_benchmark(tmp_path):
    program, out = tmp_path / "bench", tmp_path / "out"
    subprocess.run(["g++", "-xc++", "-", "-lbenchmark", "-o", program], input=BENCHMARKS, text=True, check=True)
    for kind, only_summaries, runs in (("json", "false", 2), ("csv", "false", 2), ("json", "true", 1)):
        options = [f"out={out}", f"out_format={kind}", "repetitions=2", f"report_aggregates_only={only_summaries}"]
        command = [program, *(f"--benchmark_{option}" for option in options)]
        screen = subprocess.run(command, check=True, capture_output=True).stdout
        frame = table_of(out.read_bytes()).frame
        assert frame[["app", "n", "cells"]].to_numpy().tolist() == sorted(
            [["running_mean", n, 5] for n in (2, 8)] * runs
        )
        assert frame["runtime_s"].tolist() == pytest.approx((frame["n"] / 1000).tolist())
    with pytest.raises(PerfkitError, match="--benchmark_out="):
        table_of(screen)


@pytest.mark.parametrize("text", [REFRAME, ROCPROF, SACCT])
@pytest.mark.parametrize("retype", [str.upper, lambda header: header.replace("_", " ").replace("JobID", "Job Id")])
def test_a_tools_header_may_be_retyped(text, retype):
    header, _, rows = text.partition("\n")
    assert table_of(f"{retype(header)}\n{rows}").frame.equals(table_of(text).frame)


def test_json_in_a_fence_is_no_table():
    with pytest.raises(PerfkitError, match="JSON with other text before it"):
        table_of(f"```json\n{json.dumps(json.loads(GOOGLE_BENCHMARK), indent=1)}\n```")
