"""A researcher's own features and pipeline, from end to end."""

import numpy as np
import pandas as pd
import pytest
from sklearn.impute import SimpleImputer
from sklearn.model_selection import LeaveOneGroupOut, cross_val_predict
from sklearn.neural_network import MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import perfkit
from perfkit.runs.examples import simulate
from tests.made_up import written
from tests.test_docs import ROOT, blocks


def nine_features(runs):
    instructions = runs["PAPI_TOT_INS"]
    return pd.DataFrame(
        {
            "cores": runs["ncore"],
            "log_size": np.log(runs["size"]),
            "flops": runs["PAPI_FP_OPS"] / instructions,
            "accesses": runs["PAPI_L1_DCA"] / instructions,
            "misses": runs["PAPI_L2_DCM"] / runs["PAPI_L1_DCA"],
            "tlb": runs["PAPI_TLB_DM"] / runs["PAPI_L1_DCA"],
            "branches": runs["PAPI_BR_INS"] / instructions,
            "mispredicted": runs["PAPI_BR_MSP"] / runs["PAPI_BR_INS"],
            "intensity": runs["PAPI_FP_OPS"] / (64 * runs["PAPI_L2_DCM"]),
        }
    )


@pytest.mark.filterwarnings("ignore:Some of campaign.csv is not used", "ignore:Skipping features")
def test_it_predicts_as_scikit_learn_does_and_the_checks_describe_it(data):
    path = data / "tables" / "campaign.csv"
    net = MLPRegressor(hidden_layer_sizes=(64, 32), max_iter=500, early_stopping=True, random_state=3)
    pipeline = make_pipeline(SimpleImputer(strategy="median"), StandardScaler(), net)
    found = perfkit.diagnose(path, model=pipeline, formulas=nine_features, only_formulas=True)

    kept = pd.read_csv(path).iloc[found.runs.rows]
    theirs = cross_val_predict(pipeline, nine_features(kept), found.runs.y, groups=kept["app"], cv=LeaveOneGroupOut())
    np.testing.assert_allclose(found.score.predicted, theirs, rtol=0, atol=1e-9)
    assert found.growth is None  # early stopping needs more runs than one application has
    assert "There is no learning curve" in found.notes[-1]

    h4, h5 = (next(one for one in found.findings if one.code == code) for code in ("H4", "H5"))
    assert "9 inputs and hidden layers of 64 and 32 units" in " ".join(h4.notes)
    assert h4.values["weights"] == 10 * 64 + 65 * 32 + 33
    assert (h5.values["solver"], h5.values["max_iter"], h5.values["early_stopping"]) == ("adam", 500, True)
    others = [kept["app"] != app for app in kept["app"].unique()]
    iterations = [pipeline.fit(nine_features(kept[rows]), found.runs.y[rows])[-1].n_iter_ for rows in others]
    assert h5.values["iterations"] == [min(iterations), max(iterations)]


@pytest.mark.slow
def test_the_manuals_example_goes_from_a_weak_pipeline_to_a_better_one(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    written(simulate(), tmp_path / "runs.csv")
    (code,) = blocks(ROOT / "docs" / "own-model.md", "python")
    names = {}
    exec(code, names)
    before, after = names["before"], names["after"]
    constant = before.verdict.contests[0].baseline_pct
    assert before.score.error_pct > constant
    assert 0.4 < after.score.error_pct / constant < 0.6
    for diagnosis, status in ((before, "warning"), (after, "ok")):
        assert {one.status for one in diagnosis.findings if one.code in ("H1", "H4", "H5")} == {status}
    plain, *remedies = (float(line.split()[-1]) for line in capsys.readouterr().out.splitlines() if line[0] == "{")
    assert max(remedies) < plain
