"""Cells become a sheet: find the header, clear away the rows that are not data, and name the columns."""

import re
import unicodedata
from collections.abc import Collection, Sequence
from statistics import median_high

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from perfkit.arrays import Mask
from perfkit.errors import PerfkitError
from perfkit.tables import table
from perfkit.tables.columns import Term, meaning
from perfkit.tables.columns.meanings import scale_of, without_unit
from perfkit.tables.columns.units import UNITS
from perfkit.tables.csv import NEUTRALISED
from perfkit.tables.formats.cells import MISSING, looks_numeric
from perfkit.tables.parts import Cells, File, Sheet, cells_of, is_text, stored_numbers
from perfkit.wording import count, listing

Row = Sequence[str]


def find_header(rows: Sequence[Row]) -> int | None:
    """The row of names: of those above the first full row of numbers, the one with the most names."""
    filled = [[cell for cell in row if cell] for row in rows]
    if not any(len(row) > 1 for row in filled):
        return None
    width = median_high(len(row) for row in filled if len(row) > 1)
    numbers = [sum(map(looks_numeric, row)) for row in filled]
    usual = median_high([number for number in numbers if number] or [0])
    best, most = None, 0
    for index, row in enumerate(filled):
        enough = best is not None and (2 * most > width or (most > 1 and len(rows[best]) >= width))
        if enough and numbers[index] and 2 * numbers[index] >= usual and 2 * len(row) >= width:
            # A line such as `Date,2025` can pass for data, with the real header still to come.
            ahead = range(index + 1, min(index + 15, len(rows)))
            full = (at for at in ahead if len(filled[at]) >= most and all(map(_is_name, filled[at])))
            return next((at for at in full if _measures(rows[at]) > max(1, _measures(rows[best or 0]))), best)
        words = len({cell for cell in row if _is_name(cell)})
        if words > numbers[index] and (words > most or (words == most and _may_replace(rows, best, index))):
            best, most = index, words
    if best is not None and 2 * most >= width and not numbers[best]:
        return best
    # Names can be numbers, as in `app,1,2,4,8`.
    first = next(index for index, row in enumerate(filled) if len(row) > 1)
    return first if any(meaning(cell).says(Term.APPLICATION, Term.PROBLEM) for cell in filled[first]) else None


def _may_replace(rows: Sequence[Row], best: int | None, index: int) -> bool:
    """Of two rows with as many names, the upper is a title if it is a comment or if the lower names measurements."""
    if best is None or rows[best][0].startswith("#"):
        return True
    return _measures(rows[index]) > _measures(rows[best])


def _measures(row: Row) -> int:
    return sum(meaning(cell).is_measured for cell in row)


def _is_name(cell: str) -> bool:
    return not (looks_numeric(cell) or cell.lower() in MISSING or is_unit(cell) or re.fullmatch(r"[-=:+ ]+", cell))


def is_unit(cell: str) -> bool:
    return cell.strip("()[]").casefold() in {*UNITS, "w", "j", "%", "count", "counts", "#", "bytes", "°c", "v"}


def read_pairs(file: File, rows: Sequence[Row], lines: Sequence[int], separator: str) -> Sheet | None:
    """Lines of name and value are one run. When the first name comes round again, the next run starts."""
    pairs = [(line, row) for line, row in zip(lines, rows, strict=True) if len(row) > 1 and row[0][:1] not in "#"]
    if not pairs:
        return None
    headings = [meaning(" ".join(row)) for _, row in pairs[:10]]
    if headed := [index for index, heading in enumerate(headings) if heading.says(Term.PAIR_HEADER)]:
        pairs = [pair for pair in pairs[headed[0] :] if pair[1] != pairs[headed[0]][1]]
    else:
        measures = any(meaning(row[0]).is_measured and looks_numeric(row[1]) for _, row in pairs)
        is_table = any(any(row[2:]) for _, row in pairs) or meaning(pairs[0][1][1]).is_measured
        if is_table or not measures:
            return None
    if not pairs or any(looks_numeric(row[0]) for _, row in pairs):
        return None
    runs: list[dict[str, str]] = []
    starts = []
    for line, (name, value, *unit) in pairs:
        name = tidy_name(f"{name} ({unit[0]})" if unit and unit[0].casefold() in UNITS else name)
        if not runs or name in runs[-1]:
            runs.append({})
            starts.append(line)
        runs[-1][name] = value
    columns = dict.fromkeys(name for run in runs for name in run)
    table.check_shape(file.name, len(runs), len(columns))
    file.notes.append("Lines of name and value were read as " + ("one run." if len(runs) == 1 else "several runs."))
    cells = {name: cells_of([run.get(name) or None for run in runs]) for name in columns}
    stored = {name: stored_numbers([run.get(name) for run in runs]) for name in columns}
    return Sheet(cells, np.array(starts), separator, whole_runs=True, stored=stored)


def no_header(file: File) -> PerfkitError:
    return PerfkitError(f"{file.name} has no row of column names.", "Add a first line that names each column.")


def tidy_name(name: str) -> str:
    name = " ".join(unicodedata.normalize("NFC", name).replace("\u200b", "").split())
    return name[1:] if re.match(NEUTRALISED, name) else name


Lines = NDArray[np.int64]

_BLANKS = " \t\n\u00a0\u202f\u2009\u200b\u3000"
_TOTALS = r"(?i)(grand )?totals?:?|sum|mean|average|avg|geomean"
_LONGEST_FOOTER = 10


def text_sheet(
    file: File,
    header: Sequence[str],
    columns: Sequence[Cells],
    lines: Lines,
    separator: str = "",
    comments: Collection[int] = (),
    stored: Sequence[Mask] = (),
) -> Sheet:
    """A table that was laid out for people, and may have rules, units, repeated headers, comments and totals.

    `comments` are the lines that start with #. `stored` marks, column by column, a workbook's cells of numbers.
    """
    columns = _trimmed(file, columns)
    keep = _filled_rows(file, columns, lines)

    def drop(rows: Mask, what: str, *, loss: bool = False) -> None:
        if (rows & keep).any():
            note = file.note_loss if loss else file.notes.append
            note(f"{what} left out: line {listing(lines[rows & keep][:1000].tolist())}.")
            keep[rows] = False

    drop(_repeated_headers(header, columns), "Repeats of the header were")
    if 2 * len(comments) <= len(lines):  # otherwise # starts the values themselves
        drop(np.isin(lines, list(comments)), "Comments were")
    keep &= ~_rules(header, columns)
    if keep.sum() > 1 and _only_dashes(columns, int(keep.argmax())):
        drop(np.arange(len(keep)) == keep.argmax(), "A row of dashes was")
    rows = np.flatnonzero(keep)
    units = _units_in(columns, rows[0]) if len(rows) > 1 else []
    if units:
        header = [_with_unit(name, unit) for name, unit in zip(header, units, strict=True)]
        file.notes.append(f"The units on line {lines[rows[0]]} were added to the column names.")
        keep[rows[0]] = False
    footer = np.zeros_like(keep)
    footer[rows[len(rows) - footer_length(columns, rows) :]] = True
    drop(footer, "Totals or remarks below the table were", loss=True)
    sheet = _sheet(file, header, columns, lines, keep, stored)
    sheet.separator = separator
    stated = zip(map(tidy_name, header), (unit.strip("()[]") for unit in units), strict=False)
    sheet.units = {name: unit for name, unit in stated if scale_of(unit) and not without_unit(name)[1]}
    return sheet


def typed_sheet(
    file: File, header: Sequence[str], columns: Sequence[Cells], lines: Lines, stored: Sequence[Mask] = ()
) -> Sheet:
    """A table that a program made, with a type for each column. Every row that holds something is a row of data."""
    columns = _trimmed(file, columns)
    return _sheet(file, header, columns, lines, _filled_rows(file, columns, lines), stored)


def footer_length(columns: Sequence[Cells], rows: NDArray[np.intp]) -> int:
    """How many of the last of these rows look like totals or remarks. The first row never does."""
    length = 0
    for row in reversed(rows[1:][-_LONGEST_FOOTER:]):
        filled = [cells for cells in columns if cells[row].is_valid]
        label = filled[0][row].as_py()
        if not isinstance(label, str):
            break
        # A single word may be an application whose run failed.
        is_remark = (
            len(filled) == 1 and len(columns) > 2 and not (looks_numeric(label) or re.fullmatch(r"\w\S*", label))
        )
        if not (is_remark or re.fullmatch(_TOTALS, label)) or _flags(pc.equal(filled[0], label)).sum() > 1:
            break
        length += 1
    return length


def _flags(values: Cells) -> Mask:
    return np.asarray(values.fill_null(False).to_numpy(zero_copy_only=False), dtype=np.bool_)


def _trimmed(file: File, columns: Sequence[Cells]) -> list[Cells]:
    """Text without the spaces around it, and null where nothing is left."""
    result = []
    for cells in columns:
        if not is_text(cells):
            result.append(cells)
            continue
        trimmed = pc.utf8_trim(cells, _BLANKS)
        if not trimmed.equals(cells):
            file.notes.append("Spaces around cells were removed.")
        result.append(pc.if_else(pc.equal(trimmed, ""), None, trimmed))
    return result


def _filled_rows(file: File, columns: Sequence[Cells], lines: Lines) -> Mask:
    filled = np.zeros(len(lines), bool)
    for cells in columns:
        filled |= _flags(cells.is_valid())
    if filled.any() and (blank := int((~filled[: np.flatnonzero(filled)[-1]]).sum())):
        file.notes.append(f"Left out {count(blank, 'blank row')}.")
    return filled


def _repeated_headers(header: Sequence[str], columns: Sequence[Cells]) -> Mask:
    named = [(name, cells) for name, cells in zip(header, columns, strict=True) if name][:4]
    if len(named) < 2:
        return np.zeros(len(columns[0]), bool)
    repeats: Mask = np.all([_flags(pc.equal(pc.utf8_ltrim(cells, "# "), name)) for name, cells in named], axis=0)
    return repeats


def _rules(header: Sequence[str], columns: Sequence[Cells]) -> Mask:
    """Rows such as `-----`, going by the first two columns that have names."""
    named = [cells for name, cells in zip(header, columns, strict=True) if name][:2]
    if not named:
        return np.zeros(len(columns[0]), bool)
    rules: Mask = np.all([_flags(pc.match_substring_regex(cells, r"^[-=:+ ]{3,}$")) for cells in named], axis=0)
    return rules


def _only_dashes(columns: Sequence[Cells], row: int) -> bool:
    """As in a row of units, where no column has one."""
    return all(cells[row].as_py() in (None, "-") for cells in columns)


def _units_in(columns: Sequence[Cells], row: int) -> list[str]:
    """The row's cells, if it holds units and nothing else."""
    texts = [cells[row].as_py() or "" for cells in columns]
    filled = [text for text in texts if text not in ("", "-")]
    others = [text for text in filled if not is_unit(text)]
    if not filled or not all(scale_of(text.strip("()[]")) for text in others):
        return []
    if others and (texts[0] in others and len(filled) == 1):  # a run called B, with nothing measured
        return []
    return texts


def _with_unit(name: str, cell: str) -> str:
    unit = cell.strip("()[]")
    if unit in ("nsecond", "usecond", "msecond"):  # as Nsight Compute spells them
        unit = unit.removesuffix("econd")
    return f"{name} ({unit})" if unit.casefold() in UNITS and not meaning(name).unit else name


def _sheet(
    file: File, header: Sequence[str], columns: Sequence[Cells], lines: Lines, keep: Mask, stored: Sequence[Mask] = ()
) -> Sheet:
    if not keep.any():
        raise PerfkitError(f"{file.name} has column names but no rows.", "Add a row for each run.")
    if not keep.all():
        columns, lines = [cells.filter(pa.array(keep)) for cells in columns], lines[keep]
    table.check_shape(file.name, len(lines), len(header))
    places = _names(file, header, columns)
    sheet = Sheet({name: columns[at] for name, at in places.items()}, lines)
    if stored:
        sheet.stored = {name: stored[at][keep] for name, at in places.items()}
    return sheet


def _names(file: File, header: Sequence[str], columns: Sequence[Cells]) -> dict[str, int]:
    """A distinct name for each column that is worth keeping, and where that column is."""
    places: dict[str, int] = {}
    for at, (given, cells) in enumerate(zip(header, columns, strict=True)):
        name, position = tidy_name(given), at + 1
        if re.fullmatch(r"|#|Unnamed: \d+(\.\d+)?|__index_level_\d+__", name):
            if cells.null_count == len(cells):
                continue
            if not places and pc.all(pc.match_substring_regex(cells.cast(pa.string()), r"^\d+(\.0)?$")).as_py():
                file.notes.append("An unnamed column of row numbers was left out.")
                continue
            name = f"column {position}"
            file.notes.append(f"Column {position} has no name, so it is called {name}.")
        if name in places:
            if cells.equals(columns[places[name]]):
                file.notes.append(f"A second, identical column {name} was left out.")
                continue
            file.notes.append(f"Two columns are called {name}. The later one is now {name} (column {position}).")
            name = f"{name} (column {position})"
        places[name] = at
    if not places:
        raise no_header(file)
    return places
