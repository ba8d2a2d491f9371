"""Excel workbooks. Formulas are never run: a cell is the value that Excel last showed."""

import io
import re
import warnings
import zipfile
from typing import Any

from perfkit.errors import PerfkitError
from perfkit.intake import limits
from perfkit.intake.parts import File, Sheet
from perfkit.intake.table import ReadOptions
from perfkit.intake.tables import workbook
from perfkit.intake.tables.workbook import Rows

_MERGED = re.compile(rb'<(?:\w+:)?mergeCell ref="([A-Z]{1,3})(\d+):[A-Z]{1,3}(\d+)"')
_STATED = re.compile(rb'<(?:\w+:)?dimension ref="[A-Z]{1,3}(\d{1,9}):([A-Z]{1,3})(\d{1,9})"')
_LAST_ROW, _LAST_COLUMN = 1_048_576, 16_384


def read(file: File, options: ReadOptions) -> Sheet | None:
    if not file.data.startswith(b"PK\x03\x04"):
        return None
    try:
        with warnings.catch_warnings(action="ignore"):  # about styles and extensions, which hold no data
            sheets = _load(file, options.sheet)
    except PerfkitError:
        raise
    except Exception as error:  # openpyxl lets out whatever its XML and zip layers raise
        raise PerfkitError(f"{file.name} is damaged, or is not an Excel workbook.", workbook.REMEDY) from error
    return workbook.fullest_table(file, sheets)


def _load(file: File, wanted: str | None) -> dict[str, Rows]:
    import openpyxl  # slow to import, and seldom needed

    merged = {}
    with zipfile.ZipFile(io.BytesIO(file.data)) as archive:
        paths, visible = _worksheets(archive)
        for title in workbook.candidates(file, visible, wanted):
            xml = archive.read(paths[title])
            if not file.from_release_1:  # it went by the rows that it found, so what it stored is within the limits
                _check_stated_size(file, xml)
            merged[title] = _MERGED.findall(xml)  # openpyxl hides these when it streams
    book = openpyxl.load_workbook(io.BytesIO(file.data), read_only=True, data_only=True, keep_links=False)
    try:
        sheets = {title: _rows(file, book[title]) for title in merged}
    finally:
        book.close()
    for title, rows in sheets.items():
        for letters, top, bottom in merged[title][: len(rows)]:
            workbook.repeat_merged(file, rows, _column(letters) - 1, int(top) - 1, int(bottom) - 1)
    return sheets


def _column(letters: bytes) -> int:
    from openpyxl.utils import column_index_from_string

    return int(column_index_from_string(letters.decode()))


def _check_stated_size(file: File, xml: bytes) -> None:
    """Parsing a million rows takes most of a minute, so the limits are first held against what the sheet says."""
    rows = columns = 0
    if stated := _STATED.search(xml, 0, 10_000):
        # A size that reaches the sheet's very edge comes from formatting whole rows or columns.
        if int(stated[3]) != _LAST_ROW:
            rows = int(stated[3]) - int(stated[1]) + 1
        if _column(stated[2]) != _LAST_COLUMN:
            columns = _column(stated[2])
    rows = max(rows, xml.count(b"</c></row>"))  # some programs state no size
    try:
        limits.check_shape(file.name, rows - 1, columns)
    except limits.LimitError as error:
        remedy = f"{error.remedy} Empty cells with formatting count too: delete them, or save the sheet as CSV."
        raise limits.LimitError(error.cause, remedy) from None


def _rows(file: File, sheet: Any) -> Rows:
    sheet.reset_dimensions()  # the recorded size is often too small
    rows: Rows = []
    widest = last = 0
    for values in sheet.iter_rows(values_only=True):
        rows.append(row := workbook.row_of(values))
        if row:
            widest, last = max(widest, len(row)), len(rows)
            limits.check_shape(file.name, last - 300, widest)
        elif len(rows) > 2 * limits.MAX_ROWS:
            break
    return rows[:last]


def _worksheets(archive: zipfile.ZipFile) -> tuple[dict[str, str], dict[str, bool]]:
    """Where each sheet's XML is, by the references that lead to it from the archive's root, and whether it shows."""
    from openpyxl.packaging.relationship import get_dependents, get_rels_path
    from openpyxl.xml.functions import fromstring

    book = next(link.Target for link in get_dependents(archive, "_rels/.rels") if link.Type.endswith("/officeDocument"))
    links = {link.Id: link for link in get_dependents(archive, get_rels_path(book))}
    paths, visible = {}, {}
    for sheet in fromstring(archive.read(book)).iterfind(".//{*}sheet"):
        link = links.get(next((value for key, value in sheet.items() if key.endswith("}id")), None))
        if link and "chartsheet" not in link.Type and link.Target in archive.namelist():
            paths[sheet.get("name")] = str(link.Target)
            visible[sheet.get("name")] = sheet.get("state", "visible") == "visible"
    return paths, visible
