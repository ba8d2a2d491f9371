"""The Predict page's model and new runs, which the address names by id, and its controls."""

from collections.abc import Hashable
from dataclasses import dataclass
from functools import partial

import streamlit as st

from perfkit.decisions.forecasting import Forecaster, is_forecaster
from perfkit.decisions.predict import Model, Predictions
from perfkit.decisions.predict.model import fit_runs, simulated_new_runs
from perfkit.decisions.predict.new_runs import match_columns, read_like
from perfkit.engine.compute import Runner
from perfkit.engine.intervals import COVERAGES, USUAL_COVERAGE
from perfkit.errors import PerfkitError
from perfkit.runs import Runs
from perfkit.settings import Settings
from perfkit.tables.table import Source, Table
from perfkit.web.pages.forecast.new_forecasts import OpenForecaster
from perfkit.web.shell import address, navigation, state, uploads
from perfkit.web.widgets import choices, live, open_data, parts, text, upload

MODEL_FILE = state.MODEL_FILE
NEW_RUNS, COVERAGE = "predict-runs", "predict-coverage"  # in the address
CALIBRATE = "predict-calibrate"


@dataclass(frozen=True)
class OpenModel:
    model: Model
    key: Hashable  # equal for equal models
    file_name: str | None = None  # None for a model of the open data set


def current_model() -> OpenModel | OpenForecaster | None:
    """The model file that is open, or else a model of the open data set. Otherwise, draws why there is none."""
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
    return OpenModel(model, (view.runs_key, view.settings.model)) if model else None


def _fit(runner: Runner, runs: Runs, settings: Settings) -> Model:
    return fit_runs(runs, settings, runner)


def current_predictions(opened: OpenModel) -> Predictions | None:
    """Raises if the new runs have expired. Those that do not suit a model chosen after them wait for their own."""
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


def ways_to_a_model() -> None:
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
