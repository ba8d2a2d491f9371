"""Campaigns of real programs on this machine."""

import shutil
from pathlib import Path

import psutil
import pytest
import tomli_w
from click.testing import CliRunner

from perfkit.cli import main
from perfkit.errors import PerfkitError
from perfkit.runs import DataSettings
from perfkit.runs.measured import measured_runs
from tests.decisions.campaigns.helpers import ODD, measure, require_perf, results
from tests.servers import PERFKIT, ROOT, running, wait_until

ONCE = "repeats = 1\nwarmup = 0\nevents = []\n"


def lines(name):
    return Path(name).read_text().splitlines()


def has_ended(pid):
    try:
        return psutil.Process(int(pid)).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_a_campaign_reads_back_with_no_options():
    require_perf()
    events = ["task-clock", "page-faults", "minor-faults", "major-faults", "PAPI_FP_OPS"]
    command = "echo {iterations} $OMP_NUM_THREADS >> calls; echo app,runtime_s; echo junk,{iterations}"
    grid = {"iterations": [10_000, 20_000], "threads": [2]}
    text = tomli_w.dumps({"repeats": 2, "slots": 2, "events": events, "grid": grid, "apps": {"=one": command}})
    result = measure(text)
    assert result.exit_code == 0
    assert result.stderr.count("cannot count PAPI_FP_OPS") == 1
    assert sorted(lines("calls")) == ["10000 2"] * 5 + ["20000 2"] * 5  # a warm-up, then two repeats of two passes
    assert len(list(Path("results/.output").glob("*.txt"))) == 10

    shutil.copy("campaign.toml", "results")
    assert CliRunner().invoke(main, "convert results -o runs.csv").exit_code == 0
    for table in results(), results("runs.csv"):
        runs = measured_runs(table, DataSettings())
        assert (runs.app_names, table.skipped) == (["=one"], ())
        assert list(runs.settings) == ["iterations", "threads"]  # by its name alone, the first would be a count
        assert sorted(runs.settings["iterations"]) == [10_000, 10_000, 20_000, 20_000]
        assert (table.frame[["runtime_s", "cpu_time_s", *events[:3]]] > 0).all(axis=None)
        assert table.frame[["major-faults", "machine", "hostname", "exit_code"]].notna().all(axis=None)

    assert "already has 4" in measure(text).stderr
    assert "another command" in measure(text.replace("junk", "other")).stderr
    assert len(lines("calls")) == 10


def test_values_reach_the_program_as_single_arguments():
    measure(ONCE + tomli_w.dumps({"grid": {"v": ODD}, "apps": {"../a": r"printf '%s\0' {v} >> calls"}}))
    assert sorted(Path("calls").read_text().split("\0")[:-1]) == sorted(ODD)
    assert sorted(results().labels("v")) == sorted(ODD)
    assert sorted(path.name for path in Path().iterdir()) == ["calls", "campaign.toml", "results"]


def test_failures_are_recorded_and_the_rest_goes_on():
    apps = {
        "good": "true",
        "crash": "ulimit -c 0; kill -SEGV $$",
        "late": "cat input",
        "slow": "test -e input || { sleep 600 & echo $! > pid; wait; }",
    }
    text = f"time_limit = 3\n{ONCE}" + tomli_w.dumps({"apps": apps})
    assert measure(text).exit_code == 1
    frame = results().frame.set_index("app")
    assert frame["job_state"].to_dict() == {
        "good": "COMPLETED",
        "slow": "TIMEOUT",
        "crash": "CRASHED",
        "late": "CRASHED",
    }
    assert frame["exit_code"].dropna().to_dict() == {"good": 0, "crash": 139, "late": 1}
    assert measured_runs(results()).app_names == ["good"]
    assert has_ended(*lines("pid"))
    assert "No such file" in next(Path("results/.output").glob("late-*")).read_text()

    Path("input").touch()
    assert "3 runs of" in measure(text).stdout
    assert "1 run of crash failed" in measure(text, "--retry-failed").stdout
    assert measure(text.replace("kill -SEGV $$", "true")).exit_code == 0
    assert len(measured_runs(results()).rows) == 4


@pytest.mark.slow
def test_it_goes_on_after_a_kill_with_no_run_lost_or_repeated(tmp_path):
    stall = "if [ $(wc -l < calls) = 3 ]; then echo $$ > pid; exec sleep 600; fi"
    text = ONCE + tomli_w.dumps({"grid": {"n": [1, 2, 3, 4]}, "apps": {"a": f"echo {{n}} >> calls; {stall}"}})
    Path("campaign.toml").write_text(text)
    command = [*PERFKIT, "measure", "campaign.toml", "-o", "results"]
    with running(command, cwd=tmp_path, env={"PYTHONPATH": ROOT}) as process:
        (pid,) = wait_until(lambda: Path("pid").exists() and lines("pid"), "the third run")
        assert "Another perfkit" in measure(text).stderr
        process.kill()
    wait_until(lambda: has_ended(pid), "the program to end with perfkit", 10)
    assert measure(text).exit_code == 0
    assert sorted(results().frame["n"]) == [1, 2, 3, 4]
    assert sorted(lines("calls")) == sorted(["1", "2", "3", "4", lines("calls")[2]])  # only the one that was cut short


def test_with_no_perf_it_says_so_once_and_measures_time(monkeypatch):
    Path("bin").mkdir()
    for name in "sh", "bash", "sleep":
        Path("bin", name).symlink_to(shutil.which(name))
    monkeypatch.setenv("PATH", str(Path("bin").absolute()))
    assert measure('repeats = 2\nwarmup = 0\n[apps]\nnap = "sleep 0.1"').stderr.count("perf is absent") == 1
    frame = results().frame
    assert len(frame) == 2
    assert (frame["runtime_s"] >= 0.1).all()
    assert (frame["cpu_time_s"] < 0.1).all()


def test_a_clock_that_the_command_did_not_set_is_no_label():
    result = measure(f'{ONCE}[grid]\nfreq_mhz = [123]\n[apps]\na = "echo {{freq_mhz}}"')
    assert "was not set" in result.stderr
    assert results().frame["freq_mhz"].isna().all()


def test_a_damaged_record_is_named():
    text = f'{ONCE}[apps]\na = "true"'
    measure(text)
    (record,) = Path("results").glob("*.json")
    record.write_bytes(record.read_bytes()[:80])
    with pytest.raises(PerfkitError, match="damaged or cut short"):
        results()
    assert f"{record} cannot be read" in measure(text).stderr
