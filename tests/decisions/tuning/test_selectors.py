"""Selectors learn a planted rule, hold back without one, and never see what is held out."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from perfkit.decisions.tuning import SELECTORS, Tuned, pick_new, tune
from perfkit.decisions.tuning.evaluate import family_folds, learner_of
from perfkit.decisions.tuning.reading import new_problems
from perfkit.decisions.tuning.selectors import default_of
from perfkit.decisions.tuning.task import HeldOutPicks, tuning_task
from perfkit.engine.cross_validation import Experiment, fit_all
from perfkit.engine.task import random_folds
from perfkit.errors import PerfkitError
from tests.decisions.tuning.sweeps import planted, sweep_of, table_of
from tests.made_up import fresh_runner


@pytest.fixture(scope="module")
def sweep():
    return sweep_of(planted(each=16))


@pytest.mark.parametrize("selector", SELECTORS)
def test_a_planted_rule_gives_most_of_the_oracles_gain(sweep, selector):
    result = tune(sweep, selector)
    assert result.default == "steady"
    assert result.held_out.oracle_speedup > 1.3
    assert result.held_out.reached > 0.7
    assert result.verdict == "better"


def test_throughputs_give_the_same_picks_as_times(sweep):
    rates = replace(sweep, values=1 / sweep.values, layout=replace(sweep.layout, lower_is_better=False))
    assert tune(rates).held_out.speedup == pytest.approx(tune(sweep).held_out.speedup, rel=0.02)
    assert tune(rates).totals()["mean throughput"][2] == pytest.approx(rates.values.max(axis=1).mean())


def test_with_useless_features_only_the_cautious_selector_holds_back(sweep):
    shuffled = replace(sweep, features=sweep.features.sample(frac=1, random_state=0).reset_index(drop=True))
    cautious, trees = tune(shuffled), tune(shuffled, "trees")
    assert trees.held_out.speedup < 0.97 < cautious.held_out.speedup
    assert cautious.held_out.switched < 0.05
    assert cautious.verdict == "cannot_tell"


def test_a_feature_in_words_can_carry_the_rule():
    frame = planted(families=5)
    frame["precision"] = np.where(frame["size"] < 1e3, "half", np.where(frame["size"] > 3e4, "double", "single"))
    assert tune(sweep_of(frame, features=("precision",))).held_out.reached > 0.95


@pytest.mark.parametrize("selector", ["cautious", "net"])
def test_held_out_problems_never_influence_training_scaling_or_the_default(selector):
    """Wreck a fold's timings, and all its features but one problem's: that problem's gains must not move."""
    frame = planted(families=3, each=12)
    honest = sweep_of(frame)
    for folds in family_folds(honest)[:2], random_folds(len(honest.problems))[:2]:
        wrecked, held_out = frame.copy(), folds[0].test
        wrecked.loc[held_out, "large"] *= 1e-9
        wrecked.loc[held_out[1:], "size"] *= 1e6
        wrecked.loc[held_out[1:], "density"] = np.nan
        (before, other_before), (after, other_after) = (
            fit_all(fresh_runner(), [Experiment(tuning_task(sweep), learner_of(sweep, selector), folds)])[0]
            for sweep in (honest, sweep_of(wrecked))
        )
        assert (after.default, after.margin) == (before.default, before.margin)
        np.testing.assert_array_equal(after.held_out[0], before.held_out[0])
        np.testing.assert_array_equal(after.gain_std[0], before.gain_std[0])
        # The damage is real: wherever those problems are trained on, it changes the default.
        assert other_before.default != other_after.default


def test_a_family_is_never_on_both_sides():
    sweep = sweep_of(planted(families=24, each=3))
    folds = family_folds(sweep)
    assert sorted(np.concatenate([fold.test for fold in folds])) == list(range(72))
    assert all(set(sweep.families[fold.test]).isdisjoint(sweep.families[fold.train]) for fold in folds)


def test_the_default_is_the_best_on_average_not_the_most_frequent_winner():
    assert default_of(np.log([[1, 0.9], [1, 0.9], [1, 100]])) == 0


def test_the_users_default_is_kept(sweep):
    result = tune(sweep, default="Small")
    assert set(result.picks()["default"]) == {"small"}
    assert result.held_out.speedup > tune(sweep).held_out.speedup
    with pytest.raises(PerfkitError, match="no candidate named “tiny”"):
        tune(sweep, default="tiny")


def test_the_figures_follow_from_the_picks():
    frame = pd.DataFrame({"problem": list("abcdefgh"), "size": range(8), "old": 8.0, "new": [2, 4, 16, 0, 4, 8, 8, 8]})
    sweep = sweep_of(frame, candidates=("old", "new"))
    picks = HeldOutPicks(sweep, np.array([1, 1, 1, 1, 0, 0, 0, 0]), np.zeros(8, dtype=int))
    result = Tuned(sweep, "trees", "old", picks, picks)
    assert picks.speedup == pytest.approx(4 ** (1 / 8))
    assert picks.oracle_speedup == pytest.approx(16 ** (1 / 8))
    assert picks.switched == 0.5
    assert picks.interval[0] < 1 < picks.speedup < picks.interval[1]
    assert list(result.totals()["total time"]) == [64, 62, 50]
    assert [list(frame["problem"]) for frame in result.extremes()] == [["c"], ["a", "b"]]
    assert result.per_family()["speedup"].tolist() == pytest.approx([4, 2, 0.5, 1, 1, 1, 1, 1])
    assert "On 1 problem it switched to a candidate that failed" in result.caveats[-1]


def test_new_problems_get_picks_from_their_features(sweep):
    new = pd.DataFrame(
        {"Problem": ["p", "q", "r", "s"], "density": [0.5, 0.5, 0.5, None], "Size": [200, 6e3, 1e5, 1e9]}
    )
    picked = pick_new(sweep, *new_problems(sweep, table_of(new)))
    assert list(picked["problem"]) == ["p", "q", "r", "s"]
    assert list(picked["pick"]) == ["small", "steady", "large", "large"]
    assert list(picked["missing or out of range"]) == ["", "", "", "size, density"]
    with pytest.raises(PerfkitError, match="no column named “size”"):
        new_problems(sweep, table_of(new.drop(columns="Size")))
