"""The quantities that perfkit can learn. A new one is a subclass of Target, and a line in TARGETS."""

import shlex

from perfkit.errors import PerfkitError
from perfkit.runs.measurements import Measurements
from perfkit.runs.settings import Role
from perfkit.runs.targets.formula import FormulaTarget
from perfkit.runs.targets.measured import AnyColumn, Power, Time
from perfkit.runs.targets.ratios import Cpi, Eta
from perfkit.runs.targets.target import Clue, Target, varying_columns
from perfkit.tables.columns.plain import in_words

__all__ = ["TARGETS", "Clue", "Target", "available_targets", "choose_target", "restore_target"]

# The likeliest first. The first that accepts a name gets it, so AnyColumn stays last.
TARGETS: list[type[Target]] = [
    FormulaTarget,
    Eta,
    Cpi,
    Power,
    Time,
    AnyColumn,
]


def available_targets(data: Measurements) -> list[str]:
    """The names of the targets that this table can give, the likeliest first."""
    return list(dict.fromkeys([*_suggested(data), *(column.name for column in varying_columns(data))]))


def choose_target(data: Measurements, wanted: str | None) -> Target:
    """The target of that name, or else the likeliest. Raises PerfkitError if the table cannot give it."""
    name = _likeliest(data) if wanted is None else wanted
    kind = next(kind for kind in TARGETS if kind.accepts(name, data))
    target = kind.named(name, data)
    if lacking := target.lacks(data):
        others = ", ".join(available_targets(data)[:4]) or "none here"
        raise PerfkitError(
            f"The target {target.words} needs {lacking}, which {data.table.name} does not seem to have.",
            "Name the column on the Data page (or with --cycles-column, --time-column or --role), or choose "
            f"another target: {others}.",
            option="target",
        )
    return target


def restore_target(stored: Target) -> Target:
    """The target for the name and the kind that a model file holds."""
    for kind in TARGETS:
        if stored.kind == kind.KIND:
            return kind(stored.name, stored.kind)
    raise ValueError(f"its target is of the unknown kind “{stored.kind[:40]}”")


def _suggested(data: Measurements) -> list[str]:
    return [name for kind in TARGETS for name in kind.suggested(data)]


def _likeliest(data: Measurements) -> str:
    if suggested := _suggested(data):
        return suggested[0]
    # A table may hold a target such as cpi ready made, without the counts behind it.
    with_needs = [kind for kind in TARGETS if kind.needs]
    for column in varying_columns(data):
        if any(column.name == kind.KIND for kind in with_needs):
            return column.name
    if (wall := data.column(Role.WALL_TIME)) and data.numbers[wall].nunique() > 1:
        timed = data.numbers[wall] > 0
        raise PerfkitError(
            f"Only {timed.sum():,} of the {len(timed):,} rows of {data.table.name} have a time in {wall}. The first "
            f"without one is {data.table.place(int(timed.argmin()))}.",
            "Give only the files that hold runs, or use the rows that have a time by making it the target (on the "
            f"Data page, or with --target {shlex.quote(wall)}).",
            option="target",
        )
    lacking = ", ".join(f"{in_words(kind.KIND)} needs {kind.lacks(data)}" for kind in with_needs)
    raise PerfkitError(
        f"There is no usable target in {data.table.name}: {lacking}, and no time, power or energy column varies.",
        "Name the columns on the Data page, or with --time-column, --cycles-column or --target COLUMN.",
        option="target",
    )
