"""Read an upload again with today's reader, as a new data set, and carry its settings over to the new table."""

from dataclasses import dataclass, replace

import pandas as pd

from perfkit.errors import PerfkitError
from perfkit.runs import DataSettings, Role
from perfkit.runs.roles import assign_roles
from perfkit.settings import Settings
from perfkit.storage.uploads import Upload
from perfkit.tables.reading import read
from perfkit.tables.table import ReadOptions, Table
from perfkit.wording import count, listing


@dataclass(frozen=True)
class Reread:
    dataset_id: str
    settings: Settings
    left_behind: tuple[str, ...]  # a sentence for each exclusion or choice that could not be carried over


def differences(upload: Upload, options: ReadOptions) -> list[str]:
    """How today's reading of the files differs from the kept table, in sentences. Empty if it does not.

    Also empty if today's reader refuses the files, or would garble their names, since there is then nothing to offer.
    """
    if upload.is_read_as_today(options):
        return []
    try:
        old, new = upload.table(options), read(upload.files, options)
    except PerfkitError:
        return []
    if _other_scripts(old) - _other_scripts(new):  # earlier releases guessed more encodings
        return []
    found = []
    if len(old.frame) != len(new.frame):
        found.append(f"It has {count(len(old.frame), 'row')}, and would have {len(new.frame):,}.")
    if gone := [name for name in old.frame if name not in new.frame]:
        found.append(f"It would no longer have {listing(gone)}.")
    if added := [name for name in new.frame if name not in old.frame]:
        found.append(f"It would gain {listing(added)}.")
    if len(old.frame) == len(new.frame):
        changed = [name for name in old.frame if name in new.frame and not old.frame[name].equals(new.frame[name])]
        if changed:
            found.append(f"Cells would change in {listing(changed)}: {_first_change(old, new, str(changed[0]))}.")
    return found


def _other_scripts(table: Table) -> set[str]:
    """The letters in a table's names and text that are not Latin."""
    texts = [cells.dropna().unique() for _, cells in table.frame.select_dtypes(exclude="number").items()]
    signs = {sign for names in (table.frame.columns, *texts) for name in names for sign in name}
    return {sign for sign in signs if sign.isalpha() and sign >= "\u0370"}


def _first_change(old: Table, new: Table, column: str) -> str:
    before, after = old.labels(column).fillna(""), new.labels(column).fillna("")
    row = int((before != after).to_numpy().argmax())
    return f"“{before[row][:40]}” would be “{after[row][:40]}”"


def read_again(upload: Upload, settings: Settings) -> Reread:
    """A new private upload of the same files, with settings that mean the same runs. The old one is not changed."""
    store, user = upload.store, upload.user
    name = f"{store.describe(upload.id, user).name}, read again"
    new = Upload(store, store.add_upload(name, upload.files, user), user)
    data, left_behind = carry_over(settings.data, upload.table(settings.read), new.table(settings.read))
    return Reread(new.id, replace(settings, data=data), tuple(left_behind))


def carry_over(settings: DataSettings, old: Table, new: Table) -> tuple[DataSettings, list[str]]:
    """The settings for another reading of the same files, and a sentence for each part that had to be dropped."""
    rows = _same_rows(old, new)
    columns = _same_columns(old, new, rows)
    roles = tuple((columns[name], role) for name, role in settings.roles if name in columns)
    apps = _same_apps(_apps(old, settings), _apps(new, DataSettings(roles=roles)), rows)

    left_behind = [
        f"The excluded run at {old.place(row - 1)} has no single row in the new table, so nothing is excluded for it."
        for row in settings.exclude_rows
        if row - 1 not in rows and row <= len(old.frame)
    ]
    left_behind += [
        f"The excluded application {name} is not one application in the new table, so its runs are in use."
        for name in settings.exclude_apps
        if name not in apps
    ]
    if lost := [name for family in settings.families for name in family if name not in apps]:
        left_behind.append(f"No longer in a family: {listing(lost, len(lost))}.")
    if lost := [name for name, _ in settings.roles if name not in columns]:
        left_behind.append(f"The role that was chosen is dropped for {listing(lost, len(lost))}.")

    families = [tuple(apps[name] for name in family if name in apps) for family in settings.families]
    carried = replace(
        settings,
        roles=roles,
        target=columns.get(settings.target or "", settings.target),
        exclude_rows=tuple(rows[row - 1] + 1 for row in settings.exclude_rows if row - 1 in rows),
        exclude_apps=tuple(apps[name] for name in settings.exclude_apps if name in apps),
        families=tuple(family for family in families if len(family) > 1),
    )
    return carried, left_behind


def _same_rows(old: Table, new: Table) -> dict[int, int]:
    """Each old row's new row, both from 0, where one row of each table comes from that file and line."""
    before, after = (table.origin.drop_duplicates(keep=False).reset_index(names="row") for table in (old, new))
    both = before.merge(after, on=["file", "line"], suffixes=("_old", "_new"))
    return dict(zip(both["row_old"].tolist(), both["row_new"].tolist(), strict=True))


def _same_columns(old: Table, new: Table, rows: dict[int, int]) -> dict[str, str]:
    """Each old column's new name: its own, or that of the one new column with the same cells."""
    before = old.frame.iloc[list(rows)].reset_index(drop=True)
    after = new.frame.iloc[list(rows.values())].reset_index(drop=True)
    found = {name: name for name in before if name in after}
    for name in before.columns.difference(after.columns):
        alike = [other for other in after.columns.difference(before.columns) if after[other].equals(before[name])]
        if rows and len(alike) == 1:
            found[name] = alike[0]
    return {str(name): str(other) for name, other in found.items()}


def _apps(table: Table, settings: DataSettings) -> "pd.Series[str]":
    """Each row's application, all missing if no column names it."""
    for column in assign_roles(table, settings):
        if column.role is Role.APPLICATION:
            return table.labels(column.name)
    return pd.Series(index=table.frame.index, dtype="str")


def _same_apps(old: "pd.Series[str]", new: "pd.Series[str]", rows: dict[int, int]) -> dict[str, str]:
    """Each old application's new name, where the two stand for the same runs."""
    pairs = pd.DataFrame({"old": old.iloc[list(rows)].array, "new": new.iloc[list(rows.values())].array})
    pairs = pairs.dropna().drop_duplicates()
    one_to_one = pairs[~pairs["old"].duplicated(keep=False) & ~pairs["new"].duplicated(keep=False)]
    return dict(zip(one_to_one["old"], one_to_one["new"], strict=True))
