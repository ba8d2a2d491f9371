"""Each upload is parsed once for each set of reading options, and that table is kept beside it.

Settings exclude runs by row number and name columns and applications, so no later reader may change the table.
"""

import hashlib
import io
import json
import sqlite3
import time
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import asdict, astuple, dataclass
from functools import cached_property
from typing import overload

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from perfkit.errors import PerfkitError
from perfkit.migrations.uploads import RULES, Record, has_same_rows, proved_exclusions
from perfkit.settings import Settings
from perfkit.storage import items
from perfkit.storage.database import LOG, StorageError, explained, recorded, transaction
from perfkit.storage.files import Files
from perfkit.storage.items import SavedScores
from perfkit.storage.store import Store
from perfkit.tables.reading import ReadingRules, read
from perfkit.tables.table import BadCell, KeptFiles, Reading, ReadOptions, Source, Table
from perfkit.version import __version__

_ONE_TABLE = "dataset_id = ? AND options = ?"


@dataclass(frozen=True, eq=False)
class KeptTable:
    table: Table
    sha256: str  # of its Parquet file: equal for equal tables, whoever uploaded them


class Upload(KeptFiles):
    """The files of one upload or saved item, as `user` may open them. They are loaded only if they are needed."""

    def __init__(self, store: Store, dataset_id: str, user: str) -> None:
        self.store, self.id, self.user = store, dataset_id, user

    @cached_property
    def files(self) -> tuple[Source, ...]:
        return self.store.open(self.id, self.user).sources

    def __len__(self) -> int:
        return len(self.files)

    def __iter__(self) -> Iterator[Source]:
        return iter(self.files)

    @overload
    def __getitem__(self, index: int) -> Source: ...
    @overload
    def __getitem__(self, index: slice) -> tuple[Source, ...]: ...
    def __getitem__(self, index: int | slice) -> Source | tuple[Source, ...]:
        return self.files[index]

    def table(self, options: ReadOptions) -> Table:
        return self.kept_table(options).table

    def kept_table(self, options: ReadOptions) -> KeptTable:
        """The table for these options. The files are parsed only the first time, or if the kept table is damaged."""
        row = self._row(options)
        if row is None:
            return self._parse(options, lost=None)
        with explained(self.store.folder):
            content = Files(self.store.folder).read(row["sha256"])
        if content is None:
            return self._parse(options, lost=row)
        if row["used"] is not None and time.time() - row["used"] > items.TOUCH_EVERY_S:
            self._set_used(options, time.time())
        return KeptTable(from_parquet(content), row["sha256"])

    def keep_for_good(self, options: ReadOptions) -> None:
        """Call this when rows are excluded: a link may now rest on the table, so it must not expire."""
        row = self._row(options)
        if row and row["used"] is not None:
            self._set_used(options, None)

    def unconfirmed(self, options: ReadOptions, rows: Collection[int]) -> tuple[int, ...]:
        """Those of the row numbers that may have meant other runs, in a table that was read before this one."""
        row = self._row(options)
        if row is None:  # the disk is full, so neither the table nor its proof could be kept
            return tuple(sorted(rows)) if self._old_release() else ()
        if row["confirmed"] is None:
            return ()
        return tuple(sorted(set(rows) - set(json.loads(row["confirmed"]))))

    def confirm(self, options: ReadOptions, rows: Collection[int]) -> None:
        """Record that the user has seen which runs these row numbers stand for, and wants them excluded."""
        if not self.unconfirmed(options, rows):
            return
        if self._row(options) is None:
            self.kept_table(options)
        key = (self.id, _key(options))
        with recorded("confirm exclusions", self.user, id=self.id), transaction(self.store.folder, write=True) as db:
            row = db.execute(f"SELECT confirmed FROM tables WHERE {_ONE_TABLE}", key).fetchone()
            if row and row["confirmed"] is not None:
                confirmed = sorted({*json.loads(row["confirmed"]), *rows})
                db.execute(f"UPDATE tables SET confirmed = ? WHERE {_ONE_TABLE}", (json.dumps(confirmed), *key))

    def is_read_as_today(self, options: ReadOptions) -> bool:
        """Whether this very version of perfkit made the table, by its own rules."""
        row = self._row(options)
        return not self._old_release() and (row is None or row["version"] == __version__)

    def _row(self, options: ReadOptions) -> sqlite3.Row | None:
        with transaction(self.store.folder) as db:
            items.visible(db, self.id, self.user)
            found = db.execute(f"SELECT * FROM tables WHERE {_ONE_TABLE}", (self.id, _key(options)))
            row: sqlite3.Row | None = found.fetchone()
        return row

    def _set_used(self, options: ReadOptions, used: float | None) -> None:
        with suppress(StorageError), transaction(self.store.folder, write=True) as db:  # a full disk still reads
            db.execute(
                f"UPDATE tables SET used = ? WHERE {_ONE_TABLE} AND used IS NOT NULL", (used, self.id, _key(options))
            )

    def _old_release(self) -> int:
        """1 or 2 if that release stored the upload, otherwise 0."""
        with transaction(self.store.folder) as db:
            row = db.execute("SELECT old_release FROM datasets WHERE id = ?", (self.id,)).fetchone()
        return int(row[0]) if row else 0

    def _parse(self, options: ReadOptions, lost: sqlite3.Row | None) -> KeptTable:
        return _parse_and_keep(self.store, self.id, self.files, options, self._old_release(), lost)


def _parse_and_keep(
    store: Store,
    dataset_id: str,
    files: tuple[Source, ...],
    options: ReadOptions,
    old_release: int,
    lost: sqlite3.Row | None = None,
) -> KeptTable:
    """`lost` is the database's row for a table whose file is damaged."""
    table = read(files, options, RULES.get(old_release, ReadingRules()))
    content = to_parquet(table)
    sha256 = hashlib.sha256(content).hexdigest()

    confirmed: str | None = None
    if lost:
        confirmed = lost["confirmed"] if lost["sha256"] == sha256 else "[]"
    elif old_release:
        records = _records(store, dataset_id, options)
        if not has_same_rows(table, files, old_release, records):
            confirmed = json.dumps(proved_exclusions(table, records))

    folder = Files(store.folder)
    with (
        suppress(StorageError),  # a full or read-only disk still reads
        explained(store.folder),
        folder.staged(content) as partial,
        transaction(store.folder, write=True) as db,
    ):
        # Trying out options leaves tables behind, and those expire. A first table, and an old upload's, stay.
        has_another = db.execute("SELECT 1 FROM tables WHERE dataset_id = ?", (dataset_id,)).fetchone()
        used = time.time() if has_another and not (old_release or lost) else None
        folder.keep(partial, sha256)
        db.execute(
            f"INSERT OR {'REPLACE' if lost else 'IGNORE'} INTO tables "
            "SELECT id, ?, ?, ?, ?, ?, ? FROM datasets WHERE id = ?",
            (_key(options), sha256, len(content), __version__, used, confirmed, dataset_id),
        )
    return KeptTable(table, sha256)


def _key(options: ReadOptions) -> str:
    """The options that differ from their defaults, as JSON, so that adding an option changes no key."""
    defaults = asdict(ReadOptions())
    chosen = {name: value for name, value in asdict(options).items() if value != defaults[name]}
    return json.dumps(chosen, sort_keys=True)


# Uploads from before tables were kept.


def migrate_uploads(store: Store) -> None:
    """Keep a table for the reading options of each old data set, sweep and analysis, the bin included.

    Any that this does not reach, such as one whose options are only in a link, is made when it is first opened.
    """
    with transaction(store.folder) as db:
        old = db.execute(
            "SELECT id, old_release FROM datasets WHERE old_release AND kind IN ('runs', 'sweep') AND saved IS NOT NULL"
        ).fetchall()
    for dataset_id, release in old:
        with transaction(store.folder) as db:
            kept = {row[0] for row in db.execute("SELECT options FROM tables WHERE dataset_id = ?", (dataset_id,))}
        in_use = [settings.read for settings, _ in _saved_with(store, dataset_id)] or [ReadOptions()]
        for options in dict.fromkeys(in_use):
            if _key(options) in kept:
                continue
            try:
                _parse_and_keep(store, dataset_id, store.files_of(dataset_id), options, release)
            except PerfkitError:
                LOG.warning("kept no table for an old upload id=%r", dataset_id)  # its page says why


def _records(store: Store, dataset_id: str, options: ReadOptions) -> list[Record]:
    return [record for settings, record in _saved_with(store, dataset_id) if record and settings.read == options]


def _saved_with(store: Store, dataset_id: str) -> list[tuple[Settings, Record | None]]:
    """The settings of a data set and of each of its analyses, with what was noted of the runs that they gave."""
    with transaction(store.folder) as db:
        saved = db.execute(
            "SELECT settings, shape, NULL FROM datasets WHERE id = :id AND kind = 'runs' AND settings IS NOT NULL "
            "UNION ALL SELECT settings, NULL, scores FROM analyses WHERE dataset_id = :id",
            {"id": dataset_id},
        ).fetchall()
    found = []
    for text, shape, scores in saved:
        try:
            settings = Settings.from_json(text)
        except PerfkitError:  # it cannot be opened either
            continue
        record = None
        if shape:
            record = Record(settings.data, json.loads(shape)["rows"], json.loads(shape)["apps"])
        elif scores:
            then = SavedScores.from_json(scores)
            apps = len(then.per_app)
            record = Record(settings.data, then.rows, apps, then.target, then.held_out_as, then.baseline_error_pct)
        found.append((settings, record))
    return found


# A table as one Parquet file. Its columns are the table's, then each row's file and line, then the cells as typed.
# The rest is JSON in the file's metadata. This is a stored format: only add keys, and give each a default.

_METADATA = b"perfkit_table"


def to_parquet(table: Table) -> bytes:
    columns = [*(cells for _, cells in table.frame.items()), table.origin["file"], table.origin["line"]]
    columns += table.typed.values()
    about = {
        "columns": list(table.frame.columns),
        "typed": list(table.typed),
        "sha256": table.sha256,
        "name": table.name,
        "notes": table.notes,
        "skipped": table.skipped,
        "losses": table.losses,
        "bad_cells": [(int(row), column, text) for row, column, text in map(astuple, table.bad_cells)],
        "suggested_fold": table.suggested_fold,
        "named_from_paths": bool(table.named_from_paths),
        "readings": [astuple(reading) for reading in table.readings],
    }
    arrays = {str(number): pa.array(cells) for number, cells in enumerate(columns)}
    content = io.BytesIO()
    pq.write_table(
        pa.table(arrays, metadata={_METADATA: json.dumps(about)}), content, use_dictionary=False, compression="zstd"
    )
    return content.getvalue()


def from_parquet(content: bytes) -> Table:
    stored = pq.ParquetFile(pa.BufferReader(content)).read(use_threads=False)
    about = json.loads(stored.schema.metadata[_METADATA])
    columns = (cells for _, cells in stored.to_pandas(use_threads=False).items())
    frame = pd.DataFrame({name: next(columns) for name in about["columns"]})
    origin = pd.DataFrame({"file": next(columns), "line": next(columns)})
    return Table(
        frame=frame,
        origin=origin,
        sha256=about["sha256"],
        name=about["name"],
        notes=tuple(about["notes"]),
        skipped=tuple((name, why) for name, why in about["skipped"]),
        losses=tuple(about["losses"]),
        bad_cells=tuple(BadCell(*cell) for cell in about["bad_cells"]),
        typed={name: next(columns).rename(None) for name in about["typed"]},
        suggested_fold=tuple(about["suggested_fold"]),
        named_from_paths=about["named_from_paths"],
        readings=tuple(
            Reading(option, value, tuple(apps), tuple(settings), runs)
            for option, value, apps, settings, runs in about.get("readings", ())
        ),
    )
