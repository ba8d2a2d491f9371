"""Name -> meaning. This judges the name alone: roles and sweeps weigh it against the column's values."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from enum import StrEnum, auto
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from perfkit.arrays import Floats
from perfkit.tables.columns.events import quantity_of
from perfkit.tables.columns.units import (
    ELECTRICAL_UNITS,
    PERF_CLOCK,
    UNITS,
    Unit,
    electrical_unit,
    perf_unit,
    stated_unit,
    timestamp_unit,
)
from perfkit.tables.columns.vocabulary import Term, terms_in
from perfkit.tables.columns.words import tokenise, words


class Kind(StrEnum):
    """What a column most likely holds. A name has exactly one kind."""

    APPLICATION = auto()
    TIMESTAMP = auto()
    REPEAT = auto()
    IDENTIFIER = auto()  # tells rows apart: an index, a seed
    LABEL = auto()  # a host, a file, a comment
    SETTING = auto()
    CLOCK = auto()
    CORE_COUNT = auto()
    WALL_TIME = auto()
    PASS_TIME = auto()
    CPU_TIME = auto()
    OTHER_TIME = auto()  # of a part of the run
    POWER = auto()
    ELECTRICAL = auto()  # energy, voltage, current
    OUTCOME = auto()  # temperature, speedup, efficiency
    RATIO = auto()
    RATE = auto()
    COUNT = auto()
    UNKNOWN = auto()


TIMES = (Kind.WALL_TIME, Kind.PASS_TIME, Kind.CPU_TIME, Kind.OTHER_TIME)

# The first of these terms that a name says gives its kind: `power_cap` is a setting, and `miss_rate` a ratio.
_PRECEDENCE = {
    Term.APPLICATION: Kind.APPLICATION,
    Term.TIMESTAMP: Kind.TIMESTAMP,
    Term.REPEAT: Kind.REPEAT,
    Term.IDENTIFIER: Kind.IDENTIFIER,
    Term.LABEL: Kind.LABEL,
    Term.KNOB: Kind.SETTING,
    Term.PER_RANK: Kind.SETTING,
    Term.PER_NODE: Kind.SETTING,
    Term.PASS_TIME: Kind.PASS_TIME,
    Term.CPU_TIME: Kind.CPU_TIME,
    Term.WALL_TIME: Kind.WALL_TIME,
    Term.TIME: Kind.OTHER_TIME,
    Term.POWER: Kind.POWER,
    Term.ELECTRICAL: Kind.ELECTRICAL,
    Term.OUTCOME: Kind.OUTCOME,
    Term.SHARE_OF_PEAK: Kind.RATE,
    Term.RATIO: Kind.RATIO,
    Term.RATE: Kind.RATE,
    Term.COUNT: Kind.COUNT,
    Term.CPU_CLOCK: Kind.CLOCK,
    Term.CORES: Kind.CORE_COUNT,
    Term.WORKERS: Kind.CORE_COUNT,
    Term.FREQUENCY: Kind.SETTING,
    Term.SETTING: Kind.SETTING,
}


@dataclass(frozen=True)
class Meaning:
    kind: Kind
    unit: Unit | None  # of time, frequency, power or energy, where the name states one
    event: str | None  # the quantity in events.csv, such as "cycles"
    terms: Mapping[Term, int] = field(hash=False)  # all that the name says; a lower number is a surer match

    def says(self, *terms: Term) -> bool:
        """Whether the name says any of these."""
        return any(term in self.terms for term in terms)

    @property
    def is_time(self) -> bool:
        """Any measured time: of the run, of a pass, or of a part of it."""
        return self.kind in TIMES

    @property
    def holds_durations(self) -> bool:
        """Whether its cells are lengths of time, measured or set: `1:30` in `time_limit` is 90 seconds."""
        if self.unit:
            return self.unit.kind == "time"
        return self.is_time or self.says(Term.TIME_WORD, Term.PERIOD, Term.BARE_TIME)

    @property
    def is_cpu_time(self) -> bool:
        return self.holds_durations and self.says(Term.CPU_TIME, Term.PROCESSOR)

    @property
    def is_elapsed(self) -> bool:
        """Time on the wall: it adds up over samples, but not over threads that ran side by side."""
        if self.is_cpu_time or self.says(Term.TIMESTAMP, Term.START_OR_END, Term.LIMIT):
            return False
        return self.is_time or (self.holds_durations and self.says(Term.PERIOD, Term.BARE_TIME))

    @property
    def accumulates(self) -> bool:
        """Whether it surely speaks of events or energy, which pile up as a run goes on."""
        return self.event is not None or self.says(Term.EVENT, Term.STALL, Term.ENERGY)

    @property
    def is_frequency(self) -> bool:
        return self.unit.kind == "frequency" if self.unit else self.says(Term.FREQUENCY)

    @property
    def is_level(self) -> bool:
        """A reading or a ratio, which is averaged where a count is added."""
        if self.event:
            return self.says(Term.AVERAGE)
        if self.says(Term.ENERGY):
            return False
        return self.is_frequency or self.says(Term.LEVEL)

    @property
    def is_measured(self) -> bool:
        """Whether it comes out of a run, and so cannot say which run a row belongs to."""
        if self.accumulates or self.holds_durations or self.says(Term.SAMPLE_TIME):
            return True
        return self.is_level and not self.is_frequency

    @property
    def seconds(self) -> float:
        """What 1 in this column is worth if it is taken as a time."""
        if self.unit and self.unit.kind == "time":
            return self.unit.factor
        return PERF_CLOCK.factor if self.says(Term.PERF_CLOCK) else 1.0

    @property
    def hertz(self) -> float:
        """What 1 in this column is worth if it is taken as a frequency."""
        return self.unit.factor if self.unit and self.unit.kind == "frequency" else 1.0


@lru_cache(maxsize=8192)
def meaning(name: str) -> Meaning:
    """What a column's name says about its kind and unit."""
    tokens = tokenise(name)
    terms = terms_in(tokens)
    unit = perf_unit(name) or stated_unit(tokens, speaks_of_time=Term.UNIT_MAY_FOLLOW in terms)
    if unit is None and (unit := electrical_unit(tokens, speaks_of_it=Term.ELECTRICAL in terms)):
        terms = _with_terms_of(unit, terms)
    event = quantity_of(name)
    return Meaning(_kind(set(terms), unit, event), unit, event, terms)


def saying(term: Term, names: Iterable[str]) -> list[str]:
    """Those of the names that say it: the surest first, and otherwise in their order."""
    found = [name for name in names if meaning(name).says(term)]
    return sorted(found, key=lambda name: meaning(name).terms[term])


def _with_terms_of(unit: Unit, terms: dict[Term, int]) -> dict[Term, int]:
    """A unit settles whether it is power or energy, whatever the words say: `Power [J]` is an energy."""
    said_by_unit = terms_in(tokenise(unit.kind))
    others = {term: row for term, row in terms.items() if term not in (Term.POWER, Term.ENERGY)}
    return said_by_unit | others


def _kind(terms: set[Term], unit: Unit | None, event: str | None) -> Kind:
    if event:
        return Kind.COUNT
    if unit and unit.kind == "time" and Term.RATE not in terms:
        terms = terms | {Term.TIME}
    return next((kind for term, kind in _PRECEDENCE.items() if term in terms), Kind.UNKNOWN)


# What a column's values add to its name. Roles and folding ask the same questions here.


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


# Units that differ only in scale, such as kJ and J or usecond and ms, so that values in them can share a column.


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
        if not top and above.isalpha() and bottom and bottom.base == SECONDS:  # sector/us
            top = Scale(above, 1.0)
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
