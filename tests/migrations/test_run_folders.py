"""A fit that an earlier release was killed in goes on from its checkpoint, to the model of a fresh fit."""

import hashlib
import json
import shutil

import numpy as np
import pandas as pd
import pytest

import perfkit
from tests.migrations.pinned import FORMAT1, HERE, RELEASE1, RUNS, recorded

RELEASE2 = HERE / "release2"
FOLDERS = {
    "release 1, blend": (RELEASE1 / "run", RUNS),
    "release 1, net": (FORMAT1 / "run", RUNS),
    "release 2, blend": (RELEASE2 / "runs" / "finished", RELEASE2 / "models" / "runs.csv"),
    "release 2, net": (RELEASE2 / "runs" / "interrupted", RELEASE2 / "models" / "runs.csv"),
}


def rounds_as_recorded():
    values = np.linspace(0.01, 100, 10_000)
    digest = hashlib.sha256(np.log10(values).tobytes() + np.log1p(values).tobytes()).hexdigest()
    return digest == recorded("resumed")["logarithms"]


def started(name, tmp_path):
    """A copy of the folder, its runs and its settings."""
    folder, runs = FOLDERS[name]
    settings = perfkit.Settings.from_document(json.loads((folder / "setup.json").read_text())["settings"])
    return shutil.copytree(folder, tmp_path / "run"), runs, settings


@pytest.mark.parametrize("name", FOLDERS)
def test_the_fit_ends_in_the_model_of_a_fresh_fit(name, tmp_path):
    folder, runs, settings = started(name, tmp_path)
    resumed, fresh = (perfkit.fit(runs, settings, resume=given).predict(runs).frame for given in (folder, None))
    np.testing.assert_allclose(resumed[["predicted", "high"]], fresh[["predicted", "high"]], rtol=1e-3)
    epochs = pd.read_csv(folder / "log.csv").query("seed == seed.min()")["epoch"].tolist()
    assert epochs == list(range(1, len(epochs) + 1))


# A checkpoint is found by a digest of the training values, which holds the last bit of each logarithm.
@pytest.mark.skipif(not rounds_as_recorded(), reason="this processor rounds logarithms differently")
@pytest.mark.parametrize("name", ["release 1, net", "release 2, net"])
def test_the_net_goes_on_from_the_checkpoint(name, tmp_path):
    folder, runs, settings = started(name, tmp_path)
    logged = pd.read_csv(folder / "log.csv")["epoch"].max()
    (folder / "log.csv").unlink()
    perfkit.fit(runs, settings, resume=folder)
    assert pd.read_csv(folder / "log.csv")["epoch"].min() > logged / 2 > 1


def test_a_folder_that_was_started_on_a_data_frame_takes_one(tmp_path):
    folder, runs, settings = started("release 2, net", tmp_path)
    setup = json.loads((folder / "setup.json").read_text())
    (folder / "setup.json").write_text(json.dumps(setup | {"data_name": "data frame"}))
    frame = pd.read_csv(runs)
    resumed, fresh = (perfkit.fit(frame, settings, resume=given).predict(frame).frame for given in (folder, None))
    np.testing.assert_allclose(resumed["predicted"], fresh["predicted"], rtol=1e-3)
