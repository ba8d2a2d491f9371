"""Parsed tables are kept beside their uploads, and the rest of the store knows of them."""

import io
from dataclasses import fields, replace

import pandas as pd
import pytest

from perfkit.errors import PerfkitError
from perfkit.runs import DataSettings, Role
from perfkit.storage import EVERYONE, Store, backup, rereading, uploads
from perfkit.storage.bin import Bin
from perfkit.storage.uploads import Upload, from_parquet, to_parquet
from perfkit.tables.files.sources import read_paths
from perfkit.tables.reading import read
from perfkit.tables.table import ReadOptions, Source, Table
from tests.tables import test_misread

ADA, BOB = "ada@example.org", "bob@example.org"
RUNS = Source("runs.csv", "app,größe,runtime_s,empty\na,007,1.5,\na,2,oops,\nb,2,3,\nb,4,-0.0,\nNA,5,1e300,\n".encode())
GUESS, POINT, COMMA = ReadOptions(), ReadOptions(decimal="."), ReadOptions(decimal=",")


@pytest.fixture
def upload(store):
    upload = Upload(store, store.add_upload("runs", [RUNS], ADA), ADA)
    upload.table(GUESS)
    return upload


def files(store):
    return {path.name for path in (store.folder / "files").iterdir()}


def assert_same(one, other):
    pd.testing.assert_frame_equal(one.frame, other.frame, check_exact=True)
    pd.testing.assert_frame_equal(one.origin, other.origin)
    assert {name: cells.fillna("").tolist() for name, cells in one.typed.items()} == {
        name: cells.fillna("").tolist() for name, cells in other.typed.items()
    }
    for field in fields(Table):
        if field.name not in ("frame", "origin", "typed"):
            assert getattr(one, field.name) == getattr(other, field.name)


def test_a_table_comes_back_from_parquet_whole():
    tables = [read([RUNS]), *map(test_misread.table_of, test_misread.RIGHT)]
    tables.append(read(read_paths([test_misread.FOLDER / "app_in_path"]), ReadOptions(fold_by=("app",))))
    assert tables[0].bad_cells
    assert tables[0].typed
    for table in tables:
        assert_same(from_parquet(to_parquet(table)), table)


def test_no_reader_is_asked_again_even_after_a_save_or_a_restore(store, upload, monkeypatch, tmp_path):
    launched = store.add_upload("runs", [RUNS], EVERYONE)
    Upload(store, launched, BOB).table(GUESS)
    monkeypatch.delattr(uploads, "read")
    saved = [
        store.save_dataset(upload.id, "mine", "{}", ADA),
        store.save_dataset(launched, "a copy", "{}", BOB),
        store.save_file(upload.id, "sweep", "a sweep", {}, ADA),
    ]
    backup.back_up(store.folder, tmp_path / "copy")
    for saved_id in saved:
        assert_same(read(Upload(Store(tmp_path / "copy"), saved_id, BOB)), read([RUNS]))


def test_a_private_upload_keeps_its_table_private(store, upload):
    with pytest.raises(PerfkitError, match="no data set that you can open"):
        Upload(store, upload.id, BOB).table(GUESS)


def test_tables_count_towards_the_quota_and_go_with_their_upload(store, upload):
    assert len(files(store)) == 2
    assert store.usage(ADA).used == sum(path.stat().st_size for path in (store.folder / "files").iterdir())
    Bin(store.folder, ADA).discard_uploads()
    assert not files(store)


def test_only_a_table_that_was_merely_tried_expires(store, upload, wait_days, monkeypatch):
    store.save_dataset(upload.id, "mine", "{}", ADA)
    upload.table(POINT)
    upload.table(COMMA)
    upload.keep_for_good(POINT)
    wait_days(8)
    store.sweep()
    monkeypatch.delattr(uploads, "read")
    assert len(upload.table(GUESS).frame) == len(upload.table(POINT).frame) == 5
    with pytest.raises(NameError):
        upload.table(COMMA)


@pytest.mark.parametrize("reader_changed", [False, True])
def test_a_damaged_table_is_reported_and_made_again(store, upload, monkeypatch, tmp_path, reader_changed):
    store.save_dataset(upload.id, "mine", "{}", ADA)
    (store.folder / "files" / upload.kept_table(GUESS).sha256).write_bytes(b"rot")
    assert [one.id for one in backup.check(store.folder).damaged] == [upload.id]
    with pytest.raises(PerfkitError, match="missing or damaged"):
        backup.back_up(store.folder, tmp_path / "copy")
    if reader_changed:
        monkeypatch.setattr(uploads, "read", lambda *arguments: read(*arguments).noting("Read otherwise."))
    upload.table(GUESS)
    assert backup.check(store.folder).ok
    assert upload.unconfirmed(GUESS, [2]) == ((2,) if reader_changed else ())


def test_a_full_disk_still_reads(store, upload, monkeypatch):
    monkeypatch.setattr("perfkit.storage.files.RESERVE_BYTES", 1 << 60)
    assert len(upload.table(POINT).frame) == 5
    assert len(files(store)) == 2


def test_the_same_files_read_otherwise_are_not_taken_for_the_saved_ones(store, upload, monkeypatch):
    first = store.save_dataset(upload.id, "mine", "{}", ADA)
    again = store.add_upload("runs", [RUNS], ADA)
    monkeypatch.setattr(uploads, "read", lambda *arguments: read(*arguments).noting("Read otherwise."))
    Upload(store, again, ADA).table(GUESS)
    assert store.save_dataset(again, "mine", "{}", ADA) != first


def test_settings_are_carried_over_by_file_and_line_and_the_rest_is_named():
    def table(text, lines):
        frame = pd.read_csv(io.StringIO(text))
        return Table(frame, pd.DataFrame({"file": "runs.csv", "line": lines}), "", "runs.csv")

    old = table("app,gr??e,runtime_s\n-,,\nca?a,1,2.5\nb1,2,3.5\nb2,3,4.5\n", [2, 3, 4, 5])
    new = table("app,größe,runtime_s\ncaña,1.0,2.5\nb,2,3.5\nb,3,4.5\n", [3, 4, 5])
    before = DataSettings(roles=(("gr??e", Role.IGNORED),), exclude_rows=(1, 3), exclude_apps=("ca?a", "b2"))
    after, left_behind = rereading.carry_over(before, old, new)
    assert after == replace(before, roles=(("größe", Role.IGNORED),), exclude_rows=(2,), exclude_apps=("caña",))
    assert len(left_behind) == 2
    assert "runs.csv, line 2" in left_behind[0]
    assert "b2" in left_behind[1]
