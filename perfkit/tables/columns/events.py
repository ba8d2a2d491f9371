"""Which counter names mean the same quantity. The names themselves are in events.csv.

A row's `column` is filled only where every tool counts the same thing on every CPU. Those events are renamed to it, so
that runs from different tools share a column. The other quantities serve to build ratios, and keep their own names.
So does a name marked `~`, which plays the part on its own hardware but is not counted in the same way."""

import csv
import re
from collections.abc import Sequence
from functools import cache
from importlib.resources import files

from perfkit.tables.columns.vocabulary import Term, words_say
from perfkit.tables.columns.words import spelling, tokenise

_MODIFIERS = re.compile(r"(.+):([ukhpPGHSDIWe]{1,4})")
_CPU_PMU = re.compile(r"(?:cpu|armv\d\w*)/([^/=,]+)/([a-zA-Z]{0,4})")


def bare_event(name: str) -> str:
    """An event without perf's decoration: `cpu/cycles/u` and `cycles:u` are both `cycles`.

    `cycles:k` stays as it is, because the kernel's share alone is another quantity.
    """
    name = name.strip()
    if wrapped := _CPU_PMU.fullmatch(name):
        name = f"{wrapped[1]}:{wrapped[2]}".rstrip(":")
    found = _MODIFIERS.fullmatch(name) or re.fullmatch(r"(.+):(U)", name)
    return found[1] if found and ("u" in found[2] or not {"k", "h"} & set(found[2])) else name


def quantity_of(column_name: str) -> str | None:
    """The quantity that a column counts, such as "cycles", or None for a name that is not a known event."""
    return _quantity(_key(column_name)) or _quantity(_key_of_summary(column_name))


def is_event_itself(column_name: str) -> bool:
    """Whether the name is a known event with nothing added: `cycles`, but not `avg_cycles`."""
    return _quantity(_key(column_name)) is not None


def label_of(quantity: str) -> str:
    """A quantity's name for readers."""
    return _rows()[quantity]["label"]


def common_name(event: str) -> str:
    """The column that an event shares with other tools, or else its own name."""
    quantity = _quantities().get(_key(event))
    return (_rows()[quantity]["column"] if quantity else "") or event


def _quantity(key: str) -> str | None:
    return _quantities().get(key) or _quantities().get(f"~{key}")


def _key_of_summary(name: str) -> str:
    """The event in `avg_PAPI_TOT_CYC` or `cache-misses (total)`."""
    words = tokenise(name).words
    if words and words_say(words[0], Term.WHOLE_RUN):
        return "".join(words[1:])
    if words and words_say(words[-1], Term.WHOLE_RUN):
        return "".join(words[:-1])
    return ""


def _key(name: str) -> str:
    return spelling(bare_event(name).removeprefix("perf::"))


@cache
def _rows() -> dict[str, dict[str, str]]:
    lines = files("perfkit.tables.columns").joinpath("events.csv").read_text(encoding="utf-8").splitlines()
    return {row["quantity"]: row for row in csv.DictReader(lines)}


@cache
def _quantities() -> dict[str, str]:
    return {
        spelling(name): quantity
        for quantity, row in _rows().items()
        for name in f"{row['column']} {row['names']}".split()
    }


# What to ask perf, PAPI or LIKWID for, to count what a column holds.
#
# tool_names.csv gives each tool's name for the quantities of events.csv. LIKWID's names depend on the processor's
# maker, and one that only a fixed register can count carries that register.


MAKERS = ("Intel", "AMD", "Arm")
# A vendor's event (mem_load_retired.l3_miss), one given by its unit (cpu/event=0x3c/), or a raw code (r01c2).
_PERF_EVENT = re.compile(r"[a-z][a-z0-9]*(_[a-z0-9]+)+\.[a-z0-9_]+|[a-z]\w*/[\w=,.-]+/[a-zA-Z]*|r[0-9a-f]{3,16}")
# A preset, or a native event with its mask (L2_RQSTS:MISS).
_PAPI_EVENT = re.compile(r"PAPI_[A-Z0-9]+_[A-Z]{2,3}|[A-Z][A-Z0-9_]+(:[A-Z][A-Z0-9_]+)+")


def perf_name(column: str) -> str | None:
    """perf's name for the event. None where perfkit does not know one."""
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
    return max(
        MAKERS, key=lambda maker: sum(row[maker].partition(":")[0] in names for row in _tool_name_rows().values())
    )


def _listed(column: str, tool: str) -> str | None:
    row = _tool_name_rows().get(quantity_of(column) or "", {})
    return row.get(tool) or None


@cache
def _tool_name_rows() -> dict[str, dict[str, str]]:
    lines = files("perfkit.tables.columns").joinpath("tool_names.csv").read_text(encoding="utf-8").splitlines()
    return {row["quantity"]: row for row in csv.DictReader(lines)}
