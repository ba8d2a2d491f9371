"""Uploads and saved items, and who may see or change them."""

import hashlib
import json
import sqlite3
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from perfkit.errors import PerfkitError
from perfkit.storage import items, quota
from perfkit.storage.bin import sweep
from perfkit.storage.database import (
    FILE_NAME,
    StorageError,
    create,
    explained,
    migrate,
    recorded,
    require_locks,
    transaction,
)
from perfkit.storage.files import FOLDS, Files, damaged, make_private
from perfkit.storage.items import (
    EVERYONE,
    NOUNS,
    Conflict,
    Dataset,
    DatasetInfo,
    FileKind,
    SavedAnalysis,
    SavedScores,
    Shape,
)
from perfkit.version import __version__
from perfkit.wording import encodable

if TYPE_CHECKING:
    from perfkit.tables.table import Source


class Store:
    """Safe for many threads and processes. When a method returns, its change is on disk.

    A content file is in place before its row is committed, and is removed only after the row has gone, so a crash
    can leave a spare file but never a row without its file.
    """

    def __init__(self, folder: Path | str) -> None:
        self.folder = Path(folder)
        self._files = Files(self.folder)
        with explained(self.folder):
            self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            self._files.folder.mkdir(mode=0o700, exist_ok=True)
            create(self.folder)
        make_private(self.folder / FILE_NAME, self._files.folder, self.folder / FOLDS)
        require_locks(self.folder)
        migrate(self.folder)

    def add_upload(self, name: str, sources: Sequence["Source"], user: str, previous: str | None = None) -> str:
        """Keep files for `user` alone, and return an unguessable id. The same upload again gets the same id.

        `previous` is the data set that this is a new version of.
        """
        content = b"".join(source.data for source in sources)
        sha256 = hashlib.sha256(content).hexdigest()
        parts = json.dumps([(source.name, len(source.data)) for source in sources])
        name = encodable(name)[: items.MAX_NAME]
        with (
            recorded("upload", user, size=len(content)),
            explained(self.folder),
            self._files.staged(content) as partial,
            transaction(self.folder, write=True) as db,
        ):
            if previous is not None:
                items.visible(db, previous, user)
            quota.require_room(db, user, name, sha256, len(content))
            self._files.keep(partial, sha256)
            same = db.execute(
                "SELECT id FROM datasets WHERE saved IS NULL AND NOT old_release "  # those keep their misreadings
                "AND (name, owner, sha256, parts) = (?, ?, ?, ?) AND previous IS ?",
                (name, user, sha256, parts, previous),
            ).fetchone()
            dataset_id: str = same["id"] if same else items.new_id()
            db.execute(
                "INSERT INTO datasets (id, name, owner, sha256, size, used, parts, previous) "
                "VALUES (?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT (id) DO UPDATE SET used = excluded.used",
                (dataset_id, name, user, sha256, len(content), time.time(), parts, previous),
            )
        return dataset_id

    def describe(self, dataset_id: str, user: str) -> DatasetInfo:
        """What is known of an upload, without reading its files. Checks access, and puts off its expiry."""
        with transaction(self.folder) as db:
            info = items.visible(db, dataset_id, user)
            used = db.execute("SELECT used FROM datasets WHERE id = ?", (info.id,)).fetchone()["used"]
        if info.saved is None and time.time() - used > items.TOUCH_EVERY_S:
            with suppress(StorageError), transaction(self.folder, write=True) as db:  # a full disk still reads
                db.execute("UPDATE datasets SET used = ? WHERE id = ?", (time.time(), info.id))
        return info

    def file_names(self, dataset_id: str, user: str) -> list[str]:
        with transaction(self.folder) as db:
            return [name for name, _ in items.parts(db, items.visible(db, dataset_id, user))]

    def open(self, dataset_id: str, user: str) -> Dataset:
        """An upload or saved file with its contents. Raises PerfkitError unless `user` may open it."""
        with transaction(self.folder) as db:
            info = items.visible(db, dataset_id, user)
        try:
            return Dataset(**vars(info), sources=self.files_of(info.id))
        except PerfkitError:
            self.describe(dataset_id, user)  # says so if it has just been deleted
            raise

    def files_of(self, dataset_id: str) -> tuple["Source", ...]:
        """An upload's files, even in the bin. This checks nobody's access: pages use `open`."""
        from perfkit.tables.table import Source  # brings in pandas, which a backup has no use for

        with transaction(self.folder) as db:
            row = db.execute("SELECT name, sha256, parts FROM datasets WHERE id = ?", (dataset_id,)).fetchone()
        if row is None:
            raise damaged("that upload")
        with explained(self.folder):
            content = self._files.read(row["sha256"])
        if content is None:
            raise damaged(row["name"])
        sources, start = [], 0
        for name, size in json.loads(row["parts"]):
            sources.append(Source(name, content[start : start + size]))
            start += size
        return tuple(sources)

    def versions(self, dataset_id: str, user: str) -> list[DatasetInfo]:
        """This data set with its earlier and later versions, oldest first, as far as `user` may open them."""
        with transaction(self.folder) as db:
            items.visible(db, dataset_id, user)
            found = db.execute(
                f"""WITH RECURSIVE
                earlier (id) AS (VALUES (?) UNION SELECT previous FROM datasets JOIN earlier USING (id)),
                later (id) AS (VALUES (?) UNION SELECT d.id FROM datasets d JOIN later ON d.previous = later.id)
                {items.INFO} WHERE (id IN earlier OR id IN later) AND {items.MAY_OPEN} ORDER BY rowid""",
                (dataset_id, dataset_id, *items.viewer(user)),
            )
            return [items.to_info(row) for row in found]

    def save_dataset(
        self,
        dataset_id: str,
        name: str,
        settings: str,
        user: str,
        shape: Shape | None = None,
        was: DatasetInfo | None = None,
    ) -> str:
        """Show an upload to the team and keep it for good, or update one's own saved data set. Returns its id.

        In every edit, `was` is the item as its editor saw it. If it has changed since, that is a Conflict.
        """
        name = items.checked_name(name)
        with recorded("save", user, kind="runs") as event, transaction(self.folder, write=True) as db:
            now = items.visible(db, dataset_id, user)
            if was and (now.name, now.settings) not in ((was.name, was.settings), (name, settings)):
                raise _conflict(now.name)
            event["id"] = saved_id = _save_dataset(db, now, name, settings, user, shape)
            _keep_tables(db, now.id, saved_id)
        return saved_id

    def save_file(self, upload_id: str, kind: FileKind, name: str, view: dict[str, list[str]], user: str) -> str:
        """Save a sweep, model file or forecaster for the team, with its page's choices. Returns the item's id."""
        name, choices = items.checked_name(name), json.dumps(view, sort_keys=True)
        with recorded("save", user, kind=kind) as event, transaction(self.folder, write=True) as db:
            event["id"] = saved_id = _save_file(db, items.visible(db, upload_id, user), kind, name, choices, user)
        return saved_id

    def save_analysis(
        self, dataset_id: str, name: str, settings: str, notes: str, scores: SavedScores, user: str
    ) -> SavedAnalysis:
        """Save an analysis for the team, along with its data set if that is still a private upload."""
        name, notes = items.checked_name(name), items.checked_notes(notes)
        with recorded("save", user, kind="analysis") as event, transaction(self.folder, write=True) as db:
            info = items.visible(db, dataset_id, user)
            event["id"] = analysis_id = _save_analysis(db, info, name, settings, notes, scores, user)
            return items.to_analysis(db.execute(f"{items.ANALYSES} AND a.id = ?", (analysis_id,)).fetchone())

    def datasets(self, kind: FileKind = "runs") -> list[DatasetInfo]:
        """The team's data sets, or its files of another kind, newest first."""
        query = f"{items.INFO} WHERE saved IS NOT NULL AND deleted IS NULL AND kind = ? ORDER BY saved DESC"
        with transaction(self.folder) as db:
            return [items.to_info(row) for row in db.execute(query, (kind,))]

    def analyses(self) -> list[SavedAnalysis]:
        """The team's analyses, newest first."""
        with transaction(self.folder) as db:
            return [items.to_analysis(row) for row in db.execute(f"{items.ANALYSES} ORDER BY a.saved DESC")]

    def analysis(self, analysis_id: str) -> SavedAnalysis | None:
        """The analysis with this id. None if it has been deleted, or never was."""
        with transaction(self.folder) as db:
            row = db.execute(f"{items.ANALYSES} AND a.id = ?", (encodable(analysis_id),)).fetchone()
        return items.to_analysis(row) if row else None

    def usage(self, user: str) -> quota.Usage:
        with transaction(self.folder) as db:
            return quota.usage(db, user)

    def rename_dataset(self, dataset_id: str, name: str, user: str, was: DatasetInfo | None = None) -> None:
        name = items.checked_name(name)
        with recorded("rename", user, id=dataset_id), transaction(self.folder, write=True) as db:
            now = items.visible(db, dataset_id, user)
            items.require_owner(now, user)
            if was and now.name not in (was.name, name):
                raise _conflict(now.name)
            db.execute("UPDATE datasets SET name = ? WHERE id = ?", (name, dataset_id))

    def edit_analysis(
        self, analysis_id: str, name: str, notes: str, user: str, was: SavedAnalysis | None = None
    ) -> None:
        name, notes = items.checked_name(name), items.checked_notes(notes)
        with recorded("edit", user, id=analysis_id), transaction(self.folder, write=True) as db:
            items.require_owner(items.item(db, analysis_id), user)
            now = db.execute("SELECT name, notes FROM analyses WHERE id = ?", (analysis_id,)).fetchone()
            if was and tuple(now) not in ((was.name, was.notes), (name, notes)):
                raise _conflict(now["name"])
            db.execute("UPDATE analyses SET name = ?, notes = ? WHERE id = ?", (name, notes, analysis_id))

    def sweep(self) -> None:
        sweep(self.folder)


def _conflict(name: str) -> Conflict:
    return Conflict(
        f"Not saved: {name} was changed in another tab.",
        "What you typed is still here. Save again to replace the other change.",
    )


# Turning uploads into the team's items. Saving the same thing twice gives one item.


def _save_dataset(
    db: sqlite3.Connection, info: DatasetInfo, name: str, settings: str, user: str, shape: Shape | None
) -> str:
    """An upload keeps its id, so that the links to it now work for everyone."""
    if info.kind != "runs":
        raise PerfkitError(f"{info.name} is saved as a {NOUNS[info.kind]}.", "Download it, and upload it as runs.")
    if info.saved is None:
        for same in _already_saved(db, info, "runs", user):
            if same.name == name and same.settings == settings:
                return same.id
            if same.name == name:
                raise PerfkitError(
                    f"You have already saved these files as {name}, with other settings.",
                    "Choose another name, or open that data set and update it.",
                )
    dataset_id = info.id
    if info.owner == EVERYONE:  # the launcher's files stay as they are for the next visitor
        dataset_id = _copy(db, info, user)
    else:
        items.require_owner(info, user)
    db.execute(
        "UPDATE datasets SET name = ?, settings = ?, shape = ?, saved = ? WHERE id = ?",
        (name, settings, shape.to_json() if shape else None, time.time(), dataset_id),
    )
    return dataset_id


def _save_file(db: sqlite3.Connection, info: DatasetInfo, kind: FileKind, name: str, view: str, user: str) -> str:
    """A new item that shares the content, since the same files may also be open as a data set."""
    namesakes = [same for same in _already_saved(db, info, kind, user) if same.name == name]
    for same in namesakes:
        if same.settings == view:
            _keep_tables(db, info.id, same.id)
            return same.id
    if namesakes:
        raise PerfkitError(
            f"You have already saved this {NOUNS[kind]} as {name}, with other choices.",
            "Choose another name, or delete that one in the Library.",
        )
    file_id = _copy(db, info, user)
    db.execute(
        "UPDATE datasets SET kind = ?, name = ?, settings = ?, saved = ? WHERE id = ?",
        (kind, name, view, time.time(), file_id),
    )
    return file_id


def _save_analysis(
    db: sqlite3.Connection, info: DatasetInfo, name: str, settings: str, notes: str, scores: SavedScores, user: str
) -> str:
    dataset_id = info.id
    if info.saved is None:
        saved = _already_saved(db, info, "runs", user)
        dataset_id = saved[0].id if saved else _save_dataset(db, info, info.name, settings, user, scores.shape)
    _keep_tables(db, info.id, dataset_id)
    content = (name, user, dataset_id, settings, notes, scores.to_json())
    same = db.execute(
        "SELECT id FROM analyses WHERE deleted IS NULL "
        "AND (name, owner, dataset_id, settings, notes, scores) = (?, ?, ?, ?, ?, ?)",
        content,
    ).fetchone()
    if same:
        return str(same["id"])
    analysis_id = items.new_id()
    resolved = scores.resolved.to_json() if scores.resolved else None
    db.execute(
        "INSERT INTO analyses (name, owner, dataset_id, settings, notes, scores, id, saved, sha256, resolved, version) "
        "VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
        (*content, analysis_id, time.time(), info.sha256, resolved, __version__),
    )
    return analysis_id


def _already_saved(db: sqlite3.Connection, info: DatasetInfo, kind: FileKind, user: str) -> list[DatasetInfo]:
    """The user's saved items that hold the same files, are read alike and follow the same version."""
    alike = "sha256, parts, old_release, ifnull(previous, '')"
    read_otherwise = (
        "SELECT theirs.dataset_id FROM tables theirs JOIN tables ours USING (options) "
        "WHERE ours.dataset_id = ? AND ours.sha256 != theirs.sha256"
    )
    found = db.execute(
        f"{items.INFO} WHERE owner = ? AND kind = ? AND saved IS NOT NULL AND deleted IS NULL "
        f"AND ({alike}) = (SELECT {alike} FROM datasets WHERE id = ?) AND id NOT IN ({read_otherwise}) "
        "ORDER BY saved DESC",
        (user, kind, info.id, info.id),
    )
    return [items.to_info(row) for row in found]


def _keep_tables(db: sqlite3.Connection, read_id: str, saved_id: str) -> None:
    """Give a saved item, for good, the tables that were read from the upload behind it."""
    db.execute(
        "INSERT OR IGNORE INTO tables SELECT ?, options, sha256, size, version, used, confirmed FROM tables "
        "WHERE dataset_id = ?",
        (saved_id, read_id),
    )
    db.execute("UPDATE tables SET used = NULL WHERE dataset_id = ?", (saved_id,))


def _copy(db: sqlite3.Connection, info: DatasetInfo, user: str) -> str:
    quota.require_room(db, user, info.name, info.sha256, info.size)
    copy_id = items.new_id()
    db.execute(
        "INSERT INTO datasets (id, owner, name, sha256, size, used, parts, old_release, previous) "
        "SELECT ?, ?, name, sha256, size, used, parts, old_release, previous FROM datasets WHERE id = ?",
        (copy_id, user, info.id),
    )
    _keep_tables(db, info.id, copy_id)
    return copy_id
