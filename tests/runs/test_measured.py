import pandas as pd
import pytest

from perfkit.errors import PerfkitError
from perfkit.loading import load_measured, load_runs, load_table
from perfkit.runs.examples import simulate
from perfkit.settings import Settings


def measured(**columns):
    return load_measured(load_table(pd.DataFrame(columns), Settings()), Settings())


def test_one_run_of_one_application_will_do():
    runs = measured(app=["a"], cores=[4], time_ms=[1500.0])
    assert runs.outcomes.to_dict("records") == [{"runtime": 1.5}]
    assert (runs.app_names, runs.cores_column) == (["a"], "cores")


def test_inputs_that_applications_do_not_share_still_tell_runs_apart():
    runs = measured(app=list("aabb"), input=["w", "x", "y", "z"], runtime_s=[1.5, 2.5, 3.5, 4.5])
    assert runs.settings["input"].tolist() == ["w", "x", "y", "z"]


def test_failed_runs_are_left_out_and_counted():
    runs = measured(app=list("aab"), exit_code=[0, 139, 0], runtime_s=[1.5, 0.1, 3.5])
    assert (runs.rows.tolist(), runs.notes[-1]) == ([0, 2], "Left out 1 row: 1 failed.")
    with pytest.raises(PerfkitError, match=r"No run .* \(2 failed\)"):
        measured(app=list("ab"), exit_code=[139, 139], runtime_s=[1.5, 0.1])


def test_runs_that_a_score_has_read_already_are_the_same():
    frame, settings = simulate(), Settings().with_options(target="cpi")
    frame.loc[3, "PAPI_TOT_INS"] = None  # the score leaves it out, but it was measured
    table = load_table(frame, settings)
    alone, shared = load_measured(table, settings), load_measured(table, settings, load_runs(table, settings))
    assert 3 in shared.rows
    assert (shared.rows.tolist(), shared.notes) == (alone.rows.tolist(), alone.notes)
    assert shared.outcomes.equals(alone.outcomes)
