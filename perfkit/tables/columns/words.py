"""The words of a name, and finding a named thing by them."""

import difflib
import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache

from perfkit.errors import PerfkitError
from perfkit.wording import listing

_WORD = re.compile(r"[^\W_]+")
# kernel|Time, CPU|Time and l2|Misses, but not MHz, CPUs or 0x1B.
_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})|(?<=[0-9])(?=[A-Z][a-z])")
# Symbols whose capital starts no new word: kHz, MiB, mW, mSec, GFlops.
_SYMBOL = re.compile(r"khz|[kmgt]i?b(p?s|ytes?)?|kwh|[kmu][wjva]|[mnu](s|secs?)|[kmgt](flops?|ops)", re.IGNORECASE)
_SLASH_SECOND = re.compile(r"/\s*(?:s|sec|second)(?![^\W_])", re.IGNORECASE)
# MLUPS/W and misses/kinstr. But in power/W the slash gives the unit, and in cpu/cycles it names an event.
_SLASH_PER = re.compile(
    r"(?<!power)(?<!energy)(?<!cpu)/(?=(?:w|watt|j|joule|day|hour|cycle|clk|1?k?inst\w*|byte|flop|op|step|iter\w*)[)\]]?$)",
    re.IGNORECASE,
)
_BRACKETED = re.compile(r"[(\[]\s*(?:in )?(\w+)\s*[)\]]")


@dataclass(frozen=True)
class Tokens:
    words: tuple[str, ...]  # in lower case
    bracketed: tuple[str, ...]  # the words that stand alone in brackets, as units do

    @property
    def text(self) -> str:
        return " ".join(self.words)


@lru_cache(maxsize=8192)
def tokenise(name: str) -> Tokens:
    """`CPU(4) avgFreq [MHz]` has the words cpu, 4, avg, freq and mhz. `%` is pct, and `/s` is per second."""
    spelt_out = _SLASH_SECOND.sub(" per second ", name).replace("%", " pct ")
    spelt_out = _SLASH_PER.sub(" per ", spelt_out)
    found: list[str] = []
    for chunk in _WORD.findall(spelt_out):
        for word in _split_humps(chunk):
            per_second = found[-1:] == ["per"] and word in ("s", "sec")
            found.append("second" if per_second else word)
    return Tokens(tuple(found), tuple(_BRACKETED.findall(name.casefold())))


def words(name: str) -> str:
    """The name as lower-case words with single spaces."""
    return tokenise(name).text


def spelling(name: str) -> str:
    """What is left of a name without its letter case, spaces and joining marks. Other signs still tell names apart."""
    return re.sub(r"[\s_.:\-]+", "", name).casefold()


def _split_humps(chunk: str) -> list[str]:
    pieces: list[str] = []
    for piece in _HUMP.split(chunk):
        if pieces and _SYMBOL.fullmatch(pieces[-1] + piece):
            pieces[-1] += piece
        else:
            pieces.append(piece)
    return [piece.casefold() for piece in pieces]


def find(wanted: str, names: Iterable[str], kind: str, source: str) -> str:
    """The name that the user means: the exact one, or else the only one that differs in case or spacing alone."""
    known = list(names)
    alike = [wanted] if wanted in known else [name for name in known if spelling(name) == spelling(wanted)]
    if len(alike) == 1:
        return alike[0]
    close = alike or difflib.get_close_matches(wanted, known) or known
    raise PerfkitError(f"{source} has no {kind} named “{wanted}”.", f"Use one that it has, such as {listing(close)}.")
