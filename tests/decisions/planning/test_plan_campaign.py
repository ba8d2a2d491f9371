"""A plan as a campaign, made here with the real perf. tests/decisions/campaigns/test_slurm.py submits one."""

import json
from contextlib import chdir
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import perfkit
from perfkit.decisions.campaigns import execution, measuring
from perfkit.decisions.campaigns.campaign import read_campaign
from perfkit.errors import PerfkitError
from perfkit.loading import load, load_table
from perfkit.settings import Settings
from perfkit.storage.versions import add_runs
from perfkit.tables.csv import csv_bytes
from perfkit.tables.files.sources import read_paths
from perfkit.tables.table import Source
from tests.decisions.campaigns.helpers import ODD, measure, require_perf, results

EVENTS = ["page-faults", "minor-faults", "major-faults", "context-switches", "PAPI_FP_OPS"]  # perf lacks the last
WORK = r"""printf '%s|%s|%s\0' {app} 'in={input}' $OMP_NUM_THREADS >> calls; [ {app} != ice ]"""
ROLES = dict.fromkeys(EVENTS, "counter") | {"input": "config_category"}
SETTINGS = Settings().with_options(target="time_ms", roles=ROLES, divisor="cores")


@pytest.fixture(scope="module")
def before():
    """Each application ran on 2 threads, and only the first on 1. The first run lacks a pass."""
    rows = [(app, 2) for app in ["ocean", "ice", *ODD]] + [("ocean", 1)]
    frame = pd.DataFrame(rows, columns=["benchmark", "threads"]).assign(input="big one")
    frame["time_ms"] = np.arange(len(frame)) + 10.0
    frame[EVENTS] = np.random.default_rng(0).integers(50, 500, (len(frame), len(EVENTS))).astype(float)
    frame.loc[0, "minor-faults"] = np.nan
    return Source("runs.csv", csv_bytes(frame))


@pytest.fixture(scope="module")
def done(before, tmp_path_factory):
    require_perf()
    folder = tmp_path_factory.mktemp("plan")
    (folder / "runs.csv").write_bytes(before.data)
    plan = perfkit.plan(folder / "runs.csv", SETTINGS, core_hours=1)
    with chdir(folder):
        measure(plan.campaign(WORK).text)
    return plan, folder


def test_names_reach_the_program_as_data(done):
    plan, folder = done
    calls = (folder / "calls").read_bytes().decode().split("\0")[:-1]
    assert sorted(calls) == sorted(f"{run.app}|in=big one|{run.cores}" for run in plan.runs)
    assert {run.app for run in plan.runs} >= set(ODD)
    assert not (folder / "made").exists()
    assert "\n#SBATCH --time=1" not in plan.script(WORK).text


def test_the_results_come_back_as_a_new_version(done, before):
    plan, folder = done
    old = load([before], SETTINGS)
    added = add_runs(old.table, SETTINGS, read_paths([folder / "results"]))
    new = load([added.source], added.settings).runs
    assert sorted(new.app_names) == sorted(old.runs.app_names)
    assert {new.table.labels("benchmark")[one.row] for one in new.left_out} == {"ice"}
    assert list(new.apps).count("ice") == 1  # its crashes are not scored
    # The missing pass has filled its run, and is no run itself.
    assert new.table.frame.loc[0, "minor-faults"] > 0
    assert new.table.frame.loc[0, "time_ms"] == 10
    assert len(new.rows) == len(old.runs.rows) + sum(r.app != "ice" and r.kind != "missing_pass" for r in plan.runs)


def test_an_event_that_the_machine_lacks_is_not_asked_for_again(done):
    plan, folder = done
    with pytest.warns(UserWarning, match="2 not completed"):
        again = perfkit.plan([folder / "runs.csv", folder / "results"], SETTINGS, core_hours=1)
    assert {run.kind for run in plan.runs} == {"missing_pass", "unmeasured", "repeat"}
    assert {run.kind for run in again.runs if run.app != "ice"} == {"repeat"}


def small(**columns):
    frame = pd.DataFrame({"app": list("aabbcc"), "size": [1, 2] * 3, "cores": 1, "runtime_s": np.arange(1, 7) / 100})
    return frame.assign(**columns)


def test_a_setting_that_the_command_lacks_is_named():
    plan = perfkit.plan(small(), core_hours=1)
    assert "does not use {size}" in plan.script("./{app}").notes[0]
    assert plan.script("./{app} {size}").notes == ()


def test_counts_per_rank_make_an_mpi_campaign():
    frame = small(cores=[128, 512] * 3, count_scope="per_rank", PAPI_TOT_INS=1e7)
    campaign = read_campaign(perfkit.plan(frame, core_hours=1).campaign("./{app} {size}").text, "plan")
    assert {(run.resources.ranks, run.resources.cores_per_rank) for run in campaign.runs} == {(128, 1), (512, 1)}
    assert campaign.layout.per_rank
    only_timed = read_campaign(perfkit.plan(small(cores=[2, 4] * 3), core_hours=1).campaign("./{app}").text, "plan")
    assert {(run.resources.is_mpi, run.resources.threads) for run in only_timed.runs} == {(False, 2), (False, 4)}


def test_runs_that_cost_more_than_planned_stop_at_the_budget(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    plan = perfkit.plan(small(), core_hours=0.25 / 3600)
    assert "over the budget" in measure(plan.campaign("sleep 0.3").text).stderr
    assert (len(plan.runs), len(results().frame)) == (6, 1)


def test_a_power_target_is_measured_or_nothing_is_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    plan = perfkit.plan(small(power_mw=np.arange(1, 7) * 1e4), core_hours=0.01 / 3600 * 1.5, target="power_mw")
    text = plan.campaign("touch made").text
    assert "--exclusive" in plan.script("true").text
    monkeypatch.setattr(measuring, "why_no_energy", lambda in_slurm: "No RAPL.")
    assert "Nothing was run" in measure(text).stderr
    assert not Path("made").exists()

    monkeypatch.setattr(measuring, "why_no_energy", lambda in_slurm: "")
    monkeypatch.setattr(execution, "_watts", lambda ranks, in_slurm: 80.0)
    measure(text)
    assert results().frame["power_mw"].tolist() == [80_000]


@pytest.mark.parametrize("target", ["gpu_power_w", "speedup", "PAPI_FP_OPS"])
def test_no_campaign_is_written_for_a_target_that_it_cannot_measure(target):
    plan = perfkit.plan(small(**{target: np.arange(1, 7) * 1.1}), core_hours=1, target=target)
    with pytest.raises(PerfkitError, match=f"and not {target}"):
        plan.script("./{app}")
    assert plan.summary.startswith(f"perfkit cannot measure {target}, so it has no run to make.")
    assert plan.frame["why"].str.startswith(f"Needs your own tool for {target}.").all()
    assert plan.to_dict()["needs"] == [target]


def test_no_pass_is_planned_for_an_event_that_perf_lacks():
    frame = small(PAPI_FP_OPS=[np.nan, np.nan, 3e6, 4e6, 5e6, 7e6], PAPI_BR_MSP=[np.nan, 2e4, 3e4, 5e4, 4e4, 9e4])
    plan = perfkit.plan(frame, core_hours=1)
    late = [(run.app, run.configuration["size"], run.events) for run in plan.runs if run.kind == "missing_pass"]
    assert late == [("a", 1, ["PAPI_BR_MSP"])]
    assert "use your own tool at 2 configurations of a." in " ".join(plan.notes)
    campaign = read_campaign(plan.campaign("./{app} {size}").text, "plan")
    assert [list(run.events) for run in campaign.runs if run.is_late_pass] == [["PAPI_BR_MSP"]]


def test_what_a_script_of_release_2_wrote_still_reads_whatever_the_pattern():
    label = {"names": {"app": "ocean", "ranks": "4"}, "events": {"cycles": "PAPI_TOT_CYC"}, "time_column": "time_ms"}
    label |= {"time_unit": 0.001, "cpu_time_column": "", "ranks": 4, "is_late_pass": False}
    passes = [f"# started on\n{s}000000000,ns,duration_time,9,100.00,,\n800,,cycles:u,9,100.00,,\n" for s in (1, 3)]
    source = Source("a-1-7.txt", "\n".join([f"# perfkit run: {json.dumps(label)}", *passes]).encode())
    frame = load_table([source], Settings().with_options(pattern="{app}/{size}_{pass}.txt")).frame
    row = {"app": "ocean", "ranks": 4, "time_ms": 2000, "PAPI_TOT_CYC": 200, "count_scope": "per_rank"}
    assert frame.to_dict("records") == [row]
    with pytest.raises(PerfkitError, match="is damaged"):
        load_table([Source("a.txt", source.data.replace(b'"ranks": 4', b'"ranks": 0'))], Settings())
