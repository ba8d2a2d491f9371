"""Units of time and frequency, in headers and in cells."""

import re
from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Unit:
    kind: Literal["time", "frequency"]
    factor: float  # to seconds, or to Hz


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
_TIME_WORD = re.compile(r"time|elapsed|duration|wall|latency|cpu|^t[\W_]")
# perf's own time events, in the units that perfkit writes them.
_EVENTS = {"task-clock": UNITS["ms"], "cpu-clock": UNITS["ms"], "duration_time": UNITS["ns"]}
_CLOCK = re.compile(r"(?:(\d{1,6})(?:-| days?,? ))?(?:(\d{1,9}):)?(\d{1,9}):([0-5]\d(?:[.,]\d+)?)", re.ASCII)


def unit_of(column_name: str) -> Unit | None:
    """The unit that a header states, as in `time (ms)`, `runtime_ms` or `Freq (MHz) C0`. A rate has none."""
    name = re.sub(r"(?<=[a-z]{2})(?=[A-Z])", " ", column_name).casefold().strip()
    if name.partition(":")[0] in _EVENTS:
        return _EVENTS[name.partition(":")[0]]
    if re.search(r"(?:/|(?<![a-z])per[\W_]*)\s*(?:s|sec|second)\b", name) and not _TIME_WORD.search(name):
        return None
    for inside in re.findall(r"[(\[]\s*(?:in )?(\w+)\s*[)\]]", name):
        if inside in UNITS:
            return UNITS[inside]
    words = re.findall(r"[^\W_]+", name)
    for word in words:
        if word in UNITS and UNITS[word].kind == "frequency":
            return UNITS[word]
    if not words or words[-1] not in UNITS or "per" in words[-2:]:
        return None
    last = words[-1]
    if last == "min":  # `time_min` is as often a minimum
        return None
    if len(words) == 2 and words[0] == "wall" and last != "s" and len(last) == 1:  # `wall_H` is pass H
        return None
    # Short endings are common in event names (LS_RD_BLK_S), so they need a word for time beside them.
    return UNITS[last] if len(last) > 2 or last == "ms" or _TIME_WORD.search(name) else None


def clock_seconds(text: str) -> float | None:
    """Seconds in `D-HH:MM:SS`, `H:MM:SS` or `MM:SS.mmm`."""
    found = _CLOCK.fullmatch(text.strip())
    if not found:
        return None
    days, hours, minutes, seconds = (float((part or "0").replace(",", ".")) for part in found.groups())
    return round(days * 86400 + hours * 3600 + minutes * 60 + seconds, 9)
