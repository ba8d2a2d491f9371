"""The Predict page: its model and new runs, which the address names by id, and what it shows of them."""

from collections.abc import Hashable
from dataclasses import dataclass
from functools import partial

import pandas as pd
import streamlit as st

from perfkit.decisions.forecasting import Forecaster, NewForecasts, is_forecaster
from perfkit.decisions.predict import Model, Predictions
from perfkit.decisions.predict.calibration import calibrations_table
from perfkit.decisions.predict.card import Card
from perfkit.decisions.predict.model import fit_runs, simulated_new_runs
from perfkit.decisions.predict.new_runs import match_columns, read_like
from perfkit.decisions.predict.predictions import cautions_table
from perfkit.engine.compute import Runner
from perfkit.engine.intervals import COVERAGES, USUAL_COVERAGE, apps_needed
from perfkit.engine.verdict import TITLES
from perfkit.errors import PerfkitError
from perfkit.loading import table_notes
from perfkit.runs import Runs
from perfkit.settings import Settings
from perfkit.tables.table import Source, Table
from perfkit.views.charts.predict import MOST_APPS, held_out_errors, predicted_runs, shown_runs
from perfkit.web.pages.forecast import one_case
from perfkit.web.pages.forecast.one_case import OpenForecaster
from perfkit.web.shell import address, navigation, state, uploads
from perfkit.web.shell.state import MODEL_FILE
from perfkit.web.widgets import choices, live, new_application, open_data, parts, sections, text, upload
from perfkit.wording import count, percent

NEW_RUNS, COVERAGE = "predict-runs", "predict-coverage"  # in the address
CALIBRATE = "predict-calibrate"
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

**Clock efficiency, cycles per instruction and power** need the new run's own counters. They explain a run. For one that
was never made, use Forecast; to choose clocks for measured codes, use Energy.
"""
CASE = "predict-app"  # in the address


@dataclass(frozen=True)
class OpenModel:
    model: Model
    key: Hashable  # equal for equal models
    file_name: str | None = None  # None for a model of the open data set


def current_model() -> OpenModel | OpenForecaster | None:
    """The model file that is open, or else a model of the open data set. None after drawing why there is none."""
    view, file_id = state.view(), address.get(MODEL_FILE)
    try:
        if file_id:
            return _model_file(file_id)
        if view and view.problem:
            raise view.problem
        if view:
            return _fitted_model(view)
    except PerfkitError as problem:
        text.error(problem)
        if file_id:
            st.button("Close the model file", on_click=choices.remember, args=(MODEL_FILE, None))
    text.lead("To predict new runs, open a saved model, or load a table of runs to fit one on.")
    return None


def _model_file(file_id: str) -> OpenModel | OpenForecaster:
    key = uploads.key(file_id)
    saved = _read_model(key, file_id)
    if isinstance(saved, Forecaster):
        return OpenForecaster(saved, key)
    return OpenModel(saved, key, uploads.name(file_id))


@st.cache_resource(max_entries=6, ttl="2h", show_spinner=False)
def _read_model(key: str, _file_id: str) -> Model | Forecaster:
    file = uploads.sources(_file_id)[0]
    if is_forecaster(file.data):
        return Forecaster.from_bytes(file.data, file.name)
    return Model.from_bytes(file.data, file.name)


def _fitted_model(view: state.View) -> OpenModel | None:
    model = live.after_score(_fit, view.settings, doing="Fitting on every application")
    if model:
        return OpenModel(model, (view.runs_key, view.settings.model))
    return None


def _fit(runner: Runner, runs: Runs, settings: Settings) -> Model:
    return fit_runs(runs, settings, runner)


def current_predictions(opened: OpenModel) -> Predictions | None:
    """The new runs' predictions, or None if there are no runs that suit this model. Raises if they have expired."""
    runs_id = address.get(NEW_RUNS)
    if not runs_id:
        return None
    uploads.key(runs_id)
    try:
        return _predict(opened, runs_id)
    except PerfkitError:
        return None


def _predict(opened: OpenModel, runs_id: str) -> Predictions:
    card = opened.model.card
    table_key = repr((uploads.key(runs_id), card.settings.read))
    table = _new_runs(table_key, runs_id, opened.model)
    return _predictions(repr((opened.key, table_key)), _wanted_coverage(), opened.model, table)


@st.cache_resource(max_entries=6, ttl="2h", show_spinner="Reading the files…")
def _new_runs(key: str, _runs_id: str, _model: Model) -> Table:
    return read_like(_model.card, uploads.sources(_runs_id))


@st.cache_resource(max_entries=12, ttl="2h", show_spinner=False)
def _predictions(key: str, coverage: int, _model: Model, _table: Table) -> Predictions:
    return _model.predict(_table, coverage)


def _wanted_coverage() -> int:
    return choices.chosen(COVERAGE, range(1, 100), USUAL_COVERAGE)


def offer_models() -> None:
    _model_uploader()
    with st.container(horizontal=True, vertical_alignment="center"):
        if state.view() is None:
            _demo_button(None)
        navigation.link("overview", "or upload your own runs →")


def _model_uploader() -> None:
    label = "A model saved from this page or by `perfkit fit`, or a forecaster saved from the Forecast page"
    upload.uploader(MODEL_FILE, label, _accept_model, several=False)


def _accept_model(files: list[Source]) -> None:
    file_id = uploads.keep(files)
    _model_file(file_id)  # raises if it is no model
    choices.remember(MODEL_FILE, file_id)


def runs_uploader(opened: OpenModel) -> None:
    if address.get(NEW_RUNS):
        text.small("The new runs that were given earlier cannot be used with this model.")
    label = "New runs: a table or a collector's output. If they were measured too, they also test the model."
    upload.uploader(NEW_RUNS, label, partial(_accept_runs, opened))


def _accept_runs(opened: OpenModel, files: list[Source]) -> None:
    runs_id = uploads.keep(files)
    _predict(opened, runs_id)  # raises if they do not suit the model
    choices.remember(NEW_RUNS, runs_id)


def _demo_button(model: Model | None) -> None:
    """With no model, it opens the example too. A model of measured data is never offered simulated runs."""
    if model and not (model.card.simulated and _suits_demo(model)):
        return

    def open_simulated_runs() -> None:
        choices.remember(NEW_RUNS, uploads.keep([simulated_new_runs()]))
        if model is None:
            open_data.open_example()

    hint = "Two simulated applications that the example does not hold."
    if st.button("Try simulated new runs", type="primary", help=hint):
        upload.attempt(NEW_RUNS if model else MODEL_FILE, open_simulated_runs)


def _suits_demo(model: Model) -> bool:
    try:
        match_columns(model.card, read_like(model.card, [simulated_new_runs()]))
    except PerfkitError:
        return False
    return True


def toolbar(opened: OpenModel, result: Predictions | None) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        if result is None:
            _demo_button(opened.model)
        else:
            _coverage(opened.model)
            hint = "Shift each application’s predictions by how far off they are on its measured runs."
            choices.toggle(CALIBRATE, "Calibrate", help=hint)
            parts.download_table("Download predictions", result.frame, "predictions")
        if address.get(NEW_RUNS):
            st.button("Other runs", on_click=choices.remember, args=(NEW_RUNS, None))
        if opened.file_name:
            st.button(f"Close {text.code(opened.file_name)}", on_click=choices.remember, args=(MODEL_FILE, None))
        else:
            parts.download("Save the model", opened.model.to_bytes, "model.perfkit", made_from=repr(opened.key))
            with st.popover("Open a model"):
                _model_uploader()
    if opened.file_name and state.view():
        text.small("This is the saved model. The data set and the settings in the sidebar do not change it.")


def _coverage(model: Model) -> None:
    highest = model.card.highest_coverage
    shown = min(_wanted_coverage(), highest)
    levels = sorted({min(level, highest) for level in COVERAGES} | {shown})
    st.markdown("Interval", width="content")
    choices.segments(COVERAGE, "Coverage of the intervals", levels, shown, format_func="{}%".format)


def headline(opened: OpenModel) -> Predictions | None:
    """Draw the opening sentence, and return the predictions if there are new runs that suit the model."""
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
    _warn_of_verdict(card)
    if problem:
        text.error(problem)
    return result


def _warn_of_verdict(card: Card) -> None:
    """A model that cannot be trusted says so before it shows a number."""
    if card.verdict in ("invalid_data", "worse"):
        text.callout(f"This model's verdict: {TITLES[card.verdict].lower()}", card.verdict_text, tone="bad")
    elif card.verdict == "cannot_tell":
        constant = percent(card.baseline_error_pct)
        text.small(f"The training runs do not prove it better than a constant guess, {constant} off.", "warning")


def predictions(result: Predictions) -> None:
    frame, table = result.frame, result.new.data.table
    parts.chart(predicted_runs(result), simulated=result.simulated or result.card.simulated)
    shown = len(shown_runs(result))
    if shown < frame["predicted"].count():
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
    repairs = table_notes(table)
    if repairs:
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


def model_file_contents(card: Card) -> None:
    model, target = card.settings.model, card.target
    facts = {
        "Data": f"{card.data_name} (simulated)" if card.simulated else card.data_name,
        "SHA-256": card.data_sha256,
        "Target": target.name if target.formula == target.name else f"{target.words} = {target.formula}",
        f"Error on {card.settings.data.scored_on}": (
            f"{percent(card.error_pct)}; a constant guess is {percent(card.baseline_error_pct)} off"
        ),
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


def show_forecaster(opened: OpenForecaster) -> None:
    forecaster, runs_id = opened.forecaster, address.get(NEW_RUNS)
    text.lead(forecaster.summary, "simulated" if forecaster.curves.simulated else None)
    result = None
    if runs_id:
        try:
            result = one_case.forecast_new_runs(opened, runs_id)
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
    one_case.read_new_runs(opened, runs_id)  # raises if they do not suit it
    choices.remember(NEW_RUNS, runs_id)


def _forecasts(opened: OpenForecaster, result: NewForecasts) -> None:
    cases = {case.case: case for case in result.cases}
    with st.container(horizontal=True, vertical_alignment="bottom"):
        name = choices.select(CASE, "Application", list(cases), width=260)
        wanted = one_case.goal_controls(opened.forecaster.objectives)
    one_case.show(cases[name], wanted, reveal=True)
    if result.notes:
        text.small(" ".join(result.notes))
    one_case.download(result.cases, wanted)
