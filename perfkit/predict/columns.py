"""Find a model's columns in a table of new runs, and refuse one that lacks any that it needs."""

from dataclasses import dataclass

from perfkit.errors import PerfkitError
from perfkit.intake import Table
from perfkit.predict.card import Card
from perfkit.runs import Role
from perfkit.runs.counterparts import GUESSED, alike_notes, same_columns, unmatched_columns
from perfkit.runs.settings import RUN_TIMES
from perfkit.wording import listing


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
    for column in unmatched_columns(table, roles):
        if column.role not in guessed:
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
    return Match(found, roles, tuple(alike_notes(alike)))


def _has_time(roles: dict[str, Role]) -> bool:
    return any(role in RUN_TIMES for role in roles.values())
