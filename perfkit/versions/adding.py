"""A new version is one table: the old rows in their old places, then the new ones, each with its version's number."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from perfkit.arrays import Ints, Mask
from perfkit.errors import PerfkitError
from perfkit.formats.csv import csv_bytes
from perfkit.intake import ReadOptions, Source, Table
from perfkit.intake.reshape.late_passes import count_late_passes, filled_note
from perfkit.intake.table import VERSION
from perfkit.loading import load_runs, load_table, table_notes
from perfkit.predict.new_runs import read_as_before
from perfkit.runs import Role
from perfkit.settings import Settings
from perfkit.versions.aligning import Roles, align, cells, roles_of
from perfkit.wording import count, first_places, listing

AS_IT_STANDS = ReadOptions(pivot=())


@dataclass(frozen=True, eq=False)
class Added:
    source: Source  # the new version, as one CSV file
    settings: Settings  # with which it keeps the old roles, target and exclusions
    table: Table
    version: int
    runs_added: int
    duplicates: tuple[str, ...]  # where each run that was there already came from
    notes: tuple[str, ...]

    @property
    def summary(self) -> str:
        sentence = f"Version {self.version} adds {count(self.runs_added, 'run')}."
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
    """`sources` are any files that perfkit reads. Raises PerfkitError if they hold no run that the table lacks."""
    new = read_as_before(settings.read, sources)
    new_rows, notes = align(table, settings.data, new)
    roles = roles_of(table, settings.data)
    old_rows = pd.DataFrame({name: cells(table, name, role) for name, role in roles.items() if name != VERSION})

    is_duplicate = _duplicates(old_rows, new_rows, roles)
    if is_duplicate.all():
        raise PerfkitError(f"Every run of {new.name} is in the table already.", "Give runs that were made since.")
    before = version_numbers(table)
    version = int(before.max()) + 1
    both = [old_rows.assign(**{VERSION: before}), new_rows[~is_duplicate].assign(**{VERSION: version})]
    joined = pd.concat(both, ignore_index=True)

    source = Source(f"runs-version-{version}.csv", csv_bytes(joined))
    kept = replace(settings, read=AS_IT_STANDS)
    whole = load_table([source], kept)
    merged = count_late_passes(joined) - count_late_passes(whole.frame)  # into the runs whose gaps they fill
    if len(whole.frame) != len(joined) - merged:  # excluded runs are stored by their row
        raise PerfkitError(
            f"Some rows would be lost in joining the tables. {listing(whole.losses)}",
            "Rename or remove those rows, and add the runs again.",
        )
    return Added(
        source=source,
        settings=_keeping_meaning(table, settings, whole, kept),
        table=whole,
        version=version,
        runs_added=int((~is_duplicate).sum()) - merged,
        duplicates=tuple(new.place(int(row)) for row in np.flatnonzero(is_duplicate)),
        notes=(*table_notes(new), *notes, *([filled_note(merged)] if merged else [])),
    )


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
