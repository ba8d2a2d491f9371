"""The Predict page when its model file is a forecaster."""

from functools import partial

import streamlit as st

from perfkit.errors import PerfkitError
from perfkit.forecasting import NewForecasts
from perfkit.intake import Source
from perfkit.ui.pages.forecast import goal, new_forecasts, one_case
from perfkit.ui.pages.forecast.new_forecasts import OpenForecaster
from perfkit.ui.pages.predict.model_inputs import MODEL_FILE, NEW_RUNS
from perfkit.ui.shell import address, uploads
from perfkit.ui.widgets import choices, new_application, text, upload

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
        wanted = goal.controls(opened.forecaster.objectives)
    one_case.show(cases[name], wanted, reveal=True)
    if result.notes:
        text.small(" ".join(result.notes))
    one_case.download(result.cases, wanted)
