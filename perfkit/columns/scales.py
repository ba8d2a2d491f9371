"""Units that differ only in scale, such as kJ and J or usecond and ms, so that values in them can share a column."""

import re
from functools import lru_cache
from typing import NamedTuple

from perfkit.columns.meanings import meaning
from perfkit.columns.tokens import tokenise, words
from perfkit.columns.units import ELECTRICAL_UNITS, UNITS

SECONDS, HERTZ = "s", "Hz"
_BASE_OF_KIND = {"time": SECONDS, "frequency": HERTZ, "power": "W", "energy": "J"}
_PREFIXES = {"": 1.0, "n": 1e-9, "u": 1e-6, "µ": 1e-6, "μ": 1e-6, "m": 1e-3, "k": 1e3, "K": 1e3, "M": 1e6, "G": 1e9}
_PREFIXES |= {"T": 1e12, "Ki": 2.0**10, "Mi": 2.0**20, "Gi": 2.0**30, "Ti": 2.0**40}
_BASES = {"B": "byte", "byte": "byte", "bytes": "byte", "Bytes": "byte", "second": SECONDS, "W": "W", "watts": "W"}
_BASES |= {"J": "J", "joules": "J", "Joules": "J", "V": "V", "cycle": "cycle", "cycles": "cycle", "inst": "inst"}
_AT_THE_END = re.compile(r"(.+?)(?:\s*[(\[]\s*([^()\[\]]+?)\s*[)\]]|[ _]([^\W_]+))")


class Scale(NamedTuple):
    base: str
    factor: float  # to the base


@lru_cache(maxsize=1024)
def scale_of(unit: str) -> Scale | None:
    """`Gbyte/second` is 1e9 byte/s. None for a unit that has no other scales, or for any other text."""
    above, slash, below = (part.strip() for part in unit.partition("/"))
    if slash:
        top, bottom = scale_of(above), None if "/" in below else scale_of(below)
        if not top:
            return None
        return Scale(f"{top.base}/{bottom.base if bottom else below}", top.factor / (bottom.factor if bottom else 1))
    if known := UNITS.get(above.casefold()):
        return Scale(_BASE_OF_KIND[known.kind], known.factor)
    for prefix, factor in _PREFIXES.items():
        if above.startswith(prefix) and (base := _BASES.get(above.removeprefix(prefix))):
            return Scale(base, factor)
    if known := ELECTRICAL_UNITS.get(above.casefold()):  # last, as it cannot tell MW from mW
        return Scale(_BASE_OF_KIND[known.kind], known.factor)
    return None


def without_unit(name: str) -> tuple[str, Scale | None]:
    """The words of a header less its unit, and that unit: `Energy [kJ]` is energy, in 1000 J."""
    if unit := meaning(name).unit:
        rest = " ".join(
            word for word in tokenise(name).words if unit not in (UNITS.get(word), ELECTRICAL_UNITS.get(word))
        )
        return rest, Scale(_BASE_OF_KIND[unit.kind], unit.factor)
    found = _AT_THE_END.fullmatch(name)
    scale = scale_of(found[2] or found[3]) if found else None
    # A time that `meaning` did not see is none: `time_min` may be a minimum. Nor are `l1_cycles` and `wall_B` units.
    if found and scale and scale.base != SECONDS and (found[2] or scale.base in ("W", "J") or scale.factor != 1):
        return words(found[1]), scale
    return words(name), None
