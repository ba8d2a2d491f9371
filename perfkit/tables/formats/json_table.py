"""Tables in JSON or JSON Lines: records, a document that holds a list of them, or any of pandas's layouts."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from typing import Any

import numpy as np

from perfkit.errors import PerfkitError
from perfkit.tables import table
from perfkit.tables.columns import Kind, meaning
from perfkit.tables.formats.cells import looks_numeric
from perfkit.tables.formats.sheets import typed_sheet
from perfkit.tables.parts import File, Sheet, StoredNumber, cells_of, stored_numbers
from perfkit.tables.table import ReadOptions
from perfkit.wording import encodable, listing

Record = dict[str, Any]
Path = tuple[str, ...]  # the keys that lead to a value

START = r'\{\s*["}]|\[\s*[\[{]'
_REMEDY = 'Write a list with an object for each run, such as [{"app": "ocean", "runtime_s": 1.5}], or one on each line.'
_SPACE = re.compile(r"\s*")
_PLAIN_WITHOUT_PARENTS = (Kind.APPLICATION, Kind.CORE_COUNT, Kind.CLOCK, Kind.WALL_TIME)
# Numbers stay as written, so that a long identifier is not rounded and the file's text is judged as a CSV's would be.
_DECODER = json.JSONDecoder(parse_float=StoredNumber, parse_int=str, parse_constant=lambda _: None)


def read(file: File, options: ReadOptions) -> Sheet | None:
    if not re.match(START, file.text[:200].lstrip()):
        return None
    try:
        documents = list(_documents(file))
        records = [
            (line, record) for line, document in documents for record in _records(file, document, len(documents))
        ]
        table.check_shape(file.name, len(records), 0)
        rows = [dict(_flat(record, ())) for _, record in records]
    except RecursionError:
        raise PerfkitError(f"{file.name} is JSON that is nested too deeply.", _REMEDY) from None
    paths = list(dict.fromkeys(path for row in rows for path in row))
    table.check_shape(file.name, len(rows), len(paths))
    if lists := dict.fromkeys(path for row in rows for path, value in row.items() if isinstance(value, list)):
        file.notes.append(f"Lists were left out: {listing(_text('.'.join(path)) or '' for path in lists)}.")
        paths = [path for path in paths if path not in lists]
    names = _names(paths)
    texts = [[_text(row.get(path)) for row in rows] for path in paths]
    one_run = len(rows) == 1 and isinstance(documents[0][1], dict)
    measures = (
        meaning(name).is_measured and looks_numeric(cells[0] or "") for name, cells in zip(names, texts, strict=True)
    )
    if not paths or (one_run and not any(measures)):
        raise PerfkitError(f"{file.name} is JSON, but holds no table of runs.", _REMEDY)
    one_on_each_line = len(documents) == len(records)
    lines = np.array([line if one_on_each_line else 0 for line, _ in records], dtype=np.int64)
    sheet = typed_sheet(file, names, list(map(cells_of, texts)), lines, list(map(stored_numbers, texts)))
    sheet.whole_runs, sheet.verbatim = one_run, True
    return sheet


def _documents(file: File) -> Iterator[tuple[int, Any]]:
    text = file.text.rstrip()
    line, start, end = 1, 0, 0
    while end < len(text):
        position = _SPACE.match(text, end).end()  # type: ignore[union-attr]
        line, start = line + text.count("\n", start, position), position
        table.check_shape(file.name, line // 3 if end else 0, 0)
        try:
            document, after = _DECODER.raw_decode(text, start)
        except json.JSONDecodeError as error:
            if end and "\n" not in text[start:]:
                file.note_loss(f"Line {line} is cut short, so it was left out.")
                return
            cause = f"{file.name}, line {error.lineno}: this JSON is cut short or is not valid."
            raise PerfkitError(cause, _REMEDY) from None
        end = after
        yield line, document


def _records(file: File, document: Any, documents: int) -> list[Record]:
    if _all(document, dict):
        return list(document)
    if _all(document, list):
        return _under(file, document[0], document[1:])
    if not isinstance(document, dict):
        raise PerfkitError(f"{file.name} is JSON, but holds no table of runs.", _REMEDY)
    if documents > 1:
        return [document]
    if isinstance(document.get("columns"), list) and _all(document.get("data"), list):
        return _under(file, document["columns"], document["data"])
    if held := [key for key, value in document.items() if _all(value, dict)]:
        key = max(held, key=lambda key: len(document[key]))
        file.notes.append(f"The runs were taken from the list {_text(key)}.")
        shared = {name: value for name, value in document.items() if isinstance(value, str)}
        return [shared | record for record in document[key]]
    members = list(document.values())
    if _all(members, list) and len(set(map(len, members))) == 1:
        return _under(file, list(document), [list(row) for row in zip(*members, strict=True)])
    if _all(members, dict) and len(members) > 1 and not set(members[0]).isdisjoint(members[1]):
        return _from_two_levels(document)
    return [document]


def _from_two_levels(document: Record) -> list[Record]:
    """Objects of objects. The level that has the numbers, or else the fewer measurements, names the rows."""
    inner = list(dict.fromkeys(key for member in document.values() for key in member))
    measured_outside, measured_inside = (sum(meaning(key).is_measured for key in keys) for keys in (document, inner))
    if all(key.isdigit() for key in inner) or measured_outside > measured_inside:
        table.check_shape("The JSON", len(inner), len(document))
        document = {key: {name: member.get(key) for name, member in document.items()} for key in inner}
    return [member if key.isdigit() else {"name": key} | member for key, member in document.items()]


def _all(values: Any, kind: type) -> bool:
    return isinstance(values, list) and bool(values) and all(isinstance(value, kind) for value in values)


def _under(file: File, header: list[Any], rows: list[list[Any]]) -> list[Record]:
    named = _all(header, str) and not all(map(looks_numeric, header)) and len(set(header)) == len(header)
    if not named or any(len(row) != len(header) for row in rows):
        raise PerfkitError(f"{file.name} is JSON whose rows do not fit a first row of distinct names.", _REMEDY)
    return [dict(zip(header, row, strict=True)) for row in rows]


def _flat(record: Record, parents: Path) -> Iterator[tuple[Path, Any]]:
    for key, value in record.items():
        if isinstance(value, dict):
            yield from _flat(value, (*parents, key))
        else:
            yield (*parents, key), value


def _names(paths: list[Path]) -> list[str]:
    """`counters.cycles` is plain `cycles`, and `time.value` is `time`. Other nested values keep their whole path."""
    endings = Counter(path[-1] for path in paths)
    names = []
    for path in paths:
        last = meaning(path[-1])
        if len(path) > 1 and path[-1] == "value":
            path = path[:-1]
        elif endings[path[-1]] == 1 and (last.event or last.kind in _PLAIN_WITHOUT_PARENTS):
            path = path[-1:]
        names.append(_text(".".join(path)) or "")
    return names


def _text(value: object) -> str | None:
    if value is None or isinstance(value, StoredNumber):
        return value
    return encodable(str(value))
