"""The roles that release 1 guessed, which its stored analyses do not record.

This only serves to name a corrected role beside an old score. It is frozen, faults and all, and shares no rule with
today's guesses: do not mend it, and do not use it to read a table. Its words are in release1_names.json.
"""

import json
import re
from functools import cache
from importlib.resources import files
from typing import Any

import numpy as np
import pandas as pd

from perfkit.runs import DataSettings, Role
from perfkit.tables.table import Table

_BOOKKEEPING = ("count_scope", "running_pct", "runtime_estimated", "job_state", "data_origin")


def roles_in_release_1(table: Table, data_settings: DataSettings) -> dict[str, Role]:
    """Every column's role: the user's where given, otherwise release 1's guess."""
    frame = table.frame.iloc[:: max(1, len(table.frame) // 20_000)]
    columns = list(frame.columns)
    chosen = {}
    for wanted, role in data_settings.roles:
        alike = [wanted] if wanted in columns else [name for name in columns if _spelling(name) == _spelling(wanted)]
        if len(alike) == 1:
            chosen[alike[0]] = Role(role)
    free = [name for name in columns if name not in chosen]
    guesses = _key_columns(frame, free, set(chosen.values()))
    apps = next((frame[name] for name, role in (guesses | chosen).items() if role is Role.APPLICATION), None)
    for name in free:
        if name not in guesses:
            guesses[name] = _by_name(name, frame[name]) or _by_values(frame[name], apps)
    _recognise_rates(frame, guesses)
    roles = guesses | chosen
    return {name: roles[name] for name in columns}


def _key_columns(frame: pd.DataFrame, free: list[str], taken: set[Role]) -> dict[str, Role]:
    numbers = [name for name in free if frame[name].dtype.kind == "f" and name not in _BOOKKEEPING]
    texts = [name for name in free if frame[name].dtype.kind != "f"]
    not_wall = ("pass_time", "cpu_time", "timestamp", "spread", "cycle_like", "ratio", "setting", "not_a_time")
    times = [name for name in numbers if not _says(name, *not_wall)]
    times.sort(key=lambda name: _words(name).endswith(("min", "max")))
    clocks = [name for name in _ranked("clock", numbers) if not _says(name, "event", "other_clock")]
    cpu_times = [name for name in _ranked("cpu_time", numbers) if not _says(name, "system_time")]
    fullest = sorted(numbers, key=lambda name: -frame[name].count())
    cycles = [name for name in fullest if _event(name) == "cycles"]
    totals = [name for name in _ranked("all_cycles", numbers) if not _says(name, "stalls", "rate", "ratio")]
    if not cycles and len(totals) == 1:
        cycles = totals
    candidates = {
        Role.APPLICATION: _ranked("application", texts) + _ranked("application", numbers, tiers=2),
        Role.WALL_TIME: _ranked("wall_time", times),
        Role.CPU_TIME: sorted(cpu_times, key=lambda name: (name != "cpu_time_s", "user" in name.lower())),
        Role.CYCLES: cycles,
        Role.INSTRUCTIONS: [n for n in fullest if _event(n) == "instructions" or _says(n, "all_instructions")],
        Role.CLOCK: sorted(clocks, key=lambda name: -frame[name].nunique()),
    }
    found: dict[str, Role] = {}
    for role, names in candidates.items():
        best = next((name for name in names if name not in found), None)
        if best is not None and role not in taken:
            found[best] = role
    if Role.CORES not in taken:
        found |= dict.fromkeys(_core_factors(numbers), Role.CORES)
    return found


def _core_factors(numbers: list[str]) -> list[str]:
    if total := _ranked("cores", numbers):
        return total[:1]
    per_rank, per_node, nodes = _ranked("per_rank", numbers), _ranked("per_node", numbers), _ranked("nodes", numbers)
    if workers := _ranked("workers", numbers):
        return [*workers, *per_rank][:2]
    return [nodes[0], per_node[0], *per_rank[:1]] if nodes and per_node else []


def _by_name(name: str, values: "pd.Series[float]") -> Role | None:
    is_text = values.dtype.kind != "f"
    if values.isna().all():
        return Role.COUNTER if _event(name) else Role.IGNORED
    if name in _BOOKKEEPING or _says(name, "timestamp"):
        return Role.IGNORED
    if _says(name, "repeat"):
        return Role.REPEAT
    if _says(name, "hardware") and is_text and values.nunique() <= 4:
        return None
    if _says(name, "label"):
        return Role.IGNORED
    if is_text:
        return None
    tests = (
        (Role.COUNTER, _event(name) and not _says(name, "cpu_time")),
        (Role.CONFIG_NUMBER, _says(name, "knob", "per_rank", "per_node")),
        (Role.PASS_TIME, _says(name, "pass_time") and not _says(name, "electrical", "spread", "extreme")),
        (Role.OUTCOME, _is_time(name) or _says(name, "electrical", "outcome")),
        (Role.METRIC, _says(name, "ratio")),
        (Role.RATE, _says(name, "rate")),
        (Role.COUNTER, _says(name, "event")),
        (Role.CONFIG_NUMBER, _says(name, "setting", "clock", "cores", "workers")),
    )
    return next((role for role, applies in tests if applies), None)


def _by_values(values: "pd.Series[float]", apps: "pd.Series[str] | None") -> Role:
    present = values.dropna()
    levels = present.nunique()
    if levels <= 1:
        return Role.IGNORED
    shared = varies = True
    if apps is not None and apps.nunique() > 1:
        shared = bool((apps.groupby(values).transform("nunique") > 1).mean() >= 0.5)
        varies = bool((values.groupby(apps).nunique() > 1).mean() >= 0.5)
    if values.dtype.kind != "f":
        return Role.CONFIG_CATEGORY if levels <= 30 and shared else Role.IGNORED
    if levels <= max(2, min(12, len(present) // 3)) and shared and varies:
        return Role.CONFIG_NUMBER
    if present.median() >= 1e4 or ((present % 1 == 0).all() and present.max() >= 1000 and varies):
        return Role.COUNTER
    return Role.METRIC


def _recognise_rates(frame: pd.DataFrame, guesses: dict[str, Role]) -> None:
    wall = next((name for name, role in guesses.items() if role is Role.WALL_TIME), None)
    counts = [name for name, role in guesses.items() if role in (Role.CYCLES, Role.INSTRUCTIONS, Role.COUNTER)]
    cycles = frame[_ranked("all_cycles", counts)].to_numpy(float)
    cycles = cycles[np.isfinite(cycles)]
    if wall is None or not cycles.size:
        return
    seconds = frame[wall].median() * (_seconds_in_unit(wall) or 1.0)
    if seconds > 10 and 1e8 < cycles.max() < 5e9 and (cycles % 1 != 0).mean() > 0.9:
        guesses.update(dict.fromkeys(counts, Role.RATE))


def _is_time(name: str) -> bool:
    if _says(name, "cpu_time") or (_seconds_in_unit(name) and not _says(name, "rate")):
        return True
    named = _says(name, "wall_time", "pass_time", "any_time")
    return named and not _says(name, "event", "ratio", "setting", "not_a_time")


def _seconds_in_unit(column: str) -> float | None:
    """None if the name states no unit, or one of frequency."""
    units: dict[str, float | None] = _data()["seconds_in_unit"]
    name = re.sub(r"(?<=[a-z]{2})(?=[A-Z])", " ", column).casefold().strip()
    if of_perf := {"task-clock": 1e-3, "cpu-clock": 1e-3, "duration_time": 1e-9}.get(name.partition(":")[0]):
        return of_perf
    timed = re.search(r"time|elapsed|duration|wall|latency|cpu|^t[\W_]", name)
    if re.search(r"(?:/|(?<![a-z])per[\W_]*)\s*(?:s|sec|second)\b", name) and not timed:
        return None
    for inside in re.findall(r"[(\[]\s*(?:in )?(\w+)\s*[)\]]", name):
        if inside in units:
            return units[inside]
    words = re.findall(r"[^\W_]+", name)
    if not words or "per" in words[-2:] or any(word in units and units[word] is None for word in words):
        return None
    last = words[-1]
    if last == "min" or words == ["wall", "h"]:
        return None
    return units.get(last) if len(last) > 2 or last == "ms" or timed else None


def _event(column: str) -> str | None:
    name = column.strip()
    if wrapped := re.fullmatch(r"(?:cpu|armv\d\w*)/([^/=,]+)/([a-zA-Z]{0,4})", name):
        name = f"{wrapped[1]}:{wrapped[2]}".rstrip(":")
    found = re.fullmatch(r"(.+):([ukhpPGHSDIWe]{1,4}|U)", name)
    if found and ("u" in found[2] or not {"k", "h"} & set(found[2])):
        name = found[1]
    key = _spelling(name.removeprefix("perf::"))
    return next((event for event, names in _data()["events"].items() if key in names.split()), None)


def _ranked(group: str, names: list[str], tiers: int | None = None) -> list[str]:
    """The names that match the group's first pattern, then those that match its second, and so on."""
    return [name for pattern in _data()["patterns"][group][:tiers] for name in names if _matches(pattern, name)]


def _says(name: str, *groups: str) -> bool:
    return any(_matches(pattern, name) for group in groups for pattern in _data()["patterns"][group])


def _matches(pattern: str, name: str) -> bool:
    return re.search(rf"\b(?:{pattern})\b", _words(name)) is not None


def _words(name: str) -> str:
    spaced = re.sub(r"/\s*s(ec(ond)?)?\b", " per second", name.lower()).replace("%", " pct ")
    return " ".join(re.findall(r"[^\W_]+", spaced))


def _spelling(name: str) -> str:
    return re.sub(r"[\s_.:\-]+", "", name).casefold()


@cache
def _data() -> Any:
    return json.loads(files("perfkit.storage").joinpath("release1_names.json").read_text(encoding="utf-8"))
