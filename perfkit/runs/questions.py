"""What to ask of a table that makes no runs because its application or its time was not found."""

from dataclasses import dataclass

from perfkit.errors import PerfkitError
from perfkit.intake import Table
from perfkit.runs.roles import BOOKKEEPING, assign_roles, with_role
from perfkit.runs.settings import CONFIGURATION, COUNTS, DataSettings, Role
from perfkit.wording import count, listing

MOST_OFFERED = 5
MOST_NUMBERED_APPS = 200


@dataclass(frozen=True)
class Question:
    role: Role
    words: str
    likeliest: dict[str, str]  # column: a preview of its values


def question_for(table: Table, settings: DataSettings, problem: PerfkitError) -> Question | None:
    """None if the problem is another, or no column could be the answer."""
    try:
        columns = assign_roles(table, settings)
    except PerfkitError:  # a role names a column that is not there, which is the problem
        return None
    if not with_role(columns, Role.APPLICATION):
        question = Question(Role.APPLICATION, "Which column names the application?", _applications(table))
    elif problem.option == "target" and settings.target is None and not with_role(columns, Role.WALL_TIME):
        last = with_role(columns, *COUNTS, *CONFIGURATION, Role.IGNORED, Role.REPEAT)
        names = sorted(table.frame.columns, key=lambda name: name in last)
        question = Question(Role.WALL_TIME, "Which column holds each run's wall time?", _times(table, names))
    else:
        return None
    return question if question.likeliest else None


def _applications(table: Table) -> dict[str, str]:
    """Text before whole numbers, and names that several rows share before those that each have their own."""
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
