"""Find a model's columns in a table of new runs, however they are spelt there."""

from collections.abc import Callable
from dataclasses import dataclass

from perfkit.columns.events import quantity_of
from perfkit.columns.tokens import words
from perfkit.errors import PerfkitError
from perfkit.intake import Table
from perfkit.intake.tables.stack import column_key
from perfkit.predict.card import Card
from perfkit.runs import DataSettings, Role
from perfkit.runs.roles import assign_roles
from perfkit.wording import listing

# A column that is plainly one of these will do, whatever the training table called it. Times carry their own units.
GUESSED = (Role.APPLICATION, Role.WALL_TIME, Role.CYCLES, Role.INSTRUCTIONS)


@dataclass(frozen=True)
class Match:
    found: dict[str, str]  # the model's name -> the table's
    roles: dict[str, Role]  # by the table's names; any other column is ignored
    notes: tuple[str, ...]


def match_columns(card: Card, table: Table) -> Match:
    """Raises PerfkitError if the table lacks a column that the model needs."""
    known = dict(card.roles)
    found, alike = same_columns(known, table)
    roles = {theirs: known[ours] for ours, theirs in found.items()}
    guessed = [*GUESSED, Role.PASS_TIME] if _has_time(known) else GUESSED
    for column in assign_roles(table, DataSettings(roles=tuple(roles.items()))):
        if column.chosen or column.role not in guessed:
            continue
        roles[column.name] = column.role
        ours = next((name for name, role in card.roles if role is column.role and name not in found), None)
        if ours and column.role in (Role.CYCLES, Role.INSTRUCTIONS):
            found[ours] = alike[ours] = column.name

    lacking = [f"“{name}”" for name in card.needs if name not in found]
    if any(f.per_second for f in card.features) and not _has_time(roles):
        lacking += [f"“{name}”" for name, role in card.roles if role is Role.WALL_TIME] or ["a wall time"]
    if lacking:
        remedy = (
            "Add or rename the columns. To predict without a counter that was not measured, give it an empty column."
        )
        pattern = card.settings.read.pattern or ""
        if any(f"{{{name}}}" in pattern for name in card.needs if name not in found):
            remedy = f"Training took them from paths like {pattern}. Give a folder or zip that is laid out that way."
        raise PerfkitError(
            f"{table.name} lacks {'a column' if len(lacking) == 1 else 'columns'} that the model needs: "
            f"{listing(lacking, 30)}.",
            remedy,
        )
    notes = []
    if alike:
        taken = listing((f"{theirs} as {ours}" for ours, theirs in alike.items()), 12)
        notes.append(f"Took {taken}. Collectors do not always count an event in the same way.")
    return Match(found, roles, tuple(notes))


def same_columns(known: dict[str, Role], table: Table) -> tuple[dict[str, str], dict[str, str]]:
    """The table's name for each known column that it has, and those of them that only count the same quantity."""
    found: dict[str, str] = {}
    for key in (str, words, column_key):  # the same name, then the same words, then the same event
        found |= _pairs(known, table, found, key)
    alike = _pairs(known, table, found, quantity_of)
    return found | alike, alike


def _has_time(roles: dict[str, Role]) -> bool:
    return any(role in (Role.WALL_TIME, Role.PASS_TIME) for role in roles.values())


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
