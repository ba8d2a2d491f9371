from dataclasses import replace

import numpy as np
import pytest

from perfkit.diagnostics.diagnosis import next_steps
from perfkit.diagnostics.effects import effects
from perfkit.diagnostics.explain import importance
from perfkit.diagnostics.learning_curve import learning_curve
from perfkit.diagnostics.noise import noise
from perfkit.engine.paired import Paired, holm, paired
from perfkit.engine.score import baselines, judge_runs, score_runs, score_task
from perfkit.engine.task import HeldOut
from perfkit.models.settings import PRESETS, ModelSettings
from perfkit.runs.examples import simulate
from tests.made_up import RIDGE, clean, fresh_runner, runs_of


def test_the_sign_flip_test_is_exact_on_few_applications():
    five = paired(np.array([1.0, 2, 3, 4, 5]), np.array([2.0, 4, 6, 8, 10]))
    assert (five.p, five.label, five.low, five.high) == (1 / 32, "helps", -5, -1)
    assert paired(np.arange(4.0) + 9, np.arange(4.0)).label == "cannot tell"
    assert paired(np.ones(9), np.ones(9)).p == 1


def test_the_interval_leaves_out_zero_exactly_when_the_test_passes():
    rng = np.random.default_rng(0)
    for _ in range(40):
        test = paired(rng.normal(0.5, 1, 9), np.zeros(9))
        assert (test.low > 0 or test.high < 0) == (test.label != "cannot tell")


def test_holm():
    tests = [Paired(-1, -2, 0, p, 9, 9) for p in (0.04, 0.01, 0.03)]
    assert [test.p for test in holm(tests)] == pytest.approx([0.06, 0.03, 0.06])


def closing(runs, share):
    """Predictions that close that share of the constant's miss on every run."""
    constant = baselines(runs).median.predicted
    return judge_runs(runs, HeldOut.of_all(score_task(runs), constant + share * (runs.y - constant)))


@pytest.mark.parametrize(("share", "code"), [(0.8, "better"), (0.04, "cannot_tell"), (-1, "worse")])
def test_a_win_must_be_consistent_and_worth_having(share, code):
    assert closing(runs_of(clean()), share).code == code


def test_four_applications_can_never_tell_and_say_so():
    verdict = closing(runs_of(clean(4)), 0.99)
    assert verdict.code == "cannot_tell"
    assert "4 applications can never" in verdict.text


def test_a_family_counts_once():
    runs = runs_of(clean(5), families=(("app01", "app02"),))
    assert closing(runs, 0.99).contests[0].test.units == 4


@pytest.mark.parametrize(("signal", "adds"), [("counters", True), ("configuration", False)])
def test_the_verdict_says_when_only_the_configuration_carries_signal(signal, adds):
    verdict = score_runs(fresh_runner(), runs_of(clean(signal=signal)), RIDGE).verdict
    assert verdict.code == "better"
    assert ("add nothing beyond the configuration" in verdict.text) is not adds


def test_a_toggle_that_cannot_act_says_why_and_is_not_counted():
    log1p, indicators, solver = effects(fresh_runner(), runs_of(clean()), RIDGE)
    assert (log1p.no_effect, log1p.together) == (None, 1)
    assert "nothing to flag" in indicators.sentence
    assert "ridge" in solver.sentence


def test_an_effect_reads_the_same_from_either_side():
    runs, runner = runs_of(clean()), fresh_runner()
    off, on = (
        effects(runner, runs, replace(PRESETS["naive"], standardise=s), ["standardise"])[0] for s in (False, True)
    )
    assert off.test == on.test
    assert off.label == "helps"
    assert "too little to matter" not in off.sentence
    slight = replace(off, test=replace(off.test, change=-off.off.error_pct / 500))
    assert slight.sentence.endswith("It helps too little to matter.")


def test_the_noise_floor_is_the_spread_that_was_simulated():
    floor = noise(runs_of(simulate(30)))
    assert floor.source == "passes"
    assert floor.floor_pct == pytest.approx(100 * 0.012 * np.sqrt(2 / np.pi), rel=0.1)


def test_importance_finds_the_planted_causes():
    top = importance(fresh_runner(), runs_of(clean()), ModelSettings(model="trees"))["formula"][:3]
    assert {"PAPI_L2_DCM / PAPI_TOT_INS", "ncore"} <= set(top)


def test_more_applications_help_where_there_is_a_signal():
    grown = learning_curve(fresh_runner(), runs_of(clean()), RIDGE)
    assert list(grown.curve) == [2, 5, 8, 10]
    assert grown.curve[2] > 1.3 * grown.curve[10]


@pytest.mark.parametrize(("apps", "explained"), [(6, False), (7, True)])
def test_advice_on_more_data_says_when_its_errors_are_not_the_headline(apps, explained):
    runner, runs = fresh_runner(), runs_of(clean(apps))
    grown = learning_curve(runner, runs, RIDGE)
    assert (grown.apps.full_pct != pytest.approx(score_runs(runner, runs, RIDGE).error_pct)) == explained
    proven = replace(grown, apps=replace(grown.apps, test=replace(grown.apps.test, p=0.01)))
    why = next_steps([], score_runs(runner, runs, RIDGE), proven).loc[0, "why"]
    assert ("differ from the headline" in why, f"Measured with “{RIDGE.title}”" in why) == (explained, True)


def test_a_gain_that_could_be_luck_is_no_next_step():
    runner, runs = fresh_runner(), runs_of(clean(6))
    grown = learning_curve(runner, runs, RIDGE)
    lucky = replace(grown.apps, half_pct=2 * grown.apps.full_pct, test=replace(grown.apps.test, p=0.3))
    assert next_steps([], score_runs(runner, runs, RIDGE), replace(grown, apps=lucky, runs=None)).empty
