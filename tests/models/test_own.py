"""A user's own estimator as the model."""

import json
import sys

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.compose import TransformedTargetRegressor, make_column_transformer
from sklearn.decomposition import PCA
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import GridSearchCV, GroupKFold, LeaveOneGroupOut, cross_val_predict
from sklearn.neural_network import MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler

import perfkit
from perfkit import PerfkitError, Settings
from perfkit.cli import main
from perfkit.diagnostics.best_of import candidate_settings
from perfkit.diagnostics.checks import Case, run_check
from perfkit.diagnostics.comparison import changes
from perfkit.engine.compute import Runner
from perfkit.engine.score import effective_members, score_runs
from perfkit.models.own import estimator as registry
from perfkit.models.own.estimator import may_be_stored
from perfkit.models.settings import ModelSettings
from perfkit.runs.examples import simulate
from tests.made_up import runs_of, written


@pytest.fixture(scope="module")
def runs():
    found = runs_of(simulate())
    assert found.has_gaps
    return found


def settings_of(estimator, **options):
    return Settings().with_options(model=estimator, **options).model


def predicted(runs, estimator, **options):
    return score_runs(Runner(), runs, settings_of(estimator, **options)).predicted


def by_scikit_learn(runs, estimator, **params):
    x = pd.DataFrame(runs.x, columns=[feature.name for feature in runs.features])
    return cross_val_predict(estimator, x, runs.y, groups=runs.apps, cv=LeaveOneGroupOut(), params=params)


def net(*before, **parameters):
    parameters = {"hidden_layer_sizes": (4, 3), "max_iter": 20, "random_state": 0} | parameters
    return make_pipeline(SimpleImputer(), StandardScaler(), *before, MLPRegressor(**parameters))


def finding(code, runs, settings):
    return run_check(code, Case(runs, settings, score_runs(Runner(), runs, settings)))


@pytest.mark.parametrize(
    ("options", "same_as"),
    [
        ({}, [SimpleImputer()]),
        ({"log1p": True}, [FunctionTransformer(np.log1p), SimpleImputer()]),
        ({"indicators": True}, [SimpleImputer(add_indicator=True)]),
    ],
)
def test_the_toggles_start_off_and_act_in_front(runs, options, same_as):
    ours = predicted(runs, make_pipeline(SimpleImputer(), StandardScaler(), Ridge()), **options)
    np.testing.assert_allclose(ours, by_scikit_learn(runs, make_pipeline(*same_as, StandardScaler(), Ridge())))


def test_gaps_are_filled_only_for_an_estimator_that_could_not_cope(runs):
    filled = make_pipeline(SimpleImputer(strategy="median", keep_empty_features=True), StandardScaler(), Ridge())
    np.testing.assert_allclose(predicted(runs, make_pipeline(StandardScaler(), Ridge())), by_scikit_learn(runs, filled))


def test_features_have_names_and_a_search_gets_the_groups(runs):
    pick = make_column_transformer((SimpleImputer(), [runs.features[0].name]))
    search = GridSearchCV(make_pipeline(pick, Ridge()), {"ridge__alpha": [1.0]}, cv=GroupKFold(2))
    np.testing.assert_allclose(predicted(runs, search), by_scikit_learn(runs, make_pipeline(pick, Ridge())))


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_the_solver_toggle_acts_on_its_net_and_leaves_the_original_alone(runs):
    pipeline = net()
    assert settings_of(pipeline).solver == "adam"
    theirs = by_scikit_learn(runs, net(solver="lbfgs"))
    np.testing.assert_allclose(predicted(runs, pipeline, solver="lbfgs"), theirs, atol=1e-9)
    assert pipeline[-1].solver == "adam"
    with pytest.raises(PerfkitError, match="has no solver adamw"):
        predicted(runs, pipeline, solver="adamw")


def test_the_checks_read_the_net_behind_its_other_steps(runs):
    plain = settings_of(net(PCA(2), early_stopping=True))
    assert finding("H4", runs, plain).values["weights"] == 3 * 4 + 5 * 3 + 4
    h5 = finding("H5", runs, plain)
    assert (h5.values["solver"], h5.values["max_iter"], h5.values["early_stopping"]) == ("adam", 20, True)
    scaled = settings_of(TransformedTargetRegressor(net(PCA(2)), transformer=StandardScaler()))
    assert (finding("H1", runs, plain).status, finding("H1", runs, scaled).status) == ("warning", "ok")


@pytest.mark.parametrize("code", ["H1", "H4", "H5"])
def test_without_a_net_the_checks_say_what_does_not_apply(runs, code):
    found = finding(code, runs, settings_of(Ridge()))
    assert "not apply: there is no single MLPRegressor in your Ridge" in found.summary
    assert not found.remedies


class Fussy(RegressorMixin, BaseEstimator):
    def __init__(self, needs=0.0):
        self.needs = needs

    def fit(self, x, y):
        if self.needs not in y:
            raise KeyError("my favourite run")
        return self

    def predict(self, x):
        return np.zeros(len(x))


def test_a_failure_names_its_fold(runs):
    with pytest.raises(PerfkitError, match=f"fitting, in the fold “{runs.apps[-1]}”. KeyError: 'my favourite run'"):
        predicted(runs, Fussy(runs.y[-1]))


@pytest.mark.parametrize("wrong", [Ridge, LogisticRegression(), StandardScaler(), 3, len])
def test_what_is_no_regressor_is_refused(wrong):
    with pytest.raises(PerfkitError, match="Give a"):
        settings_of(wrong)


def test_it_is_never_stored(runs):
    with pytest.raises(PerfkitError, match="your Ridge cannot be saved"):
        perfkit.fit(simulate(), model=Ridge())
    assert not may_be_stored(("task", effective_members(runs, settings_of(Ridge()))[0].key))
    assert all(may_be_stored(("task", member.key)) for member in effective_members(runs, ModelSettings()))


def test_using_any_candidate_leaves_the_candidates_as_they_are(runs):
    with registry.offering({"mine:net": net()}):
        candidates = candidate_settings(runs, ModelSettings())
        assert sum(one.is_own for one in candidates) == 12
        assert all(candidate_settings(runs, one) == candidates for one in candidates)


def test_using_the_best_names_all_that_it_sets():
    before = ModelSettings(model="ridge", log1p=False, l2=3.0)
    assert changes(before, ModelSettings(model="trees")) == "the family to extra trees, log1p to on and l2 to 1.0"


MODULE = """
from sklearn.impute import SimpleImputer
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

def root(x):
    return x ** 0.1

pipeline = make_pipeline(SimpleImputer(), FunctionTransformer(root), FunctionTransformer(lambda x: x + 1), Ridge())
"""


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    (tmp_path / "my_models.py").write_text(MODULE)
    written(simulate(), tmp_path / "runs.csv")
    yield tmp_path
    sys.modules.pop("my_models", None)


@pytest.mark.slow
def test_the_command_scores_it_in_worker_processes(folder, monkeypatch):
    monkeypatch.setattr("perfkit.models.own.member.OwnMember.seconds", lambda self, shape: 10.0)
    result = CliRunner().invoke(main, "score runs.csv --estimator my_models:pipeline --jobs 2 --json")
    assert result.exit_code == 0, result.output
    expected = perfkit.score("runs.csv", model=sys.modules["my_models"].pipeline).error_pct
    assert json.loads(result.stdout)["error_pct"] == pytest.approx(expected)


def test_a_settings_file_names_an_estimator_but_cannot_import_it(folder):
    (folder / "s.json").write_text(Settings().with_options(model="own:my_models:pipeline").to_json())
    result = CliRunner().invoke(main, "score runs.csv --settings s.json")
    assert result.exit_code
    assert "was not started with" in result.stderr
    assert "my_models" not in sys.modules


@pytest.mark.parametrize("label", ["my_models", "my_models:absent", "absent:pipeline", "my_models:root"])
def test_a_wrong_name_is_explained(folder, label):
    result = CliRunner().invoke(main, ["score", "runs.csv", "--estimator", label])
    assert result.exit_code
    assert "give --estimator mine:pipeline" in result.stderr
