import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from click.testing import CliRunner

from perfkit.cli.commands.backup import backup
from perfkit.errors import PerfkitError
from perfkit.storage import Store
from perfkit.storage.admin import Admin
from perfkit.storage.backup import back_up
from perfkit.storage.bin import Bin
from perfkit.storage.files import Files
from perfkit.tables.table import Source
from tests.storage.samples import ADA, BOB, RUNS, SCORES, SETTINGS, erase, saved, stored_files


def test_a_backup_is_a_data_folder_without_private_uploads(store, tmp_path):
    dataset_id = saved(store)
    store.save_analysis(dataset_id, "first", SETTINGS, "notes", SCORES, BOB)
    store.add_upload("confidential", [Source("confidential", b"x")], BOB)
    result = CliRunner().invoke(backup, ["--data-dir", str(store.folder), "-o", str(tmp_path / "copy")])
    assert "1 data set and 1 analysis" in result.stderr
    copy = Store(tmp_path / "copy")
    assert (copy.datasets(), copy.analyses()) == (store.datasets(), store.analyses())
    assert copy.open(dataset_id, BOB).sources == (RUNS,)
    assert len(stored_files(copy)) == 1
    assert b"confidential" not in (copy.folder / "library.sqlite3").read_bytes()


def test_backups_taken_during_saves_and_deletions_are_whole(store, tmp_path):
    first, stop = saved(store), threading.Event()

    def churn():
        previous, number = None, 0
        while not stop.wait(0.005):
            number += 1
            latest = saved(store, Source(str(number), str(number).encode() * 1000))
            if previous:
                erase(store, previous, ADA)
            previous = latest

    with ThreadPoolExecutor() as threads:
        writer = threads.submit(churn)
        try:
            for number in range(10):
                back_up(store.folder, tmp_path / str(number))
                copy = Store(tmp_path / str(number))
                contents = {info.name: copy.open(info.id, BOB).sources[0].data for info in copy.datasets()}
                assert contents.pop(store.describe(first, ADA).name) == RUNS.data
                assert contents == {name: name.encode() * 1000 for name in contents}
        finally:
            stop.set()
        writer.result()


def test_a_data_set_deleted_in_mid_backup_is_left_out(store, tmp_path, monkeypatch):
    dataset_id, read = saved(store), Files.read
    monkeypatch.setattr(Files, "read", lambda *args: erase(store, dataset_id, ADA) or read(*args))
    assert back_up(store.folder, tmp_path / "copy").total() == 0


def test_a_failed_backup_leaves_nothing_that_looks_like_one(store, tmp_path):
    saved(store)
    with pytest.raises(PerfkitError, match="already exists"):
        back_up(store.folder, store.folder)
    with pytest.raises(PerfkitError, match="no library"):
        back_up(tmp_path / "typo", tmp_path / "copy")
    (store.folder / "files" / stored_files(store)[0]).write_bytes(b"rot")
    with pytest.raises(PerfkitError, match=r"runs\.csv is missing or damaged"):
        back_up(store.folder, tmp_path / "copy")
    assert list(tmp_path.iterdir()) == [store.folder]


def test_a_backup_holds_every_kind_the_bin_versions_and_quotas(store, tmp_path):
    first = saved(store)
    for kind in ("sweep", "model", "forecaster"):
        store.save_file(store.add_upload(kind, [Source(kind, kind.encode())], ADA), kind, kind, {"a": ["b"]}, ADA)
    second = store.save_dataset(store.add_upload("v2", [Source("v2", b"2")], ADA, first), "v2", SETTINGS, ADA)
    Bin(store.folder, ADA).put(first)
    Admin(store.folder, ADA).set_quota(ADA, 123)
    assert +back_up(store.folder, tmp_path / "copy") == {"runs": 2, "sweep": 1, "model": 1, "forecaster": 1}
    copy = Store(tmp_path / "copy")
    assert Admin(copy.folder, ADA).items() == Admin(store.folder, ADA).items()
    assert copy.usage(ADA) == store.usage(ADA)
    for kind in ("sweep", "model", "forecaster"):
        (info,) = copy.datasets(kind)
        assert copy.open(info.id, BOB) == store.open(info.id, BOB)
    Admin(copy.folder, ADA).bin.restore(first)
    assert [info.id for info in copy.versions(second, BOB)] == [first, second]
