"""A plan's script, run with a stand-in for Slurm and the real perf, whose software events count on any machine."""

import os
import shutil
import subprocess

import numpy as np
import pandas as pd
import pytest

import perfkit
from perfkit.decisions.planning.slurm import parse_command, shell_word
from perfkit.errors import PerfkitError
from perfkit.loading import load, load_table
from perfkit.settings import Settings
from perfkit.storage.versions import add_runs
from perfkit.tables.collectors.planned import Label
from perfkit.tables.csv import csv_bytes
from perfkit.tables.files.sources import read_paths
from perfkit.tables.table import Source

ODD = ["a b; touch made", "$(touch made)`touch made`", 'it\'s "é" \\ *', "=1+1", "007", "x\n#SBATCH --time=1"]
EVENTS = ["page-faults", "minor-faults", "major-faults", "context-switches", "PAPI_FP_OPS"]  # perf lacks the last
PROGRAMS = {
    "sbatch": """
        echo "$@" >> submitted
        tasks=${1#--array=}
        for script; do :; done
        for task in ${tasks//,/ }; do SLURM_JOB_ID=$((700 + task)) SLURM_ARRAY_TASK_ID=$task bash "$script" || :; done
    """,
    "srun": 'while [ "${1#--}" != "$1" ]; do shift; done; exec "$@"',
    "work": """
        printf '%s|%s|%s\\0' "$1" "$2" "$OMP_NUM_THREADS" >> calls
        if [ "$1" = ice ]; then ulimit -c 0; kill -SEGV $$; fi
    """,
}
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
    if not shutil.which("perf") or subprocess.run(["perf", "stat", "true"], capture_output=True).returncode:
        pytest.skip("perf is absent, or may not count here")
    folder = tmp_path_factory.mktemp("plan")
    for name, body in PROGRAMS.items():
        (folder / name).write_text(f"#!/bin/bash\n{body}\n")
        (folder / name).chmod(0o755)
    (folder / "runs.csv").write_bytes(before.data)
    plan = perfkit.plan(folder / "runs.csv", SETTINGS, core_hours=1)
    (folder / "plan.sh").write_text(plan.script("work {app} 'in={input}' > /dev/null").text)
    environment = os.environ | {"PATH": f"{folder}:{os.environ['PATH']}"}
    subprocess.run(["bash", "plan.sh", "--account=x"], cwd=folder, env=environment, check=True, capture_output=True)
    return plan, folder


def test_names_reach_the_program_as_data(done):
    plan, folder = done
    calls = (folder / "calls").read_bytes().decode().split("\0")[:-1]
    # Once each: the second pass has nothing that perf can count.
    assert sorted(calls) == sorted(f"{run.app}|in=big one|{run.cores}" for run in plan.runs)
    assert {run.app for run in plan.runs} >= set(ODD)
    assert not (folder / "made").exists()
    assert "\n#SBATCH --time=1\n" not in (folder / "plan.sh").read_text()


def test_each_core_count_is_an_array_of_its_own(done):
    plan, folder = done
    for line in (folder / "submitted").read_text().splitlines():
        tasks, cores, _, own, _ = line.split()
        asked = {f"--cpus-per-task={plan.runs[int(task) - 1].cores}" for task in tasks.partition("=")[2].split(",")}
        assert (asked, own) == ({cores}, "--account=x")


def test_the_results_read_back_with_no_options(done):
    plan, folder = done
    table = load_table(folder / "plan-results", Settings())
    found = zip(table.labels("benchmark"), table.frame["threads"], table.frame["input"], strict=True)
    assert sorted(found) == sorted((run.app, run.cores, "big one") for run in plan.runs)
    assert not table.skipped
    assert (table.frame["minor-faults"] > 0).all()
    assert table.frame["time_ms"].between(0.2, 60_000).all()


def test_the_results_come_back_as_a_new_version(done, before):
    plan, folder = done
    old = load([before], SETTINGS)
    added = add_runs(old.table, SETTINGS, read_paths([folder / "plan-results"]))
    new = load([added.source], added.settings).runs
    assert sorted(new.app_names) == sorted(old.runs.app_names)
    assert {new.table.labels("benchmark")[one.row] for one in new.left_out} == {"ice"}
    assert list(new.apps).count("ice") == 1  # its crashes are not scored
    # The missing pass has filled its run, and is no run itself.
    assert new.table.frame.loc[0, "minor-faults"] > 0
    assert new.table.frame.loc[0, "time_ms"] == 10
    assert len(new.rows) == len(old.runs.rows) + sum(r.app != "ice" and r.kind != "missing_pass" for r in plan.runs)


def test_passes_that_ran_make_one_run(done):
    _, folder = done
    frame = pd.DataFrame({"app": ["a", "b"], "cores": 1, "runtime_s": [1, 2]})
    events = [*EVENTS[:4], "cpu-migrations"]
    frame[events] = [[50, 60, 70, 80, 90], [90, 80, 75, 60, 50]]
    plan = perfkit.plan(frame, core_hours=2.5 / 3600, roles=dict.fromkeys(events, "counter"))
    environment = os.environ | {"PATH": f"{folder}:{os.environ['PATH']}", "SLURM_ARRAY_TASK_ID": "1"}
    (own := folder / "passes").mkdir()
    subprocess.run(["bash", "-c", plan.script("work {app}").text], cwd=own, env=environment, check=True)
    assert (own / "calls").read_bytes().count(b"\0") == 2
    found = load_table(own / "plan-results", Settings()).frame
    assert found[["runtime_s", *events]].count().tolist() == [1] * 6


def test_counts_take_the_tables_names_and_scope_whatever_its_pattern():
    label = Label({"app": "ocean", "ranks": "4"}, {"cycles": "PAPI_TOT_CYC"}, "time_ms", 0.001, "", 4, False)
    passes = [f"# started on\n{s}000000000,ns,duration_time,9,100.00,,\n800,,cycles:u,9,100.00,,\n" for s in (1, 3)]
    source = Source("a-1-7.txt", "\n".join([label.line(), *passes]).encode())
    frame = load_table([source], Settings().with_options(pattern="{app}/{size}_{pass}.txt")).frame
    row = {"app": "ocean", "ranks": 4, "time_ms": 2000, "PAPI_TOT_CYC": 200, "count_scope": "per_rank"}
    assert frame.to_dict("records") == [row]
    with pytest.raises(PerfkitError, match="is damaged"):
        load_table([Source("a.txt", source.data.replace(b'"ranks": 4', b'"ranks": 0'))], Settings())


@pytest.mark.parametrize("template", ["printf %s <{app}>", 'printf %s "<{app}>"', "printf %s '<{app}>'"])
def test_a_value_stays_one_word_however_it_is_quoted(template, tmp_path):
    code = parse_command(template.replace("<", "[").replace(">", "]"), {"app": ODD}).code
    script = "".join(f"bash -c {shell_word(code)} _ {shell_word(name)}\n" for name in ODD)
    printed = subprocess.run(["bash", "-c", script], cwd=tmp_path, capture_output=True, check=True).stdout
    assert printed.decode() == "".join(f"[{name}]" for name in ODD)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("template", "words"),
    [
        ("./{ap}", "no setting"),
        ("./run '{app}", "without its partner"),
        (" ", "1 to 4,000"),
        ("sh -c './run {app}'", "as code"),
        ("eval ./run {app}", "as code"),
        ("./run $(( {app} + 1 ))", "as code"),
    ],
)
def test_a_bad_template_is_explained(template, words):
    with pytest.raises(PerfkitError, match=words):
        parse_command(template, {"app": ODD})


def test_the_shells_own_braces_are_left_alone():
    assert parse_command("sh -c ${HOME}/{app} {1..3}", {"app": ["a"]}).code == 'sh -c ${HOME}/"${1}" {1..3}'


def test_a_setting_that_the_command_lacks_is_named():
    frame = pd.DataFrame({"app": list("aabbcc"), "size": [1, 2] * 3, "cores": 1, "runtime_s": range(1, 7)})
    plan = perfkit.plan(frame, core_hours=1)
    assert "does not use {size}" in plan.script("./{app}").notes[0]
    assert plan.script("./{app} {size}").notes == ()
