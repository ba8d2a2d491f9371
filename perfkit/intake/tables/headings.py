"""Where a table's names are: in a header row, or beside each value."""

import re
import unicodedata
from collections.abc import Sequence
from statistics import median_high

import numpy as np

from perfkit.columns import Term, meaning
from perfkit.columns.units import UNITS
from perfkit.errors import PerfkitError
from perfkit.formats.csv import NEUTRALISED
from perfkit.intake import limits
from perfkit.intake.parts import File, Sheet, cells_of, stored_numbers
from perfkit.intake.tables.cells import MISSING, looks_numeric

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
    limits.check_shape(file.name, len(runs), len(columns))
    file.notes.append("Lines of name and value were read as " + ("one run." if len(runs) == 1 else "several runs."))
    cells = {name: cells_of([run.get(name) or None for run in runs]) for name in columns}
    stored = {name: stored_numbers([run.get(name) for run in runs]) for name in columns}
    return Sheet(cells, np.array(starts), separator, whole_runs=True, stored=stored)


def no_header(file: File) -> PerfkitError:
    return PerfkitError(f"{file.name} has no row of column names.", "Add a first line that names each column.")


def tidy_name(name: str) -> str:
    name = " ".join(unicodedata.normalize("NFC", name).replace("\u200b", "").split())
    return name[1:] if re.match(NEUTRALISED, name) else name
