"""Guess each column's role from its name and values."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from perfkit.columns import Kind, Meaning, Term, meaning, saying
from perfkit.columns.lookup import find
from perfkit.intake import Table
from perfkit.intake import table as standard
from perfkit.runs.settings import SINGLE, DataSettings, Role

ORIGIN = "data_origin"  # holds "simulated" in generated tables
BOOKKEEPING = (standard.SCOPE, standard.RUNNING, standard.ESTIMATED, standard.STATE, ORIGIN)
MOST_LEVELS = 30  # of a category; more is an identifier
FEW_KINDS = 4
SAMPLE = 20_000  # rows that a guess looks at

# For a column of numbers that won none of the roles that columns compete for.
ROLE_OF_KIND = {
    Kind.SETTING: Role.CONFIG_NUMBER,
    Kind.CLOCK: Role.CONFIG_NUMBER,
    Kind.CORE_COUNT: Role.CONFIG_NUMBER,
    Kind.PASS_TIME: Role.PASS_TIME,
    Kind.WALL_TIME: Role.OUTCOME,
    Kind.CPU_TIME: Role.OUTCOME,
    Kind.OTHER_TIME: Role.OUTCOME,
    Kind.POWER: Role.OUTCOME,
    Kind.ELECTRICAL: Role.OUTCOME,
    Kind.OUTCOME: Role.OUTCOME,
    Kind.RATIO: Role.METRIC,
    Kind.RATE: Role.RATE,
    Kind.COUNT: Role.COUNTER,
}


@dataclass(frozen=True)
class Column:
    name: str
    role: Role
    why: str  # a few words for people
    chosen: bool = False  # by the user
    unconfirmed: bool = False  # nothing recognised its name, unit or values, so its role rests on its size alone


Guess = tuple[Role, str]


def assign_roles(table: Table, settings: DataSettings) -> tuple[Column, ...]:
    """Every column's role: the user's where given, otherwise a guess."""
    frame = table.frame.iloc[:: max(1, len(table.frame) // SAMPLE)]
    chosen = {find(name, frame.columns, "column", table.name): Role(role) for name, role in settings.roles}
    free = [name for name in frame.columns if name not in chosen]
    guesses = _key_columns(frame, free, set(chosen.values()))
    roles = {name: role for name, (role, _) in guesses.items()} | chosen
    apps = next((frame[name] for name, role in roles.items() if role is Role.APPLICATION), None)
    unconfirmed = set()
    for name in free:
        if name in guesses:
            continue
        by_name = _by_name(name, frame[name])
        guesses[name] = by_name or _by_values(frame[name], apps)
        if by_name is None and guesses[name][0] in (Role.COUNTER, Role.METRIC):
            unconfirmed.add(name)
    _recognise_rates(frame, guesses)
    return tuple(
        Column(name, chosen[name], "your choice", chosen=True)
        if name in chosen
        else Column(name, *guesses[name], unconfirmed=name in unconfirmed and guesses[name][0] is not Role.RATE)
        for name in frame.columns
    )


def with_role(columns: tuple[Column, ...], *roles: Role) -> list[str]:
    return [column.name for column in columns if column.role in roles]


def _key_columns(frame: pd.DataFrame, free: list[str], taken: set[Role]) -> dict[str, Guess]:
    """The roles that columns compete for."""
    numbers = [name for name in free if frame[name].dtype.kind == "f" and name not in BOOKKEEPING]
    texts = [name for name in free if frame[name].dtype.kind != "f"]
    fullest = sorted(numbers, key=lambda name: -frame[name].count())
    extremes_last = sorted(numbers, key=lambda name: meaning(name).says(Term.EXTREME))
    clocks = [name for name in saying(Term.CPU_CLOCK, numbers) if not meaning(name).is_time]
    candidates = {
        Role.APPLICATION: [
            *saying(Term.APPLICATION, texts),
            *saying(Term.MAYBE_APPLICATION, texts),
            *saying(Term.APPLICATION, numbers),
        ],
        Role.WALL_TIME: saying(Term.WALL_TIME, extremes_last),
        Role.CPU_TIME: _cpu_times(numbers),
        Role.CYCLES: _cycle_counts(fullest),
        Role.INSTRUCTIONS: [name for name in fullest if _counts_instructions(meaning(name))],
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


def _cpu_times(numbers: list[str]) -> list[str]:
    """The collectors' own column first, and user time last, since it lacks the system's share."""
    times = [name for name in saying(Term.CPU_TIME, numbers) if not meaning(name).says(Term.SYSTEM)]
    return sorted(times, key=lambda name: (name != standard.CPU_TIME, meaning(name).says(Term.USER)))


def _cycle_counts(numbers: list[str]) -> list[str]:
    if known := [name for name in numbers if meaning(name).event == "cycles"]:
        return known
    totals = saying(Term.TOTAL_CYCLES, numbers)
    plain = [name for name in totals if not meaning(name).says(Term.STALL, Term.RATE, Term.RATIO)]
    return plain if len(plain) == 1 else []  # with a cycles column for each core, none of them is the run's


def _counts_instructions(named: Meaning) -> bool:
    return named.event == "instructions" or named.says(Term.TOTAL_INSTRUCTIONS)


def _core_factors(numbers: list[str]) -> list[str]:
    """The columns that multiply to the core count."""
    if total := saying(Term.CORES, numbers):
        return total[:1]
    per_rank = saying(Term.PER_RANK, numbers)
    if workers := saying(Term.WORKERS, numbers):
        return [*workers, *per_rank][:2]
    nodes, per_node = saying(Term.NODES, numbers), saying(Term.PER_NODE, numbers)
    if nodes and per_node:
        return [nodes[0], per_node[0], *per_rank[:1]]
    return []


def _by_name(name: str, values: "pd.Series[float]") -> Guess | None:
    """None where the values have to decide."""
    named, is_text = meaning(name), values.dtype.kind != "f"
    if name in BOOKKEEPING:
        return Role.IGNORED, "says how the run was recorded"
    if values.isna().all():
        return (Role.COUNTER, "its name") if named.event else (Role.IGNORED, "empty")
    if named.kind is Kind.TIMESTAMP:
        return Role.IGNORED, "a timestamp"
    if named.kind is Kind.REPEAT:
        return Role.REPEAT, "its name"
    if named.says(Term.HARDWARE) and is_text and values.nunique() <= FEW_KINDS:
        return None  # kinds of machine rather than their names
    if named.says(Term.IDENTIFIER, Term.LABEL):
        return Role.IGNORED, "an identifier"
    if is_text or named.kind not in ROLE_OF_KIND:
        return None
    return ROLE_OF_KIND[named.kind], "a known event" if named.event else "its name"


def _by_values(values: "pd.Series[float]", apps: "pd.Series[str] | None") -> Guess:
    present = values.dropna()
    levels = present.nunique()
    if levels <= 1:
        return Role.IGNORED, "the same in every run"
    # Whether most values occur in several applications, and whether most applications have several values.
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
        return Role.COUNTER, "an unknown name with large numbers"
    return Role.METRIC, "an unknown name with small numbers"


def _recognise_rates(frame: pd.DataFrame, guesses: dict[str, Guess]) -> None:
    """Some tables hold counts per second without saying so: long runs whose fractional cycles stop at the clock."""
    role_of = {name: role for name, (role, _) in guesses.items()}
    wall = next((name for name, role in role_of.items() if role is Role.WALL_TIME), None)
    counts = [name for name, role in role_of.items() if role in (Role.CYCLES, Role.INSTRUCTIONS, Role.COUNTER)]
    cycles = frame[saying(Term.TOTAL_CYCLES, counts)].to_numpy(float)
    cycles = cycles[np.isfinite(cycles)]
    if wall is None or not cycles.size:
        return
    seconds = frame[wall].median() * meaning(wall).seconds
    if seconds > 10 and 1e8 < cycles.max() < 5e9 and (cycles % 1 != 0).mean() > 0.9:
        guesses.update(dict.fromkeys(counts, (Role.RATE, "too few cycles for a total: taken as counts per second")))
