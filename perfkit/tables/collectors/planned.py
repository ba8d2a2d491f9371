"""The runs that perfkit itself had made. Each file says what was run, so its path means nothing.

`perfkit measure` writes JSON that holds the run's row. The scripts of release 2's plans wrote a line with a label, and
then perf's output for each pass.
"""

import json
import math
import re
from dataclasses import dataclass

import pandas as pd

from perfkit.errors import PerfkitError
from perfkit.tables import table
from perfkit.tables.collectors.common import CRASHED, mark_crashes, sheet_of_rows
from perfkit.tables.collectors.perf import perf_csv
from perfkit.tables.columns import meaning
from perfkit.tables.columns.events import bare_event
from perfkit.tables.csv import as_written
from perfkit.tables.parts import Accounts, File, Run, Sheet
from perfkit.tables.reshape.passes import LATE_PASS
from perfkit.tables.table import ReadOptions

RECORD_KEY = "perfkit_run"  # marks a record; its value is the format's number
SCRIPT_START = "#!/bin/bash\n#SBATCH --job-name=perfkit-campaign"
MARK = "# perfkit run: "
# Columns of a record. They are ordinary ones, so that they survive `perfkit convert`.
STATED = "campaign_settings"  # the names of the run's settings, with spaces between
CLOCK_REACHED = "clock_reached_mhz"  # cycles over CPU time
UNCOUNTABLE = "events_uncountable"  # a planned run's events that its machine lacks, with spaces between


def read(file: File, options: ReadOptions) -> Sheet | Accounts | None:
    """A run's row. A campaign file or its job script, which may lie beside the records, holds no runs."""
    is_campaign = file.name.endswith(".toml") and re.search(r"(?m)^\[apps\b", file.text)
    if is_campaign or file.text.startswith(SCRIPT_START):
        return Accounts([])
    if file.text.lstrip().startswith("{") and f'"{RECORD_KEY}":' in file.text:
        return _read_record(file)
    if file.text.startswith(MARK):
        return _read_labelled(file, options)
    return None


def _read_record(file: File) -> Sheet:
    try:
        record = json.loads(file.text)
        if record[RECORD_KEY] != 1:
            raise PerfkitError(f"{file.name} was written by a later perfkit.", "Upgrade perfkit to read it.")
        row = {name: _cell(value) for name, value in record["row"].items()}
        file.notes += [str(note) for note in record["notes"]]
    except (ValueError, KeyError, TypeError, AttributeError, OverflowError, RecursionError):
        cause = f"{file.name} is the record of a run, but is damaged or cut short."
        raise PerfkitError(cause, "Copy it again, or delete it and measure again.") from None
    sheet = sheet_of_rows([row], [1])
    sheet.names_itself = True
    return sheet


def _cell(value: str | float | None) -> str | float:
    if isinstance(value, str):
        return as_written(value)
    return math.nan if value is None else float(value)


@dataclass(frozen=True)
class Label:
    """How a run of release 2's scripts fits into the table that it was planned from. The fields are stored keys."""

    names: dict[str, str]  # the application's column and each setting, with their values
    events: dict[str, str]  # perf's name -> the table's column
    time_column: str
    time_unit: float  # of that column, in seconds
    cpu_time_column: str  # empty if the table has none
    ranks: int  # what counts are divided by, where the table's are per rank
    is_late_pass: bool  # it only counts what an earlier run lacks


def _read_labelled(file: File, options: ReadOptions) -> Sheet:
    first, _, rest = file.text.partition("\n")
    label = _label(file, first.removeprefix(MARK))
    # perf's reader never sees the label, so no name can pass for a count or a crash.
    counted = File(file.name, f"\n{rest}".encode(), file.notes, file.losses)
    passes = perf_csv.read(counted, options)
    if not passes:
        raise PerfkitError(f"{file.name} holds no counts: perf did not start.", "See the job's log, and run it again.")
    mark_crashes(counted, passes)
    sheet = sheet_of_rows([_row(label, passes)], [1])
    sheet.names_itself = True
    return sheet


def _label(file: File, text: str) -> Label:
    try:
        stored = json.loads(text)
        label = Label(
            names={name: str(value) for name, value in stored["names"].items()},
            events={event: str(column) for event, column in stored["events"].items()},
            time_column=str(stored["time_column"]),
            time_unit=float(stored["time_unit"]),
            cpu_time_column=str(stored["cpu_time_column"]),
            ranks=int(stored["ranks"]),
            is_late_pass=bool(stored["is_late_pass"]),
        )
        if not (label.time_unit > 0 and 0 < label.ranks < 1e9):
            raise ValueError("out of range")
    except (ValueError, KeyError, TypeError, AttributeError, OverflowError, RecursionError):
        cause = f"{file.name}, line 1: the label that the plan's script wrote is damaged."
        raise PerfkitError(cause, "Copy it from the script, or make the run again.") from None
    return label


def _row(label: Label, passes: list[Run]) -> dict[str, object]:
    """What several passes measured is their median, as when passes come in files of their own."""
    by_pass = [{bare_event(event): value for event, value in one.counts.items()} for one in passes]
    counts = pd.DataFrame(by_pass).median()
    row: dict[str, object] = {name: as_written(value) for name, value in label.names.items()}
    row[label.time_column] = _median([one.wall for one in passes]) / label.time_unit
    if column := label.cpu_time_column:
        row[column] = _median([one.cpu_time for one in passes]) / meaning(column).seconds
    for event, column in label.events.items():
        row[column] = float(counts.get(bare_event(event), math.nan)) / label.ranks
    row[table.SCOPE] = "per_rank" if label.ranks > 1 else "summed"
    if any(one.crashed for one in passes):
        row[table.STATE] = CRASHED
    elif label.is_late_pass:
        row[LATE_PASS] = json.dumps(list(label.names))
    return row


def _median(values: list[float | None]) -> float:
    return float(pd.Series(values, dtype=float).median())
