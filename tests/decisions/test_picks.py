"""The picker keeps its limit, and savings are shares of the total."""

import numpy as np
import pandas as pd
import pytest

from perfkit.decisions.picks import PickScore, best_fixed, pick

# A long run that gains little from a lower clock, and a short one that gains much.
JOULES = np.array([[1000.0, 950, 900], [10, 5, 4]])
SECONDS = np.array([[100.0, 104, 120], [1, 1.1, 1.1]])


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({}, [2, 2]),
        ({"max_slowdown": 10}, [1, 2]),
        ({"max_slowdown": 5}, [1, 0]),
        ({"max_slowdown": 5, "margin": 0.02}, [0, 0]),
        ({"max_slowdown": 0, "margin": 1.0}, [0, 0]),
        ({"allowed": np.array([False, True, False])}, [1, 1]),
        ({"allowed": False}, [0, 0]),
    ],
)
def test_the_cheapest_allowed_candidate_within_the_limit_is_picked(options, expected):
    assert pick(JOULES, SECONDS, 0, **options).tolist() == expected


def test_the_default_wins_a_tie_and_a_gap_is_never_picked():
    cost, time = np.array([[5, 5, np.nan], [1, 5, 5]]), np.array([[1, 1, 1], [np.nan, 1, 1]])
    assert pick(cost, time, np.array([1, 2]), 10).tolist() == [1, 2]


def test_a_saving_is_weighed_by_joules():
    score = PickScore(JOULES, SECONDS, np.array([0, 0]), np.array([0, 2]), np.array([1, 1]), max_slowdown=5)
    ours = score.outcome(score.picked)
    assert (ours.saving_pct, ours.slowdown_pct, ours.over_limit_pct) == pytest.approx((600 / 1010, 10 / 101, 50))
    assert score.outcome(score.fixed).saving_pct == pytest.approx(5500 / 1010)
    assert score.oracle.tolist() == [1, 0]


def test_one_level_for_all_keeps_the_total_time_and_the_risk():
    assert best_fixed(JOULES, SECONDS, 0) == 2
    assert best_fixed(JOULES, SECONDS, 0, 5) == 1
    assert best_fixed(JOULES, SECONDS, 0, 5, risk=0.1) == 0
    copies = [0] * 10 + [1]
    assert best_fixed(JOULES[copies], SECONDS[copies], 0, 5, risk=0.1) == 1
    assert best_fixed(JOULES[copies], SECONDS[copies], 0, 5, risk=0.1, groups=np.array(copies)) == 0


def test_the_savings_on_ice_lake_are_those_worked_out_independently(data):
    runs = pd.read_csv(data / "sweeps/lulesh_icelake.csv").query("cores == 18")
    medians = runs.groupby(["app", "freq_mhz"])[["runtime_s", "power_w"]].median().unstack()
    seconds, clocks = medians["runtime_s"].to_numpy(), list(medians["runtime_s"].columns)
    joules, default = seconds * medians["power_w"].to_numpy(), clocks.index(2800)
    fixed, each = best_fixed(joules, seconds, default, 5), np.ones(len(joules), int)
    score = PickScore(joules, seconds, default * each, pick(joules, seconds, default, 5), fixed * each, 5)
    assert clocks[fixed] == 2200
    assert [round(score.outcome(choice).saving_pct, 1) for choice in (score.picked, score.fixed)] == [12.1, 7.3]
