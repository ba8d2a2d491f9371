"""The size of a net: a number of hidden units, or one such number for each of several layers."""

from itertools import pairwise

from perfkit.errors import PerfkitError
from perfkit.wording import count

Hidden = int | tuple[int, ...]

MOST_LAYERS = 4
MOST_UNITS = 512  # in all layers together
HOW = f"Use 1 to {MOST_UNITS} units in all, in up to {MOST_LAYERS} layers, such as 8 or 64,32."


def widths(hidden: Hidden) -> tuple[int, ...]:
    return hidden if isinstance(hidden, tuple) else (hidden,)


def checked(hidden: Hidden) -> Hidden:
    """One layer is always a plain number, so that it has one key, one link and one JSON form."""
    layers = widths(hidden)
    if not 1 <= len(layers) <= MOST_LAYERS or min(layers) < 1 or sum(layers) > MOST_UNITS:
        raise PerfkitError(f"The setting hidden is {as_text(hidden)[:40] or 'empty'}.", HOW, option="hidden")
    return layers[0] if len(layers) == 1 else layers


def as_text(hidden: Hidden) -> str:
    return ",".join(map(str, widths(hidden)))


def read(text: str) -> Hidden:
    """From "8" or "64,32". Raises ValueError for anything else; the sizes are not checked yet."""
    return tuple(int(width) for width in text.split(","))


def units(hidden: Hidden) -> str:
    """For sentences: "8 units", or "64 + 32 units"."""
    return f"{' + '.join(map(str, hidden))} units" if isinstance(hidden, tuple) else count(hidden, "unit")


def weight_count(inputs: int, hidden: Hidden) -> int:
    """With the biases, for one output."""
    return sum((below + 1) * above for below, above in pairwise((inputs, *widths(hidden), 1)))
