"""Which columns of a sweep mean what: the user's word where given, otherwise a guess."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from perfkit.arrays import Ints, Names
from perfkit.columns.units import unit_of
from perfkit.errors import PerfkitError
from perfkit.intake import Table
from perfkit.intake.names import find
from perfkit.intake.reshape.groups import codes, combine, group_by
from perfkit.runs import names
from perfkit.runs.names import Says
from perfkit.runs.roles import BOOKKEEPING, MOST_LEVELS
from perfkit.tuning.giveaways import ANSWER, copied_columns
from perfkit.wording import listing

PROBLEM = (Says(r"^(problem|data_set|matrix|graph|instance|input|shape)s?( (name|id))?$"), *names.APPLICATION)
FAMILY = Says(r"^((problem|matrix) )?(family|group)$")
CANDIDATE = Says(r"^(candidate|config|configuration|kernel|variant|algorithm|method|schedule|implementation)s?$")
VALUE = Says(r"^(value|result|measurement|score|perf|performance|cost)$")
DESCRIBES = Says(
    r"^[a-z]$|size|rows?|cols?|columns|nnzs?|non_zeros?|density|sparsity|skew|imbalance|degree|vertices|edges|"
    r"dim\w*|length|width|height|batch|intensity|ratio|cv|std|sd|variance|feat\w*|^[xf]\d+$"
)


@dataclass(frozen=True)
class Layout:
    """Whatever is left unset is guessed.

    A wide table has a column for each of the `candidates`. In a long one, the `candidates` columns together say
    which candidate a row measured, and `value` holds the measurement.
    """

    problem: str | None = None
    features: tuple[str, ...] = ()
    candidates: tuple[str, ...] = ()
    value: str | None = None
    family: str | None = None  # "" takes families from the names, even if there is a column of them
    lower_is_better: bool | None = None


def is_time(name: str) -> bool:
    unit = unit_of(name)
    says = Says(r"(run|wall)?_time|elapsed|duration|latency|seconds|cycles")(name) or (unit and unit.kind == "time")
    return bool(says) and not (names.RATE(name) or names.TIMESTAMP(name) or Says("steps?|limit")(name))


def looks_like_time(table: Table, layout: Layout) -> bool | None:
    """What the names suggest: those of the measured columns, or failing that the rest. None if they do not say."""
    rest = [name for name in table.frame.columns if name not in layout.features]
    for columns in ([layout.value] if layout.value else layout.candidates, rest):
        time, rate = any(map(is_time, columns)), any(map(names.RATE, columns))
        if time != rate:
            return time
    return None


def complete(table: Table, asked: Layout) -> Layout:
    """The same layout with exact column names, and with every gap filled."""

    def column(name: str) -> str:
        return find(name, table.frame.columns, "column", table.name)

    def columns(wanted: Iterable[str]) -> tuple[str, ...]:
        return tuple(dict.fromkeys(map(column, wanted)))

    layout = Layout(
        asked.problem and column(asked.problem),
        columns(asked.features),
        columns(asked.candidates),
        asked.value and column(asked.value),
        next(filter(FAMILY, table.frame.columns), "")
        if asked.family is None
        else asked.family and column(asked.family),
    )
    if not layout.problem:
        layout = replace(layout, problem=_guess_problem(table, layout))
    layout = _as_long(table, layout) or _as_wide(table, layout)
    lower = looks_like_time(table, layout) is not False if asked.lower_is_better is None else asked.lower_is_better
    return replace(layout, lower_is_better=lower)


def problem_names(table: Table, layout: Layout) -> Names:
    """One for each row, and empty where the cell is. Without a column of names, the features name a problem."""
    if layout.problem:
        return table.labels(layout.problem).fillna("").to_numpy(object)
    return joined(table, layout.features) if layout.features else np.arange(len(table.frame)).astype(str).astype(object)


def joined(table: Table, columns: Sequence[str]) -> Names:
    """Such as "block=64, unroll=4" for each row. One column of words speaks for itself."""
    if len(columns) == 1 and not is_numeric(table, columns[0]):
        return table.labels(columns[0]).fillna("").to_numpy(object)
    parts = [(f"{name}=" + table.labels(name)).fillna("") for name in columns]
    return np.array([", ".join(filter(None, row)) for row in zip(*parts, strict=True)], dtype=object)


def is_numeric(table: Table, column: str) -> bool:
    return table.frame[column].dtype.kind == "f"


def belongs_to_problem(table: Table, column: str, problems: Ints, candidates: Ints) -> bool:
    """Whether a long table's column stays the same as the candidate changes. A measurement does not."""
    known = table.frame[column].notna().to_numpy()
    if not known.any():
        return False
    problems, candidates = problems[known], candidates[known]
    before, after = (
        (combine(groups, candidates).max() + 1) / (groups.max() + 1)
        for groups in (combine(problems), combine(problems, codes(table, column)[known]))
    )
    return bool(after - 1 >= 0.75 * (before - 1))


def _unused(table: Table, layout: Layout) -> list[str]:
    taken = {layout.problem, layout.family, layout.value, *layout.features, *layout.candidates, *BOOKKEEPING}
    identifier = Says(r"^(unnamed.*|index|row|seed)$|id$")
    return [
        name
        for name in table.frame.columns
        if name not in taken and not (names.REPEAT(name) or names.TIMESTAMP(name) or identifier(name))
    ]


def _guess_problem(table: Table, layout: Layout) -> str | None:
    free = [name for name in table.frame.columns if name not in (layout.family, *layout.features, *layout.candidates)]
    texts = [name for name in free if not is_numeric(table, name) and name not in BOOKKEEPING]
    if layout.features:  # they can name the problems, so a column of candidates need not
        texts = [name for name in texts if not CANDIDATE(name)]
    named = [name for name in free if PROBLEM[0](name)] + [name for says in PROBLEM for name in texts if says(name)]
    # "kernel" names the problem in one table and the candidate in the next: problems are the more numerous.
    fullest = max(texts, key=lambda name: table.frame[name].nunique(), default=None)
    return named[0] if named and not CANDIDATE(named[0]) else fullest


def _as_long(table: Table, layout: Layout) -> Layout | None:
    """None for a wide table."""
    frame, unused = table.frame, _unused(table, layout)
    problems = pd.factorize(problem_names(table, layout))[0]
    varying = [
        name for name in (*unused, *layout.candidates) if (frame[name].groupby(problems).nunique() > 1).mean() > 0.5
    ]
    settings = [name for name in varying if _has_levels(table, name, problems)]
    numbers = [name for name in unused if is_numeric(table, name) and not ANSWER(name)]
    measured = [name for says in (is_time, names.RATE, VALUE) for name in numbers if says(name)]
    unnamed = [name for name in numbers if name in varying and name not in settings]
    value = layout.value or next(iter(measured or unnamed * (len(unnamed) == 1)), None)
    settings = [name for name in settings if name != value and name not in measured]
    candidates = layout.candidates or tuple(name for name in settings if not DESCRIBES(name) or CANDIDATE(name))
    # One file of several, each of which measured one candidate.
    candidates = candidates or tuple(name for name in unused if CANDIDATE(name) and frame[name].nunique() == 1)
    if layout.value and not candidates:
        raise PerfkitError(
            f"{table.name} has no column that says which candidate each {layout.value} was measured with.",
            "Name the candidate columns (--candidates). If each candidate has its own column, name no value column.",
        )
    named_in_words = not all(is_numeric(table, name) for name in candidates) and len(candidates) == 1
    if not (layout.value or (value and candidates and (named_in_words or set(candidates) <= set(settings)))):
        return None
    layout = replace(layout, value=value, candidates=candidates)
    if layout.features:
        return layout
    which = group_by(table, candidates)
    features = [name for name in _unused(table, layout) if belongs_to_problem(table, name, problems, which)]
    return replace(layout, features=tuple(name for name in features if _could_describe(table, name)))


def _has_levels(table: Table, column: str, problems: Ints) -> bool:
    """Whether problems share the column's values, as they do a setting's and not a measurement's."""
    values = table.frame[column]
    return bool(values.nunique() <= 3 * values.groupby(problems).nunique().median() and not ANSWER(column))


def _could_describe(table: Table, column: str) -> bool:
    levels = table.frame[column].nunique()
    few = is_numeric(table, column) or (levels <= MOST_LEVELS and not names.LABEL(column))
    return bool(levels > 1 and few and not (ANSWER(column) or is_time(column)))


def _as_wide(table: Table, layout: Layout) -> Layout:
    if texts := [name for name in layout.candidates if not is_numeric(table, name)]:
        raise PerfkitError(
            f"In {table.name}, {listing(texts)} holds text, not measurements.",
            "Name columns of numbers as the candidates. If each row is one measurement, name its column (--value).",
        )
    copies: list[str] = []
    if not layout.candidates:
        numbers = [name for name in _unused(table, layout) if is_numeric(table, name) and not ANSWER(name)]
        numbers = [name for name in numbers if table.frame[name].notna().any()]
        copies = copied_columns(table.frame[numbers])
        layout = replace(layout, candidates=_measured(table, [name for name in numbers if name not in copies]))
    guessed = [name for name in _unused(table, layout) if name not in copies and _could_describe(table, name)]
    return replace(layout, features=layout.features or tuple(guessed))


def _measured(table: Table, numbers: list[str]) -> tuple[str, ...]:
    """The columns of a wide table that look like measurements, by the first sign that fits several."""
    named = [name for name in numbers if is_time(name) or names.RATE(name)]
    rest = [name for name in numbers if not DESCRIBES(name)]
    fractional = [name for name in rest if (table.frame[name].dropna() % 1 != 0).any()]
    lettered = [name for name in numbers if len(name) == 1]
    return tuple(next((found for found in (named, fractional, rest) if len(found) > 1), named or rest or lettered))
