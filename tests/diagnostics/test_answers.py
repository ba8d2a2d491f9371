import math

import pytest

from perfkit.decisions.forecasting.report import answer_forecasts
from perfkit.diagnostics.answers import Answer, Untried, allowing_for_several, answer_target, table_questions
from perfkit.engine.compute import Runner
from perfkit.engine.paired import Paired
from perfkit.engine.verdict import Verdict
from perfkit.loading import load
from perfkit.runs.examples import simulate_energy
from perfkit.settings import Settings


def answer(code, p):
    return Answer(Verdict(code, ""), "", Paired(-1, -2, 0, p, 9, 10))


@pytest.mark.parametrize(
    ("dropped", "target", "names"),
    [
        ([], None, ["eta", "cpi", "power_w"]),
        ([], "power_w", ["eta", "cpi", "power_w"]),
        ([], "runtime_s", ["eta", "cpi", "power_w", "runtime_s"]),
        (["CYC"], None, ["power_w", "runtime_s"]),
    ],
)
def test_the_questions_are_those_that_the_table_supports(dropped, target, names):
    settings = Settings().with_options(target=target, preset="naive")
    frame = simulate_energy()
    frame = frame.drop(columns=[name for name in frame if any(part in name.upper() for part in dropped)])
    questions = table_questions(load(frame, settings).runs, settings)
    assert [one.name for one in questions] == ["forecasts", *names]
    assert questions[0].settings == Settings()


def test_a_lone_win_among_several_needs_stronger_evidence():
    others = {"eta": answer("cannot_tell", 0.4), "cpi": answer("worse", 0.001)}
    assert allowing_for_several(others | {"power": answer("better", 0.02)}).endswith("power drawn could be luck.")
    assert allowing_for_several(others | {"power": answer("better", 0.01)}).endswith("this one still stands.")
    assert allowing_for_several({"power": answer("better", 0.02)}) == ""


@pytest.mark.parametrize("function", [answer_target, answer_forecasts])
def test_long_work_is_not_started(function):
    frame = simulate_energy()
    table = load(frame.assign(runtime_s=frame["runtime_s"] * math.pi), Settings()).table  # in no cache
    assert function(Runner(), table, Settings(), 0.01) == Untried()
