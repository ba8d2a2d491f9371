"""A fit that release 1 was killed in goes on from its folds and its checkpoint, to the same model."""

import hashlib
import shutil

import numpy as np
import pandas as pd
import pytest

from perfkit import Model
from tests.migrations.pinned import BLEND, EXACT, FORMAT1, RELEASE1, RUNS, perfkit, recorded

RESUMED = recorded("resumed")
FOLDERS = {"blend": RELEASE1 / "run", "net": FORMAT1 / "run"}


def rounds_as_recorded():
    values = np.linspace(0.01, 100, 10_000)
    return hashlib.sha256(np.log10(values).tobytes() + np.log1p(values).tobytes()).hexdigest() == RESUMED["logarithms"]


# Saved work is found by a digest of the training values, which holds the last bit of each logarithm.
same_arithmetic = pytest.mark.skipif(not rounds_as_recorded(), reason="this processor rounds logarithms differently")


@pytest.fixture(params=FOLDERS)
def name(request):
    return request.param


@pytest.fixture
def folder(name, tmp_path):
    return shutil.copytree(FOLDERS[name], tmp_path / "run")


def resume(name, folder):
    """The same command as before the kill. Returns the model's predictions."""
    model = folder.with_name("model.perfkit")
    perfkit("fit", RUNS, "-o", model, "--resume", folder, "--jobs", 1, *RESUMED[name]["options"].split())
    return Model.load(model).predict(FORMAT1 / "new.csv").frame


def test_the_fit_ends_in_the_same_model(name, folder):
    frame = resume(name, folder)
    for column in "predicted", "high":
        np.testing.assert_allclose(frame[column], RESUMED[name][column], rtol=BLEND if name == "blend" else EXACT)
    epochs = pd.read_csv(folder / "log.csv").query("seed == seed.min()")["epoch"].tolist()
    assert epochs == list(range(1, len(epochs) + 1))


@same_arithmetic
def test_the_net_goes_on_from_the_checkpoint(name, folder):
    logged = pd.read_csv(folder / "log.csv")["epoch"].max()
    (folder / "log.csv").unlink()
    resume(name, folder)
    first_trained = pd.read_csv(folder / "log.csv")["epoch"].min()
    assert first_trained > logged / 2 > 1


@same_arithmetic
def test_the_finished_folds_are_used(name, folder):
    """Each saved fold is made ten times too high, which must show in the intervals."""
    for file in folder.glob("folds/*.npz"):
        with np.load(file) as saved:
            arrays = dict(saved)
        np.savez(file, **arrays | {"held_out": arrays["held_out"] + 1, "by_seed": arrays["by_seed"] + 1})
    frame = resume(name, folder)
    assert (frame["high"] / frame["predicted"]).between(7, 14).all()
