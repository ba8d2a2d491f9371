"""Extra-P's input files: text, JSON Lines and JSON. Each repetition of a call path at a point is a run."""

import json
import math
import re
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from perfkit.errors import PerfkitError
from perfkit.tables import table
from perfkit.tables.collectors.common import Row, json_with, number, sheet_of_rows, well_formed
from perfkit.tables.parts import File, Sheet
from perfkit.tables.table import RUNTIME, ReadOptions

_REMEDY = "Write PARAMETER and POINTS lines, and under each REGION and METRIC a DATA line for every point."
_TEXT = re.compile(r"\s*(?:#.*\n\s*)*PARAMETER[ \t]")
_JSON_LINE = re.compile(r'\s*\{(?=.*"params"\s*:\s*\{)(?=.*"value"\s*:).*\}[ \t]*(\n|$)')
_TIMES = ("", "time", "runtime")


class _Measurement(NamedTuple):
    line: int
    path: str
    point: dict[str, float]
    metric: str
    values: list[float]


def read(file: File, options: ReadOptions) -> Sheet | None:
    head = file.text[:20_000]
    if _TEXT.match(head):
        measurements = list(_of_text(file))
    elif _JSON_LINE.match(head):
        measurements = list(_of_json_lines(file))
    else:
        measurements = list(_of_json(file))
        if not measurements:
            return None
    cases: dict[object, list[_Measurement]] = defaultdict(list)
    for one in measurements:
        cases[one.path, frozenset(one.point.items())].append(one)
    runs = [(own[0].line, row) for own in cases.values() for row in _rows(own)]
    if not runs:
        raise PerfkitError(f"{file.name} is input for Extra-P with no measurements.", _REMEDY)
    if any(RUNTIME in row for _, row in runs):
        file.notes.append("Extra-P's files state no unit, so times were taken as seconds.")
    sheet = sheet_of_rows([row for _, row in runs], [line for line, _ in runs])
    sheet.whole_runs = "kernel" not in sheet.columns  # with no call path, the file's name says what was run
    return sheet


def _rows(measurements: list[_Measurement]) -> Iterator[Row]:
    """One call path at one point. A metric that was measured once holds for every repetition."""
    metrics: dict[str, list[float]] = defaultdict(list)
    for one in measurements:
        metrics[one.metric] += one.values
    time = next((name for name in metrics if name.lower() in _TIMES), None)
    if time is not None:
        metrics[RUNTIME] = metrics.pop(time)
    for turn in range(max(map(len, metrics.values()))):
        row: Row = {"kernel": measurements[0].path or None, **measurements[0].point}
        for name, values in metrics.items():
            if len(values) == 1 or turn < len(values):
                row[name] = values[min(turn, len(values) - 1)]
        yield row


def _of_text(file: File) -> Iterator[_Measurement]:
    parameters: list[str] = []
    points: list[dict[str, float]] = []
    path = metric = ""
    block: list[tuple[int, list[float]]] = []  # the DATA lines since the last REGION or METRIC
    for line, text in [*enumerate(file.text.split("\n"), 1), (0, "REGION")]:
        field, _, rest = " ".join(text.split()).partition(" ")
        if field == "PARAMETER":
            parameters += rest.split()
        elif field == "POINTS":
            for point in re.findall(r"\(([^()]*)\)", rest) or rest.split():
                values = _numbers(file, line, point)
                if len(values) != len(parameters):
                    cause = f"{file.name}, line {line}: the point {point.strip()} does not have one value a parameter."
                    raise PerfkitError(cause, "Write each point in brackets, as in POINTS (4 100) (8 100).")
                points.append(dict(zip(parameters, values, strict=True)))
        elif field == "DATA":
            block.append((line, _numbers(file, line, rest)))
        elif field in ("REGION", "METRIC"):
            if block and len(block) != len(points):  # nothing says which point lacks its line
                cause = f"{len(block)} DATA lines start here, for {len(points)} points."
                raise PerfkitError(f"{file.name}, line {block[0][0]}: {cause}", _REMEDY)
            for (at, values), where in zip(block, points, strict=False):
                yield _Measurement(at, path, where, metric, values)
            block = []
            if field == "REGION":
                path = rest
            else:
                metric = rest
        elif field and not field.startswith("#"):
            raise PerfkitError(f"{file.name}, line {line}: Extra-P has no line that starts with {field[:40]}.", _REMEDY)


def _numbers(file: File, line: int, text: str) -> list[float]:
    for word in text.split():
        if "," in word or (math.isnan(number(word)) and word.lower() != "nan"):
            raise PerfkitError(
                f"{file.name}, line {line}: {word[:40]} is not a number as Extra-P reads them.",
                "Write numbers with a decimal point and no grouping, with spaces between them.",
            )
    return [number(word) for word in text.split()]


def _of_json_lines(file: File) -> Iterator[_Measurement]:
    table.check_shape(file.name, file.text.count("\n") // 3, 0)
    remedy = 'Write lines such as {"params": {"p": 4}, "callpath": "solve", "metric": "time", "value": 1.5}.'
    for line, text in enumerate(file.text.split("\n"), 1):
        if text.strip():
            with well_formed(file, "input for Extra-P,", f"Mend line {line}. {remedy}"):
                record = json.loads(text)
                values = record["value"]
                if not isinstance(values, list):
                    values = [values]
                point = {name: float(value) for name, value in record["params"].items()}
                path, metric = (record.get("callpath") or "").strip(), (record.get("metric") or "").strip()
                yield _Measurement(line, path, point, metric, [number(str(value)) for value in values])


def _of_json(file: File) -> Iterator[_Measurement]:
    document = json_with(file, "measurements", "parameters", "point", "values")
    if not document:
        return
    with well_formed(file, "input for Extra-P,", "Give each call path's metrics as lists of points and values."):
        for path, metrics in document["measurements"].items():
            for metric, measurements in metrics.items():
                for one in measurements:
                    point = dict(zip(map(str, document["parameters"]), map(float, one["point"]), strict=True))
                    yield _Measurement(0, path, point, metric, [number(str(value)) for value in one["values"]])
