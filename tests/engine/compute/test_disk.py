import os
import random
import shutil
import sqlite3
import stat
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from perfkit.engine.compute import cache
from perfkit.engine.compute.cache import DiskCaches, DiskStore

MOST = 200_000


def content(name):
    return random.Random(name).randbytes(10_000)


@pytest.fixture
def file(tmp_path):
    return tmp_path / "cache" / "folds.sqlite"


@pytest.fixture
def start(file):
    """Each call stands for another process on the same file."""
    stores = []

    def started(most_bytes=MOST, holding=""):
        stores.append(DiskStore(file, most_bytes))
        for name in holding:
            stores[-1].put(name, content(name))
        return stores[-1]

    yield started
    for store in stores:
        store.close()


def test_it_outlasts_its_writer_and_is_private(start, file):
    start(holding="a").close()
    assert (start().get("a"), start().get("b")) == (content("a"), None)
    assert [stat.S_IMODE(path.stat().st_mode) for path in (file.parent, file)] == [0o700, 0o600]


def test_what_is_unused_for_longest_goes_first(start, file, monkeypatch):
    monkeypatch.setattr(cache, "FRESH_S", 0)
    store = start(holding="ab")
    for number in range(60):
        assert store.get("a") == content("a")
        store.put(str(number), content(number))
        assert file.stat().st_size <= MOST
    store.put("huge", bytes(MOST))
    assert (store.get("b"), store.get("huge"), store.get("59")) == (None, None, content(59))

    start(MOST // 2).trim()
    assert file.stat().st_size <= MOST // 2
    assert store.get("59") == content(59)


def test_several_servers_keep_one_bound(start, file):
    def serve(store):
        for name in map(str, range(60)):
            assert store.get(name) in (None, content(name))
            store.put(name, content(name))

    with ThreadPoolExecutor() as threads:
        list(threads.map(serve, [start(), start(), start()]))
    assert file.stat().st_size <= MOST
    assert start().get("59") == content("59")


def test_altered_bytes_never_give_other_content(start, file):
    start(holding="abc").close()
    whole, chance = file.read_bytes(), random.Random(0)
    for _ in range(200):
        altered = bytearray(whole)
        for _ in range(4):  # near the edges of pages, where SQLite keeps its own records
            altered[chance.randrange(0, len(whole), 4096) + chance.randrange(-300, 110)] = chance.randrange(256)
        file.write_bytes(altered)
        with closing(start(holding="d")) as store:
            assert all(store.get(name) in (None, content(name)) for name in "abcd")


@pytest.mark.parametrize("damage", [lambda whole: b"nonsense" * 999, lambda whole: whole[:9000], lambda whole: b""])
def test_a_damaged_file_starts_afresh(start, file, damage):
    start(holding="abc").close()
    file.write_bytes(damage(file.read_bytes()))
    store = start()
    assert store.get("a") is None
    store.put("a", content("a"))
    assert start().get("a") == content("a")


def test_the_folder_may_be_deleted_while_in_use(start, file, monkeypatch):
    monkeypatch.setattr(cache, "PAUSE_S", 0)
    store = start(holding="a")
    shutil.rmtree(file.parent)
    for name in "bc":
        store.put(name, content(name))
    assert start().get("c") == content("c")


@pytest.mark.parametrize("refusal", ["PRAGMA query_only = ON", "PRAGMA max_page_count = 1", "little space"])
def test_a_full_or_read_only_disk_keeps_what_it_has(start, monkeypatch, caplog, refusal):
    store = start(holding="a")
    if refusal == "little space":
        monkeypatch.setattr(cache, "RESERVE_BYTES", 10**18)
    else:
        store._db.execute(refusal)
    for name in "bc":
        store.put(name, content(name))
    assert [store.get(name) for name in "abc"] == [content("a"), None, None]
    assert len(caplog.records) == 1


def test_a_folder_that_cannot_be_made_is_only_a_miss(start, file):
    file.parent.write_text("in the way")
    assert start(holding="a").get("a") is None


def test_a_stuck_server_is_waited_for_once(start, file, monkeypatch, caplog):
    monkeypatch.setattr(cache, "LOCK_WAIT_S", 0.01)
    store = start(holding="a")
    with closing(sqlite3.connect(file)) as other:
        other.execute("BEGIN EXCLUSIVE")
        assert [store.get("a") for _ in range(5)] == [None] * 5
    assert len(caplog.records) == 1
    later = time.monotonic() + cache.PAUSE_S
    monkeypatch.setattr(time, "monotonic", lambda: later)
    assert store.get("a") == content("a")


def test_deleting_one_data_sets_cache_leaves_the_others(file):
    caches = DiskCaches(file.parent, MOST)
    for dataset in "one", "two":
        caches.put(dataset, "a", content(dataset))
    caches.delete("one")
    assert (caches.get("one", "a"), caches.get("two", "a")) == (None, content("two"))
    assert [path.name for path in file.parent.iterdir()] == ["two.sqlite"]
    caches.put("one", "b", content("b"))
    assert (caches.get("one", "a"), caches.get("one", "b")) == (None, content("b"))
    caches.trim()


def test_all_data_sets_keep_one_bound_and_the_longest_unused_goes_first(file):
    caches = DiskCaches(file.parent, MOST)
    for number in range(12):
        for name in "abc":
            caches.put(str(number), name, content(name))
            assert sum(path.stat().st_size for path in file.parent.iterdir()) <= MOST
        os.utime(file.parent / f"{number}.sqlite", (number, number))  # a coarse clock could give ties
    assert [caches.get(dataset, "a") for dataset in ("0", "10", "11")] == [None, content("a"), content("a")]
    DiskCaches(file.parent, MOST // 5).trim()
    assert sum(path.stat().st_size for path in file.parent.iterdir()) <= MOST // 5
    caches.trim()


def test_the_number_of_files_is_bounded(file, monkeypatch):
    monkeypatch.setattr(cache, "MOST_FILES", 3)
    caches = DiskCaches(file.parent, 10**9)
    for number in range(8):
        caches.put(str(number), "a", content("a"))
    assert len(list(file.parent.iterdir())) == 4  # the newest comes after the count
    caches.trim()
