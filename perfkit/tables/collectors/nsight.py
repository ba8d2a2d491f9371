"""Nsight Compute's `--csv`, with a row for each metric or, with `--page raw`, for each launch. A launch is a run.

A summary (`--print-summary`) has a kernel's mean launch in its place, and the window exports a column for each launch.
It scales every value by itself, so one metric is in microseconds here and in milliseconds there.
"""

import csv
import io
import math
import re
from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from perfkit.errors import PerfkitError
from perfkit.tables import table
from perfkit.tables.collectors.common import number, sheet_of_rows
from perfkit.tables.columns.meanings import scale_of
from perfkit.tables.columns.units import rescaled
from perfkit.tables.formats.cells import respell
from perfkit.tables.parts import File, Sheet, cells_of
from perfkit.tables.table import RUNTIME, ReadOptions

_HEADER = re.compile(r"^(?=.*Kernel Name)(?=.*\b(?:ID|Invocations)\b)[^,;\t\n]*([,;\t])", re.MULTILINE | re.IGNORECASE)
_LONG = ("Metric Name", "Metric Unit", "Metric Value")
_LAUNCH = ("ID", "Process ID", "Kernel Name", "Block Size", "Grid Size", "Device")
_LABELS = ("Invocations", "Process Name", "Host Name", "Kernel Time", "Context", "Stream", "Section Name")
_USUAL = {name.lower(): name for name in (*_LONG, *_LAUNCH, *_LABELS)} | {"average": _LONG[-1]}
_RENAMED = {"Kernel Name": "kernel", "Process Name": "executable"}
_NOT_ABOUT_THE_KERNEL = re.compile(
    r"|ID|Process ID|Host Name|Kernel Time|Context|Stream|Section Name|Body Item Label|Rule .*|Estimated Speedup.*"
    r"|Metric (Name|Unit|Value)|Invocations|Minimum|Maximum|Average|(device__attribute_|profiler__).*"
)
_DURATIONS = ("gpu__time_duration.sum", "Duration")
# These are cycles counted over the launch's time. Under their labels they would pass for clocks that were set.
_RATES = {
    "SM Frequency": "gpc__cycles_elapsed.avg.per_second",
    "DRAM Frequency": "dram__cycles_elapsed.avg.per_second",
}
_AFTER_A_LABEL = re.compile(r".+ \(([\w.:]*_[\w.:]*)\)")  # --print-metric-name label-name
_INSTANCES = re.compile(r'(?<=")([-\d.,]+) \([^"]*\)(?=")')  # each unit's value, after that of the whole GPU
_IN_THE_WINDOW = re.compile(r'^"?Function Name"? *([,;\t])', re.MULTILINE)
_WINDOW_NAMES = {"Function Name": "Kernel Name", "Device Name": "Device", "Grid Size": "Grid Size"}
_WINDOW_NAMES |= {"Block Size": "Block Size"}
_SHAPE = re.compile(r"\(?(\d{1,10}), +(\d{1,10}), +(\d{1,10})\)?")


@dataclass
class _Launch:
    line: int
    about: dict[str, str]
    metrics: dict[str, tuple[float, str]] = field(default_factory=dict)  # the factor to its base unit, and the value


def read(file: File, options: ReadOptions) -> Sheet | None:
    found = _HEADER.search(file.text, 0, 4_000_000) if "kernel name" in file.text[:4_000_000].lower() else None
    if not found:
        return None
    table.check_shape(file.name, file.text.count("\n") // 3, 0)
    records = list(_records(file, found.start(), found[1]))
    is_long = bool(records) and all(name in records[0][1] for name in _LONG)
    has_units = bool(records) and records[0][1].get("ID") == "" and any("__" in name for name in records[0][1])
    if not (is_long or has_units):
        return None
    if "Invocations" in records[0][1]:
        file.notes.append("This is Nsight Compute's summary, so each kernel's launches of one size are their mean.")
    return _sheet(file, _long(records) if is_long else _raw(records), options)


def read_window_export(file: File, options: ReadOptions) -> Sheet | None:
    """Lines such as `gpu__time_duration.sum [us],520.4`. Those with no __ in their names are mostly advice."""
    found = _IN_THE_WINDOW.search(file.text, 0, 20_000)
    if not found or not re.search(r"\w__\w\S* \[", file.text):
        return None
    launches: list[_Launch] = []
    first = 0  # of the launches that the current lines are about
    for line, text in file.numbered_lines():
        label, *values = _cells(text, found[1]) or [""]
        name, _, unit = label.removesuffix("]").partition(" [")
        if name == "ID":
            first = len(launches)
            launches += [_Launch(line, {}) for value in values if value]
        for launch, value in zip(launches[first:], values, strict=False):
            if name in _WINDOW_NAMES:
                launch.about[_WINDOW_NAMES[name]] = value
            elif "__" in name and (name in _DURATIONS or not name.startswith("gpu__time_duration")):
                _add(launch, name, unit, value.partition(" {")[0])
    return _sheet(file, [launch for launch in launches if launch.metrics], options)


def _sheet(file: File, launches: list[_Launch], options: ReadOptions) -> Sheet:
    if not launches:
        raise PerfkitError(
            f"{file.name} is Nsight Compute output with no metrics.", "Check that a kernel was profiled."
        )
    values = iter(_numbers(file, launches, options))
    rows = []
    for launch in launches:
        row: dict[str, object] = {"kernel": None, RUNTIME: None}
        row |= {_RENAMED.get(name, name): _setting(text) for name, text in launch.about.items()}
        for name, (factor, _) in launch.metrics.items():
            if not math.isnan(value := next(values)):
                row[name] = rescaled(value, factor)
        rows.append(row)
    file.notes.append("Each kernel launch is a run, and Nsight Compute's values were put in seconds, bytes and hertz.")
    if all(row[RUNTIME] is None for row in rows):
        file.notes.append(f"No time was recorded. Add {_DURATIONS[0]} to --metrics.")
    sheet = sheet_of_rows(rows, [launch.line for launch in launches])
    sheet.whole_runs = False  # the kernel is the application, unless a pattern says otherwise
    return sheet


def _cells(text: str, separator: str) -> list[str]:
    try:
        cells = next(csv.reader([_INSTANCES.sub(r"\1", text)], delimiter=separator, skipinitialspace=True), [])
    except csv.Error:
        return []
    return [cell.strip() for cell in cells]


def _records(file: File, start: int, separator: str) -> Iterator[tuple[int, dict[str, str]]]:
    header: list[str] = []
    inset = 0  # the width of a small table between the rows, such as the list of GPUs
    for line, text in enumerate(io.StringIO(file.text[start:]), file.text.count("\n", 0, start) + 1):
        cells = _cells(text, separator)
        names = [_USUAL.get(cell.lower(), cell) for cell in cells]
        if "Kernel Name" in names and {"ID", "Invocations"} & set(names):
            header = names
            table.check_shape(file.name, 0, len(header))
            continue
        record = dict(zip(header, cells, strict=False))
        if not any(cells) or not re.fullmatch(r"[\d.,]*", record.get("ID", record.get("Process ID", "-"))):
            inset = len(cells) * text.startswith('"')
        elif (_LONG[-1] in record or len(cells) >= len(header)) and text.count('"') % 2 == 0:
            inset = 0  # a row of a metric may stop before the columns of advice
            yield line, record
        elif len(cells) not in (1, inset):
            file.note_loss(f"Line {line} is cut short, so it was left out.")


def _about(record: dict[str, str]) -> dict[str, str]:
    return {name: text for name, text in record.items() if not _NOT_ABOUT_THE_KERNEL.fullmatch(name)}


def _long(records: list[tuple[int, dict[str, str]]]) -> list[_Launch]:
    launches: list[_Launch] = []
    current = None
    seen: set[tuple[str, ...]] = set()
    for line, record in records:
        name, unit, value = (record.get(column, "") for column in _LONG)
        if not name:  # a row of advice
            continue
        launch = [record.get(column) for column in _LAUNCH]
        metric = (record.get("Section Name", ""), record.get("Body Item Label", ""), name, unit)
        if launch != current or metric in seen:
            launches.append(_Launch(line, _about(record)))
            current, seen = launch, set()
        seen.add(metric)
        _add(launches[-1], name, unit, value)
    return launches


def _raw(records: list[tuple[int, dict[str, str]]]) -> list[_Launch]:
    launches = []
    units: dict[str, str] = {}
    for line, record in records:
        if not record["ID"]:
            units = record
            continue
        metrics = {name: text for name, text in record.items() if "__" in name or units.get(name)}
        launches.append(_Launch(line, {name: text for name, text in _about(record).items() if name not in metrics}))
        for name, text in metrics.items():
            _add(launches[-1], name, units.get(name, ""), text)
    return launches


def _add(launch: _Launch, name: str, unit: str, value: str) -> None:
    if labelled := _AFTER_A_LABEL.fullmatch(name):
        name = labelled[1]
    name = _RATES.get(name, name)
    if _NOT_ABOUT_THE_KERNEL.fullmatch(name):
        return
    base, factor = scale_of(unit) or (unit, 1.0)
    if name in _DURATIONS:
        name = RUNTIME
    elif base and "_" not in name:  # two sections may use one label, for a share and for a rate
        name = f"{name} ({base})"
    launch.metrics.setdefault(name, (factor, value))


def _numbers(file: File, launches: list[_Launch], options: ReadOptions) -> list[float]:
    """Every value in turn. They follow the user's locale, which only all of them together can show."""
    texts = [text for launch in launches for _, text in launch.metrics.values()]
    lines = [launch.line for launch in launches for _ in launch.metrics]
    # A number that nothing settles, such as 1,234, is a count: the other values all have two decimals.
    values = Sheet({"cycles": cells_of(texts)}, np.array(lines, dtype=np.int64), separator=",")
    respell(values, file, options.decimal)
    return [number(text) for text in values.respelt.get("cycles", values.columns["cycles"]).to_pylist()]


def _setting(text: str) -> str | int | None:
    """A block or a grid, such as (16, 16, 1), is its number of members."""
    shape = _SHAPE.fullmatch(text)
    return math.prod(map(int, shape.groups())) if shape else text or None
