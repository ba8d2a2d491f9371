from perfkit.storage import SavedScores
from perfkit.storage.bin import Bin
from perfkit.tables.table import Source

ADA, BOB = "ada@example.org", "bob@example.org"
RUNS = Source("runs.csv", b"app,runtime_s\nfft,1.5\nlu,2.5\n")
SETTINGS = '{"version": 1}'
SCORES = SavedScores("cpi", 2, "cannot_tell", 12.5, 20.0, {"fft": 10.0, "lu": 15.0}, {"fft": "fft", "lu": "lu"}, True)


def saved(store, source=RUNS, user=ADA):
    return store.save_dataset(store.add_upload(source.name, [source], user), source.name, SETTINGS, user)


def erase(store, dataset_id, user=ADA):
    Bin(store.folder, user).put(dataset_id)
    Bin(store.folder, user).erase(dataset_id)


def stored_files(store):
    return sorted(path.name for path in (store.folder / "files").iterdir())
