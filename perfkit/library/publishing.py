"""Turning uploads into the team's items. Saving the same thing twice gives one item."""

import sqlite3
import time

from perfkit.errors import PerfkitError
from perfkit.library import quota, rows
from perfkit.library.items import EVERYONE, NOUNS, DatasetInfo, FileKind, SavedScores, Shape
from perfkit.version import __version__


def dataset(db: sqlite3.Connection, info: DatasetInfo, name: str, settings: str, user: str, shape: Shape | None) -> str:
    """An upload keeps its id, so that the links to it now work for everyone."""
    if info.kind != "runs":
        raise PerfkitError(f"{info.name} is saved as a {NOUNS[info.kind]}.", "Download it, and upload it as runs.")
    if info.saved is None:
        for twin in _twins(db, info, "runs", user):
            if twin.name == name and twin.settings == settings:
                return twin.id
            if twin.name == name:
                raise PerfkitError(
                    f"You have already saved these files as {name}, with other settings.",
                    "Choose another name, or open that data set and update it.",
                )
    dataset_id = info.id
    if info.owner == EVERYONE:  # the launcher's files stay as they are for the next visitor
        dataset_id = _copy(db, info, user)
    else:
        rows.require_owner(info, user)
    db.execute(
        "UPDATE datasets SET name = ?, settings = ?, shape = ?, saved = ? WHERE id = ?",
        (name, settings, shape.to_json() if shape else None, time.time(), dataset_id),
    )
    return dataset_id


def file(db: sqlite3.Connection, info: DatasetInfo, kind: FileKind, name: str, view: str, user: str) -> str:
    """A new item that shares the content, since the same files may also be open as a data set."""
    for twin in _twins(db, info, kind, user):
        if (twin.name, twin.settings) == (name, view):
            return twin.id
    file_id = _copy(db, info, user)
    db.execute(
        "UPDATE datasets SET kind = ?, name = ?, settings = ?, saved = ? WHERE id = ?",
        (kind, name, view, time.time(), file_id),
    )
    return file_id


def analysis(
    db: sqlite3.Connection, info: DatasetInfo, name: str, settings: str, notes: str, scores: SavedScores, user: str
) -> str:
    dataset_id = info.id
    if info.saved is None:
        twins = _twins(db, info, "runs", user)
        dataset_id = twins[0].id if twins else dataset(db, info, info.name, settings, user, scores.shape)
    content = (name, user, dataset_id, settings, notes, scores.to_json())
    same = db.execute(
        "SELECT id FROM analyses WHERE deleted IS NULL "
        "AND (name, owner, dataset_id, settings, notes, scores) = (?, ?, ?, ?, ?, ?)",
        content,
    ).fetchone()
    if same:
        return str(same["id"])
    analysis_id = rows.new_id()
    resolved = scores.resolved.to_json() if scores.resolved else None
    db.execute(
        "INSERT INTO analyses (name, owner, dataset_id, settings, notes, scores, id, saved, sha256, resolved, version) "
        "VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
        (*content, analysis_id, time.time(), info.sha256, resolved, __version__),
    )
    return analysis_id


def _twins(db: sqlite3.Connection, info: DatasetInfo, kind: FileKind, user: str) -> list[DatasetInfo]:
    """The user's saved items that hold the same files, are read alike and follow the same version."""
    alike = "sha256, parts, from_release_1, ifnull(previous, '')"
    found = db.execute(
        f"{rows.INFO} WHERE owner = ? AND kind = ? AND saved IS NOT NULL AND deleted IS NULL "
        f"AND ({alike}) = (SELECT {alike} FROM datasets WHERE id = ?) ORDER BY saved DESC",
        (user, kind, info.id),
    )
    return [rows.to_info(row) for row in found]


def _copy(db: sqlite3.Connection, info: DatasetInfo, user: str) -> str:
    quota.require_room(db, user, info.name, info.sha256, info.size)
    copy_id = rows.new_id()
    db.execute(
        "INSERT INTO datasets (id, owner, name, sha256, size, used, parts, from_release_1, previous) "
        "SELECT ?, ?, name, sha256, size, used, parts, from_release_1, previous FROM datasets WHERE id = ?",
        (copy_id, user, info.id),
    )
    return copy_id
