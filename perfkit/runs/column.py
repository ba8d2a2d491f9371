"""A column of a table, with its role."""

from dataclasses import dataclass

from perfkit.runs.settings import Role


@dataclass(frozen=True)
class Column:
    name: str
    role: Role
    why: str  # a few words for people
    chosen: bool = False  # by the user
    unconfirmed: bool = False  # nothing recognised its name, unit or values, so its role rests on its size alone
    too_many_labels: bool = False  # it would be a category, and is ignored for that alone
