"""Start a run's program once, by itself or through mpirun or srun, and gather what its ranks saw."""

import json
import os
import platform
import re
import signal
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from perfkit.decisions.campaigns import rank
from perfkit.decisions.campaigns.campaign import Run
from perfkit.tables.collectors.common import number

GRACE_S = 5  # between asking a program to end and killing it
SHARED_FOLDER_LAG_S = 60  # NFS may take this long to show another node's file
ACCOUNTING_LAG_S = 10


@dataclass(frozen=True)
class Execution:
    status: int | None  # None if it reached its time limit
    seconds: float  # with the launch
    ranks: list[dict[str, Any]]  # what `rank.measure` returned for each
    watts: float | None  # of all its nodes
    output: Path


def launcher(run: Run, in_slurm: bool) -> list[str]:
    """The words that start the ranks. Only the step's own srun can set its clock."""
    needs = run.resources
    if in_slurm:
        clock = [f"--cpu-freq={needs.khz}"] if needs.khz else []
        return ["srun", *needs.slurm_options(), "--cpu-bind=cores", "--kill-on-bad-exit=1", *clock]
    return ["mpirun", "-n", str(needs.ranks)] if needs.is_mpi else []


def execute(run: Run, events: list[str], output: Path, in_slurm: bool) -> Execution:
    """Run the program once, with all that it prints going to `output`."""
    with tempfile.TemporaryDirectory(dir=output.parent, ignore_cleanup_errors=True) as folder:
        order = {
            "command": ["bash", "-e", "-o", "pipefail", "-c", run.command.code, "bash", *run.arguments],
            "events": events,
            "folder": str(Path(folder).absolute()),
            "host": platform.node(),
            "starter": None if in_slurm else os.getpid(),  # Slurm ends a job's processes itself
        }
        words = [*launcher(run, in_slurm), sys.executable, "-I", "-S", rank.__file__, json.dumps(order)]
        began = time.monotonic()
        status = _run_until(words, _environment(run, in_slurm), output, run.time_limit)
        seconds = time.monotonic() - began
        deadline = time.monotonic() + SHARED_FOLDER_LAG_S
        while status == 0 and len(list(Path(folder).glob("*.json"))) < run.resources.ranks:
            if time.monotonic() > deadline:
                break
            time.sleep(0.2)
        ranks = [json.loads(file.read_text()) for file in sorted(Path(folder).glob("*.json"))]
    watts = _watts(ranks, in_slurm) if status == 0 and ranks else None
    return Execution(status, seconds, ranks, watts, output)


def _environment(run: Run, in_slurm: bool) -> dict[str, str]:
    threads = run.resources.threads or int(in_slurm)
    if not threads:
        return dict(os.environ)
    pinning = {"OMP_PROC_BIND": "close", "OMP_PLACES": "cores"}
    if run.resources.is_mpi and threads > 1 and not in_slurm:  # Open MPI would put all a rank's threads on one core
        pinning["OMPI_MCA_rmaps_base_mapping_policy"] = f"slot:PE={threads}"
    return pinning | dict(os.environ) | {"OMP_NUM_THREADS": str(threads)}


def _run_until(words: list[str], environment: dict[str, str], output: Path, seconds: float) -> int | None:
    """The exit status, or None at the time limit. Whatever the program left running is ended too."""
    with output.open("wb") as sink:
        process = subprocess.Popen(
            words, env=environment, stdin=subprocess.DEVNULL, stdout=sink, stderr=sink, start_new_session=True
        )
    try:
        return process.wait(seconds)
    except subprocess.TimeoutExpired:
        return None
    finally:
        for ending in (signal.SIGTERM, signal.SIGKILL):
            with suppress(ProcessLookupError, PermissionError, subprocess.TimeoutExpired):
                os.killpg(process.pid, ending)
                process.wait(GRACE_S)


def why_no_energy(in_slurm: bool) -> str:
    """A sentence, or nothing if energy can be measured here."""
    if in_slurm and not _has_whole_nodes():
        return "Energy is not measured, as other jobs may share these nodes: submit with --exclusive."
    if rank.EnergyMeter().works or (in_slurm and _slurm_gathers_energy()):
        return ""
    return "Energy is not measured: RAPL (/sys/class/powercap) is absent or unreadable, and Slurm gives none."


def _watts(ranks: list[dict[str, Any]], in_slurm: bool) -> float | None:
    if why_no_energy(in_slurm):
        return None
    longest_last = sorted(ranks, key=lambda one: one["seconds"])
    by_node = {one["host"]: one["watts"] for one in longest_last}  # each rank read its whole node
    if all(by_node.values()):
        return float(sum(by_node.values()))
    if in_slurm and _slurm_gathers_energy():
        step = f"{os.environ['SLURM_JOB_ID']}.{ranks[0]['step']}"
        for _ in range(ACCOUNTING_LAG_S):
            printed = _ask("sacct", "--parsable2", f"--jobs={step}", "--format=JobIDRaw,ConsumedEnergyRaw")
            joules = number(dict(re.findall(r"(?m)^(\S+)\|(\d+)$", printed)).get(step))
            if 0 < joules < 2**63:  # Slurm writes a number near 2^64 for none
                return joules / float(longest_last[-1]["seconds"])
            time.sleep(1)
    return None


@cache
def _has_whole_nodes() -> bool:
    return _ask("squeue", "--noheader", f"--jobs={os.environ['SLURM_JOB_ID']}", "--format=%h").split()[:1] == ["NO"]


@cache
def _slurm_gathers_energy() -> bool:
    configuration = _ask("scontrol", "show", "config")
    return bool(re.search(r"AcctGatherEnergyType\s*=\s*acct_gather_energy/(?!none)", configuration))


def _ask(*words: str) -> str:
    try:
        return subprocess.run(words, capture_output=True, text=True, timeout=60).stdout
    except (OSError, subprocess.SubprocessError):
        return ""
