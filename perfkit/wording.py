"""Small helpers for putting computed results into sentences."""

import math
import re
from collections.abc import Iterable, Sequence
from urllib.parse import urlsplit

WHOLE_FROM = 19.95  # an error this large is shown with no decimal
_OPTION = r"--[a-z][a-z-]*(?: [A-Z][\w=]*| apart)?"
_OPTIONS = rf"{_OPTION}(?:(?:,| or) {_OPTION})*"
_FOR_A_TERMINAL = re.compile(rf",? or with (?:--[^()]*(?=\))|{_OPTIONS})| \((?:or with )?{_OPTIONS}\)")


def without_options(remedy: str) -> str:
    """A remedy as a page shows it: less "or with --ignore" and "(--features)", which stand beside a control's name."""
    return _FOR_A_TERMINAL.sub("", remedy)


def listing(names: Iterable[object], most: int = 5) -> str:
    """Join names for a sentence: "a, b and c", or "a, b and 7 more"."""
    items = [str(name) for name in names]
    if len(items) > most + 1:
        items = [*items[:most], f"{len(items) - most:,} more"]
    return " and ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))


def first_places(named: Sequence[str], total: int) -> str:
    """Join the first few of `total` places, which hold commas of their own: "a.csv, line 2; b.txt; and 7 more"."""
    more = f"; and {total - len(named):,} more" if total > len(named) else ""
    return "; ".join(named) + more


def count(number: int, noun: str, plural: str | None = None) -> str:
    """Count a noun: "1 run", "2,160 runs". An irregular one needs its `plural`."""
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def span(low: int, high: int) -> str:
    """A range of counts: "38 to 40", or "40"."""
    return f"{low:,}" if low == high else f"{low:,} to {high:,}"


def percent(value: float) -> str:
    """An error, with no more digits than it deserves: "4.6%", "32%", "7,600%"."""
    if abs(value) >= 1e6:
        return "over 1,000,000%"
    return f"{value:.1f}%" if abs(value) < WHOLE_FROM else f"{value:,.0f}%"


def points(change: float) -> str:
    """The size of a change in error: "4.6 points", "36 points"."""
    size = abs(change)
    return f"{size:.1f} points" if size < WHOLE_FROM else f"{size:,.0f} points"


def cell(value: object) -> str:
    """A value in a printed table: three figures, or a whole number from 1,000 up. What is missing is empty."""
    if not isinstance(value, float):
        return "" if value is None else str(value)
    if math.isnan(value):
        return ""
    return f"{value:,.0f}" if 999.5 <= abs(value) < 1e15 else f"{value:z.3g}"


def file_stem(title: str) -> str:
    """A title as a file name that any system and LaTeX accept: "h2-skew-of-each-feature"."""
    return "-".join(re.findall("[a-z0-9]{1,20}", title.lower())[:9])


def error_change(before: float, after: float) -> str:
    """What something does: "takes the error from 12.4% to 9.9%", or "leaves the error at 9.9%"."""
    old, new = percent(before), percent(after)
    return f"leaves the error at {new}" if old == new else f"takes the error from {old} to {new}"


def p_value(p: float) -> str:
    """The sign-flip test draws too few samples to measure anything smaller than 0.001."""
    return "p < 0.001" if p < 0.001 else f"p = {p:.2g}"


def encodable(text: str) -> str:
    """With ? for half a character, which a file name or a JSON escape can hold, and Arrow and SQLite refuse."""
    return text.encode(errors="replace").decode()


# Web addresses that an operator types.


def is_web_address(text: str) -> bool:
    try:
        parts = urlsplit(text)
        return parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:
        return False
