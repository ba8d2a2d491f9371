"""The manual's Slurm script, run with the real perf. Without hardware counters, its software events still count."""

import os
import shutil
import subprocess

import pytest

from perfkit.tables.collectors.slurm_jobs import why_unfinished
from perfkit.tables.files.sources import read_paths
from perfkit.tables.reading import read
from perfkit.tables.table import ReadOptions
from tests.test_docs import ROOT, blocks

PROGRAMS = {
    "srun": 'while [ "${1#--}" != "$1" ]; do shift; done; exec "$@"',  # runs its command here, less its own options
    "ocean": "i=0; while [ $i -lt 2000 ]; do i=$((i + 1)); done",
    "ice": "ulimit -c 0; kill -SEGV $$",
}


@pytest.fixture
def folder(tmp_path):
    if not shutil.which("perf") or subprocess.run(["perf", "stat", "true"], capture_output=True).returncode:
        pytest.skip("perf is absent, or may not count here")
    (tmp_path / "bin").mkdir()
    for name, body in PROGRAMS.items():
        (tmp_path / "bin" / name).write_text(f"#!/bin/sh\n{body}\n")
        (tmp_path / "bin" / name).chmod(0o755)
    return tmp_path


def test_the_script_records_a_crash(folder):
    script = blocks(ROOT / "docs/collecting.md", "bash")[0]
    for job, app in (("7001", "ocean"), ("7002", "ice")):
        environment = os.environ | {"SLURM_JOB_ID": job, "PATH": f"{folder}/bin:{os.environ['PATH']}"}
        subprocess.run(["bash", "-c", script, "_", app, "1", "1", "1"], cwd=folder, env=environment, check=True)
    options = ReadOptions(pattern="{app}/{size}_{cores}_{repeat}_{job}/{pass}.txt")
    table = read(read_paths([folder / "results"]), options)
    assert dict(zip(table.frame["app"], why_unfinished(table), strict=True)) == {
        "ice": "not completed: CRASHED",
        "ocean": "",
    }
    assert (table.frame[["runtime_s", "task-clock"]] > 0).all(axis=None)
    assert any("status 139" in note for note in table.notes)
