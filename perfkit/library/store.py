"""Uploads, saved data sets and saved analyses, and who may see or change them."""

import hashlib
import json
import secrets
import sqlite3
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Literal

from perfkit.errors import PerfkitError
from perfkit.intake.table import Source
from perfkit.library.database import StorageError, explained, migrate, transaction
from perfkit.library.files import Files, damaged
from perfkit.library.items import EVERYONE, Dataset, DatasetInfo, SavedAnalysis, SavedScores, Shape
from perfkit.version import __version__

UPLOAD_DAYS = 7  # an upload that is neither saved nor opened for this long is deleted
MAX_NAME = 120
MAX_NOTES = 10_000
TOUCH_EVERY_S = 3600

_INFO = "SELECT id, name, owner, sha256, size, saved, settings, shape FROM datasets"
_ANALYSES = "SELECT a.*, d.name AS dataset_name FROM analyses a LEFT JOIN datasets d ON d.id = a.dataset_id"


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
        migrate(self.folder)

    def add_upload(self, name: str, sources: Sequence[Source], user: str) -> str:
        """Keep files for `user` alone, and return an unguessable id. The same upload again gets the same id."""
        content = b"".join(source.data for source in sources)
        sha256 = hashlib.sha256(content).hexdigest()
        parts = json.dumps([(source.name, len(source.data)) for source in sources])
        name = _storable(name)[:MAX_NAME]
        with (
            explained(self.folder),
            self._files.staged(content) as partial,
            transaction(self.folder, write=True) as db,
        ):
            self._files.keep(partial, sha256)
            same = db.execute(
                "SELECT id FROM datasets WHERE saved IS NULL AND NOT from_release_1 "  # those keep its misreadings
                "AND (name, owner, sha256, parts) = (?, ?, ?, ?)",
                (name, user, sha256, parts),
            ).fetchone()
            dataset_id: str = same["id"] if same else _new_id()
            db.execute(
                "INSERT INTO datasets (id, name, owner, sha256, size, used, parts) VALUES (?, ?, ?, ?, ?, ?, ?) "
                "ON CONFLICT (id) DO UPDATE SET used = excluded.used",
                (dataset_id, name, user, sha256, len(content), time.time(), parts),
            )
        return dataset_id

    def describe(self, dataset_id: str, user: str) -> DatasetInfo:
        """Check access without reading the files. Counts as a use, which puts off an upload's expiry."""
        with transaction(self.folder) as db:
            info = _visible(db, dataset_id, user)
            used = db.execute("SELECT used FROM datasets WHERE id = ?", (info.id,)).fetchone()["used"]
        if info.saved is None and time.time() - used > TOUCH_EVERY_S:
            with suppress(StorageError), transaction(self.folder, write=True) as db:  # a full disk still reads
                db.execute("UPDATE datasets SET used = ? WHERE id = ?", (time.time(), info.id))
        return info

    def file_names(self, dataset_id: str, user: str) -> list[str]:
        with transaction(self.folder) as db:
            return [name for name, _ in _parts(db, _visible(db, dataset_id, user))]

    def open(self, dataset_id: str, user: str) -> Dataset:
        with transaction(self.folder) as db:
            info = _visible(db, dataset_id, user)
            parts = _parts(db, info)
            from_release_1 = bool(
                db.execute("SELECT from_release_1 FROM datasets WHERE id = ?", (info.id,)).fetchone()[0]
            )
        with explained(self.folder):
            content = self._files.read(info.sha256)
        if content is None:
            self.describe(dataset_id, user)  # says so if it has just been deleted
            raise damaged(info.name)
        sources, start = [], 0
        for name, size in parts:
            sources.append(Source(name, content[start : start + size], from_release_1=from_release_1))
            start += size
        return Dataset(**vars(info), sources=tuple(sources))

    def save_dataset(self, dataset_id: str, name: str, settings: str, user: str, shape: Shape | None = None) -> str:
        """Show an upload to the team and keep it for good, or update one's own saved data set. Returns its id."""
        with transaction(self.folder, write=True) as db:
            return _publish(db, _visible(db, dataset_id, user), name, settings, user, shape)

    def save_analysis(
        self, dataset_id: str, name: str, settings: str, notes: str, scores: SavedScores, user: str
    ) -> SavedAnalysis:
        """Save an analysis for the team, along with its data set if that is still a private upload."""
        analysis_id, name, notes = _new_id(), _name(name), _notes(notes)
        with transaction(self.folder, write=True) as db:
            info = _visible(db, dataset_id, user)
            if info.saved is None:
                dataset_id = _publish(db, info, info.name, settings, user, scores.shape)
            item = (analysis_id, name, user, time.time(), dataset_id, info.sha256, settings, notes)
            resolved = scores.resolved.to_json() if scores.resolved else None
            db.execute(
                "INSERT INTO analyses (id, name, owner, saved, dataset_id, sha256, settings, notes, scores, resolved, "
                "version) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
                (*item, scores.to_json(), resolved, __version__),
            )
            return _analysis(db.execute(f"{_ANALYSES} WHERE a.id = ?", (analysis_id,)).fetchone())

    def datasets(self) -> list[DatasetInfo]:
        """The team's data sets, newest first."""
        with transaction(self.folder) as db:
            return [_info(row) for row in db.execute(f"{_INFO} WHERE saved IS NOT NULL ORDER BY saved DESC")]

    def analyses(self) -> list[SavedAnalysis]:
        """The team's analyses, newest first."""
        with transaction(self.folder) as db:
            return [_analysis(row) for row in db.execute(f"{_ANALYSES} ORDER BY a.saved DESC")]

    def analysis(self, analysis_id: str) -> SavedAnalysis | None:
        """None if it has been deleted, or never was."""
        with transaction(self.folder) as db:
            row = db.execute(f"{_ANALYSES} WHERE a.id = ?", (_storable(analysis_id),)).fetchone()
        return _analysis(row) if row else None

    def rename_dataset(self, dataset_id: str, name: str, user: str) -> None:
        with transaction(self.folder, write=True) as db:
            _visible(db, dataset_id, user)
            _require_owner(db, "datasets", dataset_id, user)
            db.execute("UPDATE datasets SET name = ? WHERE id = ?", (_name(name), dataset_id))

    def edit_analysis(self, analysis_id: str, name: str, notes: str, user: str) -> None:
        with transaction(self.folder, write=True) as db:
            _require_owner(db, "analyses", analysis_id, user)
            db.execute(
                "UPDATE analyses SET name = ?, notes = ? WHERE id = ?", (_name(name), _notes(notes), analysis_id)
            )

    def delete_dataset(self, dataset_id: str, user: str) -> None:
        """Analyses of it may be other people's, so they keep their notes and scores."""
        with transaction(self.folder, write=True) as db:
            _visible(db, dataset_id, user)
            _require_owner(db, "datasets", dataset_id, user)
            db.execute("DELETE FROM datasets WHERE id = ?", (dataset_id,))
        with suppress(StorageError):  # the deletion stands, and the next sweep will free the space
            self.sweep()

    def delete_analysis(self, analysis_id: str, user: str) -> None:
        with transaction(self.folder, write=True) as db:
            _require_owner(db, "analyses", analysis_id, user)
            db.execute("DELETE FROM analyses WHERE id = ?", (analysis_id,))

    def sweep(self) -> None:
        """Delete expired uploads, then the files that nothing refers to."""
        with transaction(self.folder, write=True) as db:
            db.execute("DELETE FROM datasets WHERE saved IS NULL AND used < ?", (_expiry(),))
        with transaction(self.folder, write=True) as db:  # the lock keeps out an upload of the same content
            self._files.remove_all_but({row["sha256"] for row in db.execute("SELECT sha256 FROM datasets")})


def _new_id() -> str:
    return secrets.token_hex(16)


def _expiry() -> float:
    return time.time() - UPLOAD_DAYS * 86400


def _visible(db: sqlite3.Connection, dataset_id: str, user: str) -> DatasetInfo:
    row = db.execute(
        f"{_INFO} WHERE id = ? AND (saved IS NOT NULL OR (owner IN (?, ?) AND used >= ?))",
        (_storable(dataset_id), user, EVERYONE, _expiry()),
    ).fetchone()
    if row is None:
        # One message for every reason, so that it does not tell a stranger which ids exist.
        raise PerfkitError(
            "This link leads to no data set that you can open. It may have been deleted, or be an upload that "
            f"was never saved: those are private, and expire after {UPLOAD_DAYS} days without use.",
            "Upload the runs again, or ask their owner to save them in the Library.",
        )
    return _info(row)


def _require_owner(db: sqlite3.Connection, table: Literal["datasets", "analyses"], item_id: str, user: str) -> None:
    row = db.execute(f"SELECT name, owner FROM {table} WHERE id = ?", (item_id,)).fetchone()
    if row is None:
        raise PerfkitError("That item is no longer in the library.", "Reload the page to see what is.")
    if row["owner"] != user:
        raise PerfkitError(
            f"Only {row['owner']} can change or delete {row['name']}.", "Ask them, or save an analysis of your own."
        )


def _publish(
    db: sqlite3.Connection, info: DatasetInfo, name: str, settings: str, user: str, shape: Shape | None
) -> str:
    dataset_id = info.id
    if info.owner == EVERYONE:  # the launcher's files stay as they are for the next visitor
        dataset_id = _new_id()
        db.execute(
            "INSERT INTO datasets (id, name, owner, sha256, size, used, parts, from_release_1) "
            "SELECT ?, name, ?, sha256, size, used, parts, from_release_1 FROM datasets WHERE id = ?",
            (dataset_id, user, info.id),
        )
    _require_owner(db, "datasets", dataset_id, user)
    db.execute(
        "UPDATE datasets SET name = ?, settings = ?, shape = ?, saved = ? WHERE id = ?",
        (_name(name), settings, shape.to_json() if shape else None, time.time(), dataset_id),
    )
    return dataset_id


def _parts(db: sqlite3.Connection, info: DatasetInfo) -> list[tuple[str, int]]:
    row = db.execute("SELECT parts FROM datasets WHERE id = ?", (info.id,)).fetchone()
    return [(name, size) for name, size in json.loads(row["parts"])]


def _info(row: sqlite3.Row) -> DatasetInfo:
    shape = Shape(**json.loads(row["shape"])) if row["shape"] else None
    return DatasetInfo(**{**row, "shape": shape})


def _analysis(row: sqlite3.Row) -> SavedAnalysis:
    values = dict(row)
    values["scores"] = SavedScores.from_json(row["scores"], values.pop("resolved"))
    return SavedAnalysis(**values)


def _storable(text: str) -> str:
    """A file name that is not valid UTF-8 arrives with surrogates, which SQLite refuses."""
    return text.encode(errors="replace").decode()


def _name(text: str) -> str:
    name = " ".join(_storable(text).split())
    if not name:
        raise PerfkitError("The name is empty.", "Type a name that your colleagues will recognise.")
    if len(name) > MAX_NAME:
        raise PerfkitError(f"The name has {len(name):,} characters.", f"Shorten it to {MAX_NAME}.")
    return name


def _notes(text: str) -> str:
    if len(text) > MAX_NOTES:
        raise PerfkitError(f"The notes have {len(text):,} characters.", f"Shorten them to {MAX_NOTES:,}.")
    return _storable(text).strip()
