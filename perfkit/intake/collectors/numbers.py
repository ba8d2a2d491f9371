"""Numbers as collectors print them."""

import math


def number(text: str | None) -> float:
    """A number with no digit grouping and either decimal mark, or NaN."""
    try:
        value = float((text or "").replace(",", "."))
    except ValueError:
        return math.nan
    return value if math.isfinite(value) else math.nan
