"""Tables in text: commas, tabs, semicolons, bars or spaces."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice

import numpy as np
import pyarrow as pa
import pyarrow.csv as arrow_csv
from numpy.typing import NDArray

from perfkit.errors import PerfkitError
from perfkit.tables import table as limits
from perfkit.tables.files.text import FORMATS
from perfkit.tables.formats import json_table, sheets
from perfkit.tables.formats.cells import MISSING, looks_numeric
from perfkit.tables.formats.sheets import text_sheet
from perfkit.tables.parts import Cells, File, Sheet, cells_of
from perfkit.tables.table import ReadOptions
from perfkit.wording import count, listing

_ALIGNED = "  "
_SEPARATORS = {",": "commas", "\t": "tabs", ";": "semicolons", "|": "bars", " ": "spaces", _ALIGNED: "spaces"}
_PAIR_SEPARATORS = ("=", ":")
_SAMPLE_LINES = 300
_BLOCK = 20_000
_QUOTED = re.compile(r'"(?<![^,;\t|\n]")[^"]*+(?:""[^"]*+)*+"(?![^,;\t|\n])')  # a whole cell


def read(file: File, options: ReadOptions) -> Sheet:
    """The table in a text file, below any title lines. Raises PerfkitError if it holds none."""
    text = file.text
    _refuse_other_formats(file)
    limits.check_shape(file.name, text.count("\n") // 3, 0)  # at once, allowing for blank lines; exactly later
    head, flat = _head(text[:4_000_000])
    separator = _separator(flat)
    sample = list(_records(file, head, separator, 0, whole=False)) if separator else []
    rows = [[cell.strip() for cell in row] for _, _, row in sample]
    limits.check_shape(file.name, 0, max((len(row) for row in rows if all(row[-2:])), default=0))
    if pairs := _pairs(file, flat, separator, rows):
        return pairs
    # Prose has spaces and commas too, so those need more to show for themselves.
    doubtful = separator in (" ", _ALIGNED) or not any(looks_numeric(cell) for row in rows for cell in row)
    if not separator or (doubtful and _fit(flat, separator) < 0.4):
        raise PerfkitError(f"{file.name} is not a table: its lines do not split into the same columns.", FORMATS)
    at = sheets.find_header(rows)
    if at is None:
        raise sheets.no_header(file)
    first_line, last_line, _ = sample[at]
    header = rows[at]
    limits.check_shape(file.name, 0, len(header))
    _note_layout(file, separator, sum(map(any, rows[:at])))
    if head.split("\n")[first_line - 1].lstrip().startswith("#"):
        header[0] = header[0].lstrip("# ")
        header = header[1:] if separator in (" ", _ALIGNED) and not header[0] else header
        file.notes.append("The # before the header was dropped.")
    if _has_row_numbers(header, rows[at + 1 :]):
        header = ["", *header]
    body = "".join(text.split("\n", last_line)[last_line:])
    regular = _regular_rows(file, body, separator, len(header), last_line)
    columns, lines = regular or _any_rows(file, body, separator, len(header), last_line)
    return text_sheet(file, header, columns, lines, separator, _comments(body, separator, last_line))


def _head(text: str) -> tuple[str, str]:
    """The first lines, up to the end of a row, and the same with each quoted cell on one line."""
    end = sum(map(len, islice(io.StringIO(text), _SAMPLE_LINES)))
    for cell in _QUOTED.finditer(text):
        if cell.start() >= end:
            break
        if cell.end() >= end:
            end = text.find("\n", cell.end()) + 1 or len(text)
    return text[:end], _QUOTED.sub(lambda cell: cell[0].replace("\n", " "), text[:end])


def _refuse_other_formats(file: File) -> None:
    kinds = {
        json_table.START: "JSON from neither PAPI nor perf",
        rf"(?:```|//).*\s*(?:{json_table.START})": "JSON with other text before it",
        r"<[?!]|<html": "HTML or XML",
        "#!/": "a script",
        "%PDF": "a PDF",
    }
    for start, kind in kinds.items():
        if re.match(start, file.text[:200].lstrip()):
            raise PerfkitError(f"{file.name} is {kind}, not a table.", FORMATS)


def _note_layout(file: File, separator: str, titles: int) -> None:
    if separator != ",":
        file.notes.append(f"Columns are separated by {_SEPARATORS[separator]}.")
    if titles:
        file.notes.append(f"Left out {count(titles, 'line')} above the header.")


def _pairs(file: File, head: str, separator: str, rows: list[list[str]]) -> Sheet | None:
    if len(file.text) > 2_000_000:
        return None
    lines = [line for line in head.split("\n") if line.strip() and not line.startswith("#")]
    for mark in _PAIR_SEPARATORS:
        if lines and all(re.match(rf"[^{mark},;\t]+{mark}", line) for line in lines):
            numbered = file.numbered_lines()
            split = [[cell.strip() for cell in line.split(mark, 1)] for _, line in numbered]
            return sheets.read_pairs(file, split, [number for number, _ in numbered], mark)
    if not separator or any(any(row[3:]) for row in rows):
        return None
    records = list(_records(file, file.text, separator, 0))
    split = [[cell.strip() for cell in row] for _, _, row in records]
    return sheets.read_pairs(file, split, [line for line, _, _ in records], separator)


def _separator(head: str) -> str:
    declared = re.match(r'"?sep=([,;\t|])"?\n', head)
    if declared:
        return declared[1]
    fits = {mark: _fit(head, mark) * (0.9 if mark in (" ", _ALIGNED) else 1) for mark in _SEPARATORS if mark in head}
    best = max(fits, key=lambda mark: fits[mark], default="")
    return best if best and fits[best] else ""


def _fit(head: str, separator: str) -> float:
    """From 0 to 1. The right separator gives rows of one width, a row of names as wide, and cells that are numbers."""
    lines = [line for line in head.split("\n") if line.strip()]
    lines = lines[:40] + lines[40:][-20:]
    try:
        rows = [[cell.strip() for cell in next(_split(iter([line[:100_000]]), separator), [])] for line in lines]
    except csv.Error:
        return 0
    data = [row for row in rows if row and not row[0].startswith("#")] or rows
    widths = Counter(len(row) for row in data if len(row) > 1)
    if not widths:
        return 0
    width, agreeing = max(widths.items(), key=lambda item: (item[1], item[0]))
    cells = [cell for row in data if len(row) == width for cell in row[:200] if cell and cell.lower() not in MISSING]
    numeric = sum(map(looks_numeric, cells)) / max(len(cells), 1)
    named = any(len(row) >= width - 1 and len(row) > 1 and not any(map(looks_numeric, row[:200])) for row in rows)
    for_names = 0.3 if named else 0.0
    return agreeing / len(data) * (0.2 + 0.5 * numeric + for_names)


def _split(lines: Iterator[str], separator: str) -> Iterator[list[str]]:
    if separator == _ALIGNED:
        return (re.split(r"\s{2,}", line.strip()) for line in lines)
    if separator == " ":
        lines = (line.strip().replace("\t", " ") for line in lines)
    return csv.reader(lines, delimiter=separator, skipinitialspace=True)


def _records(
    file: File, text: str, separator: str, before: int, whole: bool = True
) -> Iterator[tuple[int, int, list[str]]]:
    """Each row with its first and last line. A quoted cell can span several."""
    last = done = before
    start = end = 0  # of the row, in the text

    def counted() -> Iterator[str]:
        nonlocal last, end
        for found in re.finditer(r".*\n|.+", text):
            last, end = last + 1, found.end()
            # A stray quotation mark in a comment must not swallow the next lines.
            yield found[0].replace('"', "") if found[0].startswith("# ") and found[0].count('"') % 2 else found[0]

    try:
        for row in _split(counted(), separator):
            if last > done + 1 and _swallowed_rows(row, separator, text[start:end]):
                raise csv.Error
            yield done + 1, last, row
            done, start = last, end
    except csv.Error:
        if whole or done < 2:
            raise PerfkitError(
                f"{file.name}, line {done + 1}: a quotation mark is never closed, or a cell is far too long.",
                "Close or remove the quotation mark.",
            ) from None


def _swallowed_rows(row: list[str], separator: str, text: str) -> bool:
    """Whether a row of several lines comes of a stray quotation mark. A cell of source code has commas too."""
    inside = [line for cell in row for line in cell.split("\n")[1:]]
    marks = [line.count(separator) * bool(re.search(r"\d", line)) for line in inside]
    if "\n" in _QUOTED.sub("", text).strip():  # the marks do not enclose whole cells
        return any(found >= max(len(row) - 1, 1) for found in marks)
    return set(marks[:-1] or marks) == {max(len(row) - 1, 1)}


def _has_row_numbers(header: list[str], rows: list[list[str]]) -> bool:
    """R writes a number before each row, and no name above it."""
    rows = [row for row in rows if any(row)]
    numbered = all(len(row) == len(header) + 1 and row[0].isdigit() for row in rows)
    return numbered and any(row[-1] for row in rows) and len({row[0] for row in rows}) == len(rows) > 1


def _regular_rows(
    file: File, body: str, separator: str, width: int, before: int
) -> tuple[list[Cells], NDArray[np.int64]] | None:
    """Arrow's parser, for the usual case: every line is one row of the header's width.

    It halves the time to read a large table, but cannot fill out a short row or say on which line a row is.
    """
    if separator in (" ", _ALIGNED) or len(body) < 20_000 or f'{separator} "' in body:
        return None
    body = body.rstrip("\n") + "\n"
    lines = body.count("\n")
    limits.check_shape(file.name, min(lines, limits.MAX_ROWS), width)
    columns = [str(position) for position in range(width)]
    try:
        table = arrow_csv.read_csv(
            pa.BufferReader(body.encode("utf-8", errors="replace")),
            arrow_csv.ReadOptions(column_names=columns, use_threads=False, block_size=1 << 24),
            arrow_csv.ParseOptions(delimiter=separator, newlines_in_values=True, ignore_empty_lines=False),
            arrow_csv.ConvertOptions(column_types=dict.fromkeys(columns, pa.string())),
        )
    except pa.ArrowInvalid:
        return None
    if len(table) != lines:
        return None
    return [column.combine_chunks() for column in table.columns], np.arange(before + 1, before + 1 + lines)


def _any_rows(file: File, body: str, separator: str, width: int, before: int) -> tuple[list[Cells], NDArray[np.int64]]:
    chunks: list[list[Cells]] = [[] for _ in range(width)]
    lines: list[int] = []
    short: list[int] = []
    records = _records(file, body, separator, before)
    while block := list(islice(records, _BLOCK)):
        limits.check_shape(file.name, min(len(lines) + len(block), limits.MAX_ROWS), width)
        for line, _, row in block:
            lines.append(line)
            if len(row) == width:
                continue
            comment = bool(row) and row[0].lstrip().startswith("#")
            if "".join(row[width:]).strip() and not comment:
                raise PerfkitError(
                    f"{file.name}, line {line} has {len(row):,} cells, but the header has {width:,}.",
                    f"Put quotation marks around any cell that holds {_SEPARATORS[separator]}, such as a decimal comma "
                    "or a name, or add the missing column name.",
                )
            if 1 < len(row) < width and not comment:
                short.append(line)
            row[:] = row[:width] + [""] * (width - len(row))
        for column, values in zip(chunks, zip(*(row for _, _, row in block), strict=True), strict=True):
            column.append(cells_of(values))
    columns = [pa.concat_arrays(column or [cells_of([])]) for column in chunks]
    if len(lines) > 1 and short == lines[-1:] and not body.endswith("\n"):
        file.note_loss(f"Line {lines.pop()} is cut short, so it was left out.")
        columns = [cells[:-1] for cells in columns]
    elif short:
        file.notes.append(f"Rows with too few cells were filled out with missing ones: line {listing(short)}.")
    return columns, np.array(lines, dtype=np.int64)


def _comments(body: str, separator: str, before: int) -> list[int]:
    if not body.startswith("#") and "\n#" not in body:
        return []
    lines = enumerate(body.split("\n"), before + 1)
    return [n for n, line in lines if line.startswith("#") and line.partition(separator)[0].lower() not in MISSING]
