"""A campaign file, checked and expanded into its runs. Nothing here starts a program."""

import hashlib
import itertools
import math
import random
import re
import tomllib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from importlib.resources import files
from typing import Any

from perfkit.decisions.campaigns.command import Command, parse_command
from perfkit.decisions.campaigns.resources import Resources, applied_as, resources_of
from perfkit.errors import PerfkitError
from perfkit.tables import table
from perfkit.tables.collectors.planned import CLOCK_REACHED, STATED
from perfkit.tables.columns import meaning
from perfkit.wording import count, listing

MOST_BYTES = 2 << 20
MOST_RUNS = 9_000  # each leaves a file, and a folder must stay within table.MAX_FILES
MOST_EVENTS = 2_000
EVENT = re.compile(r"[A-Za-z][\w.:=-]*|[a-z]\w*/[\w=,.-]+/[a-zA-Z]*", re.ASCII)
ENERGY, POWER = "energy_j", "power_w"
RENAMABLE = (table.APP, table.RUNTIME, table.CPU_TIME, ENERGY, POWER)
RECORDED = (*RENAMABLE, "repeat", "exit_code", "hostname", table.STATE, table.SCOPE, STATED, CLOCK_REACHED)
# The least and the most that each may be. Where those are ints, it is a whole number.
_RANGES: dict[str, tuple[float, float]] = {
    "repeats": (1, 1000),
    "warmup": (0, 100),
    "slots": (2, 100),
    "passes": (1, MOST_EVENTS),
    "cores": (1, 10**7),
    "time_limit": (0.01, 1e8),
    "core_hours": (0.0, 1e9),
}
_KEYS = ("repeats", "warmup", "time_limit", "events", "slots", "core_hours", "grid", "apps", "runs", "table")
_RUN_KEYS = ("app", "settings", "cores", "events", "passes", "time_limit", "core_hours", "late_pass")
_TABLE_KEYS = ("id", "per_rank", "needs", *RENAMABLE)


@dataclass(frozen=True)
class Run:
    name: str  # of its files; the same whenever the campaign is read
    app: str
    settings: dict[str, str]
    repeat: int  # from 1
    command: Command
    arguments: tuple[str, ...]  # the values of the command's fields
    resources: Resources
    events: tuple[str, ...] | None  # None for the usual ones
    time_limit: float  # of one execution, in seconds
    most_passes: int | None = None
    core_hours: float = 0.0  # what it is expected to cost
    is_late_pass: bool = False  # it only counts what an earlier run lacks

    @property
    def title(self) -> str:
        return " ".join([self.app, *(f"{name}={value}" for name, value in self.settings.items())])


@dataclass(frozen=True)
class Layout:
    """How runs fit into the table that they were planned from."""

    id: str  # tells one plan's runs from another's
    columns: dict[str, tuple[str, float]]  # perfkit's column -> the table's, and what 1 there is worth in perfkit's
    per_rank: bool  # the table's counts are divided by the cores
    needs: tuple[str, ...]  # the events, or ENERGY, without which a run is not worth making


@dataclass(frozen=True)
class Campaign:
    name: str
    text: str
    runs: tuple[Run, ...]  # in the order in which to make them
    warmup: int
    slots: int | None
    core_hours: float
    layout: Layout | None

    @property
    def summary(self) -> str:
        apps = {run.app for run in self.runs}
        configurations = {tuple(run.settings.items()) for run in self.runs}
        return (
            f"{count(len(self.runs), 'run')}: {count(len(apps), 'application')} at "
            f"{count(len(configurations), 'configuration')}."
        )

    @property
    def notes(self) -> list[str]:
        """Where a label or a value may not mean what the user expects."""
        notes = []
        for name in dict.fromkeys(name for run in self.runs for name in run.settings if not applied_as(name)):
            having = [run for run in self.runs if name in run.settings]
            apps = dict.fromkeys(run.app for run in having if not run.command.uses(name))
            if apps and len({run.settings[name] for run in having}) > 1:
                notes.append(
                    f"The command for {listing(apps)} does not use {{{name}}}, so runs would be labelled with values "
                    "that nothing set."
                )
        return notes

    def place(self, key: str) -> str:
        """The file and the line of a key, for messages."""
        return _place(self.name, self.text, key)


def example_text() -> str:
    return files("perfkit.decisions.campaigns").joinpath("example.toml").read_text(encoding="utf-8")


def read_campaign(text: str, name: str) -> Campaign:
    """The campaign in a TOML text. Raises PerfkitError, with the line, if anything in it is wrong."""
    if len(text) > MOST_BYTES:
        raise PerfkitError(f"{name} is larger than the limit of {MOST_BYTES >> 20} MB.", "Split the campaign.")
    try:
        document = tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        problem = str(error).replace("end of document", f"line {len(text.splitlines())}")
        remedy = 'Put text in quotation marks and lists in brackets, as in gzip = "gzip -{level}" and level = [1, 6].'
        raise PerfkitError(f"{name} is not valid TOML: {problem}.", remedy) from None
    try:
        _check_keys(document, _KEYS)
        layout = _layout(document["table"]) if "table" in document else None
        return Campaign(
            name=name,
            text=text,
            runs=tuple(_runs(document, layout)),
            warmup=_number(document, "warmup", 1),
            slots=_number(document, "slots", None),
            core_hours=_number(document, "core_hours", math.inf),
            layout=layout,
        )
    except PerfkitError as error:  # its option is the key that is to blame
        raise PerfkitError(f"{_place(name, text, error.option or '')}: {error.cause}", error.remedy) from None


def _place(name: str, text: str, key: str) -> str:
    """`key` may be "section.key", which is looked for after that section's heading."""
    section, _, key = key.partition(".") if key.startswith("apps.") else ("", "", key)
    start = max(0, text.find(f"[{section}")) if section else 0
    found = re.compile(rf"""(?m)(?:^[ \t]*\[*|[.{{,][ \t]*)["']?{re.escape(key)}["']?[ \t]*[=\]]""").search(text, start)
    if not key or not found:
        return name
    return f"{name}, line {len(text[: found.end()].splitlines())}"


def _runs(document: dict[str, Any], layout: Layout | None) -> list[Run]:
    apps = {name: _app(name, entry) for name, entry in _section(document, "apps").items()}
    if not apps:
        raise PerfkitError("There is no application.", 'Add [apps], and under it lines like sort = "sort big.txt".')
    repeats = _number(document, "repeats", 1 if "runs" in document else 3)
    entries = _listed(document, apps) if "runs" in document else _grid(document, apps, repeats)
    _check_size(len(entries) * repeats)
    levels: dict[str, dict[str, list[str]]] = {entry["app"]: {} for entry in entries}
    for entry in entries:
        for field, value in _values(entry, layout).items():
            levels[entry["app"]].setdefault(field, []).append(value)
    commands = {}
    for app in levels:
        with _blaming(app):
            commands[app] = parse_command(apps[app]["command"], levels[app])
            _refuse_unset_clocks(commands[app], levels[app])
    runs = []
    for repeat in range(1, repeats + 1):
        this_round = [_run(document, entry, commands[entry["app"]], repeat, layout) for entry in entries]
        if "runs" not in document:  # so that a drift in the machine does not pass for a setting's effect
            random.Random(repeat).shuffle(this_round)
        runs += this_round
    if len({run.name for run in runs}) < len(runs):
        raise PerfkitError("A run is listed twice.", "List it once, and set repeats.", option="runs")
    return runs


def _refuse_unset_clocks(command: Command, levels: Mapping[str, list[str]]) -> None:
    """perfkit sets and checks only the processor's clock. Another that nothing sets would be a false label."""
    for name, values in levels.items():
        if meaning(name).is_frequency and len(set(values)) > 1 and not (applied_as(name) or command.uses(name)):
            raise PerfkitError(f"Nothing would set the clock {name}.", f"Have the command set {{{name}}}.")


@contextmanager
def _blaming(app: str) -> Iterator[None]:
    """Point an error that names no setting at the application's line."""
    try:
        yield
    except PerfkitError as error:
        if error.option in (None, "command", "-n"):
            error.option = f"apps.{app}"
        raise


def _app(name: str, entry: Any) -> dict[str, Any]:
    if isinstance(entry, str):
        entry = {"command": entry}
    if not (name.strip() and "\0" not in name and isinstance(entry, dict) and isinstance(entry.get("command"), str)):
        remedy = 'Write name = "command", or a section [apps.name] with command = "..." and its own settings.'
        raise PerfkitError(f"The application “{name}” needs a name and a command.", remedy, option=f"apps.{name}")
    return entry


def _grid(document: dict[str, Any], apps: Mapping[str, dict[str, Any]], repeats: int) -> list[dict[str, Any]]:
    """An entry like those of `runs` for each application at each point of its grid."""
    entries: list[dict[str, Any]] = []
    for app, own in apps.items():
        grid = _section(document, "grid") | {name: values for name, values in own.items() if name != "command"}
        levels = {name: _levels(name, values) for name, values in grid.items()}
        _check_size((len(entries) + math.prod(map(len, levels.values()))) * repeats)
        points = itertools.product(*levels.values())
        entries += [{"app": app, "settings": dict(zip(levels, point, strict=True))} for point in points]
    return entries


def _levels(name: str, values: Any) -> list[str]:
    if name in _KEYS:
        raise PerfkitError(f"{name} is inside a section.", "Move it to the top, above every [section].", option=name)
    if not name.isidentifier() or name in RECORDED:
        remedy = f"Use letters, digits and underscores, and none of {listing(RECORDED, 20)}."
        raise PerfkitError(f"“{name}” cannot be a setting's name.", remedy, option=name)
    texts = [_text(name, value) for value in (values if isinstance(values, list) else [values])]
    if not texts or len(set(texts)) < len(texts):
        raise PerfkitError(f"{name} has no values, or one twice.", f"Write {name} = [1, 2].", option=name)
    return texts


def _text(name: str, value: Any) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    if not isinstance(value, str | int | float) or "\0" in str(value):
        cause = f"{name} has a value that no program can be given."
        raise PerfkitError(cause, "Give numbers, or text in quotation marks.", option=name)
    return str(value)


def _listed(document: dict[str, Any], apps: Mapping[str, Any]) -> list[dict[str, Any]]:
    entries = document["runs"]
    if "grid" in document or not (entries and isinstance(entries, list) and all(type(one) is dict for one in entries)):
        raise PerfkitError("runs must be a list of runs, with no grid.", "Give [grid] or [[runs]].", option="runs")
    for entry in entries:
        _check_keys(entry, _RUN_KEYS)
        if not isinstance(entry.get("app"), str) or entry["app"] not in apps:
            raise PerfkitError("A run names no application of [apps].", f"There are {listing(apps)}.", option="runs")
        entry["settings"] = {name: _text(name, value) for name, value in _section(entry, "settings").items()}
    return entries


def _values(entry: dict[str, Any], layout: Layout | None) -> dict[str, str]:
    """What each {field} stands for. {app} and {cores} work whatever a planned table calls those columns."""
    values = {"app": entry["app"], **entry["settings"]}
    if layout and table.APP in layout.columns:
        values[layout.columns[table.APP][0]] = entry["app"]
    if "cores" in entry:
        values.setdefault("cores", str(_number(entry, "cores", 1)))
    return values


def _run(document: dict[str, Any], entry: dict[str, Any], command: Command, repeat: int, layout: Layout | None) -> Run:
    app, settings, values = entry["app"], entry["settings"], _values(entry, layout)
    identity = repr((app, sorted(settings.items()), layout and layout.id))
    readable = re.sub(r"[^A-Za-z0-9_.]+", "-", "-".join([app, *settings.values()])).strip("-.")[:60] or "run"
    with _blaming(app):
        if lacking := [name for name in command.fields if name not in values]:
            raise PerfkitError(f"A run of {app} has no {listing(lacking)}.", "Add it to that run's settings.")
        resources = resources_of(values, command)
    return Run(
        name=f"{readable}-r{repeat}-{hashlib.sha256(identity.encode()).hexdigest()[:8]}",
        app=app,
        settings=settings,
        repeat=repeat,
        command=command,
        arguments=tuple(values[name] for name in command.fields),
        resources=resources,
        events=_events(entry if "events" in entry else document, "events"),
        time_limit=_number(entry, "time_limit", _number(document, "time_limit", 3600)),
        most_passes=_number(entry, "passes", None),
        core_hours=_number(entry, "core_hours", 0.0),
        is_late_pass=entry.get("late_pass") is True,
    )


def _events(section: dict[str, Any], key: str) -> tuple[str, ...] | None:
    if key not in section:
        return None
    names = section[key]
    is_list = isinstance(names, list) and len(names) <= MOST_EVENTS
    if not is_list or not all(isinstance(name, str) and name.strip() and "\0" not in name for name in names):
        remedy = f'Write {key} = ["cycles", "PAPI_BR_MSP"], with up to {MOST_EVENTS:,} names.'
        raise PerfkitError(f"{key} must be a list of names.", remedy, option=key)
    return tuple(dict.fromkeys(names))


def _layout(section: Any) -> Layout:
    section = _section({"table": section}, "table")
    _check_keys(section, _TABLE_KEYS)
    columns = {}
    for ours in RENAMABLE:
        match section.get(ours):
            case None:
                pass
            case [str(theirs), int(worth) | float(worth)] if 0 < worth < math.inf:
                columns[ours] = (theirs, float(worth))
            case _:
                remedy = f'Write {ours} = ["your column", 1], with what 1 in that column is worth.'
                raise PerfkitError(f"{ours} does not name a column.", remedy, option=ours)
    return Layout(str(section.get("id")), columns, section.get("per_rank") is True, _events(section, "needs") or ())


def _section(document: dict[str, Any], key: str) -> dict[str, Any]:
    section = document.get(key, {})
    if not isinstance(section, dict):
        raise PerfkitError(f"{key} must be a section.", f"Write [{key}], and its lines under that.", option=key)
    return section


def _number(section: dict[str, Any], key: str, default: Any) -> Any:
    if key not in section:
        return default
    value, (least, most) = section[key], _RANGES[key]
    if type(value) not in (int, type(least)) or not least <= value <= most:
        kind = "whole number" if isinstance(least, int) else "number"
        raise PerfkitError(f"{key} is {value!r:.40}.", f"Give a {kind} from {least:g} to {most:,.0f}.", option=key)
    return value


def _check_keys(section: dict[str, Any], known: tuple[str, ...]) -> None:
    for key in section:
        if key not in known:
            raise PerfkitError(f"“{key}” is not a key here.", f"There are {listing(known, 20)}.", option=key)


def _check_size(runs: int) -> None:
    if runs > MOST_RUNS:
        cause = f"There are more runs than the limit of {MOST_RUNS:,}."
        raise PerfkitError(cause, "Give fewer values or repeats, or split the campaign.", option="grid")
