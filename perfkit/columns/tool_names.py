"""What to ask perf, PAPI or LIKWID for, to count what a column holds.

tool_names.csv gives each tool's name for the quantities of events.csv. LIKWID's names depend on the processor's maker,
and one that only a fixed register can count carries that register.
"""

import csv
import re
from collections.abc import Sequence
from functools import cache
from importlib.resources import files

from perfkit.columns.events import bare_event, quantity_of

MAKERS = ("Intel", "AMD", "Arm")
# A vendor's event (mem_load_retired.l3_miss), one given by its unit (cpu/event=0x3c/), or a raw code (r01c2).
_PERF_EVENT = re.compile(r"[a-z][a-z0-9]*(_[a-z0-9]+)+\.[a-z0-9_]+|[a-z]\w*/[\w=,.-]+/[a-zA-Z]*|r[0-9a-f]{3,16}")
# A preset, or a native event with its mask (L2_RQSTS:MISS).
_PAPI_EVENT = re.compile(r"PAPI_[A-Z0-9]+_[A-Z]{2,3}|[A-Z][A-Z0-9_]+(:[A-Z][A-Z0-9_]+)+")


def perf_name(column: str) -> str | None:
    """None where perfkit does not know one, as for the other tools."""
    if _PERF_EVENT.fullmatch(column):
        return column
    return _listed(column, "perf")


def papi_name(column: str) -> str | None:
    if _PAPI_EVENT.fullmatch(column):
        return column
    return _listed(column, "PAPI")


def likwid_name(column: str, maker: str) -> str | None:
    return _listed(column, maker)


def likely_maker(columns: Sequence[str]) -> str:
    """The maker whose own names a table uses most. With none of them, the first."""
    names = {bare_event(column) for column in columns}
    return max(MAKERS, key=lambda maker: sum(row[maker].partition(":")[0] in names for row in _rows().values()))


def _listed(column: str, tool: str) -> str | None:
    row = _rows().get(quantity_of(column) or "", {})
    return row.get(tool) or None


@cache
def _rows() -> dict[str, dict[str, str]]:
    lines = files("perfkit.columns").joinpath("tool_names.csv").read_text(encoding="utf-8").splitlines()
    return {row["quantity"]: row for row in csv.DictReader(lines)}
