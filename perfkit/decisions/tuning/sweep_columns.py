"""Which columns of a sweep mean what: the user's word where given, otherwise a guess."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from perfkit.arrays import Ints, Names
from perfkit.decisions.tuning.giveaways import copied_columns
from perfkit.errors import PerfkitError
from perfkit.runs.roles import BOOKKEEPING, MOST_LEVELS
from perfkit.tables.columns import Kind, Term, meaning, saying
from perfkit.tables.columns.words import find
from perfkit.tables.reshape.groups import codes, combine, group_by
from perfkit.tables.table import Table
from perfkit.wording import listing

NOT_DATA = (Kind.REPEAT, Kind.TIMESTAMP, Kind.IDENTIFIER)


@dataclass(frozen=True)
class SweepColumns:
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


def _is_cost(name: str) -> bool:
    """Whether it names a time or a count of cycles. It may name the candidate too, as `time_block_64` does."""
    named = meaning(name)
    return named.says(Term.COST) or (named.is_time and not named.says(Term.STEP_OR_LIMIT))


def _is_rate(name: str) -> bool:
    return meaning(name).says(Term.RATE) and not _is_cost(name)


def _says(name: str, *terms: Term) -> bool:
    return meaning(name).says(*terms)


def looks_like_time(table: Table, layout: SweepColumns) -> bool | None:
    """Whether the measured columns' names, or else the others', suggest times. None if they do not say."""
    rest = [name for name in table.frame.columns if name not in layout.features]
    for columns in ([layout.value] if layout.value else layout.candidates, rest):
        time, rate = any(map(_is_cost, columns)), any(map(_is_rate, columns))
        if time != rate:
            return time
    return None


def complete(table: Table, asked: SweepColumns) -> SweepColumns:
    """The same layout with exact column names, and with every gap filled."""

    def column(name: str) -> str:
        return find(name, table.frame.columns, "column", table.name)

    def columns(wanted: Iterable[str]) -> tuple[str, ...]:
        return tuple(dict.fromkeys(map(column, wanted)))

    if asked.family is None:
        family = next(iter(saying(Term.PROBLEM_FAMILY, table.frame.columns)), "")
    else:
        family = column(asked.family) if asked.family else ""
    layout = SweepColumns(
        problem=column(asked.problem) if asked.problem else None,
        features=columns(asked.features),
        candidates=columns(asked.candidates),
        value=column(asked.value) if asked.value else None,
        family=family,
    )
    if not layout.problem:
        layout = replace(layout, problem=_guess_problem(table, layout))
    layout = _as_long(table, layout) or _as_wide(table, layout)
    if asked.lower_is_better is not None:
        return replace(layout, lower_is_better=asked.lower_is_better)
    return replace(layout, lower_is_better=looks_like_time(table, layout) is not False)  # times, unless names object


def problem_names(table: Table, layout: SweepColumns) -> Names:
    """Each row's problem, empty where the cell is. Without a column of names, the features name a problem."""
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

    def candidates_per_group(groups: Ints) -> float:
        return float((combine(groups, candidates).max() + 1) / (groups.max() + 1))

    # Splitting each problem by a measurement would leave about one candidate in each group.
    whole = candidates_per_group(combine(problems))
    split = candidates_per_group(combine(problems, codes(table, column)[known]))
    return split - 1 >= 0.75 * (whole - 1)


def _unused(table: Table, layout: SweepColumns) -> list[str]:
    taken = {layout.problem, layout.family, layout.value, *layout.features, *layout.candidates, *BOOKKEEPING}
    return [name for name in table.frame.columns if name not in taken and meaning(name).kind not in NOT_DATA]


def _guess_problem(table: Table, layout: SweepColumns) -> str | None:
    free = [name for name in table.frame.columns if name not in (layout.family, *layout.features, *layout.candidates)]
    texts = [name for name in free if not is_numeric(table, name) and name not in BOOKKEEPING]
    if layout.features:  # they can name the problems, so a column of candidates need not
        texts = [name for name in texts if not _says(name, Term.CANDIDATE)]
    named = [*saying(Term.PROBLEM, free), *saying(Term.APPLICATION, texts), *saying(Term.MAYBE_APPLICATION, texts)]
    # "kernel" names the problem in one table and the candidate in the next: problems are the more numerous.
    fullest = max(texts, key=lambda name: table.frame[name].nunique(), default=None)
    return named[0] if named and not _says(named[0], Term.CANDIDATE) else fullest


def _as_long(table: Table, layout: SweepColumns) -> SweepColumns | None:
    """The layout as that of a long table, or None if the table is wide."""
    frame, unused = table.frame, _unused(table, layout)
    problems = pd.factorize(problem_names(table, layout))[0]
    varying = [
        name for name in (*unused, *layout.candidates) if (frame[name].groupby(problems).nunique() > 1).mean() > 0.5
    ]
    settings = [name for name in varying if _has_levels(table, name, problems)]
    numbers = [name for name in unused if is_numeric(table, name) and not _says(name, Term.ANSWER)]
    measured = [*filter(_is_cost, numbers), *filter(_is_rate, numbers), *saying(Term.SCORE, numbers)]
    unnamed = [name for name in numbers if name in varying and name not in settings]
    value = layout.value or next(iter(measured), None)
    if not value and len(unnamed) == 1:
        value = unnamed[0]
    settings = [name for name in settings if name != value and name not in measured]
    candidates = layout.candidates or tuple(
        name for name in settings if not _says(name, Term.PROBLEM_FEATURE) or _says(name, Term.CANDIDATE)
    )
    # One file of several, each of which measured one candidate.
    candidates = candidates or tuple(
        name for name in unused if _says(name, Term.CANDIDATE) and frame[name].nunique() == 1
    )
    if layout.value and not candidates:
        raise PerfkitError(
            f"{table.name} has no column that says which candidate each {layout.value} was measured with.",
            "Name the candidate columns (--candidates). If each candidate has its own column, name no value column.",
        )
    named_in_words = not all(is_numeric(table, name) for name in candidates) and len(candidates) == 1
    looks_long = value and candidates and (named_in_words or set(candidates) <= set(settings))
    if not (layout.value or looks_long):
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
    return bool(values.nunique() <= 3 * values.groupby(problems).nunique().median() and not _says(column, Term.ANSWER))


def _could_describe(table: Table, column: str) -> bool:
    levels = table.frame[column].nunique()
    few = is_numeric(table, column) or (levels <= MOST_LEVELS and not _says(column, Term.IDENTIFIER, Term.LABEL))
    return bool(levels > 1 and few and not (_says(column, Term.ANSWER) or _is_cost(column)))


def _as_wide(table: Table, layout: SweepColumns) -> SweepColumns:
    if texts := [name for name in layout.candidates if not is_numeric(table, name)]:
        raise PerfkitError(
            f"In {table.name}, {listing(texts)} holds text, not measurements.",
            "Name columns of numbers as the candidates. If each row is one measurement, name its column (--value).",
        )
    copies: list[str] = []
    if not layout.candidates:
        numbers = [name for name in _unused(table, layout) if is_numeric(table, name) and not _says(name, Term.ANSWER)]
        numbers = [name for name in numbers if table.frame[name].notna().any()]
        copies = copied_columns(table.frame[numbers])
        layout = replace(layout, candidates=_measured(table, [name for name in numbers if name not in copies]))
    guessed = [name for name in _unused(table, layout) if name not in copies and _could_describe(table, name)]
    return replace(layout, features=layout.features or tuple(guessed))


def _measured(table: Table, numbers: list[str]) -> tuple[str, ...]:
    """The columns of a wide table that look like measurements, by the first sign that fits several."""
    named = [name for name in numbers if _is_cost(name) or _is_rate(name)]
    rest = [name for name in numbers if not _says(name, Term.PROBLEM_FEATURE)]
    fractional = [name for name in rest if (table.frame[name].dropna() % 1 != 0).any()]
    lettered = [name for name in numbers if len(name) == 1]
    for found in (named, fractional, rest):
        if len(found) > 1:
            return tuple(found)
    return tuple(named or rest or lettered)
