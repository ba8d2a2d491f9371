"""`perf stat -j`: one flat object per line.

Pairs are picked out by pattern, because perf writes JSON that is not valid in a comma locale, and in some versions
whenever a metric is missing.
"""

import math
import re

from perfkit.errors import PerfkitError
from perfkit.tables.collectors import common as numbers
from perfkit.tables.collectors.perf import common
from perfkit.tables.parts import File, Run
from perfkit.tables.table import ReadOptions

_PAIR = re.compile(r'"([\w-]{1,30})"\s*:\s*(?:"([^"]*)"|(-?\d+(?:[.,]\d+)?(?:[eE][-+]?\d+)?))')
_PLACES = ("cpu", "core", "cache", "cluster", "die", "socket", "node", "thread")


def read(file: File, options: ReadOptions) -> list[Run] | None:
    text = file.text
    if '"counter-value"' not in text or not re.search(r'"counter-value"\s*:', text):
        return None
    counts = []
    line, position = 1, 0
    for found in re.finditer(r"\{[^{}]*", text):
        line, position = line + text.count("\n", position, found.start()), found.start()
        fields = {key: quoted or bare for key, quoted, bare in _PAIR.findall(found[0])}
        if fields.get("event") and "counter-value" in fields:
            counts.append(count := _count(line, fields))
            unit = re.search(rf"{common.UNIT}$", count.event)
            if unit:
                count.event = count.event[: unit.start()]
                count.counted_on(unit["pmu"])
        elif "counter-value" in found[0]:
            file.note_loss(f"Line {line} names no event, so it was left out.")
    if not counts:
        raise PerfkitError(f"{file.name} is perf stat output with no complete count.", "Check that the run finished.")
    return common.runs_from_stream(file, counts)


def _count(line: int, fields: dict[str, str]) -> common.Count:
    def number(*keys: str) -> float | None:
        values = (numbers.number(fields.get(key)) for key in keys)
        return next((value for value in values if not math.isnan(value)), None)

    share = number("pcnt-running")
    place = next((key for key in _PLACES if key in fields), "")
    return common.Count(
        line,
        fields["event"].replace("\\/", "/"),
        numbers.number(fields["counter-value"]),
        fields.get("unit", ""),
        100 if share is None else share,
        number("event-runtime", "runtime"),
        number("metric-value") if "utilized" in fields.get("metric-unit", "") else None,
        number("interval", "timestamp"),
        ("CPU" if place == "cpu" else "") + fields.get(place, ""),
    )
