"""Guess each column's role from its name and values."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from perfkit.columns.events import quantity_of
from perfkit.columns.units import unit_of
from perfkit.intake import Table
from perfkit.intake import table as standard
from perfkit.intake.names import find
from perfkit.runs import names
from perfkit.runs.settings import SINGLE, DataSettings, Role

ORIGIN = "data_origin"  # holds "simulated" in generated tables
BOOKKEEPING = (standard.SCOPE, standard.RUNNING, standard.ESTIMATED, standard.STATE, ORIGIN)
MOST_LEVELS = 30  # of a category; more is an identifier
FEW_KINDS = 4
SAMPLE = 20_000  # rows that a guess looks at


@dataclass(frozen=True)
class Column:
    name: str
    role: Role
    why: str
    chosen: bool = False  # by the user


Guess = tuple[Role, str]


def assign_roles(table: Table, settings: DataSettings) -> tuple[Column, ...]:
    """Every column's role: the user's where given, otherwise a guess."""
    frame = table.frame.iloc[:: max(1, len(table.frame) // SAMPLE)]
    chosen = {find(name, frame.columns, "column", table.name): Role(role) for name, role in settings.roles}
    free = [name for name in frame.columns if name not in chosen]
    guesses = _key_columns(frame, free, set(chosen.values()))
    roles = {name: role for name, (role, _) in guesses.items()} | chosen
    apps = next((frame[name] for name, role in roles.items() if role is Role.APPLICATION), None)
    for name in free:
        if name not in guesses:
            guesses[name] = _by_name(name, frame[name]) or _by_values(frame[name], apps)
    _recognise_rates(frame, guesses)
    return tuple(
        Column(name, chosen[name], "your choice", chosen=True) if name in chosen else Column(name, *guesses[name])
        for name in frame.columns
    )


def with_role(columns: tuple[Column, ...], *roles: Role) -> list[str]:
    return [column.name for column in columns if column.role in roles]


def _key_columns(frame: pd.DataFrame, free: list[str], taken: set[Role]) -> dict[str, Guess]:
    """The roles that columns compete for."""
    numbers = [name for name in free if frame[name].dtype.kind == "f" and name not in BOOKKEEPING]
    texts = [name for name in free if frame[name].dtype.kind != "f"]
    times = sorted(filter(_may_be_wall_time, numbers), key=lambda name: names.words(name).endswith(("min", "max")))
    clocks = [name for name in numbers if names.CLOCK(name) and not (names.EVENT(name) or names.OTHER_CLOCK(name))]
    cpu_times = [name for name in numbers if names.CPU_TIME(name) and not names.SYSTEM_TIME(name)]
    cycles = [name for name in numbers if names.ALL_CYCLES(name) and _is_plain_count(name)]
    fullest = sorted(numbers, key=lambda name: -frame[name].count())
    candidates = {
        Role.APPLICATION: [name for says in names.APPLICATION for name in texts if says(name)]
        + [name for says in names.APPLICATION[:2] for name in numbers if says(name)],
        Role.WALL_TIME: [name for says in names.WALL_TIME for name in times if says(name)],
        Role.CPU_TIME: sorted(cpu_times, key=lambda name: (name != standard.CPU_TIME, "user" in name.lower())),
        # With a cycles column for each core, none of them is the run's.
        Role.CYCLES: [name for name in fullest if quantity_of(name) == "cycles"] or cycles * (len(cycles) == 1),
        Role.INSTRUCTIONS: [n for n in fullest if quantity_of(n) == "instructions" or names.ALL_INSTRUCTIONS(n)],
        Role.CLOCK: sorted(clocks, key=lambda name: -frame[name].nunique()),
    }
    found: dict[str, Guess] = {}
    for role in SINGLE:
        best = next((name for name in candidates[role] if name not in found), None)
        if best is not None and role not in taken:
            found[best] = (role, "its name")
    if Role.CORES not in taken:
        found |= dict.fromkeys(_core_factors(numbers), (Role.CORES, "its name"))
    return found


def _core_factors(numbers: list[str]) -> list[str]:
    """The columns that multiply to the core count."""
    total, workers, per_rank, per_node, nodes = (
        list(filter(says, numbers))
        for says in (names.CORES, names.WORKERS, names.PER_RANK, names.PER_NODE, names.NODES)
    )
    if total:
        return total[:1]
    if nodes and per_node and not workers:
        return [nodes[0], per_node[0], *per_rank[:1]]
    return [*workers, *per_rank][:2] if workers else []


def _is_pass_time(name: str) -> bool:
    return names.PASS_TIME(name) and not any(says(name) for says in (names.ELECTRICAL, names.SPREAD, names.EXTREME))


def _may_be_wall_time(name: str) -> bool:
    other_times = (names.PASS_TIME, names.CPU_TIME, names.TIMESTAMP, names.SPREAD)
    no_times = (names.CYCLE_LIKE, names.RATIO, names.SETTING, names.NOT_A_TIME)
    return not any(says(name) for says in other_times + no_times)


def is_time(name: str) -> bool:
    """Any measured time: of the run, of a pass, or of a part of it."""
    unit = unit_of(name)
    if names.CPU_TIME(name) or (unit is not None and unit.kind == "time" and not names.RATE(name)):
        return True
    named = any(says(name) for says in (*names.WALL_TIME, names.PASS_TIME, names.ANY_TIME))
    return named and not any(says(name) for says in (names.EVENT, names.RATIO, names.SETTING, names.NOT_A_TIME))


def _is_plain_count(name: str) -> bool:
    return not (names.STALLS(name) or names.RATE(name) or names.RATIO(name))


def _by_name(name: str, values: "pd.Series[float]") -> Guess | None:
    if name in BOOKKEEPING:
        return Role.IGNORED, "says how the run was recorded"
    if values.isna().all():
        return (Role.COUNTER, "its name") if quantity_of(name) else (Role.IGNORED, "empty")
    if names.TIMESTAMP(name):
        return Role.IGNORED, "a timestamp"
    if names.REPEAT(name):
        return Role.REPEAT, "its name"
    if names.HARDWARE(name) and values.dtype.kind != "f" and values.nunique() <= FEW_KINDS:
        return None  # kinds of machine rather than their names
    if names.LABEL(name):
        return Role.IGNORED, "an identifier"
    if values.dtype.kind != "f":
        return None
    if quantity_of(name) and not names.CPU_TIME(name):
        return Role.COUNTER, "a known event"
    for role, applies in (
        (Role.CONFIG_NUMBER, names.KNOB(name) or names.PER_RANK(name) or names.PER_NODE(name)),
        (Role.PASS_TIME, _is_pass_time(name)),
        (Role.OUTCOME, is_time(name) or names.ELECTRICAL(name) or names.OUTCOME(name)),
        (Role.METRIC, names.RATIO(name)),
        (Role.RATE, names.RATE(name)),
        (Role.COUNTER, names.EVENT(name)),
        (Role.CONFIG_NUMBER, any(says(name) for says in (names.SETTING, names.CLOCK, names.CORES, names.WORKERS))),
    ):
        if applies:
            return role, "its name"
    return None


def _by_values(values: "pd.Series[float]", apps: "pd.Series[str] | None") -> Guess:
    present = values.dropna()
    levels = present.nunique()
    if levels <= 1:
        return Role.IGNORED, "the same in every run"
    shared = varies = True
    if apps is not None and apps.nunique() > 1:
        shared = bool((apps.groupby(values).transform("nunique") > 1).mean() >= 0.5)
        varies = bool((values.groupby(apps).nunique() > 1).mean() >= 0.5)
    if values.dtype.kind != "f":
        if levels <= MOST_LEVELS and shared:
            return Role.CONFIG_CATEGORY, "a few labels that applications share"
        return Role.IGNORED, "text that applications do not share"
    if levels <= max(2, min(12, len(present) // 3)) and shared and varies:
        return Role.CONFIG_NUMBER, "a few values that applications share"
    whole = bool((present % 1 == 0).all())
    if present.median() >= 1e4 or (whole and present.max() >= 1000 and varies):
        return Role.COUNTER, "large counts"
    return Role.METRIC, "other numbers"


def _recognise_rates(frame: pd.DataFrame, guesses: dict[str, Guess]) -> None:
    """Some tables hold counts per second without saying so: long runs whose fractional cycles stop at the clock."""
    role_of = {name: role for name, (role, _) in guesses.items()}
    wall = next((name for name, role in role_of.items() if role is Role.WALL_TIME), None)
    counts = [name for name, role in role_of.items() if role in (Role.CYCLES, Role.INSTRUCTIONS, Role.COUNTER)]
    cycles = frame[[name for name in counts if names.ALL_CYCLES(name)]].to_numpy(float)
    cycles = cycles[np.isfinite(cycles)]
    if wall is None or not cycles.size:
        return
    unit = unit_of(wall)
    seconds = frame[wall].median() * (unit.factor if unit else 1.0)
    if seconds > 10 and 1e8 < cycles.max() < 5e9 and (cycles % 1 != 0).mean() > 0.9:
        guesses.update(dict.fromkeys(counts, (Role.RATE, "too few cycles for a total: taken as counts per second")))
