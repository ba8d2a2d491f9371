"""Sheets from many files become one typed table."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Sequence

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from perfkit.tables import table
from perfkit.tables.columns import Kind, meaning
from perfkit.tables.columns.events import bare_event, common_name
from perfkit.tables.columns.words import spelling
from perfkit.tables.csv import NEUTRALISED
from perfkit.tables.formats.cells import floats_of, to_numbers
from perfkit.tables.parts import Cells, Sheet, cells_of, is_text
from perfkit.tables.table import BadCell, Table
from perfkit.wording import count, listing

_ALWAYS_TEXT = {table.APP, table.JOB, table.REGION}
_LOSES_AS_NUMBER = r"^[+-]?0\d|^\+|\.\d*0$|[^\d.-]|\d{16}"
_FEW_CELLS = 200  # Python searches this many before Arrow has compiled its pattern
_MOST_NAMES = 10_000  # a column with more distinct numbers than this does not hold names


def column_key(name: str) -> str:
    """A key that is equal for two spellings of one column."""
    return spelling(bare_event(common_name(name)))


def _shared_names(sheets: Sequence[Sheet], notes: list[str]) -> dict[str, str]:
    """One name for each column that files spell differently, unless some file has both spellings."""
    spellings: dict[str, dict[str, None]] = defaultdict(dict)
    distinct = set()
    for header in dict.fromkeys(tuple(sheet.columns) for sheet in sheets):
        keys = [column_key(name) for name in header]
        distinct |= {key for key in keys if keys.count(key) > 1} if len(set(keys)) < len(keys) else set()
        for key, name in zip(keys, header, strict=True):
            spellings[key][name] = None
    shared: dict[str, str] = {}
    merged = []
    for key, names in spellings.items():
        chosen = min(names, key=lambda name: (name != bare_event(name), name != common_name(name)))
        shared |= {name: name if key in distinct else chosen for name in names}
        if len(names) > 1 and key not in distinct:
            merged.append(" = ".join(names))
    if merged:
        notes.append(f"Columns that the files spell differently were merged: {listing(merged)}.")
    return shared


def text_series(cells: Cells) -> "pd.Series[str]":
    return pd.Series(pd.array(cells, dtype="str"))


def stack(sheets: Sequence[tuple[str, Sheet]], name: str, sha256: str) -> Table:
    """One table of the sheets, one below another, with a type decided for each column."""
    notes: list[str] = []
    sheets = _footers_last(sheets)
    verbatim = all(sheet.verbatim for _, sheet in sheets)
    shared = _shared_names([sheet for _, sheet in sheets], notes)
    lengths = [len(sheet.lines) for _, sheet in sheets]
    order = list(dict.fromkeys(shared[column] for _, sheet in sheets for column in sheet.columns))
    table.check_shape(name, sum(lengths), len(order))
    own_names = [{shared[column]: column for column in sheet.columns} for _, sheet in sheets]
    if partial := [name for name in order if name != table.STATE and not all(name in own for own in own_names)]:
        notes.append(
            f"Not every file has {listing(partial)}, so some rows are missing {'it' if len(partial) == 1 else 'them'}."
        )

    def gather(column: str, respelt: bool) -> Cells:
        pieces = []
        for (_, sheet), own in zip(sheets, own_names, strict=True):
            if column not in own:
                pieces.append(pa.nulls(len(sheet.lines), pa.string()))
            elif respelt and own[column] in sheet.respelt:
                pieces.append(sheet.respelt[own[column]])
            else:
                pieces.append(sheet.columns[own[column]])
        return _joined(pieces)

    any_respelt = {shared[column] for _, sheet in sheets for column in sheet.respelt}
    data: dict[str, object] = {}
    typed, bad = {}, []
    repairs = defaultdict(list)
    for column in order:
        cells = gather(column, respelt=False)
        if not is_text(cells):
            if column not in _ALWAYS_TEXT and not _too_long_for_floats(cells):
                data[column] = floats_of(cells)
                continue
            cells = cells.cast(pa.string())
        plain = gather(column, respelt=True) if column in any_respelt else cells
        numbers = None if column in _ALWAYS_TEXT else to_numbers(column, plain)
        if numbers is None:
            cells = _as_typed(cells, verbatim)
            data[column] = text_series(cells)
            notes += _look_alikes(cells) if meaning(column).kind is Kind.APPLICATION else []
            continue
        data[column] = numbers.values
        bad += [BadCell(row, column, cells[row].as_py()) for row in numbers.bad_rows]
        if numbers.bad_rows or _may_be_names(cells):
            typed[column] = text_series(_as_typed(cells, verbatim))
        for repair in numbers.repairs:
            repairs[repair].append(column)
    notes += [f"{repair} in {listing(columns)}." for repair, columns in repairs.items()]
    files = cells_of([file for file, _ in sheets]).take(np.repeat(np.arange(len(sheets)), lengths))
    origin = pd.DataFrame({"file": text_series(files), "line": np.concatenate([sheet.lines for _, sheet in sheets])})
    result = Table(pd.DataFrame(data), origin, sha256, name, tuple(notes), bad_cells=tuple(bad), typed=typed)
    if bad:
        example = f"{bad[0].text[:40]} in {bad[0].column} ({result.place(bad[0].row)})"
        result = result.noting(f"Text among numbers became missing in {count(len(bad), 'cell')}, such as {example}.")
    return result


def _footers_last(sheets: Sequence[tuple[str, Sheet]]) -> list[tuple[str, Sheet]]:
    """The sheets with their doubtful last rows at the end, where they move no other row's number."""
    bodies, footers = [], []
    for path, sheet in sheets:
        if sheet.footer_rows:
            bodies.append((path, sheet.rows(slice(None, -sheet.footer_rows))))
            footers.append((path, sheet.rows(slice(-sheet.footer_rows, None))))
        else:
            bodies.append((path, sheet))
    return bodies + footers


def _joined(pieces: Sequence[Cells]) -> Cells:
    """One column from several files. Where they disagree on its type, it is text."""
    if len(pieces) == 1:
        return pieces[0]
    if len({piece.type for piece in pieces}) > 1:
        pieces = [piece.cast(pa.string()) for piece in pieces]
    return pa.concat_arrays(pieces)


def _too_long_for_floats(numbers: Cells) -> bool:
    """Whole numbers of 16 digits may be identifiers, which a float would round together."""
    if not pa.types.is_integer(numbers.type):
        return False
    ends = pc.min_max(numbers).as_py().values()
    return any(end is not None and abs(end) >= 10**15 for end in ends)


def _look_alikes(applications: Cells) -> list[str]:
    """A slip of the keyboard makes a new application, which would then be scored against its own twin."""
    alike = defaultdict(list)
    for name in applications.drop_null().unique()[:_MOST_NAMES].to_pylist():
        alike[unicodedata.normalize("NFKC", name).casefold().rstrip(".")].append(name)
    twins = [" / ".join(names) for names in alike.values() if len(names) > 1]
    if not twins:
        return []
    return [f"These names are nearly the same, but count as different applications: {listing(twins)}."]


def _may_be_names(cells: Cells) -> bool:
    if len(cells) < _FEW_CELLS:
        return any(re.search(_LOSES_AS_NUMBER, text, re.ASCII) for text in cells.to_pylist() if text)
    if len(cells[: 2 * _MOST_NAMES].unique()) > _MOST_NAMES:
        return False
    return bool(pc.any(pc.match_substring_regex(cells.unique(), _LOSES_AS_NUMBER)).as_py())


def _as_typed(cells: Cells, verbatim: bool) -> Cells:
    """Text as its writer meant it, without the apostrophe that keeps a spreadsheet from running it."""
    if not pc.all(pc.string_is_ascii(cells)).as_py():  # macOS stores an accent apart from its letter
        distinct = cells.dictionary_encode()
        composed = [unicodedata.normalize("NFC", text) for text in distinct.dictionary.to_pylist()]
        cells = cells_of(composed).take(distinct.indices)
    if verbatim:
        return cells
    guarded = pc.match_substring_regex(cells, f"^{NEUTRALISED}")
    return pc.if_else(guarded, pc.utf8_slice_codeunits(cells, 1), cells) if pc.any(guarded).as_py() else cells
