"""Scoring on rows that are not runs, with folds and baselines of the caller's own."""

from dataclasses import replace

import numpy as np
import pytest

from perfkit.engine.blend import Blend
from perfkit.engine.cross_validation import cross_validate, held_out_baselines
from perfkit.engine.paired import paired, paired_by_group
from perfkit.engine.score import MEDIAN
from perfkit.engine.task import Baseline, Fold, HeldOut, Task, group_folds
from perfkit.engine.verdict import Subject, judge
from perfkit.models.kinds.constants import Median
from perfkit.models.members import members_of
from tests.made_up import RIDGE, fresh_runner

APPS = np.repeat(np.arange(8), 5)
X = np.random.default_rng(0).uniform(1, 2, (40, 2))
TASK = Task(X, X[:, 0], np.zeros(2, bool), APPS, list("abcdefgh"), APPS, baselines=[MEDIAN])
FOLDS = group_folds(APPS, TASK.app_names)


def test_only_held_out_samples_are_scored_and_baselines_get_the_same_training_runs():
    # Applications c and f lend their first two samples to training, as in a calibration.
    tests = [np.arange(12, 15), np.arange(27, 30)]
    folds = [Fold("", test, ~np.isin(np.arange(40), test)) for test in tests]
    found = cross_validate(TASK, Blend([Median()]), fresh_runner(), folds)
    assert np.flatnonzero(found.scored).tolist() == [12, 13, 14, 27, 28, 29]
    assert found.app_names == ["c", "f"]
    misses = [np.median(TASK.y[fold.train]) - TASK.y[fold.test] for fold in folds]
    assert found.per_app == pytest.approx([100 * np.abs(10**miss - 1).mean() for miss in misses])
    assert held_out_baselines(TASK, folds)[MEDIAN.name].error_pct == found.error_pct
    with pytest.raises(ValueError, match="same rows"):
        found.against(HeldOut.of_all(TASK, TASK.y))


def test_folds_that_overlap_are_refused():
    with pytest.raises(ValueError, match="one fold at most"):
        cross_validate(TASK, Blend([Median()]), fresh_runner(), [FOLDS[0], FOLDS[0]])


def test_the_verdict_needs_a_win_over_every_baseline_that_it_is_given():
    known = [Baseline("unchanged", "no change", MEDIAN.learner), Baseline("ideal", "ideal scaling", MEDIAN.learner)]
    model = cross_validate(replace(TASK, baselines=known), Blend(members_of(RIDGE)), fresh_runner())
    weak = {"unchanged": HeldOut.of_all(TASK, np.zeros(40))}
    strong = {"ideal": HeldOut.of_all(TASK, TASK.y)}
    subject = Subject("the speedup", against="no change")
    won = judge(model, weak, subject)
    assert won.title == "Better than no change"
    assert "; no change is 9" in won.sentence
    mixed = judge(model, weak | strong, subject)
    assert mixed.code == "cannot_tell"
    assert "does not hold against ideal scaling" in mixed.text


def test_a_family_is_one_piece_of_evidence_with_the_weight_of_its_members():
    test = paired_by_group(np.array([1.0, 1, 1, 9]), np.full(4, 4.0), np.array([7, 7, 7, 2]))
    assert (test.units, test.wins, test.change) == (2, 1, pytest.approx(-1))


@pytest.mark.parametrize(
    ("units", "together", "clause"),
    [
        (4, 1, "4 families can never rule out luck: that takes at least 5"),
        (5, 1, None),
        (5, 3, "5 families can never rule out luck across 3 tests: that takes at least 6"),
        (6, 3, None),
    ],
)
def test_too_few_is_said_exactly_when_a_unanimous_result_would_fail(units, together, clause):
    test = paired(np.zeros(units), np.arange(1.0, units + 1))
    assert test.too_few("families", together) == clause
    assert (test.p * together > 0.05) == bool(clause)
