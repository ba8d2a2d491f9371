"""With release 1's settings files, each command prints release 1's JSON keys and numbers."""

import json

import pytest

from perfkit import Settings, score
from tests.migrations.pinned import BLEND, EXACT, LBFGS, RELEASE1, RUNS, assert_holds, perfkit, recorded

PRINTED = recorded("printed")
SENTENCES = ("summary", "action", "why", "rule", "step")  # documented as free to be reworded
TIMED = ("iteration_ms", "ms_to_common_loss", "level_with")


def now_and_then(name):
    case = PRINTED[name]
    return json.loads(perfkit(*case["command"].split(), "--jobs", 1).stdout), case["printed"]


def assert_rows_hold(now, then, key, tolerance, free):
    """For lists that later releases may add to."""
    rows = {row[key]: row for row in now}
    assert_holds(rows, {row[key]: row for row in then}, tolerance, free)


@pytest.mark.parametrize("name", ["eta", "cpi", "power", "changed"])
def test_the_blend_scores_the_same(name):
    now, then = now_and_then(name)
    assert now["error_pct"] == pytest.approx(then["error_pct"], rel=BLEND)
    assert now["baseline_error_pct"] == pytest.approx(then["baseline_error_pct"], rel=EXACT)
    assert_holds(now, then, LBFGS, SENTENCES)


@pytest.mark.parametrize("name", ["naive", "textbook", "ridge", "svr", "trees", "net"])
def test_each_other_preset_and_family_scores_the_same(name):
    assert_holds(*now_and_then(name), LBFGS if name == "net" else EXACT, SENTENCES)


@pytest.mark.parametrize("selector", ["cautious", "trees", "net"])
def test_tune_gives_the_same_speedups(selector):
    assert_holds(*now_and_then(f"tune {selector}"), EXACT)


def test_diagnose_finds_the_same():
    now, then = now_and_then("diagnose")
    assert_holds(now, then, EXACT, (*SENTENCES, "findings", "next_steps"))
    trained = [finding for finding in then["findings"] if finding["code"] == "H5"]
    untrained = [finding for finding in then["findings"] if finding["code"] != "H5"]
    assert_rows_hold(now["findings"], trained, "code", BLEND, (*SENTENCES, "iterations", "stopped"))
    assert_rows_hold(now["findings"], untrained, "code", EXACT, (*SENTENCES, "status"))
    statuses = {finding["code"]: finding["status"] for finding in now["findings"]}
    for finding in untrained:
        if finding["code"] == "H3":  # release 1 warned here although the indicators that answer it were on
            assert statuses["H3"] in ("warning", "ok")
        else:
            assert statuses[finding["code"]] == finding["status"], finding["code"]
    assert [step["rank"] for step in now["next_steps"]] == list(range(1, len(now["next_steps"]) + 1))
    assert now["next_steps"][0].keys() >= then["next_steps"][0].keys()


def test_compare_gives_the_same_errors():
    now, then = now_and_then("compare")
    assert_holds(now, then, LBFGS, (*SENTENCES, "families"))
    assert_holds(now["effects"], then["effects"], EXACT)
    assert_rows_hold(now["families"], then["families"], "model", LBFGS, ())


def test_each_solver_trains_to_the_same_error():
    now, then = now_and_then("solvers")
    assert_holds(now, then, LBFGS, (*SENTENCES, "solvers", "best"))
    assert_holds(now["best"], then["best"], EXACT, (*SENTENCES, *TIMED, "solver"))
    lbfgs, *others = then["solvers"]
    assert_rows_hold(now["solvers"], [lbfgs], "solver", LBFGS, TIMED)
    assert_rows_hold(now["solvers"], others, "solver", EXACT, TIMED)


@pytest.mark.parametrize("name", ["naive", "textbook", "recommended", "changed"])
def test_a_settings_file_keeps_every_value_when_it_is_read_and_written_again(name):
    settings = Settings.from_json((RELEASE1 / f"{name}.json").read_text())
    assert_holds(json.loads(settings.to_json()), recorded(name), EXACT, ["perfkit_settings"])
    assert Settings.from_json(settings.to_json()) == settings


@pytest.mark.parametrize("text", ['{"perfkit_settings": 1}', '{"perfkit_settings": 1, "model": {"seeds": 5}}'])
def test_what_a_settings_file_leaves_out_is_release_1s_default(text):
    error = score(RUNS, Settings.from_json(text)).error_pct
    assert error == pytest.approx(PRINTED["eta"]["printed"]["error_pct"], rel=BLEND)
