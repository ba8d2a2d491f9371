"""From rows of cells to named columns: find the header, and clear away what is not data."""

import re
import unicodedata
from collections.abc import Collection, Sequence
from statistics import median_high

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from perfkit.columns import Term, meaning
from perfkit.columns.units import UNITS
from perfkit.errors import PerfkitError
from perfkit.formats.csv import NEUTRALISED
from perfkit.intake import limits
from perfkit.intake.parts import Cells, File, Sheet, cells_of
from perfkit.intake.tables.cells import MISSING, looks_numeric
from perfkit.wording import count, listing

Row = Sequence[str]
_BLANKS = " \t\n\u00a0\u202f\u2009\u200b\u3000"
_TOTALS = r"(?i)(grand )?totals?:?|sum|mean|average|avg|geomean"
_PAIR_HEADER = (
    r"(name|metric|event|counter|key|parameter|variable|field|measure|property)s?( name)? (value|count)s?( units?)?"
)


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
    return not (looks_numeric(cell) or cell.lower() in MISSING or _is_unit(cell) or re.fullmatch(r"[-=:+ ]+", cell))


def _is_unit(cell: str) -> bool:
    return cell.strip("()[]").casefold() in {*UNITS, "w", "j", "%", "count", "counts", "#", "bytes", "°c", "v"}


def read_pairs(file: File, rows: Sequence[Row], lines: Sequence[int], separator: str) -> Sheet | None:
    """Lines of name and value are one run. When the first name comes round again, the next run starts."""
    pairs = [(line, row) for line, row in zip(lines, rows, strict=True) if len(row) > 1 and row[0][:1] not in "#"]
    if not pairs:
        return None
    headings = [" ".join(row).strip().lower().replace("_", " ") for _, row in pairs[:10]]
    if headed := [index for index, text in enumerate(headings) if re.fullmatch(_PAIR_HEADER, text)]:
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
    limits.check_shape(file.name, len(runs), len(columns))
    file.notes.append("Lines of name and value were read as " + ("one run." if len(runs) == 1 else "several runs."))
    cells = {name: cells_of([run.get(name) or None for run in runs]) for name in columns}
    return Sheet(cells, np.array(starts), separator, whole_runs=True)


def no_header(file: File) -> PerfkitError:
    return PerfkitError(f"{file.name} has no row of column names.", "Add a first line that names each column.")


def tidy_name(name: str) -> str:
    name = " ".join(unicodedata.normalize("NFC", name).replace("\u200b", "").split())
    return name[1:] if re.match(NEUTRALISED, name) else name


def build_sheet(
    file: File,
    header: Row,
    columns: Sequence[Cells],
    lines: NDArray[np.int64],
    separator: str = "",
    comments: Collection[int] = (),
) -> Sheet:
    """Name the columns below a header. `comments` are the lines that start with #."""
    trimmed = [pc.utf8_trim(cells, _BLANKS) for cells in columns]
    if any(not new.equals(old) for new, old in zip(trimmed, columns, strict=True)):
        file.notes.append("Spaces around cells were removed.")
    columns = [pc.if_else(pc.equal(cells, ""), None, cells) for cells in trimmed]
    header = list(header)
    keep = _data_rows(file, header, columns, lines, comments)
    if not keep.any():
        raise PerfkitError(f"{file.name} has column names but no rows.", "Add a row for each run.")
    if not keep.all():
        columns, lines = [cells.filter(pa.array(keep)) for cells in columns], lines[keep]
    limits.check_shape(file.name, len(lines), len(header))
    return Sheet(_named(file, header, columns), lines, separator)


def _flags(values: Cells) -> NDArray[np.bool_]:
    return np.asarray(values.fill_null(False).to_numpy(zero_copy_only=False), dtype=np.bool_)


def _data_rows(
    file: File, header: list[str], columns: Sequence[Cells], lines: NDArray[np.int64], comments: Collection[int]
) -> NDArray[np.bool_]:
    """Which rows hold data. A row of units is moved into `header`."""
    filled = np.zeros(len(lines), dtype=np.int64)
    for cells in columns:
        filled += _flags(cells.is_valid())
    keep = filled > 0

    def drop(rows: NDArray[np.bool_], what: str) -> None:
        if (rows & keep).any():
            file.notes.append(f"{what} left out: line {listing(lines[rows & keep][:1000].tolist())}.")
            keep[rows] = False

    def row_at(index: int) -> list[str]:
        return [cells[index].as_py() or "" for cells in columns]

    if keep.any() and (gaps := int((~keep[: np.flatnonzero(keep)[-1]]).sum())):
        file.notes.append(f"Left out {count(gaps, 'blank row')}.")
    named = [(name, cells) for name, cells in zip(header, columns, strict=True) if name][:4]
    repeats = np.all([_flags(pc.equal(pc.utf8_ltrim(cells, "# "), name)) for name, cells in named], axis=0)
    drop(repeats & (len(named) > 1), "Repeats of the header were")
    if 2 * len(comments) <= len(lines):  # otherwise # starts the values themselves
        drop(np.isin(lines, list(comments)), "Comments were")
    rules = (
        np.logical_and(*[_flags(pc.match_substring_regex(cells, r"^[-=:+ ]{3,}$")) for _, cells in (named * 2)[:2]])
        if named
        else ~keep
    )
    keep &= ~rules
    rows = np.flatnonzero(keep)
    if len(rows) > 1:
        first = row_at(rows[0])
        if any(map(_is_unit, first)) and all(_is_unit(cell) or cell in ("", "-") for cell in first):
            header[:] = [
                f"{n} ({u.strip('()[]')})" if u.strip("()[]").casefold() in UNITS and not meaning(n).unit else n
                for n, u in zip(header, first, strict=True)
            ]
            file.notes.append(f"The units on line {lines[rows[0]]} were added to the column names.")
            keep[rows[0]] = False
    footer = np.zeros_like(keep)
    for index in rows[:0:-1][:10]:
        at, label = next((at, cell) for at, cell in enumerate(row_at(index)) if cell)
        # A single word may be an application whose run failed.
        alone = filled[index] == 1 and len(header) > 2 and not (looks_numeric(label) or re.fullmatch(r"\w\S*", label))
        if not (alone or re.fullmatch(_TOTALS, label)) or _flags(pc.equal(columns[at], label)).sum() > 1:
            break
        footer[index] = True
    drop(footer, "Totals or remarks below the table were")
    return keep


def _named(file: File, header: Row, columns: Sequence[Cells]) -> dict[str, Cells]:
    result: dict[str, Cells] = {}
    for position, (given, cells) in enumerate(zip(header, columns, strict=True), 1):
        name = tidy_name(given)
        if re.fullmatch(r"|#|Unnamed: \d+(\.\d+)?|__index_level_\d+__", name):
            if cells.null_count == len(cells):
                continue
            if not result and pc.all(pc.match_substring_regex(cells, r"^\d+(\.0)?$")).as_py():
                file.notes.append("An unnamed column of row numbers was left out.")
                continue
            name = f"column {position}"
            file.notes.append(f"Column {position} has no name, so it is called {name}.")
        if name in result:
            if cells.equals(result[name]):
                file.notes.append(f"A second, identical column {name} was left out.")
                continue
            file.notes.append(f"Two columns are called {name}. The later one is now {name} (column {position}).")
            name = f"{name} (column {position})"
        result[name] = cells
    if not result:
        raise no_header(file)
    return result
