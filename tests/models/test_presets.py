"""The naive and textbook presets are the plain scikit-learn pipelines."""

import json
import warnings
from dataclasses import replace

import numpy as np
import pytest
from sklearn.ensemble import VotingRegressor
from sklearn.exceptions import ConvergenceWarning
from sklearn.impute import SimpleImputer
from sklearn.model_selection import LeaveOneGroupOut, cross_val_predict
from sklearn.neural_network import MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler

from perfkit.diagnostics.comparison import path_settings
from perfkit.engine.score import score_runs, score_task
from perfkit.engine.task import HeldOut
from perfkit.models.preprocess import Preprocessor, Steps, column_medians
from perfkit.models.settings import PRESETS
from perfkit.models.training_set import even_sample
from perfkit.runs.examples import simulate
from tests.made_up import fresh_runner, runs_at, runs_of


def plain(preset, runs):
    if preset == "naive":
        steps = [
            SimpleImputer(strategy="median"),
            StandardScaler(),
            MLPRegressor(hidden_layer_sizes=(32,), random_state=0, max_iter=20000),
        ]
    else:
        net = {"hidden_layer_sizes": (8,), "solver": "lbfgs", "alpha": 1.0, "max_iter": 20000}
        nets = VotingRegressor([(str(seed), MLPRegressor(random_state=seed, **net)) for seed in range(10)])
        steps = [
            FunctionTransformer(np.log1p),
            SimpleImputer(strategy="median", add_indicator=True),
            StandardScaler(),
            nets,
        ]
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)
        return HeldOut.of_all(
            score_task(runs),
            cross_val_predict(make_pipeline(*steps), runs.x, runs.y, groups=runs.app_codes, cv=LeaveOneGroupOut()),
        )


def test_presets_agree_with_scikit_learn_on_the_example():
    runs = runs_of(simulate())
    naive, textbook = (score_runs(fresh_runner(), runs, PRESETS[name]) for name in ("naive", "textbook"))
    assert naive.predicted == pytest.approx(plain("naive", runs).predicted, abs=1e-8)
    # lbfgs amplifies rounding, so two implementations can agree only within the spread over random seeds.
    spread = np.std([errors.error_pct for errors in textbook.by_seed()], ddof=1)
    assert textbook.error_pct == pytest.approx(plain("textbook", runs).error_pct, abs=spread)


@pytest.mark.parametrize("table", ["parsec_a15.csv", "cbench_a15.csv"])
@pytest.mark.parametrize("target", ["eta", "cpi", "power_w"])
def test_presets_give_the_recorded_errors_of_scikit_learn_on_measured_data(data, table, target):
    expected = json.loads((data / "tables" / "expected.json").read_text())[table][target]
    runs = runs_at(data / "tables" / table, target=target, twins="apart")  # as they were recorded
    # The recorded pipelines had no standard ratios, and had instructions per cycle last.
    kept = [index for index, feature in enumerate(runs.features) if not feature.name.endswith(" ratio")]
    kept.sort(key=lambda index: runs.features[index].name == "instructions per cycle")
    runs = replace(runs, x=runs.x[:, kept], features=tuple(runs.features[index] for index in kept))
    naive, textbook = (score_runs(fresh_runner(), runs, PRESETS[name]) for name in ("naive", "textbook"))
    assert naive.error_pct == pytest.approx(expected["naive"], abs=1e-3)
    spread = np.std([errors.error_pct for errors in textbook.by_seed()], ddof=1)
    assert textbook.error_pct == pytest.approx(expected["textbook"], abs=spread)


@pytest.mark.parametrize("preset", PRESETS)
@pytest.mark.parametrize("toggle", ["log1p", "indicators", "solver"])
def test_each_toggle_acts_under_each_preset(preset, toggle):
    runs, runner, settings = runs_of(simulate()), fresh_runner(), PRESETS[preset]
    flipped = replace(settings, **{toggle: "sgd" if toggle == "solver" else not getattr(settings, toggle)})
    assert not np.allclose(score_runs(runner, runs, settings).predicted, score_runs(runner, runs, flipped).predicted)


def test_the_fixes_lead_from_naive_to_recommended():
    assert [settings.preset for settings in path_settings()[:: len(path_settings()) - 1]] == ["naive", "recommended"]


def test_preprocessing_drops_what_training_lacks_and_clips_the_rest():
    train = np.array([[1.0, np.nan, 5, -3], [2, np.nan, 5, 0], [4, np.nan, 5, np.nan]])
    fitted = Preprocessor.fit(train, Steps(log1p=True, rescale=True, indicators=True, clip=True))
    assert fitted.kept.tolist() == [True, False, False, True]
    assert fitted.transform(np.array([[1e9, 7, 6, 50.0]]))[0, :2] == pytest.approx(
        fitted.transform(train)[:, :2].max(0)
    )
    assert column_medians(train) == pytest.approx([2, np.nan, 5, -1.5], nan_ok=True)


def test_a_cap_on_rows_spares_the_small_applications():
    groups = np.repeat([0, 1, 2], [500, 3, 100])
    assert np.bincount(groups[even_sample(groups, 103)]).tolist() == [50, 3, 50]
