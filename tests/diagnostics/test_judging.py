import json

import pytest
from click.testing import CliRunner

import perfkit
from perfkit import PerfkitError
from perfkit.cli import main
from perfkit.runs.examples import simulate
from tests.made_up import written


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return written(simulate(), tmp_path_factory.mktemp("judging") / "runs.csv")


@pytest.fixture(scope="module")
def theirs(path):
    return perfkit.score(path, model="ridge", log1p=False)


def judged(path, frame, **options):
    return perfkit.judge(path, held_out=frame, model="ridge", **options)


@pytest.mark.parametrize("target", ["eta", "cpi"])
def test_perfkits_own_file_reads_back(path, tmp_path, target):
    common = [str(path), "--model", "ridge", "--target", target, "--json"]
    file = str(tmp_path / "predictions.csv")
    score = json.loads(CliRunner().invoke(main, ["score", *common, "--predictions", file]).stdout)
    found = json.loads(CliRunner().invoke(main, ["judge", *common, "--held-out", file]).stdout)
    assert found.keys() >= score.keys()
    assert found["error_pct"] == pytest.approx(score["error_pct"], rel=1e-9)
    assert (found["verdict"], found["unmatched"], found["against_model"]["change"]) == (score["verdict"], [], 0)
    assert "cannot check that these predictions were really held out" in found["summary"]


def test_rows_are_matched_by_any_of_the_keys(path, theirs):
    frame = theirs.predictions()
    configuration = theirs.score.runs.config_columns()
    for given in (
        frame[["line", "predicted"]].sample(frac=1, random_state=0),
        frame.assign(row=frame["line"] - 1)[["row", "predicted"]].iloc[::-1],
        frame[["app", *configuration, "predicted"]].sort_values(configuration, kind="stable"),
        frame[["predicted"]].rename(columns=str.title),
    ):
        assert judged(path, given).error_pct == pytest.approx(theirs.error_pct), list(given)


def test_the_paired_test_is_the_one_between_two_scores(path, theirs):
    expected = theirs.score.against(perfkit.score(path, model="ridge").score)
    found = judged(path, theirs.predictions()).test
    assert (found.change, found.p) == pytest.approx((expected.change, expected.p))


def test_unmatched_rows_are_named_and_both_sides_lose_them(path, theirs, tmp_path):
    frame = theirs.predictions()
    frame.loc[0, "line"], frame.loc[1, "predicted"], frame.loc[2, "measured"] = 9999, -1.0, 1e9
    last = frame["app"].iloc[-1]
    file = written(frame, tmp_path / "theirs.csv")
    with pytest.warns(UserWarning, match="theirs.csv, line 2"):
        result = judged(path, file, log1p=False, exclude_apps=[last])
    why = dict(result.unmatched().to_numpy())
    assert why["theirs.csv, line 2"] == "no such run"
    assert why["theirs.csv, line 3"] == "the prediction is not a positive number"
    assert why["theirs.csv, line 4"].startswith("measured is not")
    assert why[f"theirs.csv, line {len(frame) + 1}"] == "its run is left out"
    assert why["runs.csv, line 2"] == "no prediction for this run"
    assert result.ours.scored.sum() == result.to_dict()["rows"] == (frame["app"] != last).sum() - 3


def test_what_cannot_be_matched_for_certain_is_refused(path, theirs):
    frame = theirs.predictions()
    with pytest.raises(PerfkitError, match=f"{len(frame) - 1} predictions for {len(frame)} runs"):
        judged(path, frame[["predicted"]].iloc[1:])
    with pytest.raises(PerfkitError, match="no column called predicted"):
        judged(path, frame[["app", "line"]])


def test_another_unit_is_pointed_out(path, theirs):
    frame = theirs.predictions()
    assert "another unit" in " ".join(judged(path, frame.assign(predicted=1000 * frame["predicted"])).notes)
