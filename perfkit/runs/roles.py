"""Guess each column's role from its words, its unit and its values together."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from perfkit.errors import PerfkitError
from perfkit.runs.configuration import (
    by_structure,
    count_levels,
    is_grid,
    is_shared,
    is_swept,
    names_machines,
    varies_within,
)
from perfkit.runs.hidden_rates import counts_per_second, made_of_wall_time
from perfkit.runs.key_columns import key_columns
from perfkit.runs.settings import CONFIGURATION, COUNTS, Column, DataSettings, Role
from perfkit.tables import table as standard
from perfkit.tables.collectors.planned import CLOCK_REACHED, STATED, UNCOUNTABLE
from perfkit.tables.columns import Kind, Term, meaning
from perfkit.tables.columns.meanings import are_whole, holds_fractions, holds_shares, holds_unix_times
from perfkit.tables.columns.words import find
from perfkit.tables.table import APP, Table
from perfkit.wording import count, listing

ORIGIN = "data_origin"  # holds "simulated" in generated tables
BOOKKEEPING = (standard.VERSION, standard.SCOPE, standard.RUNNING, standard.ESTIMATED, standard.STATE, ORIGIN)
MOST_LEVELS = 30  # of a category, however few runs each has
MOST_REPEATED_LEVELS = 100  # of a category whose labels each come back
LARGE = 1e4
PASS_TO_WALL = 10  # a pass lasts about as long as the run: within this factor
SAMPLE = 20_000  # rows that a guess looks at
MOST_OFFERED = 5  # columns, in a question about a role
MOST_NUMBERED_APPS = 200

# For a column of numbers that won none of the roles that columns compete for.
ROLE_OF_KIND = {
    Kind.SETTING: (Role.CONFIG_NUMBER, "its name says a setting"),
    Kind.CLOCK: (Role.CONFIG_NUMBER, "another clock"),
    Kind.CORE_COUNT: (Role.CONFIG_NUMBER, "another count of cores or threads"),
    Kind.PASS_TIME: (Role.PASS_TIME, "its name says the time of one pass"),
    Kind.WALL_TIME: (Role.OUTCOME, "another time"),
    Kind.CPU_TIME: (Role.OUTCOME, "another CPU time"),
    Kind.OTHER_TIME: (Role.OUTCOME, "its name or unit says a time"),
    Kind.POWER: (Role.OUTCOME, "its name or unit says power"),
    Kind.ELECTRICAL: (Role.OUTCOME, "energy, or another electrical reading"),
    Kind.OUTCOME: (Role.OUTCOME, "its name says a result of the run"),
    Kind.RATIO: (Role.METRIC, "its name says a ratio"),
    Kind.RATE: (Role.RATE, "its name or unit says a rate"),
    Kind.COUNT: (Role.COUNTER, "its name says a count"),
}


def assign_roles(table: Table, settings: DataSettings) -> tuple[Column, ...]:
    """Every column's role: the user's where given, otherwise a guess."""
    frame = table.frame.iloc[:: max(1, len(table.frame) // SAMPLE)]
    chosen = {find(name, frame.columns, "column", table.name): Role(role) for name, role in settings.roles}
    found = {name: Column(name, role, "your choice", chosen=True) for name, role in chosen.items()}
    for name in frame.columns.intersection(list(settings.dropped_counters)):
        if chosen.get(name, Role.COUNTER) in (Role.COUNTER, Role.RATE, Role.METRIC):
            found[name] = Column(name, Role.IGNORED, "not among the counters that you kept", chosen=True)
    for name in frame.columns:
        if name not in found and (why := _why_not_data(name, frame[name])):
            found[name] = Column(name, Role.IGNORED, why)
    if table.named_from_paths and Role.APPLICATION in chosen.values():
        found.setdefault(APP, Column(APP, Role.IGNORED, "made from file names, and you chose another application"))
    stated = {column.name: column for column in _stated_settings(table) if column.name not in found}
    found |= stated
    found |= key_columns(frame, [name for name in frame.columns if name not in found], chosen)

    holder = {column.role: frame[name] for name, column in found.items()}
    apps, wall = holder.get(Role.APPLICATION), holder.get(Role.WALL_TIME)
    for name in frame.columns:
        if name not in found:
            values = frame[name]
            found[name] = (
                _against_name(name, values, apps, wall) or _by_name(name, values, apps) or _by_values(values, apps)
            )

    found |= {column.name: column for column in by_structure(frame, [found[name] for name in frame.columns], apps)}
    found |= stated
    found |= {column.name: column for column in counts_per_second(frame, found.values())}
    columns = [found[name] for name in frame.columns]
    suspects = [column for column in columns if _may_be_a_rate(column)]
    found |= {column.name: column for column in made_of_wall_time(frame, columns, suspects)}
    return tuple(found[name] for name in frame.columns)


def with_role(columns: tuple[Column, ...], *roles: Role) -> list[str]:
    return [column.name for column in columns if column.role in roles]


def _stated_settings(table: Table) -> list[Column]:
    """The settings that a campaign varied, whatever they are called. A clock and a core count have their own roles."""
    if STATED not in table.frame:
        return []
    names = {name for cell in table.labels(STATED).dropna().unique() for name in cell.split()}
    found = []
    for name in table.frame.columns.intersection(sorted(names)):
        values, named = table.frame[name], meaning(name)
        is_number = values.dtype.kind == "f"
        has_own_role = named.kind in (Kind.CLOCK, Kind.CORE_COUNT) or named.says(Term.NODES, Term.PER_NODE)
        if values.count() and not (is_number and has_own_role):
            role = Role.CONFIG_NUMBER if is_number else Role.CONFIG_CATEGORY
            found.append(Column(name, role, "a setting of the campaign"))
    return found


def _why_not_data(name: str, values: "pd.Series[float]") -> str | None:
    if name in (*BOOKKEEPING, STATED, CLOCK_REACHED, UNCOUNTABLE):
        return "says how the run was recorded"
    if values.dtype.kind == "f" and holds_unix_times(meaning(name), np.asarray(values, float)):
        return "a timestamp: its values are Unix times"
    return None


def _against_name(
    name: str, values: "pd.Series[float]", apps: "pd.Series[str] | None", wall: "pd.Series[float] | None"
) -> Column | None:
    """The role that the values show, where the name does not mean what it usually does. Else None."""
    if values.dtype.kind != "f":
        return None
    named, numbers = meaning(name), np.asarray(values, float)
    if named.kind is Kind.COUNT and holds_shares(named, numbers):
        return Column(name, Role.METRIC, "too small for a count: a share", unconfirmed=not named.says(Term.SHARE))
    if named.kind is Kind.RATE and not named.says(Term.THROUGHPUT, Term.SHARE_OF_PEAK):
        if named.says(Term.BARE_RATE) and holds_fractions(numbers):
            return Column(name, Role.METRIC, "called a rate, but between 0 and 1 like a ratio", unconfirmed=True)
        if are_whole(numbers) and is_swept(values, apps) and is_grid(values, apps):
            return Column(name, Role.CONFIG_NUMBER, "called a rate, but every application has the same few values")
    if named.kind is Kind.PASS_TIME and wall is not None and wall.dtype.kind == "f":
        ratio = (values / wall).median() * named.seconds / meaning(str(wall.name)).seconds
        if ratio > PASS_TO_WALL or ratio < 1 / PASS_TO_WALL:
            return Column(name, Role.OUTCOME, f"too far from {wall.name} for the time of a pass")
    return None


def _by_name(name: str, values: "pd.Series[Any]", apps: "pd.Series[str] | None") -> Column | None:
    """The role that the name shows, or None where the values have to decide."""
    named, is_text = meaning(name), values.dtype.kind != "f"
    if pd.isna(values.to_numpy()).all():
        return Column(name, Role.COUNTER, "a known event") if named.event else Column(name, Role.IGNORED, "empty")
    if named.kind is Kind.TIMESTAMP:
        return Column(name, Role.IGNORED, "a timestamp")
    if named.kind is Kind.REPEAT:
        return Column(name, Role.REPEAT, "its name says a repeat")
    if _says_how_it_ended(name, values):
        return Column(name, Role.IGNORED, "says how the run ended")
    if is_text and named.says(Term.HARDWARE, Term.MACHINE) and names_machines(values, apps):
        return None
    if named.says(Term.IDENTIFIER, Term.LABEL):
        return Column(name, Role.IGNORED, "an identifier")
    if is_text or named.kind not in ROLE_OF_KIND:
        return None
    role, why = ROLE_OF_KIND[named.kind]
    return Column(name, role, "a known event" if named.event else why)


def _says_how_it_ended(name: str, values: "pd.Series[float]") -> bool:
    named = meaning(name)
    if values.dtype.kind != "f":
        return named.says(Term.EXIT_CODE, Term.SUCCEEDED, Term.RUN_STATUS)
    return named.says(Term.EXIT_CODE, Term.SUCCEEDED) and are_whole(np.asarray(values, float))


def _by_values(values: "pd.Series[float]", apps: "pd.Series[str] | None") -> Column:
    name = str(values.name)
    if count_levels(values) <= 1:
        return Column(name, Role.IGNORED, "the same in every run")
    if values.dtype.kind != "f":
        return _category(name, values, apps)
    if is_swept(values, apps):
        return Column(name, Role.CONFIG_NUMBER, "a few values that applications share")
    named, numbers = meaning(name), np.asarray(values, float)
    if holds_shares(named, numbers):
        return Column(name, Role.METRIC, "its name and its range say a share")
    if named.says(Term.FOOTPRINT):
        return Column(name, Role.METRIC, "memory that is held")
    whole = are_whole(numbers)
    # An event that most applications never cause is mostly zero, and a count all the same.
    large = np.nanmedian(numbers[numbers != 0]) >= LARGE
    if large or (whole and values.max() >= 1000 and varies_within(values, apps)):
        if whole and named.says(Term.AMOUNT):
            return Column(name, Role.COUNTER, "its name and its whole numbers say a count")
        return Column(name, Role.COUNTER, "an unknown name with large numbers", unconfirmed=True)
    return Column(name, Role.METRIC, "an unknown name with small numbers", unconfirmed=True)


def _category(name: str, values: "pd.Series[float]", apps: "pd.Series[str] | None") -> Column:
    levels = values.nunique()
    if not is_shared(values, apps):
        return Column(name, Role.IGNORED, "text that applications do not share")
    if levels <= max(MOST_LEVELS, min(MOST_REPEATED_LEVELS, values.count() // 2)):
        return Column(name, Role.CONFIG_CATEGORY, f"{levels} labels that applications share")
    return Column(name, Role.IGNORED, f"{levels:,} labels are too many for a category", too_many_labels=True)


def _may_be_a_rate(column: Column) -> bool:
    """Whether its name leaves room for it: `bytes` may be per second, and an average clock cycles per second."""
    named = meaning(column.name)
    if column.chosen:
        return False
    if column.role is Role.CLOCK:
        return named.says(Term.MEASURED_CLOCK)
    if column.role is Role.COUNTER:
        return named.event is None
    return column.role is Role.METRIC


@dataclass(frozen=True)
class RoleQuestion:
    """What to ask of a table that makes no runs because its application or its time was not found."""

    role: Role
    words: str
    likeliest: dict[str, str]  # column: a preview of its values


def question_for(table: Table, settings: DataSettings, problem: PerfkitError) -> RoleQuestion | None:
    """The question whose answer would solve the problem. None if it is another, or no column could be the answer."""
    try:
        columns = assign_roles(table, settings)
    except PerfkitError:  # a role names a column that is not there, which is the problem
        return None
    if not with_role(columns, Role.APPLICATION):
        question = RoleQuestion(Role.APPLICATION, "Which column names the application?", _applications(table))
    elif problem.option == "target" and settings.target is None and not with_role(columns, Role.WALL_TIME):
        last = with_role(columns, *COUNTS, *CONFIGURATION, Role.IGNORED, Role.REPEAT)
        names = sorted(table.frame.columns, key=lambda name: name in last)
        question = RoleQuestion(Role.WALL_TIME, "Which column holds each run's wall time?", _times(table, names))
    else:
        return None
    return question if question.likeliest else None


def _applications(table: Table) -> dict[str, str]:
    """A preview of each column that may name the application: text before numbers, and shared names first."""
    ranked = []
    for name, values in table.frame.items():
        levels, is_number = values.nunique(), values.dtype.kind == "f"
        could_number_them = is_number and levels <= min(MOST_NUMBERED_APPS, len(values) / 2) and not (values % 1).any()
        if name not in BOOKKEEPING and levels > 1 and (could_number_them or not is_number):
            ranked.append((is_number, levels == len(values), -levels, str(name)))
    previews = {}
    for *_, column in sorted(ranked)[:MOST_OFFERED]:
        labels = table.labels(column).dropna().unique()
        previews[column] = f"{count(len(labels), 'application')}: {listing(labels, 3)}"
    return previews


def _times(table: Table, names: list[str]) -> dict[str, str]:
    previews = {}
    for name in names:
        values = table.frame[name].dropna()
        if values.dtype.kind == "f" and values.nunique() > 1 and (values > 0).mean() > 0.5:
            previews[name] = f"From {values.min():,.4g} to {values.max():,.4g}, typically {values.median():,.4g}"
    return dict(list(previews.items())[:MOST_OFFERED])
