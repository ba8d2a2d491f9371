"""Every fix that a check offers clears its finding, and can be undone."""

from dataclasses import replace

import pandas as pd
import pytest

from perfkit.checks import CHECKS, Case, run_check
from perfkit.evaluation.score import score_runs
from perfkit.example import simulate
from perfkit.models.settings import ModelSettings, preset_of
from perfkit.runs import DataSettings, build_runs
from perfkit.settings import Settings
from perfkit.settings.changes import changes_in
from tests.checks.test_doubts import INPUTS, repeated
from tests.tables import clean, fresh_runner, runs_at, runs_of


def scaled(frame, rows, column, factor):
    frame.loc[rows, column] *= factor
    return frame


def twin(frame):
    return pd.concat([frame, frame.head(8).assign(app="other", PAPI_TOT_INS=lambda f: f["PAPI_TOT_INS"] * 1.002)])


NAIVE = preset_of("naive", 1)
FAULTY = {
    "impossible": ("V1", lambda: runs_at(INPUTS / "impossible_counts.csv")),
    "boosted": ("V1", lambda: runs_at(INPUTS / "boosted_clock.csv")),
    "summed": ("V1", lambda: runs_at(INPUTS / "summed_over_cores.csv", divisor="one")),
    "lost": ("V1", lambda: runs_at(INPUTS / "lost_counts.csv")),
    "one run lost": ("V1", lambda: runs_of(scaled(repeated(1), 3, list(clean(1).filter(like="PAPI")), 1e-4))),
    "unit": ("V1", lambda: runs_of(repeated(1).eval("runtime = runtime_s * 1000").drop(columns="runtime_s"))),
    "leak": ("V2", lambda: runs_at(INPUTS / "leaking_column.csv")),
    "insisted": ("V2", lambda: runs_of(clean(6).assign(speedup=range(1, 49)), roles=(("speedup", "metric"),))),
    "launcher": ("V3", lambda: runs_of(twin(clean(6)))),
    "passes": ("V4", lambda: runs_of(scaled(clean(6), 7, "wall_B", 2))),
    "twins": ("V5", lambda: runs_of(twin(clean(6)))),
    "duplicates": ("V5", lambda: runs_of(pd.concat([clean(6), clean(6).head(2)]))),
    "crash": ("V7", lambda: runs_of(clean(6).assign(exit_code=[139] + 47 * [0]))),
    "big net": ("H4", lambda: runs_of(simulate())),
    "under-trained": ("H5", lambda: runs_of(clean(6))),
}


def finding(code, runs, model):
    score = score_runs(fresh_runner(), runs, model) if CHECKS[code].needs_score else None
    return run_check(code, Case(runs, model, score))


@pytest.mark.parametrize("name", FAULTY)
def test_a_fix_clears_its_finding_and_can_be_undone(name):
    code, make = FAULTY[name]
    runs, model = make(), NAIVE
    if code == "H5":
        model = ModelSettings(recipe=1, model="net", solver="sgd", standardise=False, seeds=5)
    before = finding(code, runs, model)
    assert before.status in ("warning", "problem")
    assert before.remedies
    for remedy in before.remedies:
        if not isinstance(remedy.change, DataSettings):  # the control beside it undoes this
            assert finding(code, runs, remedy.change).status == "ok", remedy.label
            continue
        assert finding(code, build_runs(runs.table, remedy.change), model).status == "ok", remedy.label
        settings = Settings(data=remedy.change)
        assert changes_in(settings)
        while changes := changes_in(settings):
            settings = changes[0].undone
        assert settings == replace(settings, data=DataSettings())
