import numpy as np
import pandas as pd

from perfkit.diagnostics.comparison import MODEL, RANDOM, references
from perfkit.diagnostics.diagnosis import diagnose
from perfkit.diagnostics.explain import explain
from perfkit.engine.score import score_runs
from perfkit.models.settings import ModelSettings
from perfkit.runs.examples import simulate
from tests.made_up import RIDGE, clean, fresh_runner, runs_of


def actions(frame, **settings):
    return diagnose(fresh_runner(), runs_of(frame, **settings), RIDGE).next_steps()["action"].tolist()


def test_the_next_steps_name_the_counters_and_the_runs():
    frame = simulate()
    frame.loc[3, "wall_C"] *= 3
    found = actions(frame)
    assert "Collect PAPI_FP_OPS for multigrid" in found
    assert "Repeat 1 run of ocean (runs.csv, line 5)" in found
    assert not any("Collect" in action or "Repeat" in action for action in actions(clean()))


def test_what_makes_the_score_invalid_comes_first():
    frame = simulate().assign(speedup=np.arange(40) + 1.0)
    assert actions(frame, roles=(("speedup", "metric"),))[0] == "Leave out speedup"


def test_more_data_is_advised_only_where_it_has_helped():
    assert any(action.startswith("Add applications") for action in actions(clean(8)))
    assert not any(action.startswith("Add applications") for action in actions(clean(40, signal="configuration")))


def test_advice_on_more_data_does_not_turn_on_a_toggle():
    runs = runs_of(simulate())
    off = diagnose(fresh_runner(), runs, ModelSettings(model="ridge", log1p=False))
    on = diagnose(fresh_runner(), runs, RIDGE)
    assert off.score.error_pct != on.score.error_pct
    assert off.growth.curve == on.growth.curve


def test_two_applications_get_checks_but_no_score():
    result = diagnose(fresh_runner(), runs_of(clean(2)), RIDGE)
    assert (result.score, result.verdict.code) == (None, "cannot_tell")
    assert "at least 3" in result.verdict.text
    assert {finding.code: finding.status for finding in result.findings}["V1"] == "ok"


def test_an_explanation_names_the_stray_feature_and_the_filled_counter():
    frame = clean()
    own = frame["app"] == "app03"
    frame["PAPI_TLB_DM"] = frame["PAPI_TLB_DM"] * np.where(own, 1e5, 1)
    frame["PAPI_L2_DCM"] = frame["PAPI_L2_DCM"].mask(own)
    _, outside, filled, nearest = explain(score_runs(fresh_runner(), runs_of(frame), RIDGE), "app03").sentences
    assert outside.startswith("It leaves the training range in data TLB misses")
    assert "L2" in filled
    assert "most like app" in nearest


def test_a_random_split_flatters_where_only_the_application_matters():
    runner = fresh_runner()
    score = score_runs(runner, runs_of(clean(signal="none")), ModelSettings(model="trees"))
    errors = {reference.name: reference.error_pct for reference in references(runner, score)}
    assert errors[RANDOM] < 0.6 * errors[MODEL]


def test_with_no_counters_the_advice_is_to_collect_some_and_not_to_try_others():
    rows = [(f"app{n}", cores, (2 + n % 2) / cores) for n in range(12) for cores in (1, 2, 4, 8)]
    frame = pd.DataFrame(rows, columns=["app", "cores", "runtime_s"])
    frame["runtime_s"] *= np.random.default_rng(0).lognormal(0, 0.1, len(frame))
    advice = actions(frame)
    assert "Collect hardware counters, starting with cycles and instructions" in advice
    assert not [action for action in advice if "other counters" in action]
