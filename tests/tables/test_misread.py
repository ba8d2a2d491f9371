"""Made-up inputs, in misread/, that release 1 read wrongly, and their right results."""

import math
from pathlib import Path

import pandas as pd
import pytest
from click.testing import CliRunner

from perfkit.cli import main
from perfkit.runs import DataSettings, Role
from perfkit.runs.roles import assign_roles
from perfkit.tables.files.sources import read_paths
from perfkit.tables.reading import read
from perfkit.tables.table import ReadOptions
from tests.tables import samples

FOLDER = Path(__file__).parent / "misread"
OPTIONS = {
    "papi_ranks_split": ReadOptions(pattern="{app}_{size}_{pass}"),
    "summary_columns": ReadOptions(pattern="{app}_{threads}.csv", pivot=("metric", "avg")),
}
TIME, CYCLES, INSTRUCTIONS = "runtime_s", "PAPI_TOT_CYC", "PAPI_TOT_INS"
RIGHT = {
    "sacct_step_failed.txt": {TIME: [600]},
    "papi_ranks_split": {TIME: [0.598314246], "cores": [2]},
    "papi_missing_rank": {TIME: [1]},
    "papi_region_average": {TIME: [4], CYCLES: [8e9], "nvml:::GPU:device_0:gpu_inst_power": [250000]},
    "perf_interval_duration_gaps.txt": {TIME: [6.006], CYCLES: [18e9], INSTRUCTIONS: [24e9]},
    "perf_per_thread_names.csv": {TIME: [1.029813881], "task-clock": [237.91]},
    "perf_comma_locale_no_duration.txt": {TIME: [math.nan], CYCLES: [8e9], INSTRUCTIONS: [6e9]},
    "perf_no_merge.txt": {TIME: [2], CYCLES: [5e9], "unc_m_cas_count.rd": [4e6]},
    "perf_srun_label.txt": {TIME: [0.256503169], "task-clock": [103.82], "app": ["spin"]},
    "perf_under_timeout.txt": {"app": ["spin"]},
    "ncu_long.csv": {"app": ["stencil", "gemm"], TIME: [0.0008505, 0.0024], "dram__bytes.sum": [9.001e8, 1.2e9]},
    "ncu_raw": {TIME: [0.0024, 0.0024, 0.0008505, 0.0008505], "Block Size": [256] * 4},
    "long_mixed_units.csv": {TIME: [0.0008505, 0.0024], CYCLES: [1190700, 3360000]},
    "sacct_aligned_extra_field.txt": {TIME: [600], "app": ["ocean"]},
    "sacct_cut_names.txt": {TIME: [600, 3000]},
    "sacct_two_clusters.txt": {TIME: [600, 120], "cluster": ["north", "south"]},
    "sacct_wrapped_energy.txt": {TIME: [1200, 1210, 600], "energy_j": [720000, math.nan, 330000]},
    "sacct_cut_array_id.txt": {TIME: [600, 660, 720, 780]},
    "ncu_window_export.csv": {"app": ["advect"], TIME: [0.0005204]},
    "caliper_aggregate_service.cali": {"app": ["smooth", "restrict"], TIME: [4, 1.5]},
    "caliper_json_split.json": {"app": ["assemble", "solve"], TIME: [6.4, 3]},
    "rocprofv3_counters.csv": {TIME: [0.00025, 4e-05, 0.00026], "SQ_WAVES": [16384, 4096, 16384]},
    "reframe": {"app": ["heron"] * 6 + ["otter"] * 6, "num_nodes": [1, 1, 2, 2, 4, 4] * 2},
    "likwid_power9.txt": {TIME: [2.4], CYCLES: [5e9], INSTRUCTIONS: [9e9]},
}
SAID = {
    "sacct_cut_array_id.txt": "cut the job id 52000001_10+ short",
    "sacct_step_failed.txt": "job 7001 (step 0, OUT_OF_MEMORY)",
    "papi_missing_rank": "rank 2 is absent, so the counts cover 3 of at least 4 ranks",
    "papi_ranks_split": "no hardware counter",
    "sacct_cut_names.txt": "cut the name lattice_q+ short",
}
REFUSED = {
    "ear_loops.csv": "EAR's loop signatures",
    "perf_crash_in_stderr.txt": "Segmentation fault, line 1",
    "perf_ranks_interleaved.txt": "interleaved output of several perf processes",
    "likwid_timeline.csv": "timeline mode (-t)",
    "likwid_timeline_one_thread.csv": "timeline mode (-t)",
}


def convert(name, tmp_path):
    pattern = ["--pattern", OPTIONS[name].pattern] if name in OPTIONS else []
    return CliRunner().invoke(main, ["convert", str(FOLDER / name), "-o", str(tmp_path / "runs.csv"), *pattern])


def table_of(name):
    return read(read_paths([FOLDER / name]), OPTIONS.get(name, ReadOptions()))


@pytest.mark.parametrize("name", RIGHT)
def test_convert_gives_the_right_runs(name, tmp_path):
    result = convert(name, tmp_path)
    frame = pd.read_csv(tmp_path / "runs.csv")
    for column, values in RIGHT[name].items():
        assert frame[column].tolist() == (
            values if isinstance(values[0], str) else pytest.approx(values, rel=1e-12, nan_ok=True)
        )
    assert SAID.get(name, "") in result.stderr


@pytest.mark.parametrize("name", REFUSED)
def test_convert_refuses_and_names_the_cause(name, tmp_path):
    result = convert(name, tmp_path)
    assert result.exit_code == 2
    assert REFUSED[name] in result.stderr


def test_the_folder_names_the_application_of_a_table():
    frame = table_of("app_in_path").frame
    assert list(frame.columns) == ["app", "threads", "runtime_s", "cycles", "instructions"]
    assert (len(frame), frame["app"].nunique()) == (12, 6)


def test_summaries_beside_the_mean_do_not_split_a_run():
    frame = table_of("summary_columns").frame
    assert list(frame.columns) == ["app", "threads", "power (watts)", "CPI"]
    assert len(frame.dropna()) == 12


def test_a_decimal_in_a_path_is_one_number():
    frame = table_of("decimal_folder").frame
    assert (frame.filter(like="config").to_dict("list"), frame["app"].nunique()) == (
        {"config1": [1.2] * 6 + [2.4] * 6},
        6,
    )
    files = {f"{app}_{clock}.txt": samples.PERF_CSV for app in ("ice", "ocean") for clock in ("1.2", "2")}
    assert samples.table_of(files).frame[["app", "config1"]].to_numpy().tolist()[:2] == [["ice", 1.2], ["ice", 2]]


def test_names_made_from_files_are_no_configuration_once_regions_are_the_applications():
    both = samples.LIKWID_CSV + samples.LIKWID_CSV.replace("solve", "io")
    table = samples.table_of({"first.csv": both, "second.csv": both})
    roles = assign_roles(table, DataSettings(roles=(("region", Role.APPLICATION),)))
    assert (roles[0].name, roles[0].role) == ("app", Role.IGNORED)
