"""What the Predict page shows of a model and of its predictions."""

from functools import partial

import pandas as pd
import streamlit as st

from perfkit.decisions.forecasting import NewForecasts
from perfkit.decisions.predict import Predictions
from perfkit.decisions.predict.calibration import calibrations_table
from perfkit.decisions.predict.card import Card
from perfkit.decisions.predict.predictions import cautions_table
from perfkit.engine.intervals import COVERAGES, apps_needed
from perfkit.engine.verdict import TITLES
from perfkit.errors import PerfkitError
from perfkit.loading import table_notes
from perfkit.tables.table import Source
from perfkit.views.charts.predict import MOST_APPS, held_out_errors, predicted_runs, shown_runs
from perfkit.web.pages.forecast import controls, new_forecasts, one_case
from perfkit.web.pages.forecast.new_forecasts import OpenForecaster
from perfkit.web.pages.predict.model_inputs import CALIBRATE, MODEL_FILE, NEW_RUNS, OpenModel, current_predictions
from perfkit.web.shell import address, uploads
from perfkit.web.widgets import choices, new_application, parts, sections, text, upload
from perfkit.wording import count, percent

METHOD = """
The model is fitted on every application, with the settings in the sidebar. The file that you save holds numbers and
text only, and `perfkit predict` can use it.

**Intervals.** Each training application is first held out and predicted by a model of the others. The interval is as
wide as it must be to hold the chosen share of those errors, with one more application counted as a miss, for the one
that is yet to come. Applications count equally, however many runs they have. That is why a few applications cannot
support a high coverage.

The coverage is an average over new applications like those in training. One application's runs tend to fall inside or
outside together, and a run with a warning is less certain than its interval says.

**Calibrating** multiplies an application's predictions by one factor, which makes them right on average for its
measured runs. A measured run is calibrated on the other configurations only. The gain and the intervals come from
doing the same to each held-out training application, and the baselines are given the same runs.

**Eta, cpi and power** need the new run's own counters. They explain a run. For one that was never made, use Forecast.
"""


def headline(opened: OpenModel) -> Predictions | None:
    """Gives the predictions, if there are new runs that suit the model."""
    card, result, problem = opened.model.card, None, None
    try:
        result = current_predictions(opened)
        if result and choices.is_on(CALIBRATE):
            result = result.calibrated()  # if it cannot be, the plain predictions stay, under the reason
    except PerfkitError as error:
        problem = error
    simulated = card.simulated or (result is not None and result.simulated)
    text.lead(result.summary if result else card.summary, "simulated" if simulated else None)
    if result and result.calibration:
        text.small(result.calibration.sentence)
    _doubt(card)
    if problem:
        text.error(problem)
    return result


def _doubt(card: Card) -> None:
    """A model that cannot be trusted says so before it shows a number."""
    if card.verdict in ("invalid_data", "worse"):
        text.callout(f"This model's verdict: {TITLES[card.verdict].lower()}", card.verdict_text, tone="bad")
    elif card.verdict == "cannot_tell":
        constant = percent(card.baseline_error_pct)
        text.small(f"The training runs do not prove it better than a constant guess, {constant} off.", "warning")


def predictions(result: Predictions) -> None:
    frame, table = result.frame, result.new.data.table
    parts.chart(predicted_runs(result), simulated=result.simulated or result.card.simulated)
    if (shown := len(shown_runs(result))) < frame["predicted"].count():
        text.small(f"{shown} of {count(len(frame), 'run')}, evenly spaced from the lowest prediction to the highest.")
    if result.warnings:
        text.callout("Take care", *result.warnings, tone="warn")
    text.small(" ".join(result.assumptions))
    _, *tables = result.sections()
    for section in tables:
        sections.draw(section)
    if result.cautions:
        with st.expander("Warnings by feature"):
            parts.table(cautions_table(result.cautions))
    if repairs := table_notes(table):
        skipped = f" ({len(table.skipped):,} skipped)" if table.skipped else ""
        with st.expander(f"How the new runs were read{skipped}"):
            for note in repairs:
                text.small(note)


def evidence(card: Card) -> None:
    """Where the intervals come from, and how far they can go."""
    left, right = st.columns([3, 2], gap="large")
    with left:
        some = f" (the worst {MOST_APPS})" if len(card.held_out) > MOST_APPS else ""
        parts.chart(held_out_errors(card), f"Each training application, when held out{some}", simulated=card.simulated)
    with right:
        text.name("Intervals that these errors support")
        spans = [
            card.span(level) if level <= card.highest_coverage else f"takes {apps_needed(level)} applications"
            for level in COVERAGES
        ]
        parts.table(pd.DataFrame({"coverage": [f"{level}%" for level in COVERAGES], "around the prediction": spans}))
        text.small(card.support)
    if card.calibrations:
        text.name("Held-out error when some of the application’s runs are measured, and calibrate the rest")
        parts.table(calibrations_table(card.calibrations))


def record(card: Card) -> None:
    model, target = card.settings.model, card.target
    facts = {
        "Data": f"{card.data_name} (simulated)" if card.simulated else card.data_name,
        "SHA-256": card.data_sha256,
        "Target": target.name if target.formula == target.name else f"{target.name} = {target.formula}",
        "Held-out error": f"{percent(card.error_pct)}; a constant guess is {percent(card.baseline_error_pct)} off",
        "Verdict": f"{TITLES[card.verdict]}. {card.verdict_text}",
        "Settings": model.preset or ", ".join(f"{name} {value}" for name, value in vars(model).items()),
        "Columns that new runs need": ", ".join(card.needs),
        "Fitted with": ", ".join(" ".join(pair) for pair in card.versions),
    }
    with st.expander("What the model file records"):
        for name, value in facts.items():
            text.body(f"{name}: {value}")
        rows = [(one.feature.name, one.feature.formula, f"{one.low:.3g}", f"{one.high:.3g}") for one in card.inputs]
        parts.table(pd.DataFrame(rows, columns=["feature", "formula", "lowest in training", "highest in training"]))


# The Predict page when its model file is a forecaster.


CASE = "predict-app"  # in the address


def show(opened: OpenForecaster) -> None:
    forecaster, runs_id = opened.forecaster, address.get(NEW_RUNS)
    text.lead(forecaster.summary, "simulated" if forecaster.curves.simulated else None)
    result = None
    if runs_id:
        try:
            result = new_forecasts.forecasts(opened, runs_id)
        except PerfkitError as problem:
            text.error(problem)
    if result:
        _forecasts(opened, result)
    else:
        upload.uploader(NEW_RUNS, new_application.LABEL, partial(_accept, opened))
    with st.container(horizontal=True, vertical_alignment="center"):
        if runs_id:
            st.button("Other runs", on_click=choices.remember, args=(NEW_RUNS, None))
        st.button("Close the forecaster", on_click=choices.remember, args=(MODEL_FILE, None))
        text.small("This is a saved forecaster. The data set and the settings in the sidebar do not change it.")


def _accept(opened: OpenForecaster, files: list[Source]) -> None:
    runs_id = uploads.keep(files)
    new_forecasts.table(opened, runs_id)  # raises if they do not suit it
    choices.remember(NEW_RUNS, runs_id)


def _forecasts(opened: OpenForecaster, result: NewForecasts) -> None:
    cases = {case.case: case for case in result.cases}
    with st.container(horizontal=True, vertical_alignment="bottom"):
        name = choices.select(CASE, "Application", list(cases), width=260)
        wanted = controls.controls(opened.forecaster.objectives)
    one_case.show(cases[name], wanted, reveal=True)
    if result.notes:
        text.small(" ".join(result.notes))
    one_case.download(result.cases, wanted)
