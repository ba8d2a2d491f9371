"""What the collectors' readers share: their numbers, their failed runs, and the sheet that they fill."""

import json
import math
import re
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd

from perfkit.arrays import Mask
from perfkit.errors import PerfkitError
from perfkit.tables import table
from perfkit.tables.columns.events import bare_event, common_name
from perfkit.tables.columns.words import spelling
from perfkit.tables.formats import delimited
from perfkit.tables.formats.cells import respell
from perfkit.tables.parts import File, Run, Sheet, cells_of
from perfkit.tables.table import STATE, ReadOptions, Table
from perfkit.wording import encodable

Row = dict[str, object]


def number(text: str | None) -> float:
    """A number with no digit grouping and either decimal mark, or NaN."""
    try:
        value = float((text or "").replace(",", "."))
    except ValueError:
        return math.nan
    return value if math.isfinite(value) else math.nan


# Tools that write a plain table or JSON, with a meaning of their own.


def has_header(file: File, *names: str) -> bool:
    """Whether a line near the top has all these cells, whatever their case and spacing."""
    return any(cells >= set(map(spelling, names)) for cells in _first_lines(file.text[:20_000]))


@lru_cache(maxsize=1)  # each reader asks about the same file in turn
def _first_lines(head: str) -> list[set[str]]:
    lines = (re.split(r"[,;|\t]", line) for line in head.split("\n", 40)[:40])
    return [{re.sub(r"[\W_]", "", cell).lower() for cell in cells} for cells in lines if len(cells) > 2]


def records_of(file: File, options: ReadOptions, known: Sequence[str]) -> Iterator[tuple[int, dict[str, str]]]:
    """Each row of a table in text, with its line. Its numbers are written plainly, and its empty cells are absent.

    The `known` columns get the tool's own spelling back. If one had lost it, the others get lower case and underscores.
    """
    sheet = delimited.read(file, options)
    respell(sheet, file, options.decimal)
    usual = {spelling(name): name for name in known}
    names = {name: name for name in sheet.columns}
    if any(usual.get(spelling(name), name) != name for name in names):
        names = {name: usual.get(spelling(name), name.lower().replace(" ", "_")) for name in names}
    columns = {names[name]: cells.to_pylist() for name, cells in (sheet.columns | sheet.respelt).items()}
    for row, line in enumerate(sheet.lines.tolist()):
        yield line, {name: plain(cells[row]) for name, cells in columns.items() if cells[row] is not None}


def plain(text: str) -> str:
    """The text with ordinary spaces and digits, and no spaces around it."""
    return unicodedata.normalize("NFKC", text).strip()


def json_with(file: File, key: str, *others: str) -> dict[str, Any] | None:
    """The file's one JSON object, if it has this key and the others are somewhere in it."""
    if not file.text[:100].lstrip().startswith("{") or not all(f'"{name}"' in file.text for name in (key, *others)):
        return None
    try:
        document: dict[str, Any] = json.loads(file.text)
    except (ValueError, RecursionError):
        return None  # the reader of any JSON names the line
    if not document.get(key):
        return None
    return document


@contextmanager
def well_formed(file: File, what: str, remedy: str) -> Iterator[None]:
    """Turn a value that is absent, or of the wrong type, into an error for the user."""
    try:
        yield
    except (LookupError, ValueError, TypeError, AttributeError, OverflowError, RecursionError) as error:
        raise PerfkitError(f"{file.name} is {what} but is damaged or cut short.", remedy) from error


# Runs that did not finish: how a collector's output shows it, and the states that say so.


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


def sheet_of_runs(runs: Sequence[Run]) -> Sheet:
    """A sheet with a row for each run, under the standard column names."""
    rows: list[dict[str, object]] = []
    for run in runs:
        row: dict[str, object] = {table.RUNTIME: run.wall, table.REGION: run.region or None, table.CORES: run.cores}
        # Where two events are one quantity, the plainest one that was counted takes the shared name.
        names: dict[str, str] = {}
        taken: set[str] = set()
        for event in sorted(run.counts, key=lambda event: (math.isnan(run.counts[event]), event != bare_event(event))):
            names[event] = event if common_name(event) in taken else common_name(event)
            taken.add(names[event])
        for first in (table.CYCLES, table.INSTRUCTIONS):
            row |= {name: run.counts[event] for event, name in names.items() if name == first}
        row |= {names[event]: value for event, value in run.counts.items() if names[event] not in row}
        row |= {table.CPU_TIME: run.cpu_time, table.SCOPE: run.scope, table.RUNNING: run.running}
        if run.wall:
            row[table.ESTIMATED] = "yes" if run.estimated else "no"
        if run.crashed:
            row[table.STATE] = CRASHED
        rows.append(row)
    return sheet_of_rows(rows, [run.line for run in runs])


def sheet_of_rows(rows: Sequence[Mapping[str, object]], lines: Sequence[int]) -> Sheet:
    """A sheet of these rows. None leaves a column out unless another row has it; NaN, an uncounted event, keeps it."""
    names = dict.fromkeys(
        name for row in rows for name, value in row.items() if value is not None or name == table.RUNTIME
    )
    table.check_shape("The output", len(rows), len(names))

    def text(value: object) -> str | None:
        if isinstance(value, float):  # fifteen digits hide the noise of a change of unit
            if math.isnan(value):
                return None
            return str(int(value)) if value.is_integer() else f"{value:.15g}"
        return None if value is None else encodable(str(value))

    columns = {encodable(name): cells_of([text(row.get(name)) for row in rows]) for name in names}
    # Their points are decimal points, whatever mark the tool's own text had.
    stored = {encodable(name): np.array([isinstance(row.get(name), float) for row in rows]) for name in names}
    return Sheet(columns, np.array(lines, dtype=np.int64), whole_runs=True, stored=stored)
