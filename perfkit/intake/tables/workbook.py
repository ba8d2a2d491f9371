"""What every kind of workbook shares: choosing a sheet, and finding the table on it."""

import datetime
from collections.abc import Iterable, Mapping

import numpy as np

from perfkit.errors import PerfkitError
from perfkit.intake import limits
from perfkit.intake.parts import File, Sheet, StoredNumber, cells_of, stored_numbers
from perfkit.intake.tables import headings
from perfkit.intake.tables.sheets import text_sheet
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
    limits.check_shape(file.name, min(len(rows), limits.MAX_ROWS), width)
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
