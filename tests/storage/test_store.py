import hashlib
import io
import os
import stat
import zipfile
from concurrent.futures import ThreadPoolExecutor

import pytest

from perfkit.errors import PerfkitError
from perfkit.storage import EVERYONE, Store
from perfkit.storage.bin import Bin
from perfkit.storage.items import UPLOAD_DAYS
from perfkit.tables.table import Source
from tests.storage.samples import ADA, BOB, RUNS, SCORES, SETTINGS, erase, saved, stored_files


def refusal(action, *args):
    with pytest.raises(PerfkitError) as caught:
        action(*args)
    return str(caught.value)


def test_an_upload_comes_back_byte_for_byte_after_a_restart(store):
    sources = (Source("a/x.txt", b"\x00\xff"), Source("empty", b""), Source("caf\udce9 '\";--.txt", b"z"))
    dataset_id = store.add_upload("3 files", sources, ADA)
    dataset = Store(store.folder).open(dataset_id, ADA)
    assert (dataset.id, dataset.name, dataset.sources, dataset.saved) == (dataset_id, "3 files", sources, None)
    assert len(dataset_id) == 32
    assert stat.S_IMODE(store.folder.stat().st_mode) == 0o700


def test_a_private_upload_looks_like_a_guessed_id_to_everyone_else(store):
    dataset_id = store.add_upload("secret name", [RUNS], ADA)
    unknown = refusal(store.open, "0" * 32, BOB)
    for guess in (dataset_id, hashlib.sha256(RUNS.data).hexdigest(), "' OR 1=1 --", "%", "../files", "\udc80", ""):
        assert refusal(store.open, guess, BOB) == refusal(store.describe, guess, BOB) == unknown
    assert refusal(store.save_dataset, dataset_id, "mine", SETTINGS, BOB) == unknown
    assert refusal(store.save_analysis, dataset_id, "mine", SETTINGS, "", SCORES, BOB) == unknown
    assert refusal(store.rename_dataset, dataset_id, "mine", BOB) == unknown
    assert refusal(store.save_file, dataset_id, "sweep", "mine", {}, BOB) == unknown
    bobs_bin = Bin(store.folder, BOB)
    assert refusal(bobs_bin.put, dataset_id) == refusal(bobs_bin.put, "0" * 32)
    assert store.datasets() == []


def test_saving_keeps_the_id_and_opens_it_to_the_team(store):
    dataset_id = store.add_upload("runs.csv", [RUNS], ADA)
    assert store.save_dataset(dataset_id, "  June\ncampaign ", SETTINGS, ADA) == dataset_id
    dataset = store.open(dataset_id, BOB)
    assert (dataset.name, dataset.owner, dataset.settings, dataset.original()) == ("June campaign", ADA, SETTINGS, RUNS)
    assert [info.id for info in store.datasets()] == [dataset_id]


def test_saving_an_analysis_saves_its_data_set_too(store):
    dataset_id = store.add_upload("runs.csv", [RUNS], ADA)
    analysis = store.save_analysis(dataset_id, "first", SETTINGS, "notes", SCORES, ADA)
    assert Store(store.folder).analyses() == [analysis]
    assert (analysis.scores, analysis.notes, analysis.dataset_name) == (SCORES, "notes", "runs.csv")
    assert store.open(analysis.dataset_id, BOB).sources == (RUNS,)


def test_only_the_owner_changes_or_deletes(store):
    dataset_id = saved(store)
    analysis = store.save_analysis(dataset_id, "Bob's", "{}", "", SCORES, BOB)
    before = store.datasets(), store.analyses()
    assert ADA in refusal(store.rename_dataset, dataset_id, "x", BOB)
    assert ADA in refusal(store.save_dataset, dataset_id, "x", "{}", BOB)
    assert ADA in refusal(Bin(store.folder, BOB).put, dataset_id)
    assert BOB in refusal(store.edit_analysis, analysis.id, "x", "", ADA)
    assert BOB in refusal(Bin(store.folder, ADA).put, analysis.id)
    assert (store.datasets(), store.analyses()) == before
    assert store.describe(dataset_id, BOB).settings == SETTINGS

    store.rename_dataset(dataset_id, "renamed", ADA)
    store.edit_analysis(analysis.id, "edited", "why", BOB)
    assert [(item.name, item.notes, item.dataset_name) for item in store.analyses()] == [("edited", "why", "renamed")]
    Bin(store.folder, BOB).put(analysis.id)
    assert store.analyses() == []
    assert "no longer" in refusal(Bin(store.folder, BOB).put, analysis.id)


def test_deleting_a_data_set_removes_its_runs_but_not_a_colleagues_notes(store):
    dataset_id = saved(store)
    store.save_analysis(dataset_id, "Bob's", SETTINGS, "keep me", SCORES, BOB)
    erase(store, dataset_id, ADA)
    assert stored_files(store) == []
    (left,) = store.analyses()
    assert (left.dataset_id, left.notes, left.scores.error_pct, left.scores.per_app) == (None, "keep me", 12.5, {})


def test_equal_content_is_stored_once_and_kept_while_anyone_needs_it(store):
    ours, theirs = saved(store), store.add_upload("runs.csv", [RUNS], BOB)
    assert ours != theirs == store.add_upload("runs.csv", [RUNS], BOB)
    assert stored_files(store) == [hashlib.sha256(RUNS.data).hexdigest()]
    erase(store, ours, ADA)
    assert store.open(theirs, BOB).sources == (RUNS,)


def test_unused_uploads_expire_and_saved_data_sets_do_not(store, wait_days):
    kept = saved(store)
    used, unused = (store.add_upload(name, [Source(name, name.encode())], ADA) for name in ("used", "unused"))
    wait_days(UPLOAD_DAYS - 1)
    store.describe(used, ADA)
    wait_days(2)
    assert "expire" in refusal(store.describe, unused, ADA)
    store.sweep()
    assert len(stored_files(store)) == 2
    assert store.open(used, ADA).name == "used"
    wait_days(1000)
    store.sweep()
    assert len(stored_files(store)) == 1
    assert store.open(kept, BOB).sources == (RUNS,)


def test_the_launchers_files_are_open_to_all_and_saved_as_a_copy(store):
    dataset_id = store.add_upload("runs.csv", [RUNS], EVERYONE)
    copy = store.save_dataset(dataset_id, "Bob's", SETTINGS, BOB)
    erase(store, copy, BOB)
    assert store.open(dataset_id, ADA).name == "runs.csv"


@pytest.mark.parametrize(
    ("name", "notes", "word"), [(" ", "", "empty"), ("x" * 121, "", "121"), ("x", "n" * 10_001, "10,001")]
)
def test_a_bad_name_or_note_saves_nothing(store, name, notes, word):
    dataset_id = store.add_upload("runs.csv", [RUNS], ADA)
    assert word in refusal(store.save_analysis, dataset_id, name, SETTINGS, notes, SCORES, ADA)
    assert store.datasets() == store.analyses() == []


def test_several_files_download_as_an_archive_that_stays_in_its_folder(store):
    names = ["a/x.txt", "../../evil", "/etc/x", "a/x.txt"]
    sources = [Source(name, bytes([number])) for number, name in enumerate(names)]
    original = store.open(store.add_upload("4 files", sources, ADA), ADA).original()
    with zipfile.ZipFile(io.BytesIO(original.data)) as archive:
        found = {name: archive.read(name) for name in archive.namelist()}
    assert found == {"a/x.txt": b"\0", "evil": b"\1", "etc/x": b"\2", "3/a/x.txt": b"\3"}


def test_a_damaged_file_is_noticed_and_uploading_again_repairs_it(store):
    dataset_id = saved(store)
    (store.folder / "files" / stored_files(store)[0]).write_bytes(RUNS.data.replace(b"1.5", b"7.5"))
    assert "damaged" in refusal(store.open, dataset_id, ADA)
    store.add_upload("again", [RUNS], BOB)
    assert store.open(dataset_id, ADA).sources == (RUNS,)


def test_a_sweep_clears_what_a_crash_left_and_nothing_else(store):
    old, fresh, foreign = (
        store.folder / "files" / name for name in ("a" * 32 + ".partial", "b" * 32 + ".partial", "mine.csv")
    )
    for path in (old, fresh, foreign, store.folder / "files" / ("c" * 64)):
        path.touch()
    os.utime(old, (0, 0))
    os.utime(foreign, (0, 0))
    store.sweep()
    assert stored_files(store) == [fresh.name, foreign.name]


def test_users_saving_and_deleting_the_same_content_at_once_lose_nothing(store):
    def work(user):
        for _ in range(6):
            dataset_id = saved(store, user=user)
            assert store.open(dataset_id, user).sources == (RUNS,)
            erase(store, dataset_id, user)
        return saved(store, Source(user, user.encode()), user)

    users = [f"user{number}" for number in range(5)]
    with ThreadPoolExecutor(5) as threads:
        ids = list(threads.map(work, users))
    assert [store.open(dataset_id, ADA).sources[0].data.decode() for dataset_id in ids] == users


def test_a_folder_that_cannot_be_made_is_explained(tmp_path):
    (tmp_path / "file").touch()
    assert "cannot be used" in refusal(Store, tmp_path / "file" / "store")
