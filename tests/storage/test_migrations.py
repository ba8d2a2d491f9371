"""store-v1 is a backup made by perfkit 1.0, of simulated runs. It must open for ever: never regenerate it."""

import os
import shutil
import signal
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from perfkit.errors import PerfkitError
from perfkit.runs import build_runs
from perfkit.settings import Settings
from perfkit.storage import Shape, Store, backup, database
from perfkit.storage.backup import back_up
from perfkit.tables.reading import read
from perfkit.tables.table import Source
from tests.storage.processes import PROCESSES


@pytest.fixture
def old(tmp_path):
    return shutil.copytree(Path(__file__).parents[1] / "migrations" / "store-v1", tmp_path / "store")


def query(folder, sql):
    with closing(sqlite3.connect(folder / database.FILE_NAME)) as db:
        return db.execute(sql).fetchall()


def assert_whole(store):
    two_files, campaign = store.datasets()
    assert store.open(two_files.id, "anyone").sources == (
        Source("a/one.csv", b"x\n1\n"),
        Source("a/two.csv", b"x\n22\n"),
    )
    assert (campaign.name, campaign.owner, campaign.shape) == ("June campaign", "ada@example.org", Shape(9, 3, True))
    (analysis,) = store.analyses()
    assert (analysis.dataset_id, analysis.owner, analysis.notes) == (campaign.id, "bob@example.org", "Ça marche.")
    settings = Settings.from_json(analysis.settings)
    assert (settings.model.model, settings.model.log1p) == ("ridge", False)
    runs = build_runs(read(store.open(campaign.id, "anyone").sources, settings.read), settings.data)
    assert runs.app_names == list(analysis.scores.per_app) == ["fft", "lu", "cg"]


def test_a_version_1_store_opens_with_the_schema_of_a_new_one(old, tmp_path):
    assert query(old, "PRAGMA user_version") == [(1,)]
    assert_whole(Store(old))
    schema = "SELECT sql FROM sqlite_master ORDER BY name"
    assert query(old, schema) == query(Store(tmp_path / "new").folder, schema)


def test_a_migration_runs_once_and_an_older_perfkit_then_refuses(old, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(database, "MIGRATIONS", [*database.MIGRATIONS, ("ALTER TABLE datasets ADD COLUMN tag TEXT",)])
        Store(old)
        assert_whole(Store(old))
        assert query(old, "SELECT tag FROM datasets") == [(None,), (None,)]
    with pytest.raises(PerfkitError, match="Upgrade perfkit"):
        Store(old)


def test_a_migration_that_fails_changes_nothing(old, monkeypatch):
    before = (old / database.FILE_NAME).read_bytes()
    monkeypatch.setattr(database, "MIGRATIONS", [*database.MIGRATIONS, ("DELETE FROM analyses",), ("NOT SQL",)])
    with pytest.raises(sqlite3.OperationalError):
        Store(old)
    assert (old / database.FILE_NAME).read_bytes() == before


def test_a_damaged_database_is_explained_and_left_alone(old):
    (old / database.FILE_NAME).write_bytes(b"not a database" * 100)
    with pytest.raises(PerfkitError, match="Restore a backup"):
        Store(old)
    assert len(list((old / "files").iterdir())) == 2


def contents(folder, columns=None):
    """Every row, by table and column, and every file."""
    tables = ("datasets", "analyses")
    columns = columns or {table: [row[1] for row in query(folder, f"PRAGMA table_info({table})")] for table in tables}
    rows = [query(folder, f"SELECT {', '.join(columns[table])} FROM {table} ORDER BY id") for table in tables]
    return columns, rows, {path.name: path.read_bytes() for path in (folder / "files").iterdir()}


def migrate_until_killed(folder, statements):
    connect, left = sqlite3.connect, iter(range(statements))

    def count_down(_statement):
        if next(left, None) is None:
            os.kill(os.getpid(), signal.SIGKILL)

    def connect_doomed(*arguments, **options):
        db = connect(*arguments, **options)
        db.execute("PRAGMA cache_size = 1")  # so that changed pages reach the disk before the commit
        db.set_trace_callback(count_down)
        return db

    sqlite3.connect = connect_doomed
    database.migrate(folder)


def test_a_kill_at_any_statement_of_the_migration_loses_nothing(tmp_path):
    release_1 = Path(__file__).parents[1] / "migrations" / "release1" / "store"
    before = contents(shutil.copytree(release_1, tmp_path / "before"))
    assert all(before[1])
    for statements in range(200):
        folder = shutil.copytree(release_1, tmp_path / str(statements))
        migrator = PROCESSES.Process(target=migrate_until_killed, args=(folder, statements))
        migrator.start()
        migrator.join()
        if migrator.exitcode == 0:
            break
        assert migrator.exitcode == -signal.SIGKILL
        assert contents(folder) == before
        Store(folder)
        assert contents(folder, before[0]) == before
    assert sum(map(len, database.MIGRATIONS[1:])) < statements < 199
    assert contents(folder, before[0]) == before
    assert backup.check(folder).ok


def test_a_store_is_backed_up_and_checked_without_being_migrated(old, tmp_path):
    assert back_up(old, tmp_path / "copy") == {"runs": 2, "analysis": 1}
    assert backup.check(old).ok
    assert query(old, "PRAGMA user_version") == [(1,)]
    assert_whole(Store(tmp_path / "copy"))
