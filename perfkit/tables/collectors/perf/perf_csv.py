"""`perf stat -x`, with any separator.

Rows are matched by their grammar and not split, because nothing is quoted: with `-x,` a decimal comma or a raw event
such as `cpu/event=0x76,umask=0/` holds the separator too.
"""

import csv
import math
import re
from functools import lru_cache
from itertools import pairwise

from perfkit.tables.collectors import common as numbers
from perfkit.tables.collectors.perf import common
from perfkit.tables.columns.events import quantity_of
from perfkit.tables.formats.cells import looks_numeric
from perfkit.tables.parts import File, Run
from perfkit.tables.table import ReadOptions

_PERF_EVENT = re.compile(
    r"(task|cpu)-clock|duration_time|.*-(faults|switches|migrations|misses|loads)|\w+/.+/|r[\da-f]{3,}"
)
_GROUPED = re.compile(r"[1-9]\d{0,2}([,.'’ \u202f])\d{3}(?:\1\d{3})*(?:(?!\1)[.,]\d+)?")
_METRIC_FROM = 5
_EDGE = 100  # lines at each end of a file in which to look for a first row


@lru_cache(maxsize=32)
def _grammar(separator: str) -> re.Pattern[str]:
    s = re.escape(separator)
    thread, unit = f"{common.THREAD}|{common.ANY_THREAD.format(excluded=s)}", f"(?:{common.UNIT})?"
    decimal = r"\d+(?:[.,]\d+)?"
    spread = rf"(?:{s}{decimal}%)?"
    return re.compile(
        rf"(?:(?P<time>\d+\.\d{{9}}){s}|summary{s})?(?:(?P<socket>{common.SOCKET}){s}\d+{s}|(?P<thread>{thread}){s})?"
        rf"(?P<value>{common.MISSING}|{decimal}(?:[eE]\+?\d+)?){s}(?:(?P<unit>[A-Za-z]{{0,8}}){s})?"
        rf"(?P<event>[\w-]+/[^/]*/[A-Za-z]*|[A-Za-z][\w.:=-]*?){unit}(?:{s}(?:/|[A-Za-z/][\w/.-]+)(?={s}\d))??{spread}"
        rf"(?:{s}(?P<enabled>\d+){s}(?P<share>\d{{1,3}}(?:\.\d\d?|,\d\d)?){spread}"
        rf"(?:{s}(?P<metric>{decimal})?(?:{s}(?P<about>.*))?)?)?"
    )


def _match(line: str, separator: str) -> re.Match[str] | None:
    if len(line) >= 1000:
        return None
    grammar = _grammar(separator)
    if separator in (",", ";", "\t") and ('"' in line or separator != ","):
        line = _ungrouped(line, separator)
    return grammar.fullmatch(line.replace('"', "").strip(" "))


def _ungrouped(line: str, separator: str) -> str:
    """A spreadsheet saves counts with their digits grouped. Only perf's metric, late in the row, has three decimals."""
    cells = next(csv.reader([line], delimiter=separator), [])
    for at, (cell, following) in enumerate(pairwise(cells)):
        is_metric = at >= _METRIC_FROM and any(map(str.isalpha, following))
        if (grouped := _GROUPED.fullmatch(cell)) and not is_metric:
            cells[at] = cell.replace(grouped[1], "")
    return separator.join(cells)


def _is_perf(row: re.Match[str]) -> bool:
    known = quantity_of(row["event"]) or _PERF_EVENT.match(row["event"])
    if row["share"] is None:  # perf before 4.1
        return bool(known) and row["unit"] is not None
    return row["unit"] is not None and (bool(known) or (row["unit"] == "" and len(row["share"]) > 3))


def _separator(text: str) -> str | None:
    """The separator under which some line is a perf row, unless a header shows that this is somebody's table."""
    head = text[:50_000].split("\n")[:_EDGE]
    lines = head + text[-50_000:].split("\n")[-_EDGE:]
    seen = (found[1] for line in lines if (found := re.search(r"\d([^\d.]{1,3})\d{1,3}[.,]\d\d\1", line[:1000])))
    for separator in list(dict.fromkeys([",", ";", "\t", "|", *seen]))[:8]:
        for index, line in enumerate(lines):
            if separator in line and (row := _match(line, separator)) and _is_perf(row):
                above = [cell.strip() for cell in lines[index - 1].split(separator)] if index else []
                headed = len(above) == line.count(separator) + 1 and all(above) and not any(map(looks_numeric, above))
                perfs_own = row["share"] and headed and re.search("(?i)value|count|time|interval", above[0])
                return None if headed and not perfs_own else separator
    return None


def read(file: File, options: ReadOptions) -> list[Run] | None:
    separator = _separator(file.text)
    if separator is None:
        return None
    lines = file.numbered_lines()
    rows = [(number, row) for number, line in lines if (row := _match(line, separator))]
    if any(row["share"] for _, row in rows):
        rows = [(number, row) for number, row in rows if row["share"] or row["value"].startswith("<")]
    counts = [
        _count(number, row)
        for number, row in rows
        if row["unit"] is not None and not row[0].lstrip().startswith("summary")
    ]
    last = file.text.rstrip().rpartition("\n")[2]
    if not file.text.endswith("\n") and last[:1].isdigit() and separator in last and rows and rows[-1][1][0] != last:
        file.note_loss("The last line is cut short, so it was left out.")
    return common.runs_from_stream(file, counts) if counts else None


def _count(line: int, row: re.Match[str]) -> common.Count:
    count = common.Count(line, row["event"], numbers.number(row["value"]), row["unit"])
    count.place = row["socket"] or row["thread"] or ""
    count.counted_on(row["pmu"])
    if row["time"]:
        count.time = float(row["time"])
    if row["share"]:
        count.share, count.enabled_ns = numbers.number(row["share"]), float(row["enabled"])
    # In a comma locale perf cuts its metric at the comma, and "1" CPU may have been anything up to 2.
    cut_short = "," in (row["share"] or "") and (row["metric"] or "").isdigit()
    if "utilized" in (row["about"] or "") and not cut_short and not math.isnan(metric := numbers.number(row["metric"])):
        count.cpus_utilized = metric
    return count
