import json
import shlex
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

import perfkit
from perfkit.cli.commands.counters import counters
from perfkit.decisions.planning import counter_search
from perfkit.decisions.planning.counter_choice import choose_counters
from perfkit.decisions.planning.counter_lines import tool_lines
from perfkit.decisions.planning.counter_question import target_question
from perfkit.settings import changes_in
from perfkit.tables.columns import events as tool_names
from perfkit.tables.columns.events import quantity_of
from tests.made_up import fresh_runner, runs_of, written

ALWAYS = ["PAPI_TOT_CYC", "PAPI_TOT_INS"]
PLANTED = ["PAPI_L2_DCM", "PAPI_BR_MSP"]
OTHERS = ["PAPI_L1_DCM", "PAPI_TLB_DM", "PAPI_LD_INS", "PAPI_SR_INS", "PAPI_FP_OPS"]


def planted(apps=24):
    """Simulated: the power follows two events, and the speed-up from the clock follows the first of them.

    The power has 5% of noise, since events that fit it all but exactly are left out as give-aways.
    """
    rng = np.random.default_rng(0)
    rows = []
    for app in range(apps):
        level = dict(zip(OTHERS + PLANTED, rng.uniform(0, 1, 7), strict=True))
        length, ipc = rng.uniform(5, 50), rng.uniform(1.0, 1.1)
        for mhz in (1000, 2000):
            time = length * (2000 / mhz) ** (1 - 0.8 * level[PLANTED[0]]) * rng.lognormal(0, 0.005)
            power = 20 * (mhz / 1000) * np.exp(sum(level[name] for name in PLANTED)) * rng.lognormal(0, 0.05)
            cycles = time * mhz * 1e6 * rng.uniform(0.97, 0.99)
            counts = {name: round(time * 1e6 * 5**value) for name, value in level.items()}
            counts |= dict(zip(ALWAYS, (round(cycles), round(cycles * ipc)), strict=True))
            rows.append({"app": f"app{app}", "freq_mhz": mhz, "runtime_s": time, "power_w": power, **counts})
    return pd.DataFrame(rows)


@pytest.fixture(scope="module")
def frame():
    return planted()


@pytest.fixture(scope="module")
def four(frame):
    return perfkit.counters(frame, slots=4, target="power_w")


def test_planted_events_are_found(four):
    assert four.events[:2] == ALWAYS
    assert set(four.events[2:]) == set(PLANTED)
    assert (four.chosen().set_index("event").loc[PLANTED, "folds_pct"] > 90).all()
    assert four.error_pct < four.all_error_pct
    assert "do not help" not in four.summary
    assert four.error_pct < 0.5 * min(four.random_error_pct, four.no_counters_error_pct)
    assert four.curve().set_index("events").loc[4, "error_pct"] == pytest.approx(four.error_pct)


def test_the_event_that_the_forecast_needs_is_found(frame):
    result = perfkit.counters(frame.drop(columns="power_w"), slots=3, origin={"freq_mhz": 1000})
    assert result.events == [*ALWAYS, PLANTED[0]]
    assert result.error_pct < 0.6 * result.no_counters_error_pct
    assert "forecast from 1000 MHz" in result.summary


def test_a_fold_chooses_its_events_and_their_number_without_its_own_application():
    question = target_question(runs_of(planted(6), target="power_w"))
    task, own = question.task, question.task.groups == 0
    x, y = task.x.copy(), task.y.copy()
    x[np.ix_(own, ~task.is_config)] *= 50
    y[own] += 3
    before, after = (
        choose_counters(fresh_runner(), replace(question, task=one), 4) for one in (task, replace(task, x=x, y=y))
    )
    fold = [0 in one.test for one in before.found.folds].index(True)
    assert before.searches[fold].order == after.searches[fold].order
    np.testing.assert_array_equal(before.searches[fold].inner_errors, after.searches[fold].inner_errors)
    assert [one.order for one in before.searches] != [one.order for one in after.searches]


def test_the_closed_form_is_a_refit_without_each_application():
    question = target_question(runs_of(planted(6).iloc[1:], target="power_w"))
    ridge = counter_search.SubsetRidge(question.task.training(), 100)
    kernel, groups = counter_search.kernel_between(ridge.inputs, ridge.inputs), ridge.training.groups
    misses = ridge.inner_cv_misses(np.ones(len(question.task.is_config), bool))
    for group in set(groups):
        out, seen = groups == group, groups != group
        penalised = kernel[np.ix_(seen, seen)] + counter_search.PENALTY * np.eye(seen.sum())
        predicted = kernel[np.ix_(out, seen)] @ np.linalg.solve(penalised, ridge.residuals[seen])
        assert misses[out] == pytest.approx(predicted - ridge.residuals[out])


def test_a_ratio_needs_both_of_its_events(frame):
    runs = runs_of(frame.rename(columns={"PAPI_LD_INS": "PAPI_BR_INS"}), target="cpi")
    question = target_question(runs)
    ratio = [feature.columns for feature in runs.features].index(("PAPI_BR_MSP", "PAPI_BR_INS"))
    assert set(np.array(question.events)[question.needs[ratio]]) == {"PAPI_BR_MSP", "PAPI_BR_INS"}


def test_wishes_hold_in_every_fold():
    result = perfkit.counters(planted(6), slots=4, target="power_w", require=OTHERS[0], forbid=[PLANTED[0]])
    shares = result.chosen().set_index("event")
    assert tuple(shares.loc[OTHERS[0]]) == ("required", 100)
    assert tuple(shares.loc[PLANTED[0]]) == ("forbidden", 0)
    assert len(result.events) == 4


def test_the_fewest_and_the_most_slots():
    assert perfkit.counters(planted(4), slots=2).events == ALWAYS
    roomy = perfkit.counters(planted(4), slots=20, require=PLANTED + OTHERS)
    assert roomy.summary.startswith("All 9 events fit in 20 slots")
    assert roomy.summary.endswith("So these counters do not help.")  # nothing was planted in the time
    assert roomy.error_pct == pytest.approx(roomy.all_error_pct)


def test_slots_stay_empty_where_more_events_are_worse(frame):
    result = perfkit.counters(frame, slots=8, target="power_w")
    assert set(result.events) == {*ALWAYS, *PLANTED}
    assert result.error_pct < 0.8 * result.curve().set_index("events").loc[8, "error_pct"]
    assert "room for 4 more events" in " ".join(result.notes)


def test_three_events_beat_seven_on_the_table_that_showed_it(data):
    result = perfkit.counters(data / "faults/evidence/odd_counters.csv", slots=7)
    assert result.events == [*ALWAYS, "PAPI_BR_MSP"]
    assert result.curve()["error_pct"].min() <= result.error_pct < 0.7 * result.all_error_pct


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"slots": 1}, "cycles and instructions take 2"),
        ({"slots": 2.5}, "whole number"),
        ({"slots": 99}, "at most 24"),
        ({"slots": 3, "require": PLANTED}, "takes 4 slots"),
        ({"slots": 4, "require": PLANTED, "forbid": PLANTED[:1]}, "both require and forbid"),
        ({"slots": 4, "forbid": ALWAYS[0]}, "Every set has"),
        ({"slots": 4, "require": "nothing"}, "no usable counter named"),
        ({"slots": 4, "roles": dict.fromkeys(PLANTED + OTHERS, "ignored")}, "no counters besides"),
        ({"slots": 4, "roles": dict.fromkeys(ALWAYS + PLANTED + OTHERS, "ignored"), "forecast": True}, "no counters"),
    ],
)
def test_what_cannot_be_done_is_said(frame, options, words):
    with pytest.raises(perfkit.PerfkitError, match=words):
        perfkit.counters(frame, **options)


def test_keeping_the_set_is_a_change_that_can_be_undone(frame, four):
    before = perfkit.Settings().with_options(target="power_w")
    kept = four.keep_only(before)
    runs = perfkit.score(frame, kept, model="ridge").score.runs
    assert {name for feature in runs.features for name in feature.columns} == {*four.events, "freq_mhz"}
    assert [change.undone for change in changes_in(kept) if change.option == "dropped_counters"] == [before]


def test_the_held_out_error_stays_after_keeping_the_set(frame, four):
    kept = perfkit.Settings.from_json(four.keep_only(perfkit.Settings().with_options(target="power_w")).to_json())
    assert perfkit.counters(frame, kept, slots=4).to_dict() == four.to_dict()
    assert perfkit.score(frame, model="ridge", target="power_w").verdict.code == "better"
    verdicts = [perfkit.score(frame, kept, model="ridge").verdict]
    verdicts += [one.verdict for one in perfkit.forecast(frame, kept).score.quantities.values()]
    for verdict in verdicts:
        assert verdict.code != "better"
        assert "not held-out errors" in verdict.text
        assert "new application" not in verdict.text


def test_each_tool_gets_its_own_names_and_nothing_else():
    events = ["CPU_CYCLES", "INST_RETIRED", "BRANCH_MISPRED", "cpu/event=0x3c,umask=0/", "x'; $(touch y)"]
    perf, papi, likwid = tool_lines(events, events)
    assert shlex.split(perf.check)[3] == "{cycles,instructions,branch-misses,cpu/event=0x3c,umask=0/}"
    assert papi.collect == "export PAPI_EVENTS=PAPI_TOT_CYC,PAPI_TOT_INS,PAPI_BR_MSP"
    assert "CPU_CYCLES:PMC0,INST_RETIRED:PMC1,BR_MIS_PRED:PMC2" in likwid.collect
    assert (perf.unknown, papi.unknown) == (tuple(events[4:]), tuple(events[3:]))
    assert not any("touch" in one.collect + one.check for one in (perf, papi, likwid))
    assert "INSTR_RETIRED_ANY:FIXC0,BR_MISP_RETIRED_ALL_BRANCHES:PMC0" in tool_lines([*ALWAYS, PLANTED[1]], [])[2].check


def test_every_name_that_is_given_out_reads_back_as_its_quantity():
    for quantity, row in tool_names._tool_name_rows().items():
        names = [name.partition(":")[0] for tool, name in row.items() if name and tool != "quantity"]
        assert {quantity_of(name) for name in names} == {quantity}


def test_the_command_agrees_with_python(frame, four, tmp_path):
    arguments = [str(written(frame, tmp_path / "runs.csv")), "--slots", "4", "--target", "power_w"]
    document = json.loads(CliRunner().invoke(counters, [*arguments, "--json"]).stdout)
    assert (document["slots"], document["events"]) == (4, four.events)
    assert document["all_error_pct"] == pytest.approx(four.all_error_pct)
    assert [point["events"] for point in document["curve"]] == list(range(2, 9))
    assert four.lines()[1].collect in CliRunner().invoke(counters, arguments).stdout
