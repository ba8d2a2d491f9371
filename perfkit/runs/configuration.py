"""What is a setting: a value that is chosen before a run. Names propose one, and the table's structure decides.

Applications share a setting's values. A column that a run produces is none, nor is one that another setting determines.
"""

import re
from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd

from perfkit.runs.settings import CONFIGURATION, Column, Role
from perfkit.tables.columns import Kind, Term, meaning, saying
from perfkit.tables.columns.meanings import are_whole
from perfkit.tables.table import Table
from perfkit.wording import listing

MOST_STEPS = 12  # of a setting that is a number and has an unknown name
FEW_KINDS = 4  # of machine. More names than this may be the nodes of one cluster
_MAY_DESCRIBE = (Role.CONFIG_NUMBER, Role.CONFIG_CATEGORY, Role.METRIC, Role.RATE, Role.COUNTER)


def machine_column(columns: Iterable[Column]) -> str | None:
    """The setting that says which machine ran each run, or None."""
    categories = [column.name for column in columns if column.role is Role.CONFIG_CATEGORY]
    return next(iter(saying(Term.MACHINE, categories)), None)


def free_settings(table: Table, columns: Sequence[Column]) -> list[str]:
    """The settings in the table's order, less those that vary only with another, as a machine's one clock does.

    Of two that determine each other, the machine stays, then a category, the clock or the cores, then the first.
    """
    settings = [column for column in columns if column.role in CONFIGURATION]
    machine = machine_column(columns)
    free = sorted(settings, key=lambda one: (one.name != machine, one.role is Role.CONFIG_NUMBER))
    for column in reversed(free.copy()):
        values = table.frame[column.name]
        if column.name == machine or values.nunique() < 2:
            continue
        if any(other != column and _determines(table.frame[other.name], values) for other in free):
            free.remove(column)
    return [column.name for column in settings if column in free]


def deciding_settings(table: Table, columns: Sequence[Column]) -> dict[str, str]:
    """For each setting that is not free, the free one that decides it."""
    free, frame = free_settings(table, columns), table.frame
    tied = [column.name for column in columns if column.role in CONFIGURATION and column.name not in free]
    return {name: next(other for other in free if _determines(frame[other], frame[name])) for name in tied}


def describe_rows(table: Table, columns: Sequence[Column], rows: Sequence[int]) -> str:
    """Whose these rows of the table are, for a sentence: "heron and lynx on icelake". Empty if they have no names."""
    apps = next((column.name for column in columns if column.role is Role.APPLICATION), None)
    named = [name for name in (apps, machine_column(columns)) if name]
    return " on ".join(filter(None, (listing(table.labels(name).iloc[list(rows)].dropna().unique()) for name in named)))


def by_structure(frame: pd.DataFrame, columns: Sequence[Column], apps: "pd.Series[str] | None") -> list[Column]:
    """New roles for the guessed columns that are an input of a few applications, or that only describe a machine."""
    if apps is None or apps.nunique() < 2:
        return []
    machine = machine_column(columns)
    found = []
    for column in columns:
        named, values = meaning(column.name), frame[column.name]
        if column.chosen or column.name == machine or named.event:
            continue
        if column.role in (Role.COUNTER, Role.METRIC, Role.IGNORED) and _is_own_input(values, apps):
            found.append(Column(column.name, Role.CONFIG_NUMBER, "an input that only some applications have"))
        elif machine and column.role in _MAY_DESCRIBE and _describes(values, frame[machine], apps):
            found.append(Column(column.name, Role.IGNORED, f"only describes the {machine}"))
    return found


def _describes(values: "pd.Series[float]", machines: "pd.Series[str]", apps: "pd.Series[str]") -> bool:
    if values.nunique(dropna=False) < 2 or not _determines(machines, values):
        return False
    return is_shared(machines, apps)


def _determines(cause: "pd.Series[float] | pd.Series[str]", effect: "pd.Series[float]") -> bool:
    """Whether each value of `cause` comes with one value of `effect`, and often enough for that to mean something."""
    causes, effects = pd.factorize(cause)[0] + 1, pd.factorize(effect)[0] + 1
    levels = len(np.unique(causes))
    pairs = len(np.unique(causes * (effects.max() + 1) + effects))
    return pairs == levels and 2 * levels <= len(causes)


def _is_own_input(values: "pd.Series[float]", apps: "pd.Series[str]") -> bool:
    """Whether most applications lack it, and the others come back to a few whole values, as no measurement does."""
    if values.dtype.kind != "f" or not values.hasnans or not values.count():
        return False
    named = meaning(str(values.name))
    if named.kind not in (Kind.UNKNOWN, Kind.LABEL) or named.says(Term.EXIT_CODE, Term.SUCCEEDED, Term.JOB):
        return False
    own = values.groupby(apps).agg(["nunique", "count"])
    having = own[own["count"] > 0]
    recurs = having["nunique"].between(2, MOST_STEPS) & (having["count"] >= 3 * having["nunique"])
    return 2 * len(having) <= len(own) and bool(recurs.all()) and are_whole(np.asarray(values, float))


def names_machines(values: "pd.Series[str]", apps: "pd.Series[str] | None") -> bool:
    """Whether a column such as `host` tells kinds of machine apart, and not the like nodes that jobs landed on."""
    if values.nunique() <= FEW_KINDS and meaning(str(values.name)).says(Term.HARDWARE):
        return True
    kinds = {re.sub(r"\d+", "", name) for name in values.dropna().unique()}
    is_named_so = meaning(str(values.name)).says(Term.MACHINE)
    return is_named_so and len(kinds) > 1 and apps is not None and _share_of_grid(values, apps) > 0.75


def count_levels(values: "pd.Series[float]") -> int:
    """The number of different values. `nunique` is slow enough to show on a table of thousands of columns."""
    distinct = pd.unique(values.to_numpy())
    return int(pd.notna(distinct).sum())


def is_swept(values: "pd.Series[float]", apps: "pd.Series[str] | None") -> bool:
    """Whether numbers under an unknown name are a setting: a few values that most applications were run at."""
    levels = count_levels(values)
    few = 1 < levels <= MOST_STEPS and levels <= max(2, values.count() // 3)
    if not (few and is_shared(values, apps) and varies_within(values, apps)):
        return False
    if apps is None or apps.nunique() <= 1:
        return True
    # A count that a run produces can recur too, but each application keeps to its own few values.
    if meaning(str(values.name)).says(Term.AMOUNT):
        return _share_of_grid(values, apps) > 0.75
    return _share_of_grid(values, apps) >= 0.5 or bool((values.groupby(apps).nunique() > 1).mean() > 0.75)


def is_shared(values: "pd.Series[float] | pd.Series[str]", apps: "pd.Series[str] | None") -> bool:
    """Whether most values occur in several applications."""
    if apps is None or apps.nunique() <= 1:
        return True
    return bool((apps.groupby(values).transform("nunique") > 1).mean() >= 0.5)


def varies_within(values: "pd.Series[float]", apps: "pd.Series[str] | None") -> bool:
    """Whether most applications have several values."""
    if apps is None or apps.nunique() <= 1:
        return True
    return bool((values.groupby(apps).nunique() > 1).mean() >= 0.5)


def is_grid(values: "pd.Series[float]", apps: "pd.Series[str] | None") -> bool:
    """Whether every application has every value, which rounded readings hardly ever do."""
    return apps is not None and _share_of_grid(values, apps) == 1


def _share_of_grid(values: "pd.Series[float] | pd.Series[str]", apps: "pd.Series[str]") -> float:
    """The share of all pairs of an application and a value that the table has."""
    return float(values.groupby(apps).nunique().mean() / values.nunique())
