"""Uploads and saved items, and who may see or change them."""

import hashlib
import json
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from perfkit.library import publishing, quota, rows
from perfkit.library.bin import sweep
from perfkit.library.database import StorageError, explained, migrate, require_locks, transaction
from perfkit.library.events import recorded
from perfkit.library.files import Files, damaged
from perfkit.library.items import Dataset, DatasetInfo, FileKind, SavedAnalysis, SavedScores, Shape
from perfkit.library.rows import Conflict
from perfkit.wording import encodable

if TYPE_CHECKING:
    from perfkit.intake.table import Source

TOUCH_EVERY_S = 3600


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
        require_locks(self.folder)
        migrate(self.folder)

    def add_upload(self, name: str, sources: Sequence["Source"], user: str, previous: str | None = None) -> str:
        """Keep files for `user` alone, and return an unguessable id. The same upload again gets the same id.

        `previous` is the data set that this is a new version of.
        """
        content = b"".join(source.data for source in sources)
        sha256 = hashlib.sha256(content).hexdigest()
        parts = json.dumps([(source.name, len(source.data)) for source in sources])
        name = encodable(name)[: rows.MAX_NAME]
        with (
            recorded("upload", user, size=len(content)),
            explained(self.folder),
            self._files.staged(content) as partial,
            transaction(self.folder, write=True) as db,
        ):
            if previous is not None:
                rows.visible(db, previous, user)
            quota.require_room(db, user, name, sha256, len(content))
            self._files.keep(partial, sha256)
            same = db.execute(
                "SELECT id FROM datasets WHERE saved IS NULL AND NOT from_release_1 "  # those keep its misreadings
                "AND (name, owner, sha256, parts) = (?, ?, ?, ?) AND previous IS ?",
                (name, user, sha256, parts, previous),
            ).fetchone()
            dataset_id: str = same["id"] if same else rows.new_id()
            db.execute(
                "INSERT INTO datasets (id, name, owner, sha256, size, used, parts, previous) "
                "VALUES (?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT (id) DO UPDATE SET used = excluded.used",
                (dataset_id, name, user, sha256, len(content), time.time(), parts, previous),
            )
        return dataset_id

    def describe(self, dataset_id: str, user: str) -> DatasetInfo:
        """Check access without reading the files. Counts as a use, which puts off an upload's expiry."""
        with transaction(self.folder) as db:
            info = rows.visible(db, dataset_id, user)
            used = db.execute("SELECT used FROM datasets WHERE id = ?", (info.id,)).fetchone()["used"]
        if info.saved is None and time.time() - used > TOUCH_EVERY_S:
            with suppress(StorageError), transaction(self.folder, write=True) as db:  # a full disk still reads
                db.execute("UPDATE datasets SET used = ? WHERE id = ?", (time.time(), info.id))
        return info

    def file_names(self, dataset_id: str, user: str) -> list[str]:
        with transaction(self.folder) as db:
            return [name for name, _ in rows.parts(db, rows.visible(db, dataset_id, user))]

    def open(self, dataset_id: str, user: str) -> Dataset:
        with transaction(self.folder) as db:
            info = rows.visible(db, dataset_id, user)
            parts = rows.parts(db, info)
            from_release_1 = bool(
                db.execute("SELECT from_release_1 FROM datasets WHERE id = ?", (info.id,)).fetchone()[0]
            )
        with explained(self.folder):
            content = self._files.read(info.sha256)
        if content is None:
            self.describe(dataset_id, user)  # says so if it has just been deleted
            raise damaged(info.name)
        from perfkit.intake.table import Source  # brings in pandas, which a backup has no use for

        sources, start = [], 0
        for name, size in parts:
            sources.append(Source(name, content[start : start + size], from_release_1=from_release_1))
            start += size
        return Dataset(**vars(info), sources=tuple(sources))

    def versions(self, dataset_id: str, user: str) -> list[DatasetInfo]:
        """This data set with its earlier and later versions, oldest first, as far as `user` may open them."""
        with transaction(self.folder) as db:
            rows.visible(db, dataset_id, user)
            found = db.execute(
                f"""WITH RECURSIVE
                earlier (id) AS (VALUES (?) UNION SELECT previous FROM datasets JOIN earlier USING (id)),
                later (id) AS (VALUES (?) UNION SELECT d.id FROM datasets d JOIN later ON d.previous = later.id)
                {rows.INFO} WHERE (id IN earlier OR id IN later) AND {rows.MAY_OPEN} ORDER BY rowid""",
                (dataset_id, dataset_id, *rows.viewer(user)),
            )
            return [rows.to_info(row) for row in found]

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
        name = rows.checked_name(name)
        with recorded("save", user, kind="runs") as event, transaction(self.folder, write=True) as db:
            now = rows.visible(db, dataset_id, user)
            if was and (now.name, now.settings) not in ((was.name, was.settings), (name, settings)):
                raise _conflict(now.name)
            event["id"] = saved_id = publishing.dataset(db, now, name, settings, user, shape)
        return saved_id

    def save_file(self, upload_id: str, kind: FileKind, name: str, view: dict[str, list[str]], user: str) -> str:
        """Save a sweep, model file or forecaster for the team, with its page's choices. Returns the item's id."""
        name, choices = rows.checked_name(name), json.dumps(view, sort_keys=True)
        with recorded("save", user, kind=kind) as event, transaction(self.folder, write=True) as db:
            event["id"] = saved_id = publishing.file(db, rows.visible(db, upload_id, user), kind, name, choices, user)
        return saved_id

    def save_analysis(
        self, dataset_id: str, name: str, settings: str, notes: str, scores: SavedScores, user: str
    ) -> SavedAnalysis:
        """Save an analysis for the team, along with its data set if that is still a private upload."""
        name, notes = rows.checked_name(name), rows.checked_notes(notes)
        with recorded("save", user, kind="analysis") as event, transaction(self.folder, write=True) as db:
            info = rows.visible(db, dataset_id, user)
            event["id"] = analysis_id = publishing.analysis(db, info, name, settings, notes, scores, user)
            return rows.to_analysis(db.execute(f"{rows.ANALYSES} AND a.id = ?", (analysis_id,)).fetchone())

    def datasets(self, kind: FileKind = "runs") -> list[DatasetInfo]:
        """The team's data sets, or its files of another kind, newest first."""
        query = f"{rows.INFO} WHERE saved IS NOT NULL AND deleted IS NULL AND kind = ? ORDER BY saved DESC"
        with transaction(self.folder) as db:
            return [rows.to_info(row) for row in db.execute(query, (kind,))]

    def analyses(self) -> list[SavedAnalysis]:
        """The team's analyses, newest first."""
        with transaction(self.folder) as db:
            return [rows.to_analysis(row) for row in db.execute(f"{rows.ANALYSES} ORDER BY a.saved DESC")]

    def analysis(self, analysis_id: str) -> SavedAnalysis | None:
        """None if it has been deleted, or never was."""
        with transaction(self.folder) as db:
            row = db.execute(f"{rows.ANALYSES} AND a.id = ?", (encodable(analysis_id),)).fetchone()
        return rows.to_analysis(row) if row else None

    def usage(self, user: str) -> quota.Usage:
        with transaction(self.folder) as db:
            return quota.usage(db, user)

    def rename_dataset(self, dataset_id: str, name: str, user: str, was: DatasetInfo | None = None) -> None:
        name = rows.checked_name(name)
        with recorded("rename", user, id=dataset_id), transaction(self.folder, write=True) as db:
            now = rows.visible(db, dataset_id, user)
            rows.require_owner(now, user)
            if was and now.name not in (was.name, name):
                raise _conflict(now.name)
            db.execute("UPDATE datasets SET name = ? WHERE id = ?", (name, dataset_id))

    def edit_analysis(
        self, analysis_id: str, name: str, notes: str, user: str, was: SavedAnalysis | None = None
    ) -> None:
        name, notes = rows.checked_name(name), rows.checked_notes(notes)
        with recorded("edit", user, id=analysis_id), transaction(self.folder, write=True) as db:
            rows.require_owner(rows.item(db, analysis_id), user)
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
