"""Saving twice, editing from two tabs, and versions."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from perfkit.errors import PerfkitError
from perfkit.storage import EVERYONE
from perfkit.storage.items import Conflict
from perfkit.tables.table import Source
from tests.storage.samples import ADA, BOB, RUNS, SCORES, SETTINGS, erase, saved


@pytest.mark.parametrize("uploader", [ADA, EVERYONE])
def test_saves_of_the_same_thing_give_one_item_even_at_once(store, uploader):
    def save(_):
        upload = store.add_upload("runs.csv", [RUNS], uploader)
        return (
            store.save_analysis(upload, "first", SETTINGS, "", SCORES, ADA).id,
            store.save_dataset(upload, "runs.csv", SETTINGS, ADA),
            store.save_file(upload, "sweep", "kernels", {"better": ["higher"]}, ADA),
        )

    with ThreadPoolExecutor(2) as threads:
        assert len(set(threads.map(save, range(4)))) == 1
    assert len(store.analyses()) == len(store.datasets()) == len(store.datasets("sweep")) == 1


def test_saving_the_same_files_again_never_replaces_their_settings(store):
    first, again = saved(store), store.add_upload(RUNS.name, [RUNS], ADA)
    with pytest.raises(PerfkitError, match="with other settings"):
        store.save_dataset(again, RUNS.name, "{}", ADA)
    assert store.save_dataset(again, "another reading", "{}", ADA) != first
    assert store.describe(first, ADA).settings == SETTINGS


def test_an_edit_of_what_has_changed_since_is_a_conflict(store):
    dataset = store.describe(saved(store), ADA)
    analysis = store.save_analysis(dataset.id, "first", SETTINGS, "", SCORES, ADA)
    for _ in range(2):  # a double click is no conflict
        store.rename_dataset(dataset.id, "June", ADA, dataset)
        store.edit_analysis(analysis.id, "first", "one tab", ADA, analysis)
    with pytest.raises(Conflict, match="June was changed"):
        store.rename_dataset(dataset.id, "July", ADA, dataset)
    with pytest.raises(Conflict):
        store.save_dataset(dataset.id, dataset.name, "{}", ADA, was=dataset)
    with pytest.raises(Conflict):
        store.edit_analysis(analysis.id, "first", "another tab", ADA, analysis)
    assert [(item.notes, item.dataset_name) for item in store.analyses()] == [("one tab", "June")]


def test_versions_stay_linked_when_one_between_them_is_erased(store):
    ids = [saved(store)]
    for name in "bc":
        upload = store.add_upload(name, [Source(name, name.encode())], ADA, previous=ids[-1])
        ids.append(store.save_dataset(upload, name, SETTINGS, ADA))
    private = store.add_upload("d", [Source("d", b"d")], BOB, previous=ids[-1])
    assert [info.id for info in store.versions(ids[1], ADA)] == ids
    with pytest.raises(PerfkitError, match="no data set"):
        store.add_upload("e", [RUNS], ADA, previous=private)
    erase(store, ids[1])
    assert [info.id for info in store.versions(private, BOB)] == [ids[0], ids[2], private]
