"""Bad runs are named and kept, copies count once, and a verdict says when it rests on unconfirmed columns."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from perfkit.diagnostics.checks import Case, run_check
from perfkit.diagnostics.diagnosis import diagnose
from perfkit.diagnostics.scored import ScoreReport
from perfkit.engine import score as scoring
from perfkit.errors import PerfkitError
from perfkit.loading import load
from perfkit.models.settings import ModelSettings
from perfkit.runs import build_runs
from perfkit.runs.examples import simulate
from perfkit.runs.notes import run_notes
from perfkit.settings import Settings
from tests.made_up import RIDGE, clean, fresh_runner, runs_at, runs_of, written

INPUTS = Path(__file__).with_name("inputs")


def check(code, runs):
    return run_check(code, Case(runs))


def scored(runs):
    return scoring.score_runs(fresh_runner(), runs, RIDGE)


def repeated(times):
    once = clean(6).drop(columns=["wall_A", "wall_B", "wall_C", "wall_D"])
    once = once.astype(dict.fromkeys(once.filter(like="PAPI"), float))
    frame = pd.concat([once] * times, ignore_index=True)
    return frame.assign(runtime_s=frame["runtime_s"] * np.random.default_rng(0).uniform(0.98, 1.02, len(frame)))


def with_mystery():
    """Only a column with a meaningless name tells the applications' power apart."""
    frame = clean(signal="none")
    draw = np.random.default_rng(1)
    hidden = frame["app"].map(dict(zip(frame["app"].unique(), np.geomspace(1, 8, 12), strict=True)))
    return frame.assign(power_w=50 * hidden, zq=hidden * draw.uniform(0.85, 1.15, len(frame)))


@pytest.mark.parametrize(
    ("column", "good", "bad"),
    [
        ("exit_code", 0, 139),
        ("ExitCode", "0:0", "0:9"),
        ("returncode", 0, -11),
        ("signal", None, "SIGSEGV"),
        ("status", "ok", "Segmentation fault"),
        ("status", 0, 1),
        ("success", "yes", "no"),
    ],
)
def test_a_reported_failure_is_left_out_unless_it_is_kept(column, good, bad):
    frame = clean(6)
    frame[column] = [bad if row == 9 else good for row in range(len(frame))]
    runs = runs_of(frame)
    assert check("V7", runs).values == {"rows": [10], "lines": [11]}
    assert [(one.row, one.code) for one in runs.left_out] == [(9, "failed")]
    assert "Left out 1 row: 1 reported as failed." in run_notes(runs)
    runs = runs_of(frame, keep_failed=True)
    assert check("V7", runs).values == {"rows": [10], "lines": [11]}
    assert not runs.left_out
    assert "1 run of app02 may have failed, and is still in use: line 11." in run_notes(runs)


@pytest.mark.parametrize(("column", "values"), [("status", [1]), ("status", ["warm", "cold"]), ("signal", [2, 5])])
def test_a_column_that_reports_no_failure_accuses_no_run(column, values):
    frame = clean(6)
    assert check("V7", runs_of(frame.assign(**{column: np.resize(values, len(frame))}))).status == "ok"


@pytest.mark.parametrize("times", [2, 3])
def test_runs_far_shorter_than_their_repeats_are_named(times):
    frame = repeated(times)
    assert check("V7", runs_of(frame)).status == "ok"
    frame.loc[[3, 20], ["runtime_s", *frame.filter(like="PAPI")]] *= 0.02
    assert check("V7", runs_of(frame)).values["rows"] == [4, 21]


def test_sizes_that_the_table_does_not_record_are_not_repeats():
    assert check("V7", runs_of(clean().drop(columns=["size", "ncore"]))).status == "not_applicable"


def test_counters_that_missed_a_program_are_named():
    runs = runs_at(INPUTS / "lost_counts.csv")
    finding = check("V1", runs)
    assert (finding.status, finding.values["uncounted_apps"], runs.left_out) == ("warning", ["elm"], ())
    assert finding.remedies[0].change.exclude_apps == ("elm",)


def test_a_tiny_eta_in_every_run_is_questioned_and_a_unit_mends_it():
    frame = repeated(1)
    runs = runs_of(frame.assign(runtime=frame["runtime_s"] * 1000).drop(columns="runtime_s"))
    assert "runtime states no unit, and is taken to be in seconds." in run_notes(runs)
    (remedy,) = check("V1", runs).remedies
    assert build_runs(runs.table, remedy.change).y == pytest.approx(runs_of(frame).y)


@pytest.mark.parametrize("noise", [0, 0.005])
def test_five_copies_are_one_application(noise):
    frame = pd.read_csv(INPUTS / "five_copies.csv")
    measured = ["runtime_s", *frame.filter(like="PAPI")]
    frame[measured] *= np.random.default_rng(0).normal(1, noise, frame[measured].shape)
    with pytest.raises(PerfkitError, match=r"All the applications .* are twins of one another"):
        scored(runs_of(frame))
    assert check("V5", runs_of(frame)).status == "problem"


def test_a_model_that_only_recognises_each_applications_copy_is_not_better():
    frame = clean(8, signal="none")
    runs = runs_of(pd.concat([frame, frame.assign(app="x" + frame["app"])]))
    verdict = scoring.score_runs(fresh_runner(), runs, ModelSettings(model="trees")).verdict
    assert verdict.code == "cannot_tell"
    assert verdict.contests[0].test.units == 8


def test_one_copy_does_not_spoil_a_good_model():
    frame = clean()
    assert scored(runs_of(pd.concat([frame, frame.head(8).assign(app="again")]))).verdict.code == "better"


def test_a_swapped_target_has_a_note():
    note = "The target is power, because clock efficiency needs cycles, and there is no usable value in PAPI_TOT_CYC."
    assert note in run_notes(runs_at(INPUTS / "zero_cycles.csv"))


def test_every_column_that_is_left_out_is_in_a_note():
    frame = clean(6)
    extra = {"comment": [f"c{row}" for row in frame.index], "PAPI_L3_TCM": np.nan, "freq_ghz": 2.5, "energy_j": 5.0}
    notes = " ".join(run_notes(runs_of(frame.assign(**extra))))
    assert [name for name in extra if name not in notes] == []


def test_a_verdict_that_rests_on_an_unconfirmed_column_says_so_until_it_is_settled():
    frame = with_mystery()
    result = diagnose(fresh_runner(), runs_of(frame, target="power_w"), RIDGE)
    assert result.verdict.title == "Cannot tell: the win rests on 1 unconfirmed column"
    assert "Confirm or leave out zq" in result.next_steps()["action"].tolist()
    for document in result.to_dict(), ScoreReport(result.score).to_dict():
        assert (document["verdict"], document["unconfirmed"], document["rests_on"]) == ("cannot_tell", ["zq"], ["zq"])
        assert document["roles"]["zq"] == "metric"
        assert "zq" in document["summary"]
        assert any("zq" in note for note in document["notes"])
    assert scoring.score_all(fresh_runner(), result.runs, [RIDGE])[0].verdict == result.verdict
    confirmed = scored(runs_of(frame, target="power_w", roles=(("zq", "metric"),))).verdict
    assert (confirmed.title, confirmed.rests_on) == ("Better than a constant", ())


@pytest.mark.parametrize(("signal", "scores"), [({}, 2), ({"signal": "none"}, 1)])
def test_only_a_better_verdict_is_scored_again_and_one_that_holds_is_left_alone(monkeypatch, signal, scores):
    calls, once = [], scoring._score_once
    monkeypatch.setattr(scoring, "_score_once", lambda *arguments: calls.append(1) or once(*arguments))
    verdict = scored(runs_of(clean(**signal).assign(zq=np.random.default_rng(0).uniform(1, 2, 96)))).verdict
    assert (len(calls), verdict.rests_on) == (scores, ())


def test_indicators_answer_h3():
    runs = runs_of(simulate())
    statuses = [run_check("H3", Case(runs, ModelSettings(indicators=on))).status for on in (False, True)]
    assert statuses == ["warning", "ok"]


def test_an_error_names_the_reading_option_behind_it(tmp_path):
    path = written(clean(6), tmp_path / "runs.csv")
    with pytest.raises(PerfkitError, match="--pivot"):
        load(path, Settings().with_options(pivot=("app", "size")))


def test_h4_does_not_warn_over_a_trifle():
    runs = runs_of(simulate())
    finding = run_check("H4", Case(runs, ModelSettings()))
    assert (finding.status, finding.values["weights"], finding.values["budget"]) == ("ok", 153, 150)
