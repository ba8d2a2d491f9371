"""Which events this processor really counts, and which of them fit into one pass. Both are found by trying."""

import math
import subprocess
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from perfkit.decisions.campaigns.campaign import EVENT
from perfkit.decisions.campaigns.rank import perf_command
from perfkit.tables.collectors.perf import perf_csv
from perfkit.tables.columns.events import bare_event, perf_name, quantity_of
from perfkit.tables.parts import File, Run
from perfkit.tables.table import ReadOptions

USUAL_EVENTS = (
    *("cycles", "instructions", "branches", "branch-misses", "cache-references", "cache-misses"),
    *("L1-dcache-loads", "L1-dcache-load-misses", "LLC-loads", "LLC-load-misses", "page-faults", "context-switches"),
)
TIMERS = ("duration_time", "task-clock")
FULL_SHARE = 95  # per cent of the time; below it, events are taking turns on the counters


@dataclass(frozen=True)
class Passes:
    each: tuple[dict[str, str], ...]  # for each execution, the name that was asked for -> perf's
    lacking: tuple[str, ...]  # the processor does not count them
    left_over: tuple[str, ...]  # they would need more passes than allowed

    @property
    def counted(self) -> list[str]:
        return list(dict.fromkeys(name for one in self.each for name in one))


def read_counts(text: str) -> Run | None:
    """What one perf printed, or None if that holds no counts."""
    if not text.strip():
        return None
    runs = perf_csv.read(File("perf", text.encode()), ReadOptions())
    return runs[0] if runs else None


def count_of(counted: Run, event: str) -> float:
    """NaN if perf did not count it. perf marks an event with `u` where it may not watch the kernel."""
    for printed in (event, f"{event}:u", f"{event}u"):
        if printed in counted.counts:
            return counted.counts[printed]
    by_bare_name = {bare_event(name): value for name, value in counted.counts.items()}
    return by_bare_name.get(bare_event(event), math.nan)


def is_in_every_pass(name: str) -> bool:
    return quantity_of(name) in ("cycles", "instructions")


class Counters:
    """perf on this machine. It remembers what it has tried."""

    def __init__(self) -> None:
        self._tried: dict[tuple[str, ...], bool] = {}

    @cached_property
    def timers(self) -> list[str]:
        """What every pass counts beside its events. Empty if perf is absent, or may not count."""
        for timers in (TIMERS, TIMERS[1:]):  # an old perf has no duration_time
            if (counted := _try(timers)) and counted.cpu_time:
                return list(timers)
        return []

    def passes(self, names: Sequence[str], slots: int | None = None, most: int | None = None) -> Passes:
        """The events in passes of at most `slots`, each with cycles and instructions if they are among the names."""
        known = {name: event for name in names if (event := self._event(name))}
        always = {name: event for name, event in known.items() if is_in_every_pass(name)}
        passes, left_over = [dict(always)], []
        for name, event in known.items():
            if name in always:
                continue
            if event in TIMERS:
                passes[0][name] = event
            elif roomy := next((one for one in passes if self._has_room(one, event, slots)), None):
                roomy[name] = event
            elif passes[0] == always:
                passes[0][name] = event
            elif len(passes) < (most or math.inf):
                passes.append(always | {name: event})
            else:
                left_over.append(name)
        return Passes(tuple(passes), tuple(name for name in names if name not in known), tuple(left_over))

    def _has_room(self, one_pass: dict[str, str], event: str, slots: int | None) -> bool:
        events = tuple(dict.fromkeys(other for other in [*one_pass.values(), event] if other not in TIMERS))
        return len(events) <= (slots or math.inf) and self._counts(events)

    def _event(self, name: str) -> str | None:
        """The name as it stands if perf counts that, and otherwise perf's own for the same quantity."""
        candidates = [event for event in (name, perf_name(name)) if event and EVENT.fullmatch(event)]
        return next((event for event in candidates if self.timers and self._counts((event,))), None)

    def _counts(self, events: tuple[str, ...]) -> bool:
        """Whether perf counts all these at once, all the time. Its exit status does not say."""
        if events not in self._tried:
            counted = _try(tuple(dict.fromkeys(["task-clock", *events])))
            self._tried[events] = (
                counted is not None
                and (counted.running or 0) >= FULL_SHARE
                and not any(math.isnan(count_of(counted, event)) for event in events)
            )
        return self._tried[events]


def _try(events: Sequence[str]) -> Run | None:
    with tempfile.NamedTemporaryFile("r", errors="replace") as output:
        try:
            words = [*perf_command(list(events), output.name), "true"]
            subprocess.run(words, stdin=subprocess.DEVNULL, capture_output=True, timeout=60, check=True)
        except (OSError, subprocess.SubprocessError):
            return None
        return read_counts(output.read())
