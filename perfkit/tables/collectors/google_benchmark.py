"""Google Benchmark's JSON and CSV. A repetition is a run, whose time is that of one iteration."""

import math
import re
from typing import Any

from perfkit.errors import PerfkitError
from perfkit.tables.collectors.common import (
    Row,
    has_header,
    json_with,
    number,
    plain,
    records_of,
    sheet_of_rows,
    well_formed,
)
from perfkit.tables.columns.units import UNITS
from perfkit.tables.parts import File, Sheet
from perfkit.tables.table import APP, CPU_TIME, RUNTIME, ReadOptions
from perfkit.wording import listing

Record = dict[str, Any]

_REMEDY = "Run it with --benchmark_out=FILE.json, and give that file."
_COLUMNS = ("name", "iterations", "real_time", "cpu_time", "error_occurred")
_CONSOLE = re.compile(r"^Benchmark +Time +CPU +Iterations", re.MULTILINE)
_HOW_IT_WAS_TIMED = re.compile(r"(real|manual|process)_time|(iterations|repeats|min_time|min_warmup_time):.*")
# The number of iterations is chosen from the time, and would give it away.
_NOT_COUNTERS = re.compile(
    r"(run_)?name|run_type|\w*index|repetitions|threads|iterations|(real|cpu)_time|time_unit|label|aggregate_\w+"
    r"|error_\w+|skip\w+"
)


def read(file: File, options: ReadOptions) -> Sheet | None:
    document = json_with(file, "benchmarks", "context", "cpu_time", "time_unit")
    if not document and not has_header(file, *_COLUMNS):
        if _CONSOLE.search(file.text, 0, 20_000):
            raise PerfkitError(f"{file.name} is Google Benchmark's screen output, whose times are rounded.", _REMEDY)
        return None
    with well_formed(file, "Google Benchmark's output,", _REMEDY):
        machine = None
        if document:
            machine = document["context"].get("host_name")
            records = [(0, record) for record in document["benchmarks"]]
        else:
            records = list(records_of(file, options, _COLUMNS))
        runs = _runs(file, records)
        rows = [_row(name, record) | {"machine": machine} for _, name, record in runs]
    if not rows:
        raise PerfkitError(f"{file.name} is Google Benchmark's output, but no benchmark in it finished.", _REMEDY)
    if any("threads" in row for row in rows):
        rows = [row | {"threads": row.get("threads", 1)} for row in rows]  # a name leaves out a single thread
    file.notes.append("Each benchmark is an application, its arguments are settings, and a time is one iteration's.")
    return sheet_of_rows(rows, [line for line, _, _ in runs])


def _runs(file: File, records: list[tuple[int, Record]]) -> list[tuple[int, str, Record]]:
    """The repetitions with their lines and names, or the median of those that were not reported."""
    names = {record["name"] for _, record in records}
    runs, medians, failed = [], [], []
    for line, record in records:
        name, _, summary = record["name"].rpartition("_")
        if any(str(record.get(flag)).lower() == "true" for flag in ("error_occurred", "skipped")):
            failed.append(record["name"])
        elif record.get("run_type") == "aggregate" or {f"{name}_stddev", f"{name}_BigO"} & names:
            if summary == "median":
                medians.append((line, name, record))
        else:
            runs.append((line, record["name"], record))
    if failed:
        file.note_loss(f"Benchmarks that failed or were skipped were left out: {listing(dict.fromkeys(failed))}.")
    return runs + [(line, name, record) for line, name, record in medians if name not in names]


def _row(name: str, record: Record) -> Row:
    """`Fixture/sort/n:8/2/real_time/threads:4` is the application Fixture/sort with n, arg2 and threads."""
    family, *parts = name.split("/")
    settings: Row = {}
    for part in parts:
        if _HOW_IT_WAS_TIMED.fullmatch(part):
            continue
        argument = re.fullmatch(r"(?:(.+):)?(-?\d+)", part)
        if argument:
            settings[argument[1] or f"arg{len(settings) + 1}"] = argument[2]
        else:
            family += f"/{part}"
    seconds = UNITS[plain(record["time_unit"]).lower()].factor
    row: Row = {APP: family, RUNTIME: number(str(record["real_time"])) * seconds, **settings}
    row[CPU_TIME] = number(str(record["cpu_time"])) * seconds
    counters = {key: number(str(value)) for key, value in record.items() if not _NOT_COUNTERS.fullmatch(key)}
    return row | {key: value for key, value in counters.items() if key not in row and not math.isnan(value)}
