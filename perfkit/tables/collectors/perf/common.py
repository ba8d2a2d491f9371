"""What the three layouts of `perf stat` share: turning their rows into runs."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from perfkit.errors import PerfkitError
from perfkit.tables.columns.events import bare_event
from perfkit.tables.parts import File, Run

MISSING = r"<not (?:counted|supported)>"
SOCKET = r"[SN]\d+(?:-[A-Z]+\d+)*"  # followed by its number of CPUs
THREAD = r"CPU\d+|[A-Za-z][\w./:+-]{0,30}-\d+"
ANY_THREAD = r"[^\s#{excluded}][^#{excluded}]{{0,30}}?-\d+"  # a program may give its threads any name
UNIT = r" \[(?P<pmu>[A-Za-z]\w*)\]"  # --no-merge prints an event once for each unit that counts it
_CORE_TYPE = re.compile(r"(cpu_core|cpu_atom|cpu_lowpower|armv\d\w+|apple_\w+_pmu)/([^/]+)/([a-zA-Z]*)")
_CLOCKS = ("task-clock", "cpu-clock")


@dataclass
class Count:
    """One printed row."""

    line: int
    event: str
    value: float  # NaN if not counted
    unit: str = ""
    share: float = 100.0  # perf has already scaled the value up by this
    enabled_ns: float | None = None
    cpus_utilized: float | None = None
    time: float | None = None  # with -I
    place: str = ""  # the CPU, socket or thread

    def counted_on(self, unit: str | None) -> None:
        """Memory controllers and the like add up, as CPUs do. Core types are weighted instead."""
        if unit and not unit.startswith("cpu"):
            self.place += f" {unit}"


def runs_from_stream(file: File, counts: Sequence[Count]) -> list[Run]:
    """Runs from -x or -j, which mark no boundary between appended runs unless written with -o."""
    starts = {line for line, text in file.numbered_lines() if text.startswith("# started on")}
    if not starts and _interleaved(counts):
        refuse_interleaved(file)
    blocks: list[list[Count]] = []
    for index, count in enumerate(counts):
        if not blocks or _starts_run(blocks[-1], counts, index, starts):
            blocks.append([])
        blocks[-1].append(count)
    return [to_run(file, block) for block in blocks]


def _interleaved(counts: Sequence[Count]) -> bool:
    """Every event comes equally often, as from several runs, but not in the same order each time."""
    rows = [(count.event, count.place) for count in counts if count.time is None]
    times = Counter(rows)
    repeats = set(times.values())
    return len(repeats) == 1 and rows != list(times) * repeats.pop()


def refuse_interleaved(file: File) -> None:
    raise PerfkitError(
        f"{file.name} holds the interleaved output of several perf processes, so its runs cannot be told apart.",
        "Add --label to srun, or give each perf a file of its own with -o.",
    )


def _starts_run(block: list[Count], counts: Sequence[Count], index: int, starts: set[int]) -> bool:
    first, last, count = block[0], block[-1], counts[index]
    if starts.intersection(range(last.line, count.line)):
        return True
    if first.time is not None:
        return count.time is not None and count.time < (last.time or math.inf)
    if (count.event, count.place) != (first.event, first.place):
        return False
    # One run may count an event twice, as in {cycles,a},{cycles,b}. Both rows then cover the same execution.
    again = [later.event for later in counts[index : index + len(block)]] == [earlier.event for earlier in block]
    apart = count.share == first.share == 100 and not math.isclose(
        count.enabled_ns or 0, first.enabled_ns or 0, rel_tol=1e-3
    )
    return again or apart or bare_event(count.event) in (*_CLOCKS, "duration_time")


def to_run(file: File, counts: Sequence[Count], elapsed: float | None = None, system_wide: bool = False) -> Run:
    """One run from perf's counts: intervals and CPUs added up, core types combined, and the wall time found."""
    if timed := [count for count in counts if count.time is not None]:
        counts = timed  # the rest are --summary rows
        file.notes.append("Counts from perf's intervals were added up.")
    system_wide = system_wide or any(re.fullmatch(rf"CPU\d+|{SOCKET}", count.place) for count in counts)
    by_event: dict[str, list[Count]] = defaultdict(list)
    for count in counts:
        typed = _CORE_TYPE.fullmatch(count.event)
        by_event[f"{typed[2]}:{typed[3]}".rstrip(":") if typed else count.event].append(count)
    totals = {event: _total(file, rows, system_wide) for event, rows in by_event.items()}
    values = {event: value for event, (value, _) in totals.items()}
    shares = [share for value, share in totals.values() if not math.isnan(value)]
    run = Run(counts[0].line, elapsed, values, running=min(shares, default=None), last_line=counts[-1].line)
    for event in [event for event in values if event.endswith(":k") and f"{event[:-2]}:u" in values]:
        values.setdefault(event[:-2], values[event] + values[f"{event[:-2]}:u"])
    _find_times(file, run, by_event, max((count.time or 0 for count in counts), default=0))
    return run


def _grouped(rows: Iterable[Count], key: str) -> list[list[Count]]:
    groups = defaultdict(list)
    for row in rows:
        groups[getattr(row, key)].append(row)
    return list(groups.values())


def _weighted(pairs: Sequence[tuple[float, float]]) -> float:
    weight = sum(share for _, share in pairs)
    if len(pairs) == 1 or not weight:
        return pairs[0][0]
    return sum(value * share for value, share in pairs) / weight


def _total(file: File, rows: Sequence[Count], system_wide: bool) -> tuple[float, float]:
    """One event's count over the whole run, and the share of the time for which it was counted."""
    amounts, shares = [], []
    for interval in _grouped((row for row in rows if not math.isnan(row.value)), "time"):
        core_types = []
        for same in _grouped(interval, "event"):
            places = _grouped(same, "place")
            value = sum(_weighted([(row.value, row.share) for row in place]) for place in places)
            core_types.append((value, min(max(row.share for row in place) for place in places)))
        together = sum(share for _, share in core_types)
        # A command is on one core type at a time, so its shares add up to 100 at most.
        if len(core_types) > 1 and (system_wide or together > 101):
            file.notes.append("Counts from this CPU's core types were added, as perf watched all of them throughout.")
            amounts.append(sum(value for value, _ in core_types))
            shares.append(min(share for _, share in core_types))
            continue
        if len(core_types) > 1:
            file.notes.append("Counts from this CPU's core types were weighted by their running shares, not added.")
        amounts.append(_weighted(core_types))
        shares.append(min(together, 100))
    return (sum(amounts), sum(shares) / len(shares)) if amounts else (math.nan, math.nan)


def _find_times(file: File, run: Run, by_event: dict[str, list[Count]], last_interval: float) -> None:
    """Fill in wall and CPU time, and leave task-clock in milliseconds."""
    counted = {bare_event(event): event for event, value in run.counts.items() if not math.isnan(value)}
    utilized = 0.0
    for event in filter(None, map(counted.get, reversed(_CLOCKS))):
        rows = [row for row in by_event.get(event, []) if row.value > 0]
        if rows and _in_nanoseconds(rows[0]):
            run.counts[event] /= 1e6
        run.cpu_time = run.counts[event] / 1e3
        utilized = sum(row.cpus_utilized or 0 for row in rows)
    spent = [run.counts.pop(counted[name]) for name in ("user_time", "system_time") if name in counted]
    if spent and run.cpu_time is None:
        run.cpu_time = sum(spent) / 1e9
    if event := counted.get("duration_time", ""):
        # Each CPU or socket may print the same duration.
        places = _grouped((row for row in by_event.get(event, []) if not math.isnan(row.value)), "place")
        duration = max((sum(row.value for row in place) for place in places), default=0) / 1e9
        if last_interval and any(math.isnan(row.value) for row in by_event.get(event, [])):
            duration = last_interval  # perf left the duration of some intervals uncounted
        if run.wall is None or math.isclose(duration, run.wall, rel_tol=0.05, abs_tol=0.002):
            run.wall = run.wall or duration
            del run.counts[event]
        else:
            file.notes.append(
                "The elapsed time and duration_time disagree. With -r, some versions of perf print the last "
                "repeat's counts beside the mean time: repeat the command yourself instead."
            )
    run.wall = run.wall or last_interval or None
    if run.wall is None and run.cpu_time and utilized > 0:
        run.wall, run.estimated = run.cpu_time / utilized, True
        file.notes.append(
            "perf recorded no wall time, so it was estimated as task-clock / CPUs utilized. "
            "Add -e duration_time to measure it."
        )
    elif run.wall is None:
        file.notes.append("perf recorded no wall time. Add -e duration_time to measure it.")


def _in_nanoseconds(clock: Count) -> bool:
    """Some versions print task-clock with no unit: old ones in milliseconds, new ones in nanoseconds."""
    if clock.unit:
        return clock.unit in ("ns", "nsec")
    return clock.value > clock.enabled_ns / 1e3 if clock.enabled_ns else clock.value.is_integer()
