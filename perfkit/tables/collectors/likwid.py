"""likwid-perfctr and likwid-mpirun, as tables or with -O. A marker region is a run of its own."""

import math
import re
from collections import Counter
from dataclasses import dataclass, field

from perfkit.errors import PerfkitError
from perfkit.tables.collectors.common import number
from perfkit.tables.columns.events import quantity_of
from perfkit.tables.parts import File, Run
from perfkit.tables.table import CYCLES, ReadOptions
from perfkit.wording import listing

_EVENTS = re.compile(r'Event"?\s*([|,;\t])\s*"?Counter"?\s*\1\s*"?(?:(?:HWThread|Core|GPU|core) \d|[\w.-]+:\d+:\d)')
_TITLE = re.compile(r"(?:TABLE ?, ?)?(?:Region:? (?P<region>.+?) ?, ?)?Group (?P<group>\d+)(?::| Raw ?,)", re.I)
_TIMELINE = re.compile(r'^"?# ?GID\W+(?:Metrics|Events?)Count\W', re.MULTILINE)
_RUNTIME = ("RDTSC Runtime [s]", "Runtime (RDTSC) [s]")
_AMD_CLOCKS = ("ACTUAL_CPU_CLOCK", "MAX_CPU_CLOCK")
_WRAPPED = 1.8e19  # a count that went below zero shows as nearly 2^64


@dataclass
class _Group:
    """One event set, measured in one region."""

    line: int
    region: str
    number: str
    wall: float | None = None
    threads: int = 0
    events: list[tuple[str, str, list[float]]] = field(default_factory=list)  # event, counter, a value per thread


def read(file: File, options: ReadOptions) -> list[Run] | None:
    header = _EVENTS.search(file.text) if "Counter" in file.text else None
    if not header:
        if _TIMELINE.search(file.text, 0, 100_000):
            raise PerfkitError(
                f"{file.name} is from LIKWID's timeline mode (-t), whose rows are samples and not runs.",
                "Run likwid-perfctr again without -t.",
            )
        if "CPU clock:" in file.text and "CPU type:" in file.text:
            raise PerfkitError(
                f"{file.name} is LIKWID output with no table of events.",
                "Check that the run finished. With -m, the program must be built with -DLIKWID_PERFMON.",
            )
        return None
    executions: list[dict[str, dict[str, _Group]]] = []
    for group in _groups(file, header[1]):
        if not executions or group.number in executions[-1].get(group.region, {}):
            executions.append({})
        executions[-1].setdefault(group.region, {})[group.number] = group
    if not executions:
        raise PerfkitError(f"{file.name} is LIKWID output that ends before its counts.", "Check that the run finished.")
    if any(len(regions) > 1 for regions in executions):
        file.notes.append("Each LIKWID region is a row of its own: regions may overlap, so they were not added.")
    return [_run(file, list(groups.values())) for regions in executions for groups in regions.values()]


def _groups(file: File, separator: str) -> list[_Group]:
    groups = [_Group(1, "", "1")]
    table = region = ""
    for line, text in file.numbered_lines():
        text = text.strip().replace('"', "")
        if text.startswith("|"):
            cells = [cell.strip() for cell in text.strip("|").split("|")]
        else:
            text = text.replace(separator, ",") if separator != "|" and text.startswith("TABLE") else text
            cells = [cell.strip() for cell in text.rstrip(separator + " ").split(separator)]
        name, group = cells[0], groups[-1]
        if title := _TITLE.match(text):
            groups.append(_Group(line, (title["region"] or "").strip(), title["group"]))
            table = ""
        elif title := re.fullmatch(r"(Region|Group)[:,] ?([^,]+),*", text):  # likwid-mpirun
            region = title[2].strip() if title[1] == "Region" else region
            groups.append(_Group(line, region, title[2] if title[1] == "Group" else "1"))
            table = ""
        elif name in ("Event", "Metric", "Region Info", "TABLE", "STRUCT") or text.startswith("TABLE,"):
            table = "" if "Sum" in cells else name
            if table == "Event":
                if group.events:
                    groups.append(group := _Group(line, group.region, group.number))
                group.threads = len(cells) - 2
        elif name in _RUNTIME and table:
            times = [value for value in map(number, cells[1:]) if value > 0]
            group.wall = group.wall or max(times, default=None)  # the first has the most digits
        elif table == "Event" and len(cells) > 1 and re.fullmatch(r"[A-Za-z][\w:=.]*", name) and name != "MERGE":
            whole = len(cells) == group.threads + 2 and (text.endswith("|") or not text.startswith("|"))
            if re.fullmatch(r"[A-Z][\w:=]*", cells[1]):
                group.events.append((name, cells[1], [number(cell) for cell in cells[2:]] if whole else []))
    return [group for group in groups if group.events]


def _counts(file: File, group: _Group) -> dict[str, float]:
    repeats = Counter(event for event, _, _ in group.events)
    busy = {thread for _, _, values in group.events for thread, value in enumerate(values) if value > 0}
    counts: dict[str, float] = {}
    wrapped, absent = [], []
    for event, counter, values in group.events:
        name = f"{event}:{counter}" if repeats[event] > 1 and not quantity_of(event) else event
        known = [value for value in values if not math.isnan(value)]
        # A socket's counters fill one thread's column. A core's must be there for every thread that ran.
        gaps = counter.startswith(("PMC", "FIXC")) and any(math.isnan(values[t]) for t in busy if t < len(values))
        never_zero = event in _AMD_CLOCKS or quantity_of(event) in ("cycles", "ref_cycles", "instructions")
        total = sum(known)
        if total > _WRAPPED:
            wrapped.append(name)
        elif not known or gaps or (never_zero and not total):
            absent.append(name)
        if math.isnan(counts.get(name, math.nan)):
            counts[name] = math.nan if name in wrapped[-1:] + absent[-1:] else total
    if wrapped:
        file.notes.append(f"{listing(wrapped)} wrapped round to nearly 2^64, and became missing.")
    if absent:
        file.notes.append(f"LIKWID did not count {listing(absent)}, which became missing.")
    return counts


def _run(file: File, groups: list[_Group]) -> Run:
    counted = [(group.wall or 0, _counts(file, group)) for group in groups]
    wall = sum(seconds for seconds, _ in counted)
    run = Run(groups[0].line, wall or None, {}, cores=max(group.threads for group in groups), region=groups[0].region)
    for event in dict.fromkeys(event for _, counts in counted for event in counts):
        turns = [(seconds, counts[event]) for seconds, counts in counted if not math.isnan(counts.get(event, math.nan))]
        covered = sum(seconds for seconds, _ in turns)
        share = covered / wall if covered else 1
        run.counts[event] = sum(value for _, value in turns) / share if turns else math.nan
        run.running = min(run.running or 100, 100 * share)
    if len(groups) > 1:
        file.notes.append("LIKWID's groups took turns, so each count was scaled up from its turns to the whole run.")
    if not wall:
        file.notes.append("LIKWID's output has no RDTSC runtime, so there is no wall time.")
    has_cycles = any(quantity_of(event) == "cycles" and value > 0 for event, value in run.counts.items())
    if not has_cycles and run.counts.get(_AMD_CLOCKS[0], 0) > 0:
        run.counts[CYCLES] = run.counts.pop(_AMD_CLOCKS[0])
        file.notes.append("ACTUAL_CPU_CLOCK stands in for cycles, as CPU_CLOCKS_UNHALTED was not counted.")
    return run
