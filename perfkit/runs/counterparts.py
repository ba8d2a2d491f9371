"""Find the columns of a known table in a table of new runs, however they are spelt there.

A model, a forecaster, the Applications page and a new version of a data set all read new runs by these rules.
"""

from collections.abc import Callable, Mapping

from perfkit.runs.roles import assign_roles
from perfkit.runs.settings import RUN_TIMES, Column, DataSettings, Role, TimeUnit
from perfkit.tables.columns.events import quantity_of
from perfkit.tables.columns.words import words
from perfkit.tables.formats.stack import column_key
from perfkit.tables.table import Table
from perfkit.wording import listing

# A column that is plainly one of these will do, whatever the training table called it. Times carry their own units.
GUESSED = (Role.APPLICATION, Role.WALL_TIME, Role.CYCLES, Role.INSTRUCTIONS)


def same_columns(known: dict[str, Role], table: Table) -> tuple[dict[str, str], dict[str, str]]:
    """The table's name for each known column that it has, and those of them that only count the same quantity."""
    found: dict[str, str] = {}
    for key in (str, words, column_key):  # the same name, then the same words, then the same event
        found |= _pairs(known, table, found, key)
    alike = _pairs(known, table, found, quantity_of)
    return found | alike, alike


def unmatched_columns(table: Table, matched: Mapping[str, Role]) -> list[Column]:
    """The table's other columns, with the roles that they are guessed to have beside the matched ones."""
    columns = assign_roles(table, DataSettings(roles=tuple(matched.items())))
    return [column for column in columns if not column.chosen]


def carried_time_unit(known: Mapping[str, Role], found: Mapping[str, str], stated: TimeUnit | None) -> TimeUnit | None:
    """The unit that the user stated, if the new table has the time column that it was stated for."""
    return stated if any(known[name] in RUN_TIMES for name in found) else None


def alike_notes(alike: Mapping[str, str]) -> list[str]:
    if not alike:
        return []
    taken = listing((f"{theirs} as {ours}" for ours, theirs in alike.items()), 12)
    return [f"Took {taken}. Collectors do not always count an event in the same way."]


def _pairs(
    known: dict[str, Role], table: Table, found: dict[str, str], key: Callable[[str], str | None]
) -> dict[str, str]:
    """Of the columns not yet found, those that share their key with one of the table's and with no other."""

    def by_key(names: set[str]) -> dict[str, str]:
        groups: dict[str | None, list[str]] = {}
        for name in sorted(names):
            groups.setdefault(key(name), []).append(name)
        return {value: group[0] for value, group in groups.items() if value and len(group) == 1}

    ours, theirs = by_key(known.keys() - found.keys()), by_key(set(table.frame.columns) - set(found.values()))
    return {name: theirs[value] for value, name in ours.items() if value in theirs}
