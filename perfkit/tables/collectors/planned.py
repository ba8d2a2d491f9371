"""What a run plan's script writes: a line that says what was run, then perf's output for each pass."""

import json
import math
from dataclasses import asdict, dataclass

import pandas as pd

from perfkit.errors import PerfkitError
from perfkit.tables import table
from perfkit.tables.collectors.common import CRASHED, mark_crashes, sheet_of_rows
from perfkit.tables.collectors.perf import perf_csv
from perfkit.tables.columns import meaning
from perfkit.tables.columns.events import bare_event
from perfkit.tables.csv import as_written
from perfkit.tables.parts import File, Run, Sheet
from perfkit.tables.reshape.passes import LATE_PASS
from perfkit.tables.table import ReadOptions

MARK = "# perfkit run: "


@dataclass(frozen=True)
class Label:
    """How a run fits into the table that it was planned from. Its fields are the keys of a stored format."""

    names: dict[str, str]  # the application's column and each setting, with their values
    events: dict[str, str]  # perf's name -> the table's column
    time_column: str
    time_unit: float  # of that column, in seconds
    cpu_time_column: str  # empty if the table has none
    ranks: int  # what counts are divided by, where the table's are per rank
    is_late_pass: bool  # it only counts what an earlier run lacks

    def line(self) -> str:
        return MARK + json.dumps(asdict(self))


def read(file: File, options: ReadOptions) -> Sheet | None:
    if not file.text.startswith(MARK):
        return None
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
