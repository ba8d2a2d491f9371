"""Which runs are "before" and which "after", and which of them are partners."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from perfkit.arrays import Ints, Names
from perfkit.errors import PerfkitError
from perfkit.runs.measured import MeasuredRuns, changes_work, configuration_numbers, level
from perfkit.runs.settings import Role
from perfkit.tables.columns import Kind, Term, meaning
from perfkit.tables.columns.meanings import holds_unix_times
from perfkit.tables.columns.plain import level_in_words
from perfkit.tables.columns.units import timestamp_unit
from perfkit.tables.columns.words import find
from perfkit.tables.table import VERSION
from perfkit.wording import listing

MOST_TRIED = 12  # levels among which the default pair is sought
NO_OUTCOME = "Add a column such as runtime_s, power_w or energy_j."
SECOND_SET = "Run the same applications again after the change, three times each, and give those runs too (--after)."


@dataclass(frozen=True)
class Sides:
    """Two levels of a column."""

    column: str
    before: str
    after: str
    files: tuple[str, str] | None = None  # their names, where two uploads were joined to be compared

    @property
    def titles(self) -> tuple[str, str]:
        if self.files:
            return self.files
        return level_title(self.column, self.before), level_title(self.column, self.after)


def level_title(column: str, name: str) -> str:
    """A level as a sentence names it: "icelake", "version 2" or "8 cores"."""
    if column == VERSION:
        return f"version {name}"
    if name[:1].isdigit() and meaning(column).kind is not Kind.TIMESTAMP:
        return level_in_words(column, name)
    return name


def is_chronological(runs: MeasuredRuns, column: str) -> bool:
    """Whether the column's levels follow one another, as versions and dates do."""
    return column == VERSION or meaning(column).says(Term.REVISION) or _holds_moments(runs, column)


def _holds_moments(runs: MeasuredRuns, column: str) -> bool:
    named, values = meaning(column), runs.table.frame[column]
    return named.kind is Kind.TIMESTAMP or (values.dtype.kind == "f" and holds_unix_times(named, values.to_numpy()))


def levels_of(runs: MeasuredRuns, column: str) -> "pd.Categorical":
    """Each run's level. Dates and numbers are in rising order, and other names as the table first has them."""
    labels = runs.table.labels(column).iloc[runs.rows]
    if _holds_moments(runs, column):
        labels = _days(runs.table.frame[column].iloc[runs.rows], labels)
    names = list(labels.dropna().unique())
    if all(re.fullmatch(r"v?\d+([-.:T ]\d+)*", name) for name in names):
        if is_chronological(runs, column):  # 1.9 comes before 1.10
            names.sort(key=lambda name: [int(part) for part in re.findall(r"\d+", name)])
        elif runs.table.frame[column].dtype.kind == "f":
            names.sort(key=float)
    return pd.Categorical(labels, names)


def _days(values: "pd.Series[float]", labels: "pd.Series[str]") -> "pd.Series[str]":
    """The day of each moment. The labels stay as they are unless all are moments, of more than one day."""
    if values.dtype.kind == "f" and holds_unix_times(meaning("time"), np.asarray(values, float)):
        moments = pd.to_datetime(values * timestamp_unit(float(values.max())).factor, unit="s")
    else:
        moments = pd.to_datetime(labels, format="ISO8601", errors="coerce", utc=True)
    codes, days = pd.factorize(moments.dt.floor("D"))
    if len(days) < 2 or moments.count() < labels.count():
        return labels
    names = np.array(pd.DatetimeIndex(days).strftime("%Y-%m-%d"))
    return labels.where(codes < 0, pd.Series(names[codes], labels.index))


def comparable_columns(runs: MeasuredRuns) -> list[str]:
    """The columns that runs can be compared across, the likeliest first: versions, dates, machines, other settings."""
    ranked = {}
    for column in runs.data.columns:
        name = column.name
        if name not in runs.settings and (column.role is not Role.IGNORED or column.chosen):
            continue
        if is_chronological(runs, name):
            ranked[name] = (0, name != VERSION, _holds_moments(runs, name))
        elif name in runs.settings:
            ranked[name] = (1, runs.settings[name].dtype.kind == "f", not meaning(name).says(Term.MACHINE))
    varied = [name for name in ranked if runs.table.frame[name].iloc[runs.rows].nunique() > 1]
    return sorted(varied, key=lambda name: ranked[name])


def default_sides(runs: MeasuredRuns) -> Sides | None:
    """The comparison that the table seems made for, or None. A sweep of clocks, cores or sizes is not one."""
    if runs.outcomes.empty:
        return None
    for column in comparable_columns(runs):
        is_choice = column in runs.settings and runs.settings[column].dtype.kind != "f" and not changes_work(column)
        if is_choice or is_chronological(runs, column):
            sides = _likeliest_pair(runs, column)
            if sides:
                return sides
    return None


def why_no_changes(runs: MeasuredRuns) -> str | None:
    """What to collect before the table can say what changed, or None if it can."""
    if runs.outcomes.empty:
        return f"There is no time, power or energy to compare. {NO_OUTCOME}"
    if default_sides(runs) is None:
        return f"No application was run in the same way on two versions, dates or machines. {SECOND_SET}"
    return None


def _likeliest_pair(runs: MeasuredRuns, column: str) -> Sides | None:
    """The latest level and the last before it that has partners, or else the two levels with most partners."""
    levels = levels_of(runs, column)
    codes = np.asarray(levels.codes, np.intp)
    known = codes >= 0
    shared = runs.settings[known].drop(columns=[column, *tied_settings(runs, column, codes)], errors="ignore")
    configurations = configuration_numbers(runs.apps[known], shared)
    numbers = np.arange(len(levels.categories))
    chronological = is_chronological(runs, column)
    tried = numbers[-MOST_TRIED:] if chronological else numbers[:MOST_TRIED]
    measured = np.zeros((len(tried), len(configurations)))
    for row, number in enumerate(tried):
        measured[row, configurations[codes[known] == number]] = 1
    partners = np.triu(measured @ measured.T, 1)
    if not partners.any():
        return None
    if chronological:
        after, before = np.argwhere(partners.T)[-1]
    else:
        before, after = np.argwhere(partners == partners.max())[0]
    return Sides(column, levels.categories[tried[before]], levels.categories[tried[after]])


def sides_of(runs: MeasuredRuns, column: str | None = None, wanted: Sequence[object] = ()) -> Sides:
    """The sides that the user names. Whatever is left out gets its default."""
    if column is None:
        sides = default_sides(runs)
        if sides is None:
            others = listing(comparable_columns(runs))
            remedy = f"{SECOND_SET} Or compare two levels of {others} (--by)." if others else SECOND_SET
            raise PerfkitError(f"{runs.table.name} has no two versions, dates or machines to compare.", remedy)
        return sides
    column = find(column, runs.table.frame.columns, "column", runs.table.name)
    names = list(levels_of(runs, column).categories)
    if len(names) < 2:
        raise PerfkitError(f"{column} is the same in every run in use.", SECOND_SET, option="by")
    if not wanted:
        return _likeliest_pair(runs, column) or Sides(column, names[0], names[1])
    found = [_level_named(one, names, column) for one in wanted]
    if len(found) != 2 or found[0] == found[1]:
        cause = f"A comparison needs two different levels of {column}."
        raise PerfkitError(cause, f"Name before and then after, such as {column}={names[0]},{names[1]}.", option="by")
    return Sides(column, found[0], found[1])


def _level_named(wanted: object, names: list[str], column: str) -> str:
    text = level(wanted).strip()
    if text in names:
        return text
    numbers = pd.to_numeric(pd.Series([text, *names]), errors="coerce").tolist()
    for name, number in zip(names, numbers[1:], strict=True):
        if name.casefold() == text.casefold() or number == numbers[0]:
            return name
    raise PerfkitError(f"No run in use has {column}={text}.", f"Its levels are {listing(names, 12)}.", option="by")


def tied_settings(runs: MeasuredRuns, column: str, codes: Ints) -> list[str]:
    """The settings that change along with the column, such as a machine's clock, and so cannot pair runs.

    `codes` numbers each run's level of the column, with -1 for a run that is not compared.
    """
    tied = []
    used = codes >= 0
    for name in runs.settings.columns:
        values = pd.Series(pd.factorize(runs.settings[name][used])[0])
        if name == column or values.nunique() < 2 or changes_work(name):
            continue
        one_on_each_side = values.groupby(codes[used]).nunique().max() == 1
        never_shared = pd.Series(codes[used]).groupby(values).nunique().max() == 1
        if one_on_each_side or (never_shared and meaning(name).says(Term.REVISION)) or _names_like_nodes(runs, name):
            tied.append(name)
    return tied


def _names_like_nodes(runs: MeasuredRuns, name: str) -> bool:
    """Whether it only says where the scheduler put each run, as node01 and node02 do. Such runs are repeats."""
    if not meaning(name).says(Term.HARDWARE) or any(one.chosen and one.name == name for one in runs.data.columns):
        return False
    return len({re.sub(r"\d+", "", level(value)) for value in runs.settings[name].dropna().unique()}) == 1


@dataclass(frozen=True, eq=False)
class Pairs:
    """The applications and configurations that were run on both sides, each application's together."""

    apps: Names  # (pairs,)
    settings: pd.DataFrame  # (pairs, settings)
    runs: Ints  # the runs that are in a pair
    groups: Ints  # for each of those, twice the number of its pair, plus 1 if it is "after"
    tied: tuple[str, ...]  # the other settings that differ, each as "freq_mhz (2000 to 2400)"
    unmatched: pd.DataFrame  # what one side alone has: app, side ("before" or "after") and runs
    unmatched_settings: pd.DataFrame  # with the same rows


def pair_runs(runs: MeasuredRuns, sides: Sides) -> Pairs:
    """The pairs. Raises PerfkitError if there is none."""
    levels = levels_of(runs, sides.column)
    side = np.select([np.asarray(levels == sides.before), np.asarray(levels == sides.after)], [0, 1], -1)
    tied = tied_settings(runs, sides.column, side)
    used = np.flatnonzero(side >= 0)
    apps = runs.apps[used]
    settings = runs.settings.iloc[used].drop(columns=[sides.column, *tied], errors="ignore").dropna(axis=1, how="all")
    configurations = configuration_numbers(apps, settings)
    first = np.unique(configurations, return_index=True)[1]
    sizes = np.bincount(2 * configurations + side[used], minlength=2 * len(first)).reshape(-1, 2)
    is_pair = sizes.min(axis=1) > 0
    if not is_pair.any():
        raise _no_partners(sides, apps, settings, side[used])

    alone = sizes[~is_pair]
    in_pair = is_pair[configurations]
    return Pairs(
        apps=apps[first[is_pair]],
        settings=settings.iloc[first[is_pair]].reset_index(drop=True),
        runs=used[in_pair],
        groups=(2 * (np.cumsum(is_pair) - 1)[configurations] + side[used])[in_pair],
        tied=tuple(
            f"{name} ({_from_to(runs.settings[name], side)})" for name in tied if _differs(runs.settings[name], side)
        ),
        unmatched=pd.DataFrame(
            {"app": apps[first[~is_pair]], "side": np.where(alone[:, 0], "before", "after"), "runs": alone.sum(axis=1)}
        ),
        unmatched_settings=settings.iloc[first[~is_pair]].reset_index(drop=True),
    )


def _differs(values: "pd.Series[float]", side: Ints) -> bool:
    return set(values[side == 0].dropna()) != set(values[side == 1].dropna())


def _from_to(values: "pd.Series[float]", side: Ints) -> str:
    ends = [listing(map(level, values[side == end].dropna().unique()), 3) or "not given" for end in (0, 1)]
    return " to ".join(ends)


def _no_partners(sides: Sides, apps: Names, settings: pd.DataFrame, side: Ints) -> PerfkitError:
    before, after = sides.titles
    first, second = (list(pd.unique(apps[side == end])) for end in (0, 1))
    if set(first).isdisjoint(second):
        return PerfkitError(
            f"No application is on both sides: {before} has {listing(first, 3) or 'no usable run'}, and {after} has "
            f"{listing(second, 3) or 'no usable run'}.",
            "Give runs of the same applications, under the same names.",
        )
    differing = [
        name for name in settings.columns if not settings[name][side == 0].isin(settings[name][side == 1]).any()
    ]
    levels = "; ".join(f"{name} goes from {_from_to(settings[name], side)}" for name in differing)
    return PerfkitError(
        f"No application was run at the same configuration in {before} and in {after}: "
        f"{levels or 'they differ in ' + listing(settings)}.",
        "Run some at the same settings. If a column is no setting, ignore it (on the Data page, or with --ignore).",
    )
