"""Which counter names mean the same quantity. The names themselves are in events.csv.

A row's `column` is filled only where every tool counts the same thing on every CPU. Those events are renamed to it, so
that runs from different tools share a column. The other quantities serve to build ratios, and keep their own names.
So does a name marked `~`, which plays the part on its own hardware but is not counted in the same way.
"""

import csv
import re
from functools import cache
from importlib.resources import files

from perfkit.columns.tokens import spelling, tokenise
from perfkit.columns.vocabulary import Term, words_say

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
    lines = files("perfkit.columns").joinpath("events.csv").read_text(encoding="utf-8").splitlines()
    return {row["quantity"]: row for row in csv.DictReader(lines)}


@cache
def _quantities() -> dict[str, str]:
    return {
        spelling(name): quantity
        for quantity, row in _rows().items()
        for name in f"{row['column']} {row['names']}".split()
    }
