"""Slurm's sacct as jobs: one for all the records of its attempts, sizes, parts and steps."""

import math
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from perfkit.tables.collectors.sacct_records import (
    CPUS,
    CUT_STEP,
    ELAPSED,
    ENERGY,
    NODES,
    amounts,
    no_jobs,
    read_records,
)
from perfkit.tables.parts import Accounts, File, SlurmJob
from perfkit.tables.table import ReadOptions
from perfkit.wording import listing

FIELDS = ("state", "cluster", "totalcpu", *CPUS, *NODES, *ENERGY)
_MOST_WATTS = 50_000  # of one node; those with the most GPUs draw under half of it
_MOST_NODES = 20_000


def read(file: File, options: ReadOptions) -> Accounts | None:
    records = read_records(file, FIELDS)
    if records is None:
        return None
    return Accounts(_jobs(file, records))


def _state(text: str) -> str:
    state = text.partition(" ")[0].rstrip("+").upper()
    return "OUT_OF_MEMORY" if state.startswith("OUT_OF_ME") else state


def _is_cut(name: str) -> bool:
    """Aligned columns end a name that does not fit with a +. A name's is ten wide by default."""
    return len(name) >= 10 and name.endswith("+") and not name.endswith("++")


def _failed_step(states: dict[str, str]) -> tuple[str, str] | None:
    """A script goes on after a step has failed, and its job then completes.

    A cancelled step beside one that completed is no failure: that is how a monitor in the background ends.
    """
    harmless = ["COMPLETED", "RESIZING", ""]
    if "COMPLETED" in states.values():
        harmless.append("CANCELLED")
    return next(((step, state) for step, state in states.items() if state not in harmless), None)


def _jobs(file: File, records: pd.DataFrame) -> list[SlurmJob]:
    """Each job's last attempt. Its steps overlap it in time, so they are never added."""
    attempts: dict[tuple[str, str], list[SlurmJob]] = {}  # an attempt has a further record each time it is resized
    steps: dict[tuple[str, str], dict[str, SlurmJob]] = defaultdict(dict)
    for row in rows_of(file, records):
        job, _, step = row.ids[0].partition(".")
        key = (row.cluster, job)
        if step:
            if step.isdigit() or step.startswith(CUT_STEP):
                steps[key][step] = row
        elif key in attempts and attempts[key][-1].state == "RESIZING":
            attempts[key].append(row)
        else:
            if key in attempts and replace(attempts[key][-1], line=row.line) != row:
                steps[key].clear()  # those of an earlier attempt
            attempts[key] = [row]
    if not attempts:
        raise no_jobs(file)
    parts = defaultdict(list)  # a heterogeneous job has several, such as 2001+0 and 2001+1
    for (cluster, job), pieces in attempts.items():
        whole = re.sub(r"\+\d+$", "", job)
        parts[cluster, whole].append(with_steps(_resized(file, pieces), steps[cluster, job]))
    jobs = [_together(file, job, own) for (_, job), own in parts.items()]
    absurd = list(filter(_has_absurd_energy, jobs))
    for one in absurd:
        del one.facts["energy_j"]
    if absurd:
        titles = listing(one.title for one in absurd)
        file.notes.append(f"The energy of job {titles} is more than its nodes can draw, so it became missing.")
    _note_limits(file, records, jobs)
    return jobs


def rows_of(file: File, records: pd.DataFrame) -> Iterator[SlurmJob]:
    """Every record, of a job or a step, as it stands."""
    elapsed = amounts(records, ELAPSED)
    facts = pd.DataFrame({"NCPUS": amounts(records, CPUS), "NNodes": amounts(records, NODES)})
    # A zero in these means that the site does not gather them.
    facts["TotalCPU_s"] = pd.Series(amounts(records, ["totalcpu"])).replace(0, np.nan)
    facts["energy_j"] = pd.Series(amounts(records, ENERGY)).replace(0, np.nan)

    def texts(name: str, absent: str = "") -> list[str]:
        return list(records.get(name, [absent] * len(records)))

    columns = [texts("jobid"), texts("jobidraw"), texts("jobname"), texts("state", "COMPLETED"), texts("cluster")]
    names = facts.columns.tolist()
    rows = zip(records.index.tolist(), elapsed.tolist(), facts.to_numpy().tolist(), *columns, strict=True)
    for line, seconds, values, job, raw, name, state, cluster in rows:
        known = {fact: value for fact, value in zip(names, values, strict=True) if not math.isnan(value)}
        ids = tuple(dict.fromkeys([job, raw or job]))
        wall = None if math.isnan(seconds) else seconds
        yield SlurmJob(file.name, line, ids, name, _state(state), wall, None, known, cluster)


def _resized(file: File, pieces: list[SlurmJob]) -> SlurmJob:
    """A job that changed its size ran for the time of all its records, and on no one number of CPUs."""
    if len(pieces) == 1:
        return pieces[0]
    file.notes.append("A job that was resized has the time of all its parts, and no number of CPUs or nodes.")
    return replace(pieces[-1], elapsed=sum(piece.elapsed or 0 for piece in pieces), facts={})


def with_steps(job: SlurmJob, steps: dict[str, SlurmJob]) -> SlurmJob:
    """The job with what its numbered steps say: that one failed, or how long its only one took."""
    if not steps:
        return job
    job = replace(job, failed_step=_failed_step({step: row.state for step, row in steps.items()}))
    if len(steps) > 1:
        return job
    return replace(job, step_elapsed=next(iter(steps.values())).elapsed)


def _together(file: File, job: str, parts: list[SlurmJob]) -> SlurmJob:
    """The parts of a heterogeneous job run side by side, as one run."""
    if len(parts) == 1:
        return parts[0]
    file.notes.append("The parts of a heterogeneous job are one run, on the CPUs of them all.")
    shared = [name for name in parts[0].facts if all(name in part.facts for part in parts)]
    return replace(
        parts[0],
        ids=tuple(dict.fromkeys([job, *(key for part in parts for key in part.ids)])),
        state=next((part.state for part in parts if part.state != "COMPLETED"), "COMPLETED"),
        elapsed=max(part.elapsed or 0 for part in parts),
        step_elapsed=max(part.step_elapsed or 0 for part in parts) or None,
        facts={name: sum(part.facts[name] for part in parts) for name in shared},
        failed_step=next((part.failed_step for part in parts if part.failed_step), None),
    )


def _has_absurd_energy(job: SlurmJob) -> bool:
    """A node's counter that wraps or is reset during a job gives such a value as 1.8e19 J."""
    nodes = min(job.facts.get("NNodes") or job.facts.get("NCPUS") or _MOST_NODES, _MOST_NODES)
    return job.facts.get("energy_j", 0) > _MOST_WATTS * nodes * ((job.elapsed or 0) + 1)


def _note_limits(file: File, records: pd.DataFrame, jobs: list[SlurmJob]) -> None:
    if "state" not in records:
        file.notes.append("sacct's State column is absent, so jobs that failed or timed out could not be left out.")
    if records["jobid"].str.contains(".", regex=False).any():
        file.notes.append("Job steps overlap their jobs in time, so they are not runs of their own.")
    if any("energy_j" in job.facts for job in jobs):
        file.notes.append("sacct's energy is that of whole nodes, so it is true only for jobs that did not share them.")
    if cut := dict.fromkeys(job.name for job in jobs if _is_cut(job.name)):
        file.notes.append(
            f"sacct cut the name {listing(cut)} short, so it may stand for several applications. "
            "Run sacct --parsable2 for whole names."
        )
