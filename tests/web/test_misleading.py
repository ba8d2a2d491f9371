"""Pages and sentences that are easy to get subtly wrong."""

import base64
import html
import re
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
from sklearn.neural_network import MLPRegressor

from perfkit.diagnostics.checks import Case, run_check
from perfkit.diagnostics.comparison import changes
from perfkit.diagnostics.explain import explain
from perfkit.engine.score import score_runs
from perfkit.errors import PerfkitError
from perfkit.models.settings import ModelSettings
from perfkit.runs.examples import simulate
from perfkit.views.charts.runs import learning_curve, predicted_against_measured
from perfkit.web.widgets import open_data, parts
from perfkit.wording import cell
from tests.made_up import RIDGE, clean, fresh_runner, runs_at, runs_of, written
from tests.models.test_own import finding, settings_of
from tests.views.test_report import report


@pytest.fixture(scope="module")
def score():
    return score_runs(fresh_runner(), runs_of(clean(9)), RIDGE)


def test_another_tables_results_are_hidden_while_the_new_one_is_drawn(app, tmp_path, monkeypatch):
    app.goto("/data?model=ridge")
    app.example()
    drawn = []
    monkeypatch.setattr(open_data.st, "html", lambda body, **_: drawn.append(str(body)))
    app.run()
    assert not any(open_data.HIDE_STALE in body for body in drawn)
    app.upload(written(clean(4), tmp_path / "second.csv"))
    assert any(open_data.HIDE_STALE in body for body in drawn)


def test_a_refusal_goes_when_the_example_is_opened(app, tmp_path):
    (tmp_path / "empty.csv").touch()
    app.goto("/?model=ridge")
    app.upload(tmp_path / "empty.csv")
    assert app.alerts()
    app.example()
    assert not app.alerts()


def test_the_scores_download_names_its_target_and_unit(app, monkeypatch):
    frames = []
    monkeypatch.setattr(parts, "download_table", lambda label, frame, stem: frames.append(frame))
    app.goto("/scores?model=ridge")
    app.example()
    assert frames[-1][["target", "quantity"]].drop_duplicates().to_numpy().tolist() == [["eta", "runtime (s)"]]


def test_using_the_best_names_what_it_sets():
    assert changes(ModelSettings(), replace(RIDGE, log1p=False)) == "the family to ridge and log1p to off"


def test_a_verdict_says_that_the_average_was_tested_and_not_the_tally(data):
    runs = runs_at(data / "tables" / "parsec_a15.csv", target="power_w")
    verdict = score_runs(fresh_runner(), runs, RIDGE).verdict
    assert re.search(r"closer on \d+ of 9 applications\. Averaged over them, its error is", verdict.text)


def test_why_one_was_missed_quotes_the_medians_of_h1(score):
    medians = run_check("H1", Case(score.runs, RIDGE)).evidence.set_index("application")["median"]
    for app, median in medians.items():
        assert explain(score, app).sentences[-1].endswith(f"its own {median:.3g}.")


def test_one_of_many_applications_can_be_found_in_the_scatter(score):
    points = predicted_against_measured(score, picked="app03").to_dict()["layer"][1]
    assert points["encoding"]["color"]["scale"]["domain"][0] == "app03"


def test_a_wild_learning_curve_has_a_readable_axis():
    chart = learning_curve(SimpleNamespace(curve={2: 1e22, 3: 40.0, 4: 20.0}))
    assert chart.data["value"].max() == 10_000
    assert "cut off at 10,000" in chart.to_dict()["encoding"]["y"]["title"]


def test_iterations_that_are_all_alike_are_no_range():
    h5 = finding("H5", runs_of(simulate()), settings_of(MLPRegressor(max_iter=3)))
    assert h5.notes[0].endswith("adam ran 3 of 3 iterations.")


def test_one_impossible_run_is_spoken_of_in_the_singular():
    frame = clean(6)
    frame.loc[9, "PAPI_BR_MSP"] = -1
    assert run_check("V1", Case(runs_of(frame))).advice[0].action.startswith("Repeat the run at")


def test_one_run_is_not_refused_as_constant():
    with pytest.raises(PerfkitError) as refusal:
        runs_of(simulate().head(1))
    assert "constant" not in refusal.value.cause


def test_the_report_cuts_no_label_and_gives_each_applications_error(data):
    page, diagnosis = report(runs_at(data / "tables" / "parsec_a15.csv"))
    charts = [base64.b64decode(svg).decode() for svg in re.findall(r'data:image/svg\+xml;base64,([^"]*)', page)]
    assert charts
    assert not [label for svg in charts for label in re.findall(r">(…[^<]*|[^<]*…)</text>", svg)]
    for app, error in zip(diagnosis.runs.app_names, diagnosis.score.per_app, strict=True):
        row = re.search(rf">{re.escape(app)}</td>\s*<td[^>]*>\d+</td>\s*<td[^>]*>([\d.]+)<", html.unescape(page))
        assert np.isclose(float(row[1]), error, rtol=0.01)


def test_the_sidebar_gives_a_large_change_no_more_digits_than_the_error(app):
    app.goto("/scores?preset=naive")
    app.example()
    app.preset("recommended")
    assert re.fullmatch(r"-[\d,]+ points", app.sidebar.metric[0].delta)


def test_a_value_that_was_rounded_to_zero_is_printed_with_no_sign():
    assert [cell(value) for value in (round(-0.001, 2), -0.001)] == ["0", "-0.001"]
