"""Slurm jobs: runs in their own right, or the times and states of runs that other files counted."""

import re
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from perfkit.arrays import Names
from perfkit.errors import PerfkitError
from perfkit.tables.collectors.common import CRASHED, STEP, UNFINISHED, sheet_of_rows
from perfkit.tables.columns import Term, meaning, saying
from perfkit.tables.parts import Sheet, SlurmJob
from perfkit.tables.reshape.groups import keep_rows
from perfkit.tables.table import APP, ESTIMATED, JOB, RUNTIME, STATE, Table
from perfkit.wording import count, listing

_OUTCOMES = {
    "TIMEOUT": "timed out",
    "CANCELLED": "was cancelled",
    "FAILED": "failed",
    "OUT_OF_MEMORY": "ran out of memory",
}


def _fault(job: SlurmJob) -> str | None:
    """Why a job's elapsed time is not a run time."""
    if job.state != "COMPLETED":
        after = f" after {job.elapsed:.0f} s" if job.elapsed else ""
        return f"{_OUTCOMES.get(job.state, 'did not complete')}{after} ({job.state or 'no state'})"
    return None


def why_unfinished(table: Table) -> Names:
    """For each row, "not completed: TIMEOUT" or the like where a state column says so, and otherwise empty."""
    found = pd.Series("", index=table.frame.index, dtype="str")
    for name in table.frame.columns:
        if meaning(name).says(Term.JOB_STATE):
            states = table.labels(name).str.extract(rf"^((?:{UNFINISHED}|{CRASHED}|{STEP})\w*)", expand=False)
            found = ("not completed: " + states).fillna(found)
    return found.to_numpy(object)


def _state(job: SlurmJob) -> str:
    return STEP + job.failed_step[1] if job.failed_step and not _fault(job) else job.state


def _step_notes(jobs: Sequence[SlurmJob]) -> list[str]:
    failed = [
        f"job {job.title} (step {job.failed_step[0]}, {job.failed_step[1]})"
        for job in jobs
        if job.failed_step and not _fault(job)
    ]
    if not failed:
        return []
    return [f"A step failed although its job completed, so the runs of {listing(failed, 20)} are left out."]


def sheets_of_jobs(jobs: Sequence[SlurmJob]) -> tuple[list[tuple[str, Sheet]], list[tuple[str, str]], list[str]]:
    """The completed jobs as rows, the others with the reason, and notes.

    If none completed, the rows are the unfinished jobs, whose state keeps them from being scored.
    """
    faults = {job.title: _fault(job) or (None if job.elapsed else "has no elapsed time") for job in jobs}
    completed = [job for job in jobs if not faults[job.title]]
    kept = completed or [job for job in jobs if re.match(UNFINISHED, job.state)]
    if not kept:
        raise PerfkitError(
            f"No job in {listing(dict.fromkeys(job.file for job in jobs))} completed: "
            f"{listing(f'job {job} {fault}' for job, fault in faults.items())}.",
            "Only a completed job has a true run time. Give sacct output that has some.",
        )
    by_file: dict[str, list[SlurmJob]] = {}
    for job in kept:
        by_file.setdefault(job.file, []).append(job)
    several_clusters = len({job.cluster for job in kept}) > 1
    sheets = []
    for file, own in by_file.items():
        rows = [
            {APP: job.name or None, RUNTIME: job.elapsed, JOB: job.ids[0], STATE: _state(job), **job.facts}
            | {"cluster": job.cluster if several_clusters else None}
            for job in own
        ]
        sheets.append((file, sheet_of_rows(rows, [job.line for job in own])))
    shown = {job.title for job in kept}
    skipped = [(f"Job {job}", f"It {fault}.") for job, fault in faults.items() if job not in shown]
    notes = [] if completed else ["No job completed, so none of these times is a run time, and no row can be scored."]
    return sheets, skipped, notes + _step_notes(kept)


def join_jobs(table: Table, jobs: Sequence[SlurmJob], unnamed: Collection[str]) -> Table:
    """The table with each run's job, found by a job column or a number in its path. Job names fill in for `unnamed`."""
    clusters = defaultdict(set)
    for job in jobs:
        clusters[job.ids[0]].add(job.cluster)
    shared = [key for key, names in clusters.items() if len(names - {""}) > 1]
    if shared:
        table = table.noting(f"Several clusters have a job {listing(shared)}, so no run was joined to it.")
    by_id = {key: job for job in jobs for key in job.ids if len(clusters[job.ids[0]] - {""}) < 2}
    column = next(iter(saying(Term.JOB, table.frame.columns)), None)
    if column:
        matched = [by_id.get(str(key)) for key in table.labels(column)]
    else:
        in_path = {file: _job_in_path(file, by_id) for file in table.origin["file"].unique()}
        matched = [in_path[file] for file in table.origin["file"]]
    if not any(matched):
        why = "No run names any of its jobs. Put the job id in each file's name, or in a column called job_id."
        return replace(table, skipped=(*table.skipped, *((file, why) for file in dict.fromkeys(j.file for j in jobs))))
    frame = table.frame.copy()
    frame[column or JOB] = (
        table.labels(column) if column else pd.Series([job and job.ids[0] for job in matched], dtype="str")
    )
    for name in dict.fromkeys(name for job in jobs for name in job.facts if name not in frame):
        frame[name] = [job.facts.get(name, np.nan) if job else np.nan for job in matched]
    notes = [f"Joined {count(sum(map(bool, matched)), 'row')} to sacct's jobs by job id."]
    job_names = pd.Series([job.name if job and job.name else None for job in matched], dtype="str")
    renamed = table.origin["file"].isin(unnamed) & job_names.notna()
    if renamed.any():
        frame[APP] = frame[APP].mask(renamed, job_names)
        notes.append("Applications were named after their jobs.")
    if RUNTIME in frame or not any(meaning(name).is_elapsed for name in table.frame.columns):
        notes += _fill_times(frame, matched)
    if step_notes := _step_notes(list({job.title: job for job in matched if job}.values())):
        states = pd.Series([_state(job) if job and job.failed_step else None for job in matched], dtype="str")
        frame[STATE] = states.fillna(table.labels(STATE)) if STATE in frame else states
        notes += step_notes
    faults = [job and _fault(job) for job in matched]
    skipped = [
        (table.place(row), f"Its job, {job.ids[0]}, {faults[row]}.")
        for row, job in enumerate(matched)
        if job and faults[row]
    ]
    if len(skipped) == len(frame):
        raise PerfkitError(f"No run's job completed. {skipped[0][0]}: {skipped[0][1]}", "Give runs that finished.")
    if spare := {job.ids[0] for job in jobs} - {job.ids[0] for job in matched if job}:
        notes.append(f"No run belongs to job {listing(sorted(spare))}.")
    joined = replace(table, frame=frame, skipped=(*table.skipped, *skipped)).noting(*notes)
    return keep_rows(joined, np.array([not fault for fault in faults]))


def _job_in_path(path: str, by_id: dict[str, SlurmJob]) -> SlurmJob | None:
    for found in reversed(list(re.finditer(r"(?<!\d)(?=((\d{3,})(?:[_+]\d+)?))", path))):
        if job := by_id.get(found[1]) or by_id.get(found[2]):
            return job
    return None


def _fill_times(frame: pd.DataFrame, matched: Sequence[SlurmJob | None]) -> list[str]:
    """Give sacct's time to runs with none, or with only an estimate. A job of several runs times none of them."""
    ids = pd.Series([job and job.ids[0] for job in matched], dtype="str")
    times = pd.Series([(job.step_elapsed or job.elapsed or None) if job else None for job in matched], dtype="float64")
    own = frame.get(RUNTIME, pd.Series(np.nan, index=frame.index))
    estimated = frame.get(ESTIMATED, pd.Series(None, index=frame.index, dtype="str")).astype("str")
    fill = (own.isna() | (estimated == "yes")) & times.notna() & ~ids.duplicated(keep=False)
    if own.dtype.kind != "f" or not fill.any():
        return []
    frame[RUNTIME], frame[ESTIMATED] = own.mask(fill, times), estimated.mask(fill, "no")
    return [f"The wall time of {count(int(fill.sum()), 'run')} is sacct's elapsed time, in whole seconds."]
