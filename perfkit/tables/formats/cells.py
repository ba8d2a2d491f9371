"""One column of text becomes numbers, or stays text."""

import re
import unicodedata
from collections import Counter
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from perfkit.errors import PerfkitError
from perfkit.tables.columns import meaning
from perfkit.tables.columns.meanings import scale_of, without_unit
from perfkit.tables.columns.units import UNITS, clock_seconds
from perfkit.tables.parts import Cells, File, Sheet, is_text

MISSING = frozenset(
    {"na", "n/a", "n.a.", "n.a", "n/d", "nd", "nan", "-nan", "null", "none", "nil", "missing", "unknown", "undefined"}
    | {"-", "--", "---", "–", "—", "?", ".", "..", "...", "\\n", "<na>", "nat", "inf", "-inf", "+inf", "infinity"}
    | {"<not counted>", "<not supported>", "not counted", "not supported", "not available", "(null)", "(blank)"}
    | {"#n/a", "#na", "#div/0!", "#value!", "#ref!", "#num!", "#name?", "#null!", "#nv"}
)
_PLAIN = r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?"
_NUMERIC = re.compile(r"[-+−]?[.,]?\d[\d.,:'’ \u00a0\u202f]*([eE][-+]?\d+)?( ?(%|[mnuµ]?s|sec|[MG]Hz))?")
_IS_PLAIN = re.compile(_PLAIN, re.ASCII).fullmatch
_WITH_SUFFIX = re.compile(rf"({_PLAIN})\s?([^\W\d]*|%|°[CF]?)", re.ASCII | re.IGNORECASE)
_SHELL_TIME = re.compile(r"(?:(\d{1,6}) ?h ?)?(?:(\d{1,6}) ?m(?:in)? ?)?(?:(\d{1,6}(?:[.,]\d+)?) ?s)?")
_SUFFIXES = {"%", "W", "mW", "kW", "J", "mJ", "kJ", "V", "mV", "mA", "°C", "°", "kB", "KB", "MB", "GB", "MiB", "GiB"}
_MULTIPLES = {"k": 1e3, "K": 1e3, "M": 1e6, "G": 1e9, "T": 1e12}


@dataclass
class Numbers:
    values: NDArray[np.float64]
    bad_rows: list[int] = field(default_factory=list)
    repairs: list[str] = field(default_factory=list)  # each to be followed by "in <columns>"


def looks_numeric(text: str) -> bool:
    """Whether text may be a number in some locale. It is loose, and is for finding separators and headers."""
    return bool(_NUMERIC.fullmatch(text))


def to_numbers(name: str, cells: Cells) -> Numbers | None:
    """The column as numbers, or None if most of what it holds is text."""
    # Arrow compiles a pattern anew for each call, which would cost a wide table more than all its cells do.
    if all(text is None or _IS_PLAIN(text) for text in cells[:50].to_pylist()):
        try:
            return Numbers(floats_of(cells))
        except pa.ArrowInvalid:
            pass  # some cell needs a closer look
    plain = pc.match_substring_regex(cells, f"^{_PLAIN}$")
    result = Numbers(floats_of(pc.if_else(plain, cells, None)))
    rest = pc.if_else(plain, None, cells)
    markers = pc.is_in(pc.utf8_lower(rest), pa.array(sorted(MISSING)))
    if pc.any(markers).as_py():
        result.repairs.append("Markers such as NA were read as missing")
        rest = pc.if_else(markers, None, rest)
    rows = np.flatnonzero(rest.is_valid().to_numpy(zero_copy_only=False))
    found = int(np.isfinite(result.values).sum())
    reader = _UnitReader(name)
    odd = rest.drop_null().dictionary_encode()
    if len(rows) > found and all(np.isnan(reader.read(text)) for text in odd.dictionary[:200].to_pylist()):
        return None
    result.values[rows] = np.array([reader.read(text) for text in odd.dictionary.to_pylist()])[odd.indices.to_numpy()]
    result.bad_rows = rows[np.isnan(result.values[rows])].tolist()
    lists = pc.any(pc.match_substring_regex(odd.dictionary, r"^\d+(,\d\d?){2,}$")).as_py()
    if lists or len(reader.suffixes) > 1 or 2 * len(result.bad_rows) > found + len(rows):
        return None
    result.values[np.isinf(result.values)] = np.nan
    result.repairs += reader.repairs
    return result


def floats_of(cells: Cells) -> NDArray[np.float64]:
    values = np.array(pc.cast(cells, pa.float64(), safe=False).to_numpy(zero_copy_only=False), dtype=np.float64)
    values[np.isinf(values)] = np.nan
    return values


class _UnitReader:
    """Reads numbers that come with something else: `12.5 s`, `1:02:03`, `45 W`."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.unit = meaning(name).unit
        self.is_time = meaning(name).holds_durations
        self.suffixes: set[str] = set()  # those that are dropped, and so must all be alike
        self.repairs: dict[str, None] = {}

    def read(self, text: str) -> float:
        text = re.sub(r"""^'|^="(.*)"$""", r"\1", text)
        text = unicodedata.normalize("NFKC", text).replace("−", "-").replace("μ", "u")
        if len(text) > 40:
            return np.nan
        seconds = clock_seconds(text) if self.is_time or text.count(":") == 2 else None
        found = _WITH_SUFFIX.fullmatch(text)
        if seconds is None and not found and (shell := _SHELL_TIME.fullmatch(text)) and any(shell.groups()):
            hours, minutes, rest = (float((part or "0").replace(",", ".")) for part in shell.groups())
            seconds = hours * 3600 + minutes * 60 + rest
        if seconds is not None:
            return self._converted(seconds, "s")
        if not found:
            return np.nan
        number, suffix = float(found[1]), found[2]
        if suffix.lower() in UNITS and (len(suffix) > 1 or suffix.islower()):
            return self._converted(number, suffix.lower())
        if suffix in _MULTIPLES and meaning(self.name).accumulates:
            self.repairs["Multiples such as M and G were written out"] = None
            return number * _MULTIPLES[suffix]
        if suffix in _SUFFIXES and (rescaled := self._rescaled(number, suffix)) is not None:
            return rescaled
        if suffix in _SUFFIXES:
            self.suffixes.add(suffix)
            self.repairs[f"The sign {suffix} was dropped from numbers"] = None
        return number if suffix in _SUFFIXES or not suffix else np.nan

    def _rescaled(self, number: float, suffix: str) -> float | None:
        """`1.2 kW` in the unit of the header, or else of the column's first cell, where that is another scale of it."""
        given = scale_of(suffix)
        first = next(iter(self.suffixes), "")
        stated = without_unit(self.name)[1]
        wanted = stated or scale_of(first)
        if not given or not wanted or given.base != wanted.base or given == wanted:
            return None
        self.repairs[f"Cells in {suffix} became {'the unit of the header' if stated else first}"] = None
        return float(f"{number * given.factor / wanted.factor:.15g}")

    def _converted(self, number: float, word: str) -> float:
        """In the header's unit where it has one, so that the header stays true."""
        given = UNITS[word]
        if self.unit and self.unit.kind != given.kind:
            return np.nan
        usual = "seconds" if given.kind == "time" else "GHz"
        became = "the unit of the header" if self.unit else usual
        self.repairs[f"Cells with a unit, or in h:mm:ss, became {became}"] = None
        wanted = self.unit or UNITS[usual.lower()]
        return float(f"{number * given.factor / wanted.factor:.15g}")


# Decimal commas and digit grouping. `1,234` cannot be read alone, so the rest of its file decides.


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
                "Set the decimal mark (on the Data page, or with --decimal . or --decimal ,).",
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
