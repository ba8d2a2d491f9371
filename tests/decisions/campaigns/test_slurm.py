"""Campaigns and plans through a real Slurm of two nodes, with the real perf and Open MPI."""

import json
import shutil
import subprocess
from pathlib import Path

import pandas as pd
import pytest
import tomli_w
from click.testing import CliRunner

from perfkit.cli import main
from tests.decisions.campaigns.helpers import measure, require_perf, results
from tests.servers import ROOT
from tests.slurm import real_slurm

pytestmark = pytest.mark.slow

PAGES = 10_000  # that rank 0 touches. Rank 1 touches twice as many
PROGRAM = f"""
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
int main(int argc, char **argv) {{
    int rank, ranks;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    size_t size = (rank + 1) * {PAGES}L * 4096;
    char *memory = mmap(0, size, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    madvise(memory, size, MADV_NOHUGEPAGE);
    for (size_t at = 0; at < size; at += 4096) memory[at] = 1;
    MPI_Barrier(MPI_COMM_WORLD);
    printf("rank %d of %d at %s\\n", rank, ranks, getenv("SLURM_CPU_FREQ_REQ") ?: "any clock");
    return MPI_Finalize();
}}
"""
ON_LOOPBACK = {"OMPI_MCA_btl": "self,tcp", "OMPI_MCA_btl_tcp_if_include": "lo", "OMPI_MCA_oob_tcp_if_include": "lo"}
ONCE = {"repeats": 1, "warmup": 0, "events": ["page-faults"], "time_limit": 120}


@pytest.fixture(scope="module")
def slurm():
    require_perf()
    with real_slurm(["MpiDefault=pmix"], nodes=2) as started:
        started.env |= ON_LOOPBACK | {"PYTHONPATH": str(ROOT)}
        yield started


@pytest.fixture
def mpi_program():
    require_perf()
    if not shutil.which("mpicc"):
        pytest.skip("Open MPI is absent")
    subprocess.run(["mpicc", "-x", "c", "-o", "touch_pages", "-"], input=PROGRAM, text=True, check=True)


def submit(slurm, script, *options, cwd=None):
    """Return how many arrays were submitted, once they have ended."""
    printed = slurm.run("bash", Path(script).absolute(), *options, cwd=cwd).stdout
    slurm.wait()
    print(*(log.read_text() for log in Path().glob("*/.output/*.txt")))
    return printed.count("Submitted batch job")


def printed_by(app):
    return sorted(next(Path("results/.output").glob(f"{app}-*-pass1.txt")).read_text().splitlines())


def assert_one_run_of_both_ranks():
    (record,) = Path("results").glob("*.json")
    (ranks,) = json.loads(record.read_text())["passes"]
    own = [int(line.split(",")[0]) for one in ranks for line in one["perf"].splitlines() if "page-faults" in line]
    assert PAGES < min(own) < 2 * PAGES < max(own)
    assert results().frame["page-faults"].tolist() == [sum(own)]


def test_two_ranks_on_two_nodes_are_one_run_and_the_step_asks_for_the_clock(slurm, mpi_program):
    grid = {"ranks": [2], "nodes": [2], "freq_mhz": [1234]}
    measure(tomli_w.dumps(ONCE | {"grid": grid, "apps": {"mpi": "mpirun -n {ranks} ./touch_pages"}}), "--sbatch")
    assert submit(slurm, "results/submit.sh") == 1
    assert_one_run_of_both_ranks()
    assert {"rank 0 of 2 at 1234000", "rank 1 of 2 at 1234000"} <= set(printed_by("mpi"))
    table = results()
    assert (table.frame["hostname"].tolist(), table.skipped) == (["n1 n2"], ())
    assert table.frame["freq_mhz"].isna().all()  # this Slurm binds no task, so it sets no clock
    assert any("was not set" in note for note in table.notes)
    assert submit(slurm, "results/submit.sh") == 0


def test_two_ranks_are_one_run_without_slurm_too(mpi_program, monkeypatch):
    allowed = ["OMPI_ALLOW_RUN_AS_ROOT", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM", "OMPI_MCA_rmaps_base_oversubscribe"]
    for name, value in (ON_LOOPBACK | dict.fromkeys(allowed, "1")).items():
        monkeypatch.setenv(name, value)
    assert measure(tomli_w.dumps(ONCE | {"apps": {"mpi": "mpirun -np 2 ./touch_pages"}})).exit_code == 0
    assert_one_run_of_both_ranks()
    assert results().frame["cores"].tolist() == [2]


def test_threads_get_their_cores_and_failures_are_recorded(slurm):
    apps = {
        "omp": {
            "command": "echo $OMP_NUM_THREADS $OMP_PROC_BIND $SLURM_CPUS_PER_TASK $SLURM_CPU_BIND_TYPE",
            "threads": 4,
        },
        "crash": "ulimit -c 0; kill -SEGV $$",
        "slow": "sleep 600",
    }
    measure(tomli_w.dumps(ONCE | {"time_limit": 8, "apps": apps}), "--sbatch")
    assert submit(slurm, "results/submit.sh", "--comment=two words") == 2
    assert "4 close 4 cores" in printed_by("omp")
    states = results().frame.set_index("app")["job_state"].to_dict()
    assert states == {"omp": "COMPLETED", "crash": "CRASHED", "slow": "TIMEOUT"}
    assert "may share these nodes" in next(Path("results/.output").glob("job-*")).read_text()


def test_a_plans_script_fills_the_table_that_it_was_made_from(slurm):
    frame = pd.DataFrame({"code": ["it's", "b", "c"], "np": 2, "time_ms": [1e3, 9e6, 8e6], "page-faults": [90, 80, 70]})
    frame.assign(count_scope="per_rank").to_csv("runs.csv", index=False)
    words = ["plan", "runs.csv", "--core-hours", "1", "--sbatch", "next", "--command", "echo {app} >> calls"]
    assert CliRunner().invoke(main, words, catch_exceptions=False).exit_code == 0
    assert submit(slurm, "next/plan.sh", "--exclusive", cwd=Path.cwd()) == 1
    assert Path("calls").read_text() == "it's\n" * 2
    (row,) = results("plan-results").frame.to_dict("records")
    assert (row["code"], row["np"], row["count_scope"]) == ("it's", 2, "per_rank")
    assert min(row["time_ms"], row["page-faults"]) > 0.2
    assert "may share these nodes" not in next(Path("plan-results/.output").glob("job-*")).read_text()
