"""Add runs to a data set as a new version, and say what they changed."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from perfkit.arrays import Ints, Mask
from perfkit.decisions.changes.uploads import in_terms_of
from perfkit.decisions.predict.new_runs import read_as_before
from perfkit.engine.compute import Runner
from perfkit.engine.paired import Paired, paired_by_group
from perfkit.engine.score import baselines, score_runs, why_invalid
from perfkit.engine.task import HeldOut, why_no_score
from perfkit.errors import PerfkitError
from perfkit.loading import load_measured, load_runs, load_table, table_notes
from perfkit.models.settings import ModelSettings
from perfkit.runs import DataSettings, Role, Runs, build_runs
from perfkit.runs.roles import assign_roles
from perfkit.runs.settings import TEXTUAL
from perfkit.settings import Settings
from perfkit.tables.csv import csv_bytes
from perfkit.tables.reshape.passes import count_late_passes, filled_note
from perfkit.tables.table import VERSION, ReadOptions, Source, Table
from perfkit.wording import count, error_change, first_places, listing, percent

Roles = dict[str, Role]


def roles_of(table: Table, settings: DataSettings) -> Roles:
    return {column.name: column.role for column in assign_roles(table, settings)}


def cells(table: Table, column: str, role: Role | None) -> "pd.Series[Any]":
    """A column as it is to be written: names as they were typed, and text among numbers back in its place."""
    if role in TEXTUAL and column in table.typed:
        return table.typed[column].astype(object)
    return table.with_bad_cells(column, table.frame[column])


# A new version is one table: the old rows in their old places, then the new ones, each with its version's number.


@dataclass(frozen=True, eq=False)
class Added:
    source: Source  # the new version, as one CSV file
    settings: Settings  # with which it keeps the old roles, target and exclusions
    table: Table
    version: int
    runs_added: int
    unusable: int  # of those
    duplicates: tuple[str, ...]  # where each run that was there already came from
    notes: tuple[str, ...]

    @property
    def summary(self) -> str:
        sentence = f"Version {self.version} adds {count(self.runs_added, 'run')}."
        if self.unusable:
            sentence += f" {self.unusable:,} of them cannot be used: see “Left out”."
        if self.duplicates:
            left_out = count(len(self.duplicates), "duplicate")
            where = first_places(self.duplicates[:5], len(self.duplicates))
            sentence += f" Left out {left_out} of runs that it had: {where}."
        return sentence


def version_numbers(table: Table) -> Ints:
    """The version in which each row was added. A row that does not say was there from the first."""
    if VERSION not in table.frame or table.frame[VERSION].dtype.kind != "f":
        return np.ones(len(table.frame), np.intp)
    return table.frame[VERSION].fillna(1).clip(1, 1e9).to_numpy().astype(np.intp)


def add_runs(table: Table, settings: Settings, sources: Sequence[Source]) -> Added:
    """The next version, with the runs in `sources`. Raises PerfkitError if they hold no run that the table lacks."""
    new = read_as_before(settings.read, sources)
    new = in_terms_of(table, settings.data, new)
    roles = roles_of(table, settings.data)
    new_rows = pd.DataFrame({name: cells(new, name, roles.get(name)) for name in new.frame.columns if name != VERSION})
    old_rows = pd.DataFrame({name: cells(table, name, role) for name, role in roles.items() if name != VERSION})

    is_duplicate = _duplicates(old_rows, new_rows, roles)
    if is_duplicate.all():
        raise PerfkitError(f"Every run of {new.name} is in the table already.", "Give runs that were made since.")
    before = version_numbers(table)
    version = int(before.max()) + 1
    both = [old_rows.assign(**{VERSION: before}), new_rows[~is_duplicate].assign(**{VERSION: version})]
    joined = pd.concat(both, ignore_index=True)

    source = Source(f"runs-version-{version}.csv", csv_bytes(joined))
    for options in (ReadOptions(), ReadOptions(pivot=())):  # the second only if it would be taken for a long table
        kept = replace(settings, read=options)
        whole = load_table([source], kept)
        merged = count_late_passes(joined) - count_late_passes(whole.frame)  # into the runs whose gaps they fill
        if len(whole.frame) == len(joined) - merged:  # excluded runs are stored by their row
            break
    else:
        raise PerfkitError(
            f"Some rows would be lost in joining the tables. {listing(whole.losses)}",
            "Rename or remove those rows, and add the runs again.",
        )
    kept = _keeping_meaning(table, settings, whole, kept)
    runs_added = int((~is_duplicate).sum()) - merged
    unusable, why = _unusable(whole, kept, version)
    if unusable == runs_added and not merged:
        raise PerfkitError(f"No run of {new.name} can be used. {why}", "Give runs that finished and were measured.")
    return Added(
        source=source,
        settings=kept,
        table=whole,
        version=version,
        runs_added=runs_added,
        unusable=unusable,
        duplicates=tuple(new.place(int(row)) for row in np.flatnonzero(is_duplicate)),
        notes=(*table_notes(new), *([filled_note(merged)] if merged else [])),
    )


def _unusable(whole: Table, settings: Settings, version: int) -> tuple[int, str]:
    """How many of this version's runs neither a model nor a comparison can use, and a sentence on why."""
    rows = np.flatnonzero(version_numbers(whole) == version)
    try:
        runs = load_runs(whole, settings)
    except PerfkitError:  # the page will say what the new version lacks
        return 0, ""
    measured = load_measured(whole, settings)
    timed = measured.rows[measured.outcomes.notna().any(axis=1)]
    lost = set(np.setdiff1d(rows, timed).tolist())
    reasons = [one.why for one in runs.left_out if one.row in lost]
    return len(reasons), f"Left out for: {listing(dict.fromkeys(reasons), 3)}."


def _duplicates(old: pd.DataFrame, new: pd.DataFrame, roles: Roles) -> Mask:
    """New rows that equal an earlier row in all that they measured. A true repeat never measures exactly the same."""
    shared = [name for name in new.columns if roles.get(name) is not Role.IGNORED and new[name].notna().any()]
    both = pd.concat([old.reindex(columns=shared), new[shared]], ignore_index=True)
    is_repeated: Mask = both.duplicated().to_numpy()
    return is_repeated[len(old) :]


def _keeping_meaning(old: Table, settings: Settings, whole: Table, kept: Settings) -> Settings:
    """More rows can change a guess. Where they do, the old guess becomes the user's choice."""
    before, after = roles_of(old, settings.data), roles_of(whole, kept.data)
    # A column that was constant had no role to keep, and may now be a setting that the new runs vary.
    varied = [name for name in before if old.frame[name].nunique() > 1]
    moved = {name: before[name] for name in varied if after.get(name, before[name]) is not before[name]}
    kept = replace(kept, data=kept.data.with_roles(moved))
    try:
        old_runs, new_runs = load_runs(old, settings), load_runs(whole, kept)
    except PerfkitError:  # there is no target to keep, or the page will say what the new version lacks
        return kept
    if new_runs.target.name != old_runs.target.name:
        kept = replace(kept, data=replace(kept.data, target=old_runs.target.name))
    was_summed = old_runs.data.summed
    if not np.array_equal(was_summed, new_runs.data.summed[: len(was_summed)]):
        kept = replace(kept, data=replace(kept.data, divisor="cores" if was_summed.any() else "one"))
    return kept


# What the runs added between two versions did to the held-out error.


@dataclass(frozen=True, eq=False)
class VersionComparison:
    sentence: str
    test: Paired | None  # later against earlier, on the runs that both have
    errors: pd.DataFrame  # by application: earlier, later and constant. A newcomer has no earlier error.


def compare_versions(runner: Runner, runs: Runs, model: ModelSettings, earlier: int, later: int) -> VersionComparison:
    """The errors of two versions, with the same settings and on the same runs: only the training differs."""
    old_runs, new_runs = runs_in_version(runs, earlier), runs_in_version(runs, later)
    first, second = runner.stages(2)
    new = score_runs(first, new_runs, model)
    constant = baselines(new_runs).median
    if why_no_score(old_runs):
        sentence = (
            f"Version {earlier} was too small to score. Version {later} is {percent(new.error_pct)} off, against "
            f"{percent(constant.error_pct)} for a constant guess."
        )
        return VersionComparison(sentence, None, _table(None, new, constant))
    old = score_runs(second, old_runs, model)

    in_both = np.isin(new_runs.rows, old_runs.rows)
    before, after = old.only(np.isin(old_runs.rows, new_runs.rows)), new.only(in_both)
    places = [before.app_names.index(app) for app in after.app_names]
    test = paired_by_group(after.per_app, before.per_app[places], new.task.group_of_app[after.apps])
    is_newcomer = ~np.isin(new_runs.apps, old_runs.app_names)
    sentences = [
        f"On the {count(len(after.apps), 'application')} that both versions have, version {later} "
        f"{error_change(before.error_pct, after.error_pct)}{_evidence(test, new_runs.evidence)}.",
        _newcomers(new.only(is_newcomer), constant.only(is_newcomer)),
    ]
    if invalid := [one for one in (new_runs, old_runs) if one.invalid]:
        sentences.insert(0, why_invalid(invalid[0]))
    compared = in_both | is_newcomer
    return VersionComparison(" ".join(sentences), test, _table(before, new.only(compared), constant.only(compared)))


def runs_in_version(runs: Runs, version: int) -> Runs:
    """The runs without those that were added after this version."""
    added_later = np.flatnonzero(version_numbers(runs.table) > version) + 1
    if not len(added_later):
        return runs
    excluded = (*runs.settings.exclude_rows, *added_later.tolist())
    settings = replace(runs.settings, exclude_rows=excluded, target=runs.settings.target or runs.target.name)
    return build_runs(runs.table, settings)


def _evidence(test: Paired, units: str) -> str:
    if not test.change:
        return ""
    return f": it is closer on {test.wins} of {test.units}, {test.luck(units)}"


def _newcomers(model: HeldOut, constant: HeldOut) -> str:
    if not model.scored.any():
        return "It has no new application."
    names = model.app_names
    verb = "is" if len(names) == 1 else "are"
    return (
        f"Its {count(len(names), 'new application')} ({listing(names, 3)}) {verb} {percent(model.error_pct)} off, "
        f"against {percent(constant.error_pct)} for a constant guess."
    )


def _table(earlier: HeldOut | None, later: HeldOut, constant: HeldOut) -> pd.DataFrame:
    errors = pd.DataFrame({"later": later.per_app, "constant": constant.per_app}, later.app_names)
    errors.insert(0, "earlier", pd.Series(earlier.per_app, earlier.app_names) if earlier else np.nan)
    return errors
