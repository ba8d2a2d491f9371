"""Wide, long and runs tables become sweeps, and every repair is announced."""

import numpy as np
import pandas as pd
import pytest

from perfkit.decisions.tuning import sweep_of_runs, sweep_of_table
from perfkit.decisions.tuning.example import example_sweep
from perfkit.errors import PerfkitError
from perfkit.runs import build_runs
from perfkit.runs.examples import example_source
from perfkit.tables.reading import read
from tests.decisions.tuning.sweeps import long_form, planted, sweep_of

KERNELS = ["steady", "small", "large"]


def said(sweep):
    return " ".join(sweep.notes)


@pytest.mark.parametrize(
    ("shape", "layout"),
    [
        (lambda wide: wide, {}),
        (lambda wide: wide, {"problem": "Problem", "features": ("SIZE", "density"), "candidates": tuple(KERNELS)}),
        (long_form, {}),
        (long_form, {"candidates": ("kernel",)}),
        (long_form, {"candidates": tuple(KERNELS)}),
        (long_form, {"problem": "problem", "candidates": ("kernel",), "value": "time_s"}),
    ],
)
def test_wide_and_long_tables_give_the_same_sweep(shape, layout):
    wide = planted()
    sweep = sweep_of(shape(wide), **layout)
    assert sweep.candidates == tuple(KERNELS)
    assert list(sweep.problems) == list(wide["problem"])
    np.testing.assert_array_equal(sweep.values, wide[KERNELS])
    np.testing.assert_array_equal(sweep.features, wide[["size", "density"]])


def test_several_columns_name_a_candidate_and_repeats_give_their_median():
    grid = pd.MultiIndex.from_product([[32, 64], [1, 4], [1, 2, 9]], names=["block", "unroll", "repeat"])
    frame = planted()[["problem", "size"]].merge(grid.to_frame(index=False), how="cross")
    frame["gflops"] = frame["size"] * frame["block"] * frame["repeat"] + frame["unroll"]
    sweep = sweep_of(frame)
    assert sweep.candidates == ("block=32, unroll=1", "block=32, unroll=4", "block=64, unroll=1", "block=64, unroll=4")
    assert not sweep.lower_is_better
    np.testing.assert_array_equal(sweep.values[:, 0], planted()["size"] * 64 + 1)
    assert "Merged 512 duplicate rows" in said(sweep)


@pytest.mark.parametrize("shape", [lambda wide: wide, long_form])
def test_without_names_the_features_name_the_problems(shape):
    sweep = sweep_of(shape(planted()).drop(columns="problem"), features=("size", "density"))
    assert sweep.values.shape == (64, 3)
    assert sweep.problems[0].startswith("size=")
    assert "held out by itself" in said(sweep)


def test_a_feature_written_once_covers_its_problem():
    frame = long_form(planted())
    frame.loc[frame["kernel"] != "small", "size"] = np.nan
    np.testing.assert_array_equal(sweep_of(frame).features["size"], planted()["size"])


@pytest.mark.parametrize("lower", [True, False])
def test_a_failed_run_costs_its_problems_worst_result(lower):
    frame = planted().astype({"small": object})
    frame.loc[:3, "small"] = [np.nan, 0, -1, "segfault"]
    frame.loc[4, KERNELS] = np.nan
    sweep = sweep_of(frame, lower_is_better=lower)
    others = frame.loc[:3, ["steady", "large"]]
    np.testing.assert_array_equal(sweep.charged[:4, 1], others.max(axis=1) if lower else others.min(axis=1))
    for words in ("4 runs failed", "2 values of zero", "“segfault” in small (sweep.csv, line 5)", "finished: beam4"):
        assert words in said(sweep)


def test_missing_features_are_reported():
    frame = planted()
    frame.loc[:1, "size"] = [np.nan, np.inf]
    assert "Features are missing on 2 problems (size)" in said(sweep_of(frame))


def test_a_duplicate_is_merged_but_a_namesake_is_kept_in_the_same_family():
    frame = planted()
    sweep = sweep_of(pd.concat([frame, frame[:1], frame[1:2].assign(size=7.0)]))
    assert len(sweep.problems) == 65
    assert sweep.families[-1] == sweep.families[1]
    assert "Merged 1 duplicate row" in said(sweep)
    assert "different problems: beam1" in said(sweep)


def test_time_outs_are_reported_and_count_at_the_limit():
    frame = planted()
    assert "time-out" not in said(sweep_of(frame))
    frame.loc[:3, "large"] = frame.loc[9, KERNELS] = 3600.0
    sweep = sweep_of(frame)
    assert "3600, occurs 7 times" in said(sweep)
    assert list(sweep.charged[:4, 2]) == [3600] * 4
    assert frame["problem"][9] not in sweep.problems


LEAKS = {
    "speed-up": lambda times: np.arange(len(times)),
    "a": lambda times: times.min(axis=1),
    "b": lambda times: 1000 / times.min(axis=1),
    "c": lambda times: (times["steady"] / times.min(axis=1)).round(3),
    "d": lambda times: times["small"] / times["large"],
    "e": lambda times: times.idxmin(axis=1),
    "f": lambda times: times.to_numpy().argmin(axis=1),
    "g": lambda times: times["large"],
}


@pytest.mark.parametrize("leak", LEAKS)
def test_a_giveaway_is_no_feature_even_when_asked_for(leak):
    frame = planted()
    frame[leak] = LEAKS[leak](frame[KERNELS])
    sweep = sweep_of(frame, features=("size", leak, "density", "small"), candidates=tuple(KERNELS))
    assert list(sweep.features) == ["size", "density"]
    assert f"revealing the answer: {leak} (" in said(sweep)


def test_a_size_that_the_timings_follow_exactly_is_still_a_feature():
    frame = planted()[["problem", "size"]]
    frame = frame.assign(linear=frame["size"] * 1e-3, square=frame["size"] ** 2 * 1e-7)
    assert list(sweep_of(frame).features) == ["size"]


def test_a_measurement_in_a_long_table_is_no_feature():
    frame = long_form(planted())
    sweep = sweep_of(frame.assign(joules=frame["time_s"] ** 2), features=("size", "joules"))
    assert list(sweep.features) == ["size"]
    assert len(sweep.problems) == 64


def test_summaries_of_the_candidates_are_not_guessed_to_be_candidates():
    frame = planted()
    frame["floor"] = frame[KERNELS].min(axis=1)
    frame["heuristic"] = frame["small"].where(frame["density"] < 0.5, frame["steady"])
    sweep = sweep_of(frame)
    assert sweep.candidates == tuple(KERNELS)
    assert list(sweep.features) == ["size", "density"]


def test_families_come_from_a_column_or_else_the_names():
    frame = planted().assign(family=list("wxyz") * 16)
    frame.loc[:3, "problem"] = ["BEAM_x", "3elt_dual", "007", "Łódź2"]
    assert list(sweep_of(frame).families[:5]) == list("wxyzw")
    assert list(sweep_of(frame, family="").families[:5]) == ["beam", "3elt", "007", "łódź", "beam"]


@pytest.mark.parametrize(
    ("frame", "layout", "message"),
    [
        (planted(), {"candidates": ("small",)}, r"only one candidate with results \(small\)"),
        (long_form(planted()).query("kernel == 'small'"), {}, r"only one candidate with results \(small\)"),
        (planted().assign(problem=None), {}, "the cells are empty"),
        (planted()[:5], {}, "5 problems with results: too few"),
        (planted().assign(steady=0, small=0, large=0), {"candidates": tuple(KERNELS)}, "0 problems"),
        (planted().assign(family="one"), {}, "at least 3 families"),
        (planted(), {"features": ("sise",)}, "no column named “sise”.*size"),
        (planted(), {"features": ("small",), "candidates": tuple(KERNELS)}, "no feature"),
        (planted(), {"value": "small"}, "which candidate"),
        (planted().assign(tag="x"), {"candidates": ("small", "tag")}, "tag holds text"),
        (planted()[["problem"]].assign(tag="x"), {}, "no column of times"),
    ],
)
def test_an_unusable_table_gets_a_clear_message(frame, layout, message):
    with pytest.raises(PerfkitError, match=message):
        sweep_of(frame, **layout)


def test_the_example_says_that_it_is_simulated():
    assert "288 simulated problems in 24 families" in sweep_of_table(read([example_sweep()])).summary


def test_runs_are_described_by_one_profiling_run():
    runs = build_runs(read([example_source()]))
    sweep = sweep_of_runs(runs, "ncore")
    first = runs.table.frame["ncore"].to_numpy()[runs.rows] == 16
    assert sweep.candidates == ("ncore=16", "ncore=32", "ncore=64", "ncore=128")
    assert set(sweep.families) == set(runs.app_names)
    assert "ncore" not in sweep.features
    np.testing.assert_array_equal(sweep.features.iloc[:, 0], runs.x[first, 0])
    np.testing.assert_array_equal(sweep.values[:, 0], runs.data.wall[runs.rows][first])


@pytest.mark.parametrize("column", ["state", "job_state", "State"])
def test_a_job_that_died_early_is_a_failure_and_not_the_fastest(column):
    frame = long_form(planted()).assign(**{column: "COMPLETED"})
    frame.loc[0, ["time_s", column]] = 0.001, "FAILED"
    sweep = sweep_of(frame)
    assert sweep.candidates == ("steady", "small", "large")
    assert list(sweep.features) == ["size", "density"]
    assert np.argwhere(np.isnan(sweep.values)).tolist() == [[0, 0]]
    assert any("1 row whose job did not complete" in note for note in sweep.notes)
