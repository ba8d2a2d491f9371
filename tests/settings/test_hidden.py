"""The setting `hidden`, from wherever it is given to wherever it is stored."""

import json

import numpy as np
import pytest
from click.testing import CliRunner

import perfkit
from perfkit import PerfkitError, Settings
from perfkit.cli import main
from perfkit.diagnostics.checks import Case, fold_size
from perfkit.diagnostics.lab.watch import watch_training
from perfkit.engine.compute import Runner
from perfkit.engine.task import application_folds
from perfkit.loading import load
from perfkit.runs.examples import simulate
from perfkit.settings import from_query, to_query

DEEP = {"model": "net", "hidden": (6, 4), "seeds": 1}


def test_layers_travel_and_one_layer_stays_a_number():
    deep = Settings().with_options(hidden=[64, 32])
    assert to_query(deep, "id")["hidden"] == "64,32"
    assert from_query(to_query(deep, "id")) == Settings.from_json(deep.to_json()) == deep
    assert Settings().with_options(hidden=(5,)).to_document()["model"]["hidden"] == 5


@pytest.mark.parametrize("hidden", [(), (8, 0), (2,) * 5, (512, 1), (1.5,), None, 513])
def test_impossible_sizes_are_refused(hidden):
    with pytest.raises(PerfkitError, match="hidden"):
        Settings().with_options(hidden=hidden)


def test_the_command_and_the_model_file_give_what_python_gives(tmp_path):
    simulate().to_csv(path := tmp_path / "runs.csv", index=False)
    model = perfkit.fit(path, **DEEP)
    options = ["--model", "net", "--hidden", "6,4", "--seeds", "1", "--jobs", "1", "--json"]
    printed = json.loads(CliRunner().invoke(main, ["score", str(path), *options]).stdout)
    assert printed["error_pct"] == pytest.approx(model.card.error_pct)
    opened = perfkit.Model.from_bytes(model.to_bytes())
    assert opened.card.settings.model.hidden == (6, 4)
    assert np.median(abs(opened.predict(path).predicted / simulate().runtime_s - 1)) < 0.1


def test_h4_and_the_lab_count_every_layer():
    settings = Settings().with_options(**DEEP, indicators=False)
    runs = load(simulate(), settings).runs
    found = fold_size.run(Case(runs, settings.model))
    assert found.values["weights"] == (len(runs.features) + 1) * 6 + 7 * 4 + 5
    watched = watch_training(Runner(), runs, settings.model, application_folds(runs)[0])
    assert watched.basis.startswith("One net of 6 + 4 units")
