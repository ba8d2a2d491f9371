import pytest

from perfkit.errors import PerfkitError
from perfkit.storage.bin import Bin, consequence, dependants
from perfkit.storage.items import BIN_DAYS
from tests.storage.samples import ADA, BOB, RUNS, SCORES, SETTINGS, saved, stored_files


def test_a_restored_data_set_has_its_link_and_its_analyses_back(store, wait_days):
    dataset_id = saved(store)
    analysis = store.save_analysis(dataset_id, "Bob's", SETTINGS, "", SCORES, BOB)
    Bin(store.folder, ADA).put(dataset_id)
    assert store.datasets() == []
    assert store.analysis(analysis.id).dataset_id is None
    with pytest.raises(PerfkitError, match="no data set"):
        store.open(dataset_id, ADA)
    wait_days(BIN_DAYS - 1)
    store.sweep()
    assert Bin(store.folder, BOB).items() == []
    for action in Bin(store.folder, BOB).restore, Bin(store.folder, BOB).erase:
        with pytest.raises(PerfkitError, match=f"Only {ADA}"):
            action(dataset_id)
    Bin(store.folder, ADA).restore(dataset_id)
    assert store.open(dataset_id, BOB).sources == (RUNS,)
    assert store.analyses() == [analysis]


def test_the_sweep_empties_the_bin_after_its_time(store, wait_days):
    dataset_id = saved(store)
    ours, theirs = (store.save_analysis(dataset_id, "one", SETTINGS, "", SCORES, user) for user in (ADA, BOB))
    mine = Bin(store.folder, ADA)
    mine.put(dataset_id, ours.id)
    assert {item.id for item in mine.items()} == {dataset_id, ours.id}
    wait_days(BIN_DAYS + 1)
    store.sweep()
    assert mine.items() == stored_files(store) == []
    assert [(item.id, item.scores.error_pct, item.scores.per_app) for item in store.analyses()] == [
        (theirs.id, 12.5, {})
    ]


def test_only_what_is_in_the_bin_is_erased(store):
    dataset_id = saved(store)
    with pytest.raises(PerfkitError, match="no longer in the bin"):
        Bin(store.folder, ADA).erase(dataset_id)
    assert len(store.datasets()) == 1


def test_dependent_analyses_are_counted_by_owner(store):
    dataset_id = saved(store)
    made = [
        store.save_analysis(dataset_id, n, SETTINGS, "", SCORES, u) for n, u in zip("abc", (ADA, BOB, BOB), strict=True)
    ]
    assert f"3 analyses depend on this (2 of {BOB} and 1 of {ADA})" in consequence(dependants(made, [dataset_id]))
    assert dependants(made, [dataset_id, made[0].id]) == {BOB: 2}
