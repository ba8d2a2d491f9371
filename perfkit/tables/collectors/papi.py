"""The JSON that PAPI's high-level API writes, one file per rank, in its old and new layouts."""

import json
import math
from collections.abc import Iterable
from typing import Any

from perfkit.errors import PerfkitError
from perfkit.tables.collectors.common import number, plain
from perfkit.tables.columns.events import quantity_of
from perfkit.tables.columns.words import spelling
from perfkit.tables.parts import File, Run
from perfkit.tables.table import ReadOptions

# `cycles` here is a timer that ticks at a fixed rate. It is not PAPI_TOT_CYC.
_NOT_EVENTS = {"name", "parent_region_id", "region_count", "cycles", "real_time_nsec"}
_CPU_TIME = "perf::TASK-CLOCK"


def read(file: File, options: ReadOptions) -> list[Run] | None:
    text = file.text
    start = text.find("{", 0, 100_000)
    if start < 0 or not any(key in text for key in ('"papi_version"', '"cpu in mhz"', '"regions"')):
        return None
    if '"threads"' not in text and '"papi_version"' not in text:
        return None
    try:
        document, _ = json.JSONDecoder().raw_decode(text, start)
        return [_run(file, document)]
    except json.JSONDecodeError as error:
        cause = f"{file.name}, line {error.lineno}: this PAPI file is cut short or is not valid JSON."
    except (KeyError, TypeError, AttributeError, ValueError, OverflowError, RecursionError):
        cause = f"{file.name} looks like PAPI output, but holds no regions with counts."
    raise PerfkitError(cause, "Check that the program ended every region and finished normally.")


def _run(file: File, document: Any) -> Run:
    definitions = document.get("event_definitions") or {}
    levels = {
        event
        for event, about in definitions.items()
        if isinstance(about, dict) and spelling(plain(about.get("type", "delta"))) != "delta"
    }
    threads = [regions for thread in _members(document["threads"]) if (regions := _outermost(file, thread["regions"]))]
    regions = [region for regions in threads for region in regions]
    events = dict.fromkeys(event for region in regions for event in region if event not in _NOT_EVENTS)
    if not events:
        raise ValueError("no events")
    counts = {event: _total(regions, event) / (len(regions) if event in levels else 1) for event in events}
    if levels & set(events):
        file.notes.append("PAPI's instantaneous and averaged events are readings, not counts, so they were averaged.")
    if all(event.startswith("perf::") and not quantity_of(event) for event in events):
        file.notes.append(
            "PAPI recorded no hardware counter that perfkit knows. It drops events that the machine cannot count: "
            "check PAPI_EVENTS with papi_avail."
        )
    run = Run(0, None, counts, cores=len(threads), one_rank=True, readings=frozenset(levels))
    if _CPU_TIME in counts:
        run.cpu_time = counts.pop(_CPU_TIME) / 1e9
    wall, busiest = (max(_total(thread, key) for thread in threads) / 1e9 for key in ("real_time_nsec", _CPU_TIME))
    if wall > 0:
        run.wall = wall
        file.notes.append(
            "PAPI's wall time and counts cover only the instrumented regions, in the threads that mark them."
        )
    elif busiest > 0:
        run.wall, run.estimated = busiest, True
        file.notes.append("This version of PAPI records no wall time, so the busiest thread's CPU time stands in.")
    else:
        file.notes.append("This version of PAPI records no wall time. Add perf::TASK-CLOCK to PAPI_EVENTS.")
    return run


def _members(collection: Any) -> list[Any]:
    return list(collection.values() if isinstance(collection, dict) else collection)


def _outermost(file: File, regions: Any) -> list[dict[str, Any]]:
    """A region's counts include those of the regions inside it, so only the outermost can be added."""
    if isinstance(regions, dict):
        return [region for region in regions.values() if str(region.get("parent_region_id", -1)) == "-1"]
    found = [values for entry in regions for values in entry.values()]
    if len(found) > 1:
        file.notes.append(
            "This version of PAPI does not record nesting. Its regions were added, which counts a nested one twice."
        )
    return found


def _total(regions: Iterable[dict[str, Any]], event: str) -> float:
    total = 0.0
    for region in regions:
        value = region.get(event, math.nan)
        if isinstance(value, dict):  # the other members are readings part of the way through
            value = value.get("region_value", value.get("total"))
        total += number(str(value))
    return total
