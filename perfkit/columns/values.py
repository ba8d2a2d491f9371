"""What a column's values add to its name. Roles and folding ask the same questions here."""

import numpy as np

from perfkit.arrays import Floats
from perfkit.columns.meanings import Kind, Meaning
from perfkit.columns.units import timestamp_unit
from perfkit.columns.vocabulary import Term

UNIX_SECONDS = (1.0e9, 2.2e9)  # the years 2001 to 2039
LONGEST_CAMPAIGN = 1e8  # seconds: three years
SLACK = 1.02  # shares from multiplexed counters overshoot a little


def are_whole(values: Floats) -> bool:
    return bool((_present(values) % 1 == 0).all())


def holds_fractions(values: Floats) -> bool:
    """Between 0 and 1, and not just a flag."""
    return _within(values, 1) and not are_whole(values)


def holds_shares(named: Meaning, values: Floats) -> bool:
    """Whether a name that may be a count's or a share's, such as `DRAM_Active` or `L2CacheHit`, is a share's here."""
    if named.event or named.kind not in (Kind.COUNT, Kind.UNKNOWN):
        return False
    if named.says(Term.SHARE) and _within(values, 100):
        return named.kind is Kind.UNKNOWN or not are_whole(values)
    return named.kind is Kind.COUNT and not named.says(Term.TICKS) and holds_fractions(values)


def holds_unix_times(named: Meaning, values: Floats) -> bool:
    """Whether a column called `time`, `ts` or nothing telling holds moments, counted from 1970."""
    present = _present(values)
    may_be_moments = named.is_time or (named.kind is Kind.UNKNOWN and not named.says(Term.AMOUNT))
    if not may_be_moments or len(present) < 2:
        return False
    unit = named.unit or timestamp_unit(float(present.max()))
    first, last = present.min() * unit.factor, present.max() * unit.factor
    return bool(UNIX_SECONDS[0] < first < last < UNIX_SECONDS[1] and last - first < LONGEST_CAMPAIGN)


def _within(values: Floats, top: float) -> bool:
    present = _present(values)
    return bool(len(present) and present.min() >= top * (1 - SLACK) and present.max() <= top * SLACK)


def _present(values: Floats) -> Floats:
    return values[np.isfinite(values)]
