"""Excel workbooks. Formulas are never run: a cell is the value that Excel last showed."""

import datetime
import io
import re
import warnings
import zipfile
from typing import Any

import numpy as np

from perfkit.errors import PerfkitError
from perfkit.intake import limits
from perfkit.intake.parts import File, Sheet, StoredNumber, cells_of, stored_numbers
from perfkit.intake.table import ReadOptions
from perfkit.intake.tables import headings
from perfkit.intake.tables.sheets import text_sheet
from perfkit.wording import count, listing

_REMEDY = "Save it again as .xlsx or CSV, without a password."
_MERGED = re.compile(rb'<(?:\w+:)?mergeCell ref="([A-Z]{1,3})(\d+):[A-Z]{1,3}(\d+)"')


def read(file: File, options: ReadOptions) -> Sheet | None:
    if file.data.startswith(b"\xd0\xcf\x11\xe0"):
        raise PerfkitError(f"{file.name} is an old Excel file, or one with a password.", _REMEDY)
    if not file.data.startswith(b"PK\x03\x04"):
        return None
    try:
        with warnings.catch_warnings(action="ignore"):  # about styles and extensions, which hold no data
            sheets = _load(file, options.sheet)
    except PerfkitError:
        raise
    except Exception as error:  # openpyxl lets out whatever its XML and zip layers raise
        raise PerfkitError(f"{file.name} is damaged, or is not an Excel workbook.", _REMEDY) from error
    title = max(sheets, key=lambda name: sum(len(row) - row.count("") for row in sheets[name]))
    if sum(map(bool, sheets.values())) > 1:
        others = listing(name for name in sheets if name != title and sheets[name])
        file.notes.append(f"The fullest sheet, {title}, was read, and not {others}. Set the sheet to read another.")
    rows = sheets[title]
    if not rows:
        raise PerfkitError(f"{file.name} is empty.", "Put the runs on a sheet, under a row of column names.")
    lines = np.arange(1, len(rows) + 1)
    if pairs := headings.read_pairs(file, rows, lines.tolist(), ""):
        return pairs
    at = headings.find_header(rows[:300])
    if at is None:
        raise headings.no_header(file)
    if titles := sum(map(any, rows[:at])):
        file.notes.append(f"Left out {count(titles, 'line')} above the header.")
    width = max(map(len, rows[at:]))
    limits.check_shape(file.name, min(len(rows), limits.MAX_ROWS), width)
    header = rows[at] + [""] * (width - len(rows[at]))
    texts = [[row[i] if i < len(row) else "" for row in rows[at + 1 :]] for i in range(width)]
    stored = [stored_numbers(column) for column in texts]
    return text_sheet(file, header, [cells_of(column) for column in texts], lines[at + 1 :], stored=stored)


def _load(file: File, wanted: str | None) -> dict[str, list[list[str]]]:
    import openpyxl  # slow to import, and seldom needed

    book = openpyxl.load_workbook(io.BytesIO(file.data), read_only=True, data_only=True, keep_links=False)
    try:
        sheets = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"] or book.worksheets
        if wanted:
            sheets = [sheet for sheet in book.worksheets if sheet.title.casefold() == wanted.casefold()]
        if not sheets:
            raise PerfkitError(f"{file.name} has no sheet called {wanted}.", f"Choose from {listing(book.sheetnames)}.")
        return {sheet.title: _rows(file, sheet) for sheet in sheets}
    finally:
        book.close()


def _rows(file: File, sheet: Any) -> list[list[str]]:
    from openpyxl.utils import column_index_from_string

    sheet.reset_dimensions()  # the recorded size is often wrong
    rows: list[list[str]] = []
    widest = last = 0
    for values in sheet.iter_rows(values_only=True):
        row = [_text(value) for value in values]
        while row and not row[-1]:
            row.pop()
        rows.append(row)
        if row:
            widest, last = max(widest, len(row)), len(rows)
            limits.check_shape(file.name, last - 300, widest)
        elif len(rows) > 2 * limits.MAX_ROWS:
            break
    del rows[last:]
    with zipfile.ZipFile(io.BytesIO(file.data)) as archive:
        merged = _MERGED.findall(
            archive.read(_sheet_path(archive, sheet.title))
        )  # openpyxl hides these when it streams
    for letters, top, bottom in merged[: len(rows)]:
        at = column_index_from_string(letters.decode()) - 1
        above, *below = rows[int(top) - 1 : int(bottom)] or [[]]
        for row in below:
            if at < min(len(above), len(row)):
                row[at] = above[at]
                file.notes.append("Merged cells were repeated on each of their rows.")
    return rows


def _sheet_path(archive: zipfile.ZipFile, title: str) -> str:
    """Where a sheet's XML is, by the references that lead to it from the root of the archive."""
    from openpyxl.packaging.relationship import get_dependents, get_rels_path
    from openpyxl.xml.functions import fromstring

    book = next(link.Target for link in get_dependents(archive, "_rels/.rels") if link.Type.endswith("/officeDocument"))
    sheet = next(
        found for found in fromstring(archive.read(book)).iterfind(".//{*}sheet") if found.get("name") == title
    )
    reference = next(value for key, value in sheet.items() if key.endswith("}id"))
    return next(str(link.Target) for link in get_dependents(archive, get_rels_path(book)) if link.Id == reference)


def _text(value: object) -> str:
    if isinstance(value, datetime.time):
        value = datetime.datetime.combine(datetime.date.min, value) - datetime.datetime.min
    if isinstance(value, datetime.timedelta):
        minutes, seconds = divmod(value.total_seconds(), 60)
        return f"{minutes // 60:.0f}:{minutes % 60:02.0f}:{seconds:09.6f}"
    if isinstance(value, float):
        return StoredNumber(value)
    return "" if value is None else str(value).strip()
