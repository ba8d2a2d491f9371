import numpy as np
import pytest

from perfkit.errors import PerfkitError
from tests.tables.samples import (
    COLLECTORS,
    CRAYPAT,
    LIKWID,
    LIKWID_CSV,
    PAPI,
    PAPI_OLD,
    PERF_CSV,
    PERF_JSON,
    PERF_TEXT,
    SACCT,
    table_of,
)

BASICS = ["runtime_s", "PAPI_TOT_CYC", "PAPI_TOT_INS"]
MPIRUN = """Region: solve
Group: 1
|        Event        | Counter | n01:0:0    | n02:1:0    |
| Runtime (RDTSC) [s] |   TSC   | 2.500000   | 2.100000   |
|     Region calls    |   CTR   | 10         | 10         |
|  INSTR_RETIRED_ANY  |  FIXC0  | 4000000000 | 5000000000 |
| CPU_CLK_UNHALTED_CORE | FIXC1 | 3000000000 | 3000000000 |
"""
INTERVALS = "".join(
    f"  {time},{place}{value},,{event},1000,100.00,,\n"
    for time in ("1.000000000", "2.500000000")
    for place in ("S0,64,", "S1,64,")
    for event, value in (("cycles", 1500000000), ("instructions", 2250000000))
)
SPELLINGS = COLLECTORS | {
    "german text": PERF_TEXT.translate(str.maketrans(",.", ".,")),
    "french text": PERF_TEXT.translate(str.maketrans(",.", "\u202f,")),
    "swiss text": PERF_TEXT.replace(",", "'"),
    "indian text": PERF_TEXT.replace("6,000,000,000", "6,00,00,00,000"),
    "repeated text": PERF_TEXT.replace("2.500000000 s", "2.5000 +- 0.01 s").replace("(62", "( +-  1.20% )  (62"),
    "old text": PERF_TEXT.replace("msec task-clock", "task-clock (msec)"),
    "interval text": "#           time             counts unit events\n"
    + "".join(
        f" {t}  3,000,000,000  cycles\n {t}  4,500,000,000  instructions\n" for t in ("1.000000000", "2.500000000")
    ),
    "comma locale -x": PERF_CSV.replace(".", ","),
    "spread after event": PERF_CSV.replace("cycles,1", "cycles,0.30%,1"),
    "spread after share": PERF_CSV.replace("62.50,", "62.50,0.30%,"),
    "cgroup": PERF_CSV.replace("cycles,1", "cycles,/slurm/job,1"),
    "event in two groups": PERF_CSV + "6000000000,,cycles,1500000000,37.50,,\n",
    "user and kernel": PERF_CSV.replace("6000000000,,cycles", "1000000000,,cycles:k,1,100.00,,\n5000000000,,cycles:u"),
    "intervals by socket": INTERVALS + "summary,S0,64,3000000000,,cycles,1000,100.00,,\n",
    "broken -j": PERF_JSON.replace(".000000", ",000000").replace("100}", "100,00, ") + '{"metric-value" : 1.0}\n',
    "likwid-mpirun": MPIRUN,
    "amd clock": LIKWID_CSV.replace("CPU_CLOCKS_UNHALTED", "ACTUAL_CPU_CLOCK"),
    "craypat 6": CRAYPAT.replace("Total", "Avg of PE values"),
    **{f"-x {mark!r}": PERF_CSV.replace(",", mark) for mark in (";", "\t", "|", " ", ":", "::")},
}


@pytest.mark.parametrize("form", SPELLINGS)
def test_every_layout_gives_the_same_run(form):
    table = table_of({"ocean.out": SPELLINGS[form]})
    assert table.frame[["app", *BASICS]].to_numpy().tolist() == [["ocean", 2.5, 6e9, 9e9]]


@pytest.mark.parametrize("form", ["perf text", "perf -x", "perf -j", "likwid", "likwid -O", "craypat"])
def test_appended_runs_stay_apart(form):
    assert table_of(COLLECTORS[form] * 3).frame[BASICS].to_numpy().tolist() == [[2.5, 6e9, 9e9]] * 3


@pytest.mark.parametrize("text", [PERF_TEXT, PERF_CSV, SPELLINGS["german text"], SPELLINGS["comma locale -x"]])
def test_perf_keeps_share_and_gaps_without_scaling_again(text):
    run = table_of(text).frame.iloc[0]
    assert run[["running_pct", "cpu_time_s", "count_scope", "runtime_estimated"]].tolist() == [
        50,
        2.4005,
        "summed",
        "no",
    ]
    assert np.isnan(run["branch-misses"])
    assert run.get("page-faults", run.get("cpu/event=0x76,umask=0/")) == 2909


@pytest.mark.parametrize("clock", ["8000.00,msec", "8000.000000,", "8000000000,"])
def test_perf_estimates_a_wall_time_that_it_did_not_record(clock):
    run = table_of(f"{clock},task-clock,8000000000,100.00,4.000,CPUs utilized\n").frame.iloc[0]
    assert run[["runtime_s", "cpu_time_s", "runtime_estimated"]].tolist() == [2, 8, "yes"]


@pytest.mark.parametrize(("shares", "cycles"), [(("25.00", "75.00"), 7000), (("100.00", "100.00"), 12000)])
def test_hybrid_core_types_are_weighted_unless_both_ran_throughout(shares, cycles):
    text = "4000,,cpu_atom/cycles/,10,{},,\n8000,,cpu_core/cycles/,10,{},,\n".format(*shares)
    assert table_of(text).frame["PAPI_TOT_CYC"].tolist() == [cycles]


def test_a_table_that_mentions_events_is_not_perf_output():
    assert table_of("value,unit,event\n5,,cycles\n7,,instructions\n", pivot=()).frame.shape == (2, 3)
    assert table_of("run,value,unit,event,ns,pct\n1,5,,cycles,9,100.00\n").frame["cycles"].tolist() == [5]


def test_likwid_keeps_socket_counters_apart():
    run = table_of(LIKWID).frame.iloc[0]
    assert run[["CAS_COUNT_RD:MBOX0C0", "CAS_COUNT_RD:MBOX1C0", "cores"]].tolist() == [700, 300, 2]


def test_likwid_groups_take_turns():
    second = LIKWID.replace("Group 1: MEM", "Group 2: L2").replace("CAS_COUNT_RD", "OTHER").replace("2.5000", "7.5000")
    run = table_of(LIKWID + second).frame.iloc[0]
    assert run[[*BASICS, "CAS_COUNT_RD:MBOX0C0", "running_pct"]].tolist() == [10, 12e9, 18e9, 2800, 25]


def test_likwid_regions_are_not_added():
    assert table_of(LIKWID_CSV + LIKWID_CSV.replace("solve", "io")).frame["region"].tolist() == ["solve", "io"]


@pytest.mark.parametrize("cells", ["1.844674e+19,5", "-,-", "nil,5", "0,0"])
def test_likwid_faults_become_missing(cells):
    table = table_of(LIKWID_CSV.replace("2500000000,3500000000", cells))
    assert table.frame["PAPI_TOT_CYC"].isna().all()
    assert "CPU_CLOCKS_UNHALTED" in table.notes[0]


def test_a_folder_of_papi_ranks_is_one_run():
    files = {f"{app}/papi_hl_output/rank_00000{rank}.json": PAPI for app in ("lake", "ocean") for rank in range(3)}
    for pattern in (None, "{app}", "{app}/papi_hl_output", "{app}/*/rank_{rank}.json", "{app}/*/*.json"):
        frame = table_of(files, pattern=pattern).frame
        assert frame[["app", *BASICS, "cores"]].to_numpy().tolist() == [
            [a, 2.5, 18e9, 27e9, 6] for a in ("lake", "ocean")
        ]


def test_old_papi_has_only_an_estimate_of_wall_time():
    assert table_of(PAPI_OLD).frame["runtime_estimated"].tolist() == ["yes"]


def test_craypat_counts_are_per_rank():
    run = table_of(CRAYPAT).frame.iloc[0]
    assert run[["count_scope", "cores", "PAPI_TLB_DM"]].tolist() == ["per_rank", 1024, 12.75]
    with pytest.raises(PerfkitError, match="no counters"):
        table_of(CRAYPAT.partition("Table")[0])


def aligned(text):
    rows = [[cell.rjust(16) for cell in line.replace("ice|", "ice_").split("|")] for line in text.splitlines()]
    return "\n".join(" ".join(row) for row in [rows[0], ["-" * 16] * 6, *rows[1:]])


@pytest.mark.parametrize(
    "text",
    [SACCT, SACCT.replace("\n", "|\n"), SACCT.replace("|", ","), SACCT.replace("ice|", "ice\n"), aligned(SACCT)],
    ids=["parsable2", "parsable", "commas", "newline", "aligned"],
)
def test_sacct_gives_completed_jobs(text):
    table = table_of(text)
    assert table.frame[["job_id", "runtime_s", "NCPUS"]].to_numpy().tolist() == [
        ["5001", 86405, 128],
        ["5002_7", 600, 64],
    ]
    assert table.skipped == (("Job 5003", "It was cancelled after 9 s (CANCELLED)."),)


def test_sacct_with_no_completed_job_is_read_with_its_states():
    table = table_of(SACCT.replace("COMPLETED", "TIMEOUT"))
    assert table.frame["job_state"].tolist() == ["TIMEOUT", "TIMEOUT", "CANCELLED"]
    assert any(note.startswith("No job completed") for note in table.notes)


@pytest.mark.parametrize("mark", ["", ",", ".", " "])
def test_sacct_amounts_may_have_grouped_digits(mark):
    header = "JobID|JobName|State|ElapsedRaw|NCPUS|ConsumedEnergyRaw\n"
    table = table_of(header + "71|ocean|COMPLETED|3_600|1_024|54_156\n".replace("_", mark))
    assert table.frame[["runtime_s", "NCPUS", "energy_j"]].to_numpy().tolist() == [[3600, 1024, 54156]]


def test_sacct_without_a_header_is_refused():
    with pytest.raises(PerfkitError, match="no header"):
        table_of(SACCT.partition("\n")[2])


def test_sacct_is_joined_by_job_id():
    untimed = PERF_CSV.replace("duration_time", "other")
    files = {"slurm-5001.out": untimed, "slurm-5002_7.out": PERF_CSV, "slurm-5003.out": PERF_CSV, "jobs.txt": SACCT}
    table = table_of(files)
    rows = table.frame[["app", "runtime_s", "runtime_estimated", "NCPUS"]].to_numpy().tolist()
    assert rows == [["ocean", 86400, "no", 128], ["ice|shelf", 2.5, "no", 64]]
    assert "cancelled" in table.skipped[0][1]


def test_sacct_times_a_table_with_a_job_column():
    table = table_of({"counts.csv": "app,JobID,cycles\na,5001,7\nb,9,8\n", "jobs.txt": SACCT})
    assert table.frame["runtime_s"].fillna(-1).tolist() == [86400, -1]
