"""Units of time, frequency, power and energy, in headers and in cells."""

import re
from dataclasses import dataclass
from typing import Literal

from perfkit.tables.columns.words import Tokens, tokenise


@dataclass(frozen=True)
class Unit:
    kind: Literal["time", "frequency", "power", "energy"]
    factor: float  # to seconds, Hz, watts or joules


_TIMES = {
    "ns nsec nsecs nanos nanosecond nanoseconds": 1e-9,
    "us μs usec usecs micros microsecond microseconds": 1e-6,
    "ms msec msecs millis millisecond milliseconds": 1e-3,
    "s sec secs second seconds": 1.0,
    "min mins minute minutes": 60.0,
    "h hr hrs hour hours": 3600.0,
}
UNITS = {word: Unit("time", factor) for words, factor in _TIMES.items() for word in words.split()} | {
    word: Unit("frequency", factor) for word, factor in {"hz": 1.0, "khz": 1e3, "mhz": 1e6, "ghz": 1e9}.items()
}
# Apart from UNITS, because a bare w or j is seldom a unit. Names lose their case, so mw and mj are milli.
_POWERS = {"uw μw microwatts": 1e-6, "mw milliwatts": 1e-3, "w watt watts": 1.0, "kw kilowatts": 1e3}
_ENERGIES = {
    "nj": 1e-9,
    "uj μj microjoules": 1e-6,
    "mj millijoules": 1e-3,
    "j joule joules": 1.0,
    "kj kilojoules": 1e3,
    "wh": 3600.0,
    "kwh": 3.6e6,
}
ELECTRICAL_UNITS = {word: Unit("power", factor) for words, factor in _POWERS.items() for word in words.split()} | {
    word: Unit("energy", factor) for words, factor in _ENERGIES.items() for word in words.split()
}
PERF_CLOCK = UNITS["ms"]
# perf's own time events, as it spells them, in the units that perfkit writes them.
_PERF_EVENTS = {"task-clock": PERF_CLOCK, "cpu-clock": PERF_CLOCK, "duration_time": UNITS["ns"]}
_CLOCK = re.compile(r"(?:(\d{1,6})(?:-| days?,? ))?(?:(\d{1,9}):)?(\d{1,9}):([0-5]\d(?:[.,]\d+)?)", re.ASCII)


def rescaled(number: float, factor: float) -> float:
    """The value times the factor, without the noise in the last digits that a file would show: 1100 × 0.001 is 1.1."""
    return float(f"{number * factor:.15g}")


def perf_unit(name: str) -> Unit | None:
    """The unit of one of perf's time events, with or without a modifier such as `:u`."""
    return _PERF_EVENTS.get(name.casefold().strip().partition(":")[0])


def stated_unit(tokens: Tokens, *, speaks_of_time: bool) -> Unit | None:
    """The unit that a header states, as in `time (ms)`, `runtimeMs` or `Freq (MHz) C0`. A rate has none."""
    words = tokens.words
    if not words or ("per second" in tokens.text and not speaks_of_time):
        return None
    for word in tokens.bracketed:
        if word in UNITS:
            return UNITS[word]
    for word in words:
        if word in UNITS and UNITS[word].kind == "frequency":
            return UNITS[word]
    last = words[-1]
    if last not in UNITS or "per" in words[-2:]:
        return None
    if last == "min":  # `time_min` is as often a minimum
        return None
    if words == ("wall", "h"):  # passes are often lettered, so this is pass H and not hours
        return None
    # Short endings are common in event names (LS_RD_BLK_S), so they need a word for time beside them.
    if len(last) > 2 or last == "ms" or speaks_of_time:
        return UNITS[last]
    return None


def electrical_unit(tokens: Tokens, *, speaks_of_it: bool) -> Unit | None:
    """The unit of power or energy that a header states, as in `PKG [W]` or `energy_uj`."""
    if "per" in tokens.words[-2:]:
        return None
    stated = [*tokens.bracketed, *tokens.words[-1:]] if speaks_of_it else tokens.bracketed
    return next((ELECTRICAL_UNITS[word] for word in stated if word in ELECTRICAL_UNITS), None)


def clock_unit(typical: float) -> Unit:
    """Processor clocks lie between 10 MHz and 10 GHz, so their size gives their unit away."""
    for word in ("hz", "khz", "mhz"):
        if typical * UNITS[word].factor >= 1e7:
            return UNITS[word]
    return UNITS["ghz"]


def timestamp_unit(latest: float) -> Unit:
    """Times since 1970 give their unit away by their size."""
    for word, least in (("ns", 1e17), ("us", 1e14), ("ms", 1e11)):
        if latest > least:
            return UNITS[word]
    return UNITS["s"]


def clock_seconds(text: str) -> float | None:
    """Seconds in `D-HH:MM:SS`, `H:MM:SS` or `MM:SS.mmm`."""
    found = _CLOCK.fullmatch(text.strip())
    if not found:
        return None
    days, hours, minutes, seconds = (float((part or "0").replace(",", ".")) for part in found.groups())
    return round(days * 86400 + hours * 3600 + minutes * 60 + seconds, 9)


# Units of power and energy in a header.


def watts(name: str) -> float:
    """What 1 in this column is worth if it is taken as a power."""
    return _factor(name, "power")


def joules(name: str) -> float:
    """What 1 in this column is worth if it is taken as an energy."""
    return _factor(name, "energy")


def _factor(name: str, kind: str) -> float:
    units = [ELECTRICAL_UNITS[word] for word in tokenise(name).words if word in ELECTRICAL_UNITS]
    return next((unit.factor for unit in units if unit.kind == kind), 1.0)
