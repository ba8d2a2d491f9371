import numpy as np
import pandas as pd
import pytest
from sklearn import config_context
from sklearn.model_selection import LeaveOneGroupOut, cross_val_predict
from sklearn.utils.estimator_checks import parametrize_with_checks

import perfkit
from perfkit import PerfkitRegressor
from perfkit.runs.examples import simulate


@parametrize_with_checks([PerfkitRegressor(seeds=1)])
def test_it_is_a_scikit_learn_estimator(estimator, check):
    check(estimator)


def test_it_has_every_model_setting():
    assert PerfkitRegressor().get_params().keys() >= vars(perfkit.Settings().model).keys()


def test_with_routed_groups_it_predicts_what_perfkit_scores():
    options = {"seeds": 1, "solver": "adam", "early_stopping": True}  # early stopping sets whole groups aside
    score = perfkit.score(simulate(), **options).score
    runs = score.runs
    x = pd.DataFrame(runs.x, columns=[feature.name for feature in runs.features])
    with config_context(enable_metadata_routing=True):
        model = PerfkitRegressor(configuration=list(x.columns[runs.is_config]), reciprocal=True, **options)
        model.set_fit_request(groups=True)
        theirs = cross_val_predict(model, x, runs.y, cv=LeaveOneGroupOut(), params={"groups": runs.apps})
    np.testing.assert_allclose(theirs, score.predicted, atol=1e-9)


def test_an_unknown_configuration_column_is_named():
    with pytest.raises(ValueError, match="'cores', which is no column"):
        PerfkitRegressor(configuration=["cores"]).fit([[1.0], [2.0]], [1.0, 2.0])
