from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from perfkit.decisions.highlights import (
    Highlight,
    Use,
    measured_highlights,
    of_changes,
    of_energy,
    of_predictions,
    ranked,
)
from perfkit.decisions.policy import Policy, Terms, estimate, read_sweep, why_no_policy
from perfkit.diagnostics.answers import Answer, NoAnswer
from perfkit.engine.compute import Runner
from perfkit.engine.paired import Paired
from perfkit.engine.verdict import Contest, Verdict
from perfkit.loading import load, load_measured
from perfkit.runs.examples import simulate_energy
from perfkit.settings import Settings
from perfkit.wording import percent


def opened(frame):
    loaded = load(frame, Settings())
    return loaded.runs, load_measured(loaded.table, Settings())


def upgrade(slowdown, repeats=4):
    levels = [["a", "b", "c"], ["1.0", "2.0"], range(repeats)]
    frame = pd.MultiIndex.from_product(levels, names=["app", "version", "repeat"]).to_frame(index=False)
    frame["version"] = "v" + frame["version"]
    times = np.random.default_rng(0).normal(10, 0.01, len(frame))
    return frame.assign(runtime_s=times * np.where(frame.eval("app == 'b' and version == 'v2.0'"), slowdown, 1))


def answer(code, p=0.001, cut=0.5):
    test = Paired(-1, -2, 0, p, 9, 10)
    return Answer(Verdict(code, f"{cut} less.", contests=(Contest("median", "", 9, test, cut, 0.1),)), "", test)


def topics(highlights):
    return [one.topic for one in highlights]


def test_a_regression_leads_and_an_unanswered_question_says_what_to_collect():
    runs, measured = opened(upgrade(1.3))
    leading, rest = ranked([of_energy(why_no_policy(measured)), *measured_highlights(runs, measured)])
    assert topics(leading)[:2] == ["changes", "faults"]
    assert "b +30%" in leading[0].sentence
    lacking = {one.topic: one.sentence for one in [*leading, *rest] if one.basis == "unanswered"}
    assert "power_w" in lacking["energy"]
    assert "cache-misses" in lacking["bounds"]


@pytest.mark.parametrize(("slowdown", "repeats", "use"), [(1, 4, Use.KNOW), (1.3, 1, Use.CANNOT_TELL)])
def test_only_a_change_beyond_the_noise_is_one_to_act_on(slowdown, repeats, use):
    assert of_changes(opened(upgrade(slowdown, repeats))[1]).use is use


def test_a_serious_fault_comes_before_a_regression():
    frame = upgrade(1.3)
    frame.loc[0, "runtime_s"] = 0.01
    leading, _ = ranked(measured_highlights(*opened(frame)))
    assert (leading[0].topic, leading[0].use) == ("faults", Use.STOP)
    assert "may have failed" in leading[0].sentence


def test_a_saving_is_one_to_act_on_and_with_none_the_limit_that_would_give_one_is_named():
    _, measured = opened(simulate_energy())
    policy = Policy(estimate(Runner(), read_sweep(measured), Settings()))
    saving = of_energy(policy)
    assert saving.sentence == f"{policy.summary} One clock for all would save nothing."
    assert (saving.use, saving.basis) == (Use.ACT, "measured")
    wider = replace(policy, terms=Terms(max_slowdown=15))
    fixed = percent(wider.to_dict()["fixed"]["saving_pct"])
    assert of_energy(wider).sentence.endswith(f"One clock for all would save {fixed}, but break that limit.")
    none = of_energy(replace(policy, terms=Terms(max_slowdown=0)))
    assert none.use is Use.KNOW
    assert "slowdown would save" in none.sentence


@pytest.mark.parametrize(
    ("forecast", "third"), [(None, "forecast"), (answer("better"), "forecast"), (answer("cannot_tell"), "faults")]
)
def test_a_prediction_only_ever_changes_the_last_place(forecast, third):
    measured = [
        Highlight("faults", "", Use.ALL_CLEAR),
        Highlight("bounds", "", Use.KNOW, 0.5),
        Highlight("energy", "", Use.KNOW, 1),
    ]
    leading, _ = ranked([of_predictions({"forecasts": forecast}), *measured])
    assert topics(leading) == ["energy", "bounds", third]


def test_without_a_forecast_the_best_target_is_shown_and_says_if_its_win_could_be_luck():
    outcomes = {"forecasts": NoAnswer("No setting varies.", "Vary one."), "eta": answer("better", cut=0.2)}
    best = of_predictions(outcomes | {"cpi": answer("better", cut=0.6)})
    assert (best.target, best.basis, best.sentence) == ("cpi", "predicted", "0.6 less.")
    lucky = of_predictions(outcomes | {"eta": answer("better", p=0.04), "cpi": answer("cannot_tell", p=0.5)})
    assert (lucky.use, lucky.sentence) == (Use.CANNOT_TELL, "0.5 less. With 2 questions tried, that could be luck.")
    assert of_predictions(outcomes | {"eta": answer("worse")}).sentence == "No setting varies. Vary one."
