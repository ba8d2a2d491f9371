"""Spreadsheets: xlsx, xls and ods. Formulas are never run."""

import datetime
import io
import re
import warnings
import zipfile
from collections.abc import Iterable, Mapping
from typing import Any
from xml.parsers import expat

import numpy as np
from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from perfkit.errors import PerfkitError
from perfkit.tables import table
from perfkit.tables.formats import sheets as headings
from perfkit.tables.formats.sheets import text_sheet
from perfkit.tables.parts import File, Sheet, StoredNumber, cells_of, stored_numbers
from perfkit.tables.table import ReadOptions
from perfkit.wording import count, listing

Rows = list[list[str]]

REMEDY = "Save it again as .xlsx or CSV, without a password."


def candidates(file: File, visible: Mapping[str, bool], wanted: str | None) -> list[str]:
    """The titles of the sheets that may hold the table."""
    if not wanted:
        return [title for title in visible if visible[title]] or list(visible)
    if titles := [title for title in visible if title.casefold() == wanted.casefold()]:
        return titles
    raise PerfkitError(f"{file.name} has no sheet called {wanted}.", f"Choose from {listing(visible)}.")


def fullest_table(file: File, sheets: Mapping[str, Rows]) -> Sheet:
    """The table on the sheet with the most filled cells."""
    if not any(sheets.values()):
        raise PerfkitError(f"{file.name} is empty.", "Put the runs on a sheet, under a row of column names.")
    title = max(sheets, key=lambda name: sum(len(row) - row.count("") for row in sheets[name]))
    if sum(map(bool, sheets.values())) > 1:
        others = listing(name for name in sheets if name != title and sheets[name])
        file.notes.append(f"The fullest sheet, {title}, was read, and not {others}. Set the sheet to read another.")
    rows = sheets[title]
    lines = np.arange(1, len(rows) + 1)
    if pairs := headings.read_pairs(file, rows, lines.tolist(), ""):
        return pairs
    at = headings.find_header(rows[:300])
    if at is None:
        raise headings.no_header(file)
    if titles := sum(map(any, rows[:at])):
        file.notes.append(f"Left out {count(titles, 'line')} above the header.")
    width = max(map(len, rows[at:]))
    table.check_shape(file.name, min(len(rows), table.MAX_ROWS), width)
    header = rows[at] + [""] * (width - len(rows[at]))
    texts = [[row[i] if i < len(row) else "" for row in rows[at + 1 :]] for i in range(width)]
    stored = [stored_numbers(column) for column in texts]
    return text_sheet(file, header, [cells_of(column) for column in texts], lines[at + 1 :], stored=stored)


def repeat_merged(file: File, rows: Rows, column: int, top: int, bottom: int) -> None:
    """A name in a merged cell belongs to each of its rows. Places count from 0, and `bottom` is included."""
    above, *below = rows[top : bottom + 1] or [[]]
    for row in below:
        if column < min(len(above), len(row)):
            row[column] = above[column]
            file.notes.append("Merged cells were repeated on each of their rows.")


def row_of(values: Iterable[object]) -> list[str]:
    """The cells as text, up to the last that holds something."""
    row = [_text(value) for value in values]
    while row and not row[-1]:
        row.pop()
    return row


def _text(value: object) -> str:
    if isinstance(value, datetime.time):
        value = datetime.datetime.combine(datetime.date.min, value) - datetime.datetime.min
    if isinstance(value, datetime.timedelta):
        minutes, seconds = divmod(value.total_seconds(), 60)
        return f"{minutes // 60:.0f}:{minutes % 60:02.0f}:{seconds:09.6f}"
    if isinstance(value, float):
        return StoredNumber(value)
    return "" if value is None else str(value).strip()


# Excel workbooks. Formulas are never run: a cell is the value that Excel last showed.


_MERGED = re.compile(rb'<(?:\w+:)?mergeCell ref="([A-Z]{1,3})(\d+):[A-Z]{1,3}(\d+)"')
_STATED = re.compile(rb'<(?:\w+:)?dimension ref="[A-Z]{1,3}(\d{1,9}):([A-Z]{1,3})(\d{1,9})"')
_LAST_ROW, _LAST_COLUMN = 1_048_576, 16_384


def read_xlsx(file: File, options: ReadOptions) -> Sheet | None:
    if not file.data.startswith(b"PK\x03\x04"):
        return None
    try:
        with warnings.catch_warnings(action="ignore"):  # about styles and extensions, which hold no data
            sheets = _load_xlsx(file, options.sheet)
    except PerfkitError:
        raise
    except Exception as error:  # openpyxl lets out whatever its XML and zip layers raise
        raise PerfkitError(f"{file.name} is damaged, or is not an Excel workbook.", REMEDY) from error
    return fullest_table(file, sheets)


def _load_xlsx(file: File, wanted: str | None) -> dict[str, Rows]:
    import openpyxl  # slow to import, and seldom needed

    merged = {}
    with zipfile.ZipFile(io.BytesIO(file.data)) as archive:
        paths, visible = _worksheets(archive)
        for title in candidates(file, visible, wanted):
            xml = archive.read(paths[title])
            _check_stated_size(file, xml)
            merged[title] = _MERGED.findall(xml)  # openpyxl hides these when it streams
    book = openpyxl.load_workbook(io.BytesIO(file.data), read_only=True, data_only=True, keep_links=False)
    try:
        sheets = {title: _xlsx_rows(file, book[title]) for title in merged}
    finally:
        book.close()
    for title, rows in sheets.items():
        for letters, top, bottom in merged[title][: len(rows)]:
            repeat_merged(file, rows, _column(letters) - 1, int(top) - 1, int(bottom) - 1)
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
        table.check_shape(file.name, rows - 1, columns)
    except table.LimitError as error:
        remedy = f"{error.remedy} Empty cells with formatting count too: delete them, or save the sheet as CSV."
        raise table.LimitError(error.cause, remedy) from None


def _xlsx_rows(file: File, sheet: Any) -> Rows:
    sheet.reset_dimensions()  # the recorded size is often too small
    rows: Rows = []
    widest = last = 0
    for values in sheet.iter_rows(values_only=True):
        rows.append(row := row_of(values))
        if row:
            widest, last = max(widest, len(row)), len(rows)
            table.check_shape(file.name, last - 300, widest)
        elif len(rows) > 2 * table.MAX_ROWS:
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


# Excel's older format and OpenDocument spreadsheets, through calamine. Formulas are never run.


_XLS = b"\xd0\xcf\x11\xe0"
_BYTES_PER_CELL = 32  # calamine holds every cell of a sheet's rectangle, filled or not


def read_xls_or_ods(file: File, options: ReadOptions) -> Sheet | None:
    if not (file.data.startswith(_XLS) or _is_ods(file.data)):
        return None
    try:
        sheets = _load(file, options.sheet)
    except (PerfkitError, KeyboardInterrupt, SystemExit):
        raise
    except BaseException as error:  # a panic in calamine's Rust is no Exception
        raise PerfkitError(f"{file.name} is damaged, has a password or is no workbook.", REMEDY) from error
    return fullest_table(file, sheets)


def _is_ods(data: bytes) -> bool:
    if not data.startswith(b"PK\x03\x04"):
        return False
    with zipfile.ZipFile(io.BytesIO(data)) as archive:  # unpacking has already opened it
        return {"mimetype", "content.xml"} <= set(archive.namelist())


def _load(file: File, wanted: str | None) -> dict[str, Rows]:
    is_xls = file.data.startswith(_XLS)  # calamine knows merged cells only there
    if not is_xls:
        _StatedSize(file).check()
    with CalamineWorkbook.from_filelike(io.BytesIO(file.data)) as book:
        visible = {
            sheet.name: sheet.visible == SheetVisibleEnum.Visible
            for sheet in book.sheets_metadata
            if sheet.typ == SheetTypeEnum.WorkSheet
        }
        titles = candidates(file, visible, wanted)
        return {title: _rows(file, book, title, merged=is_xls) for title in titles}


def _rows(file: File, book: CalamineWorkbook, title: str, merged: bool) -> Rows:
    sheet = book.get_sheet_by_name(title, load_merged_cells=merged)
    rows = [row_of(map(_whole, row)) for row in sheet.to_python(skip_empty_area=False)]
    ranges = sheet.merged_cell_ranges if merged else None
    for (top, column), (bottom, _) in (ranges or [])[: len(rows)]:
        repeat_merged(file, rows, column, top, bottom)
    return rows


def _whole(value: object) -> object:
    """These formats hold every number as a float, but a size of 16 is not called 16.0."""
    return int(value) if isinstance(value, float) and value.is_integer() and abs(value) < 1e20 else value


class _StatedSize:
    """An ods file can say that a cell repeats a million times, so its size is added up before any cell is made."""

    def __init__(self, file: File) -> None:
        self.file = file
        self.row = self.column = self.width = self.cells = self.characters = self.earlier_cells = 0
        self.rows_alike = self.columns_alike = 1

    def check(self) -> None:
        parser = expat.ParserCreate()
        parser.StartElementHandler, parser.CharacterDataHandler = self._start, self._text
        with zipfile.ZipFile(io.BytesIO(self.file.data)) as archive, archive.open("content.xml") as content:
            parser.ParseFile(content)

    def _start(self, tag: str, attributes: dict[str, str]) -> None:
        if tag == "table:table":
            self.earlier_cells += self.cells
            self.row = self.width = self.cells = 0
        elif tag == "table:table-row":
            self.rows_alike = max(1, int(attributes.get("table:number-rows-repeated", 1)))
            self.row, self.column = self.row + self.rows_alike, 0
        elif tag in ("table:table-cell", "table:covered-table-cell"):
            self.columns_alike = max(1, int(attributes.get("table:number-columns-repeated", 1)))
            self.column += self.columns_alike
            if any(name.startswith("office:") or name == "table:formula" for name in attributes):
                self.width = max(self.width, self.column)
                self.cells = self.row * self.width
                table.check_shape(self.file.name, self.row - 1, self.width)
                self._text(attributes.get("office:string-value", ""))
        elif tag == "text:s":  # a run of spaces
            self._add(int(attributes.get("text:c", 1)))

    def _text(self, text: str) -> None:
        self._add(len(text.strip()))

    def _add(self, characters: int) -> None:
        self.characters += max(0, characters) * self.rows_alike * self.columns_alike
        size = (self.earlier_cells + self.cells) * _BYTES_PER_CELL + self.characters
        table.check_bytes(self.file.name, size, "is, once unpacked,")
