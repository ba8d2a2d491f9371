"""Runs that did not finish: how a collector's output shows it, and the states that say so."""

import re
from collections.abc import Sequence

import pandas as pd

from perfkit.arrays import Mask
from perfkit.intake.parts import File, Run
from perfkit.intake.table import STATE, Table

UNFINISHED = (
    "COMPLETING|CANCELLED|FAILED|TIMEOUT|RUNNING|PENDING|OUT_OF_ME|NODE_FAIL|PREEMPTED|REQUEUED|RESIZING"
    "|REVOKED|SUSPENDED|BOOT_FAIL|DEADLINE"
)
# perfkit's own states, for a run that failed although its job completed.
CRASHED = "CRASHED"
STEP = "STEP_"  # followed by the step's state

_SIGNALS = "Segmentation fault|Bus error|Illegal instruction|Floating point exception|Trace/breakpoint trap"
# A program may print these words for other reasons, and a watcher such as `sleep` is killed on purpose.
_AFTER_A_NAME = "Aborted|Killed|(?:CPU time|File size) limit exceeded"
_CRASH = re.compile(
    rf"^(?: *\d+: )?(?:(?:\S+: (?:line \d+: +\d+ )?)?(?P<signal>{_SIGNALS})(?: +\(core dumped\).*| {{2,}}.*)?"
    rf"|(?!sleep:)\S+: (?P<named>{_AFTER_A_NAME})(?: \(core dumped\))?"
    r"|(?P<status>Command (?:terminated by signal|exited with non-zero status) \d+)"
    rf"|srun: error: \S+: tasks? [\d,-]+: "
    rf"(?P<srun>{_SIGNALS}|{_AFTER_A_NAME}|Out Of Memory|Exited with exit code \d+).*"
    r") *$",
    re.MULTILINE,
)


def mark_crashes(file: File, runs: Sequence[Run]) -> None:
    """perf prints its counts, and exits as if all were well, after a program has died of a signal."""
    line, position = 1, 0
    for found in _CRASH.finditer(file.text):
        line, position = line + file.text.count("\n", position, found.start()), found.start()
        for run in _runs_near(runs, line, follows_counts=bool(found["srun"])):
            if not run.crashed:
                run.crashed = True
                what = found["signal"] or found["named"] or found["status"] or found["srun"]
                file.notes.append(f"The program failed ({what}, line {line}), so its run is left out as {CRASHED}.")


def _runs_near(runs: Sequence[Run], line: int, *, follows_counts: bool) -> Sequence[Run]:
    if any(run.region for run in runs):  # regions are parts of one execution
        return runs
    if follows_counts:
        return [run for run in runs if run.line < line][-1:]
    return [next((run for run in runs if max(run.line, run.last_line) > line), runs[-1])]


def failed_inside_a_job(table: Table) -> Mask:
    """The rows of crashed programs and failed steps. They stay in the table so that no other row's number changes."""
    states = table.labels(STATE) if STATE in table.frame else pd.Series("", index=table.frame.index, dtype="str")
    return states.str.startswith((CRASHED, STEP), na=False).to_numpy(bool)
