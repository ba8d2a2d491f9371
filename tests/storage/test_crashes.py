"""The store under SIGKILL and on a full disk. tests/team does the same to a whole server."""

import errno
import os
import random
import sqlite3
import subprocess
import sys
import time
from contextlib import closing

import pytest

from perfkit.errors import PerfkitError
from perfkit.storage import Store
from perfkit.tables.table import Source
from tests.servers import ROOT, on_small_disk
from tests.storage.processes import PROCESSES
from tests.storage.samples import ADA, RUNS, SCORES, SETTINGS, erase, saved, stored_files


def content(name):
    return random.Random(name).randbytes(200_000)


def save_for_ever(folder, round_number, confirmations):
    store = Store(folder)
    for number in range(10**6):
        name = f"{round_number}.{number}"
        dataset_id = store.add_upload(name, [Source(name, content(name))], ADA)
        store.save_analysis(dataset_id, name, SETTINGS, name * 1000, SCORES, ADA)
        confirmations.send(name)
        erase(store, saved(store), ADA)


def test_twenty_kills_leave_every_confirmed_save_whole(store):
    chance, confirmed = random.Random(0), set()
    for round_number in range(20):
        ours, theirs = PROCESSES.Pipe(duplex=False)
        saver = PROCESSES.Process(target=save_for_ever, args=(store.folder, round_number, theirs))
        saver.start()
        theirs.close()
        confirmed.add(ours.recv())
        time.sleep(chance.uniform(0, 0.03))
        saver.kill()
        saver.join()
        with ours, pytest.raises(EOFError):  # noqa: PT012
            while True:
                confirmed.add(ours.recv())

        reopened = Store(store.folder)
        reopened.sweep()
        analyses = reopened.analyses()
        assert confirmed <= {analysis.name for analysis in analyses}
        for analysis in analyses:  # an unconfirmed save is whole too, or absent
            assert (analysis.notes, analysis.scores) == (analysis.name * 1000, SCORES)
            assert reopened.open(analysis.dataset_id, ADA).sources[0].data == content(analysis.name)
    with closing(sqlite3.connect(store.folder / "library.sqlite3")) as db:
        assert db.execute("PRAGMA integrity_check").fetchall() == [("ok",)]


def test_a_quota_that_only_shows_on_flushing_is_explained(store, monkeypatch):
    kept = saved(store)

    def over_quota(descriptor):
        raise OSError(errno.EDQUOT, "Disk quota exceeded")

    monkeypatch.setattr(os, "fsync", over_quota)
    with pytest.raises(PerfkitError, match="is full"):
        store.add_upload("more", [Source("more", b"more")], ADA)
    assert len(stored_files(store)) == 1
    assert store.open(kept, ADA).sources == (RUNS,)


def fill_the_disk(folder):
    store = Store(folder)
    kept, big = saved(store), saved(store, Source("big", bytes(8 << 20)))
    with pytest.raises(PerfkitError, match="is full"):
        store.add_upload("too big", [Source("too big", bytes(6 << 20))], ADA)

    with pytest.raises(OSError, match="No space"):
        (store.folder / "someone else's").write_bytes(bytes(16 << 20))
    before = store.datasets()
    with pytest.raises(PerfkitError, match="is full"):
        store.save_analysis(kept, "late", SETTINGS, "", SCORES, ADA)
    with pytest.raises(PerfkitError, match="is full"):
        store.rename_dataset(kept, "late", ADA)
    restarted = Store(folder)
    assert (restarted.datasets(), restarted.analyses()) == (before, [])
    assert restarted.open(kept, ADA).sources == (RUNS,)

    (store.folder / "someone else's").unlink()
    erase(store, big, ADA)
    store.add_upload("fits now", [Source("fits now", bytes(6 << 20))], ADA)
    assert len(stored_files(store)) == 2


def test_a_disk_that_is_really_full_loses_nothing(tmp_path):
    script = f"from {__name__} import fill_the_disk; fill_the_disk({str(tmp_path)!r})"
    done = subprocess.run([*on_small_disk(tmp_path, 16), sys.executable, "-c", script], cwd=ROOT, capture_output=True)
    assert done.returncode == 0, done.stderr.decode()
