"""Excel's older format and OpenDocument spreadsheets, through calamine. Formulas are never run."""

import io
import zipfile
from xml.parsers import expat

from python_calamine import CalamineSheet, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from perfkit.errors import PerfkitError
from perfkit.intake import limits
from perfkit.intake.parts import File, Sheet
from perfkit.intake.table import ReadOptions
from perfkit.intake.tables import workbook
from perfkit.intake.tables.workbook import Rows

_XLS = b"\xd0\xcf\x11\xe0"
_BYTES_PER_CELL = 32  # calamine holds every cell of a sheet's rectangle, filled or not


def read(file: File, options: ReadOptions) -> Sheet | None:
    if not (file.data.startswith(_XLS) or _is_ods(file.data)) or not file.may_correct("it is an xls or ods workbook"):
        return None
    try:
        sheets = _load(file, options.sheet)
    except (PerfkitError, KeyboardInterrupt, SystemExit):
        raise
    except BaseException as error:  # a panic in calamine's Rust is no Exception
        raise PerfkitError(f"{file.name} is damaged, has a password or is no workbook.", workbook.REMEDY) from error
    return workbook.fullest_table(file, sheets)


def _is_ods(data: bytes) -> bool:
    if not data.startswith(b"PK\x03\x04"):
        return False
    with zipfile.ZipFile(io.BytesIO(data)) as archive:  # unpacking has already opened it
        return {"mimetype", "content.xml"} <= set(archive.namelist())


def _load(file: File, wanted: str | None) -> dict[str, Rows]:
    if not file.data.startswith(_XLS):
        _StatedSize(file).check()
    with CalamineWorkbook.from_filelike(io.BytesIO(file.data)) as book:
        visible = {
            sheet.name: sheet.visible == SheetVisibleEnum.Visible
            for sheet in book.sheets_metadata
            if sheet.typ == SheetTypeEnum.WorkSheet
        }
        titles = workbook.candidates(file, visible, wanted)
        return {title: _rows(file, book.get_sheet_by_name(title)) for title in titles}


def _rows(file: File, sheet: CalamineSheet) -> Rows:
    rows = [workbook.row_of(map(_whole, row)) for row in sheet.to_python(skip_empty_area=False)]
    for (top, column), (bottom, _) in (sheet.merged_cell_ranges or [])[: len(rows)]:
        workbook.repeat_merged(file, rows, column, top, bottom)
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
                limits.check_shape(self.file.name, self.row - 1, self.width)
                self._text(attributes.get("office:string-value", ""))
        elif tag == "text:s":  # a run of spaces
            self._add(int(attributes.get("text:c", 1)))

    def _text(self, text: str) -> None:
        self._add(len(text.strip()))

    def _add(self, characters: int) -> None:
        self.characters += max(0, characters) * self.rows_alike * self.columns_alike
        size = (self.earlier_cells + self.cells) * _BYTES_PER_CELL + self.characters
        limits.check_bytes(self.file.name, size, "is, once unpacked,")
