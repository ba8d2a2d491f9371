"""The shell lines that count a set of events with each tool, and that check that they fit in one pass."""

import shlex
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import count

from perfkit.tables.columns.events import likely_maker, likwid_name, papi_name, perf_name
from perfkit.wording import listing

PROGRAM = "./your_program"


@dataclass(frozen=True)
class ToolLines:
    tool: str
    collect: str | None  # None when the tool's name is known for none of the events
    check: str | None
    fits_if: str  # how to read what the check prints
    unknown: tuple[str, ...]  # events that the lines lack

    @property
    def gap(self) -> str | None:
        """A sentence on what the lines lack."""
        if not self.unknown:
            return None
        advice = "Add the missing names by hand." if self.collect else "So there is no line to give."
        return f"perfkit knows no {self.tool} name for {listing(self.unknown, 12)}. {advice}"


def tool_lines(events: Sequence[str], table_events: Sequence[str]) -> list[ToolLines]:
    """The names of all the table's events tell whose processor it was measured on."""
    maker = likely_maker(table_events)
    return [
        _lines("perf", events, perf_name, _perf, "They fit if none is shown as not counted or not supported."),
        _lines("PAPI", events, papi_name, _papi, "They fit if every event is added successfully."),
        _lines(
            "LIKWID",
            events,
            partial(likwid_name, maker=maker),
            _likwid,
            f"They fit if every event gets a count. The names are those of {maker} processors; -C lists your cores.",
        ),
    ]


def _lines(
    tool: str,
    events: Sequence[str],
    name_of: Callable[[str], str | None],
    commands: Callable[[list[str]], tuple[str, str]],
    fits_if: str,
) -> ToolLines:
    names: list[str] = []
    unknown = []
    for event in events:
        name = name_of(event)
        if name is None or name in names:  # a second event of one quantity is not the one that this name counts
            unknown.append(event)
        else:
            names.append(name)
    collect, check = commands(names) if names else (None, None)
    return ToolLines(tool, collect, check, fits_if, tuple(unknown))


def _perf(names: list[str]) -> tuple[str, str]:
    events = shlex.quote(",".join(["duration_time", "task-clock", *names]))
    group = shlex.quote("{" + ",".join(names) + "}")  # a group is counted all at once or not at all
    return f"perf stat -x, -o run.txt -e {events} {PROGRAM}", f"perf stat -e {group} true"


def _papi(names: list[str]) -> tuple[str, str]:
    return f"export PAPI_EVENTS={shlex.quote(','.join(names))}", shlex.join(["papi_command_line", *names])


def _likwid(names: list[str]) -> tuple[str, str]:
    registers = count()
    events = shlex.quote(",".join(name if ":" in name else f"{name}:PMC{next(registers)}" for name in names))
    return f"likwid-perfctr -C 0-15 -g {events} -O -o run.csv {PROGRAM}", f"likwid-perfctr -C 0 -g {events} true"
