import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from perfkit.errors import PerfkitError
from perfkit.tables.columns.events import common_name
from perfkit.tables.files.sources import read_paths
from perfkit.tables.reading import read
from perfkit.tables.table import ReadOptions

REFUSED = {
    "lite_no_counter_table.txt": "no counters",
    "no_header_days.txt": "no header",
}


def load(*paths, **options):
    return read(read_paths(paths), ReadOptions(**options))


def expected_counts(run):
    counts = {}
    for event, value in run["counters"].items():
        name = common_name(event.split("/")[1] if event.startswith("cpu_") else event)
        counts[name] = np.nan if value is None else counts.get(name, 0) + value
    if "cpu_atom/cpu-cycles/" in run["counters"]:  # its instructions are listed for one core type, its clock in ns
        counts["PAPI_TOT_INS"] += 244499732 + 65070441 + 17533477
        counts["task-clock"] /= 1e6
    return counts


@pytest.mark.parametrize("tool", ["craypat", "likwid", "papi_hl", "perf_csv", "perf_json", "perf_text", "sacct"])
def test_collector_files(data, tool):
    folder = data / "collectors" / tool
    for name, about in json.loads((folder / "expected.json").read_text())["files"].items():
        if name in REFUSED:
            with pytest.raises(PerfkitError, match=REFUSED[name]):
                load(folder / name)
            continue
        for run, row in zip(about["runs"], load(folder / name).frame.to_dict("records"), strict=True):
            counts = expected_counts(run)
            assert {event: row[event] for event in counts} == pytest.approx(counts, rel=1e-12, nan_ok=True)
            if tool == "sacct":
                assert (row["job_id"], row["job_state"], row["runtime_s"]) == (run["job"], run["state"], run["wall_s"])
            elif run["wall_s"]:
                assert (row["runtime_s"], row["runtime_estimated"]) == (pytest.approx(run["wall_s"], rel=1e-12), "no")
            else:
                assert (round(row["runtime_s"], 2), row["runtime_estimated"]) == (run["wall_estimate_s"], "yes")
            assert row.get("cores") == run.get("ranks", run.get("threads", run.get("hwthreads")))


@pytest.mark.parametrize(
    ("name", "rows"),
    [
        ("perf_comma_locale.csv", [[1.5265, 4570320000, 9140640000]]),
        ("perf_hybrid_one_side.csv", [[2, 5e9, 8e9]]),
        ("perf_hybrid_weighted.txt", [[2.0005, 7.5e9]]),
        ("likwid_csv_wrapped.txt", [[10, 4.1e10, 6.1e10]]),
        ("sacct_pipe_in_name.txt", [[93605], [600]]),
    ],
)
def test_awkward_files(data, name, rows):
    frame = load(data / "awkward" / name).frame
    assert frame.filter(["runtime_s", "PAPI_TOT_CYC", "PAPI_TOT_INS"]).to_numpy().tolist() == rows


@pytest.mark.parametrize(
    ("folder", "column", "rows", "apps", "folded"),
    [
        ("armpm-xu3", "Benchmark", 17006, 39, 288),
        ("powmon-a15", "Workload Name", 2160, 60, None),
        ("rodinia-k40", "name", 28648, 6, None),
        ("gemstone-xu3", "workload name", 82, 82, None),
        ("npb-papi-long", "app", 972, 9, 180),
        ("shortcut-perf", "app", 144, 8, None),
    ],
)
def test_raw_folders(data, folder, column, rows, apps, folded):
    table = load(data / "raw" / folder)
    assert (len(table.frame), table.labels(column).nunique(), table.bad_cells) == (rows, apps, ())
    assert (
        len(load(data / "raw" / folder, fold_by=table.suggested_fold).frame) if table.suggested_fold else None
    ) == folded


@pytest.mark.parametrize(("suite", "twin"), [("PARSEC", "parsec_a15.csv"), ("cBench", "cbench_a15.csv")])
def test_folded_samples_equal_the_published_runs(data, suite, twin):
    sources = read_paths([data / "raw/armpm-xu3" / f"xu3_cset_perfcpu_{suite}_eMMC_big.data"])
    ours = read(sources, replace(ReadOptions(), fold_by=read(sources).suggested_fold)).frame
    order = ["CPU_CYCLES", "INST_RETIRED"]
    ours, theirs = ours.sort_values(order), pd.read_csv(data / "tables" / twin).sort_values(order)
    np.testing.assert_array_equal(ours[order], theirs[order])
    np.testing.assert_allclose(ours[["runtime_s", "A15 Power(W)"]], theirs[["runtime_s", "power_w"]], atol=6e-4)


def test_tuning_tables_are_stacked_and_not_pivoted(data):
    long = [data / "tuning" / f"{name}.csv" for name in ("cusparse", "group_mapped", "merge_path", "thread_mapped")]
    assert load(*long).frame.shape == (18068, 6)
    assert load(data / "tuning/heuristics.csv").frame["oracle-speed-up"].isna().sum() == 10
