"""Decimal commas and digit grouping. `1,234` cannot be read alone, so the rest of its file decides."""

from collections import Counter

import pyarrow as pa
import pyarrow.compute as pc

from perfkit.columns import meaning
from perfkit.errors import PerfkitError
from perfkit.intake.parts import Cells, File, Sheet, is_text

_SPACES = " '’\u00a0\u202f\u2009_"
_TAIL = r"([eE][-+]?\d+)?\s?[a-zA-Zµμ%°]{0,7}$"
_OTHER = {".": ",", ",": "."}
_SAMPLE = 5_000


def _number(mark: str) -> str:
    grouped = rf"[1-9]\d{{0,2}}([{_OTHER[mark]}{_SPACES}]\d{{2,3}})*[{_OTHER[mark]}{_SPACES}]\d{{3}}"
    return rf"^[-+−]?((\d+|{grouped})([{mark}]\d*)?|[{mark}]\d+){_TAIL}"


def _matches(cells: Cells, pattern: str) -> Cells:
    return pc.match_substring_regex(cells, pattern)


def _total(flags: Cells) -> int:
    return int(pc.sum(flags).as_py() or 0)


def respell(sheet: Sheet, file: File, decimal: str | None) -> None:
    """Fill `sheet.respelt` for the columns whose numbers are not written the plain way."""
    texts = {name: _written(sheet, name) for name, cells in sheet.columns.items() if is_text(cells)}
    everything = pa.chunked_array(list(texts.values()), pa.string())
    odd = rf"^[-+−]?\d*(,\d|\.\d{{3}}\.\d|\d[{_SPACES}]\d{{3}})"
    if decimal != "," and sheet.separator != ";" and not _total(_matches(everything, odd)):
        return
    evidence = {name: _evidence(cells) + _stored_points(sheet, name) for name, cells in texts.items()}
    overall: Counter[str] = sum(evidence.values(), Counter())
    mark = decimal or (overall.most_common(1)[0][0] if overall else _without_evidence(sheet, file))
    for name, cells in texts.items():
        # Some cells may have been pasted in from elsewhere. A list such as "4,5" beside "4,5,6" is not one of them.
        if evidence[name][_OTHER[mark]] and not decimal and not _total(_matches(cells, r"^\d+,\d,\d")):
            own = evidence[name].most_common(1)[0][0]
            fits = _matches(cells, _number(own))
            foreign = _plain(pc.if_else(fits, None, cells), _OTHER[own], file)
            plain = pc.if_else(fits, _plain(cells, own, file), foreign)
        else:
            plain = _plain(cells, mark, file)
        if not plain.equals(cells):
            sheet.respelt[name] = pc.coalesce(plain, sheet.columns[name])


def _written(sheet: Sheet, name: str) -> Cells:
    """A column's cells of text, with gaps where a workbook holds a number."""
    cells = sheet.columns[name]
    return pc.if_else(sheet.stored[name], None, cells) if name in sheet.stored else cells


def _stored_points(sheet: Sheet, name: str) -> Counter[str]:
    """Text among a workbook's fractions is likely to use their decimal point."""
    return +Counter({".": int(sheet.stored[name].sum())}) if name in sheet.stored else Counter()


def _evidence(cells: Cells) -> Counter[str]:
    """How many cells are numbers under one decimal mark only."""
    sample = cells[:: max(1, len(cells) // _SAMPLE)]
    point, comma = _matches(sample, _number(".")), _matches(sample, _number(","))
    return +Counter({".": _total(pc.and_not(point, comma)), ",": _total(pc.and_not(comma, point))})


def _without_evidence(sheet: Sheet, file: File) -> str:
    if not sheet.separator:
        return "."
    ungrouped = any(_total(_matches(cells, r"^\d{5,}$")) for cells in sheet.columns.values())
    for mark in ",." if sheet.separator == ";" else ",":
        for name, cells in sheet.columns.items():
            row = pc.index(_matches(cells, rf"^-?[1-9]\d{{0,2}}[{mark}]\d{{3}}{_TAIL}"), True).as_py()
            if row < 0:
                continue
            if ungrouped and sheet.separator != ",":  # long numbers are not grouped here, so neither is this one
                return mark
            if meaning(name).accumulates:  # counts are whole
                return _OTHER[mark]
            raise PerfkitError(
                f"{file.name}, line {sheet.lines[row]}: {cells[row].as_py()} in column {name} could have a decimal "
                "mark or a thousands separator, and nothing else in the file says which.",
                "Set the decimal mark: --decimal . or --decimal , on the command line.",
                option="decimal",
            )
    return "."


def _plain(cells: Cells, mark: str, file: File) -> Cells:
    """Rewrite the cells that are numbers under `mark`."""
    grouping = f"[{_OTHER[mark]}{_SPACES}]"
    if not _total(_matches(cells, rf"\d{grouping}\d|,\d" if mark == "," else rf"\d{grouping}\d")):
        return cells
    numbers = _matches(cells, _number(mark))
    plain = cells
    if _total(pc.and_(numbers, _matches(cells, rf"\d{grouping}\d"))):
        file.notes.append("Digit grouping was removed from numbers.")
        plain = pc.replace_substring_regex(plain, grouping, "")
    if mark == "," and _total(pc.and_(numbers, pc.match_substring(cells, ","))):
        file.notes.append("Commas in numbers were read as decimal marks.")
        plain = pc.replace_substring(plain, ",", ".")
    return pc.if_else(numbers, plain, cells)
