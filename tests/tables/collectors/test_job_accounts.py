"""sacct and EAR, in made-up files that follow the tools' source."""

import numpy as np
import pandas as pd
import pytest

from perfkit.tables.job_log import read_job_log
from perfkit.tables.table import Source
from tests.tables.samples import PERF_CSV, SACCT, TABLE, table_of

HEADER = "JobID|JobName|State|Elapsed|NCPUS\n"
EAR = "JOBID;STEPID;NODENAME;JOBNAME;JOB_START_TIME;EARL_ENABLED;DEF_FREQ_KHZ;TIME_SEC;DC_NODE_POWER_W;CYCLES;L2_MISSES"
EAR += ";NODEMGR_DC_NODE_POWER_W;NODEMGR_TIME_SEC;NODEMGR_DEF_FREQ_KHZ\n"
EAR_ROWS = """7;0;n1;ocean;1772000000;1;2400000;100;300;5000;0;301;101;2400000
8;0;n1;ice;1772000500;0;0;0;0;0;0;300;180;2000000
8;0;n2;ice;1772000500;0;0;0;0;0;0;310;179;2000000
"""


def columns(table, *names):
    return table.frame[list(names)].fillna(-1).to_numpy().tolist()


def aligned(header, *rows):
    lines = [header, ["-" * 12] * len(header), *rows]
    return "".join(f"{first:<12} " + "".join(f"{cell:>12} " for cell in rest) + "\n" for first, *rest in lines)


def test_a_wide_number_pushes_the_rest_of_its_line_along():
    header = ["JobID", "ConsumedEne+", "JobName", "State", "Elapsed"]
    text = aligned(header, ["71", "18446744073709102616", "océan", "COMPLETED", "00:10:00"])
    assert columns(table_of(text), "app", "runtime_s") == [["océan", 600]]


@pytest.mark.parametrize("with_partition", [False, True])
def test_cut_ids_are_told_apart(with_partition):
    rows = [
        ["52000001_100", "ocean", "COMPLETED", "00:10:00", "work"],
        ["52000001_10+", "batch", "COMPLETED", "00:10:00", ""],
        ["52000001_10+", "a.out", "COMPLETED", "00:09:00", ""],
        ["52000001_10+", "ocean", "COMPLETED", "00:11:00", "work"],
        ["52000001_10+", "batch", "COMPLETED", "00:11:00", ""],
        ["52000001_10+", "a.out", "FAILED", "00:10:30", ""],
        ["52000001_10+", "ocean", "COMPLETED", "00:12:00", "work"],
        ["52000001_10+", "batch", "COMPLETED", "00:12:00", ""],
    ]
    header = ["JobID", "JobName", "State", "Elapsed", "Partition"]
    table = table_of(aligned(*(row[: 4 + with_partition] for row in [header, *rows])))
    assert columns(table, "runtime_s", "job_state") == [[600, "COMPLETED"], [660, "STEP_FAILED"], [720, "COMPLETED"]]


def test_a_line_that_is_no_record_is_a_loss():
    table = table_of(HEADER + "71|a|COMPLETED|00:01:00|4\n\n7x2|b|COMPLETED|00:01:00|4\n73|c|COMPLETED\n" + HEADER)
    assert table.losses == ("Lines that do not fit the header were left out: 4 and 5.",)


def test_only_the_last_attempt_counts():
    rows = "71|a|REQUEUED|00:05:00|4\n71.0|a|COMPLETED|00:01:00|4\n71.1|a|NODE_FAIL|00:04:00|4\n"
    rows += "71|a|COMPLETED|00:10:00|4\n71.0|a|COMPLETED|00:09:00|4\n"
    assert columns(table_of(HEADER + rows), "runtime_s", "job_state") == [[600, "COMPLETED"]]


def test_a_resized_job_has_its_whole_time_and_no_size():
    rows = "71|a|RESIZING|00:50:00|8\n71|a|COMPLETED|00:10:00|4\n72|a|COMPLETED|00:10:00|4\n"
    assert columns(table_of(HEADER + rows), "runtime_s", "NCPUS") == [[3600, -1], [600, 4]]


def test_a_heterogeneous_job_is_one_run():
    text = HEADER + "2001+0|a|COMPLETED|00:10:00|128\n2001+1|a|COMPLETED|00:10:01|32\n"
    assert columns(table_of(text), "job_id", "runtime_s", "NCPUS") == [["2001", 601, 160]]
    assert columns(table_of({"slurm-2001.out": PERF_CSV, "jobs.txt": text}), "NCPUS") == [[160]]


def test_nodes_go_by_1024_and_joules_by_1000():
    text = "JobID|State|Elapsed|AllocNodes|ConsumedEnergy\n71|COMPLETED|400-00:00:00|1.50K|1.5P\n"
    assert columns(table_of(text), "NNodes", "energy_j") == [[1536, 1.5e15]]


def test_ear_without_its_library_has_the_node_managers_values_and_no_zeros():
    table = table_of(EAR + EAR_ROWS * 2)  # eacct appends
    names = ["TIME_SEC", "DC_NODE_POWER_W", "DEF_FREQ_KHZ", "CYCLES", "L2_MISSES", "STEPID"]
    assert columns(table, *names) == [[100, 300, 2.4e6, 5000, 0, 0], [180, 305, 2e6, -1, -1, 0]]
    assert not table.frame.filter(regex="NODEMGR|EARL").shape[1]


def test_a_job_log_has_every_job_and_no_step():
    log = read_job_log(Source("jobs.txt", SACCT.encode()))
    assert log[["name", "seconds"]].to_numpy().tolist()[:2] == [["ocean", 86405], ["ice|shelf", 600]]
    assert len(log) == 3
    text = "JobID|Elapsed|NNodes|Submit|Start\n1|00:01:00|2K|2026-01-02T03:04:05|None\n"
    log = read_job_log(Source("jobs.txt", text.encode()))
    assert log.loc[0, ["nodes", "start"]].tolist() == [2048, pd.Timestamp("2026-01-02 03:04:05")]
    log = read_job_log(Source("jobs.csv", (EAR + EAR_ROWS).encode()))
    assert log[["name", "seconds", "nodes"]].to_numpy().tolist() == [["ocean", 100, 1], ["ice", 180, 2]]
    assert log["start"].to_numpy()[0] == np.datetime64(1772000000, "s")
    assert read_job_log(Source("runs.csv", TABLE.encode())) is None


def test_a_job_log_keeps_every_second_and_knows_when_jobs_ended():
    times = {"00:01:07": 67, "00:01:59": 119, "2-03:00:01": 183_601, "04:05.250": 245.25, "00:00:61": None, "": None}
    rows = "".join(f"{job}|a|1|{time}|2025-01-01T00:00:00|2025-02-01T00:00:00\n" for job, time in enumerate(times))
    log = read_job_log(Source("jobs.txt", f"JobID|JobName|NNodes|Elapsed|Start|Eligible\n{rows}".encode()))
    assert log.seconds.tolist()[:4] == list(times.values())[:4]
    assert (log.end - log.start).dt.total_seconds().tolist()[:3] == [67, 119, 183_601]
    assert log[["seconds", "end"]][4:].isna().all(axis=None)
    log = read_job_log(Source("jobs.txt", f"JobID|JobName|NNodes|Elapsed|Submit|End\n{rows}".encode()))
    assert set((log.end - log.start).dt.days) == {31}
