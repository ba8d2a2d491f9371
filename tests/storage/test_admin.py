"""`perfkit library`, quotas, and file systems without locks."""

import errno
import fcntl
import json
import sqlite3

import pytest
from click.testing import CliRunner

from perfkit.cli import main
from perfkit.errors import PerfkitError
from perfkit.storage import EVERYONE, Store
from perfkit.storage.bin import Bin
from perfkit.tables.table import Source
from tests.storage.samples import ADA, BOB, RUNS, SCORES, SETTINGS, saved, stored_files


@pytest.fixture
def library(store):
    def run(*words, status=0):
        result = CliRunner().invoke(main, ["library", *words, "--data-dir", str(store.folder)], catch_exceptions=False)
        assert result.exit_code == status, result.output
        return json.loads(result.stdout) if "--json" in words else result.output

    return run


def file(name, megabytes):
    return Source(name, name.encode().ljust(int(megabytes * 10**6)))


def test_a_leavers_items_are_listed_and_transferred_but_not_their_uploads(store, library):
    dataset_id = saved(store)
    analysis = store.save_analysis(dataset_id, "first", SETTINGS, "", SCORES, ADA)
    private = store.add_upload("confidential", [Source("x", b"x")], ADA)
    assert [item["kind"] for item in library("list", "--json")["items"]] == ["analysis", "runs"]
    assert "confidential" not in library("list")
    assert "not an email address" in library("transfer", ADA, "bob", status=2)
    assert "no saved item with the id" in library("transfer", ADA, BOB, "--item", private, status=2)
    assert library("transfer", ADA, BOB, "--item", analysis.id, "--json")["transferred"] == [analysis.id]
    assert f"Transferred 1 item to {BOB}" in library("transfer", ADA, BOB.upper())
    store.rename_dataset(dataset_id, "Bob's now", BOB)
    assert library("list", "--owner", ADA, "--json") == {"items": []}
    with pytest.raises(PerfkitError):
        store.open(private, BOB)


def test_deleting_a_leavers_items_names_who_depends_on_them_and_can_be_undone(store, library):
    dataset_id = saved(store)
    for user in ADA, BOB:
        store.save_analysis(dataset_id, "first", SETTINGS, "", SCORES, user)
    before = store.datasets(), store.analyses()
    result = library("delete", ADA, "--json")
    assert (len(result["deleted"]), result["dependent_analyses"], store.datasets()) == (2, {BOB: 1}, [])
    library("restore", *result["deleted"])
    assert (store.datasets(), store.analyses()) == before


def test_a_check_names_the_items_whose_files_have_changed(store, library):
    dataset_id = saved(store)
    assert "sound" in library("check")
    (store.folder / "files" / stored_files(store)[0]).write_bytes(b"rot")
    saved(store, Source("other", b"other"))
    assert library("check", "--json", status=1)["damaged"] == [{"id": dataset_id, "name": "runs.csv", "owner": ADA}]


def test_a_misspelt_folder_starts_no_library(tmp_path):
    result = CliRunner().invoke(main, ["library", "usage", "--data-dir", str(tmp_path / "typo")])
    assert (result.exit_code, "no library" in result.stderr, list(tmp_path.iterdir())) == (2, True, [])


def test_a_quota_refuses_only_new_files_and_room_can_be_made(store, library):
    big = saved(store, file("big", 2))
    library("quota", "1")
    assert f"Over quota: {ADA}" in library("usage")
    assert Store(store.folder).open(big, ADA).size == 2 * 10**6
    store.save_analysis(big, "still works", SETTINGS, "", SCORES, ADA)
    with pytest.raises(PerfkitError, match=r"use 2\.0 MB of your quota of 1\.0 MB"):
        store.add_upload("more", [RUNS], ADA)
    assert len(stored_files(store)) == 1

    Bin(store.folder, ADA).put(big)
    (usage,) = library("usage", "--json")["users"]
    assert (usage["saved"], usage["bin"], usage["quota"]) == (0, 2 * 10**6, 10**6)
    Bin(store.folder, ADA).erase(big)
    kept, _ = (store.add_upload(name, [file(name, 0.4)], ADA) for name in "ab")
    Bin(store.folder, ADA).discard_uploads(keep=[kept])
    assert store.usage(ADA).used == store.open(kept, ADA).size


def test_a_users_own_quota_beats_the_default_and_covers_copies(store, library):
    shared = store.add_upload("big", [file("big", 2)], EVERYONE)
    library("quota", "1")
    library("quota", "3", "--owner", BOB)
    store.save_dataset(shared, "Bob's", SETTINGS, BOB)
    with pytest.raises(PerfkitError, match="quota"):
        store.save_dataset(shared, "Ada's", SETTINGS, ADA)
    library("quota", "--reset", "--owner", BOB)
    assert store.usage(BOB).quota == 10**6


@pytest.mark.parametrize("number", [errno.ENOLCK, errno.ENOSYS, errno.EOPNOTSUPP])
def test_a_file_system_without_locks_is_named(store, library, monkeypatch, number):
    def refuse(*_):
        raise OSError(number, "no locks")

    monkeypatch.setattr(fcntl, "lockf", refuse)
    with pytest.raises(PerfkitError, match=r"(?s)file locks.*--data-dir"):
        Store(store.folder)
    assert "file locks" in library("check", status=2)


def test_a_lock_that_fails_inside_sqlite_is_named(store, monkeypatch):
    def refuse(*_, **__):
        error = sqlite3.OperationalError("disk I/O error")
        error.sqlite_errorcode = sqlite3.SQLITE_IOERR_LOCK
        raise error

    monkeypatch.setattr(sqlite3, "connect", refuse)
    with pytest.raises(PerfkitError, match=r"(?s)file locks.*--data-dir"):
        store.datasets()


def test_the_log_says_who_did_what_but_not_what_they_wrote(store, library, caplog):
    caplog.set_level("INFO", "perfkit.library")
    dataset_id = saved(store)
    store.save_analysis(dataset_id, "first", SETTINGS, "my notes", SCORES, ADA)
    with pytest.raises(PerfkitError):
        Bin(store.folder, BOB).put(dataset_id)
    Bin(store.folder, ADA).put(dataset_id)
    library("transfer", ADA, BOB)
    starts = [f"{action} user='{ADA}'" for action in ("upload", "save", "save")]
    starts += [f"refused delete user='{BOB}'", f"delete user='{ADA}' ids=['{dataset_id}']", "transfer user="]
    assert [line[: len(start)] for line, start in zip(caplog.messages, starts, strict=True)] == starts
    assert "my notes" not in caplog.text
    assert "fft" not in caplog.text
