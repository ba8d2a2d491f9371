"""Small helpers for sentences computed from data."""

from collections.abc import Iterable


def listing(names: Iterable[object], most: int = 5) -> str:
    """Join names for a sentence: "a, b and c", or "a, b and 7 more"."""
    items = [str(name) for name in names]
    if len(items) > most + 1:
        items = [*items[:most], f"{len(items) - most:,} more"]
    return " and ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))


def count(number: int, noun: str) -> str:
    """Count a regular noun: "1 run", "2,160 runs"."""
    return f"{number:,} {noun}" + ("" if number == 1 else "s")
