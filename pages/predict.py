"""Predict new runs, with a saved model or one of the open data set."""

import streamlit as st

from perfkit.web.pages.forecast import scoring
from perfkit.web.pages.forecast.new_forecasts import OpenForecaster
from perfkit.web.pages.library import saved_files
from perfkit.web.pages.predict import model_inputs, results
from perfkit.web.widgets import parts

heading = st.container(horizontal=True, vertical_alignment="center")
heading.title("Predict", width="stretch")
opened = model_inputs.current_model()
if opened:
    with heading:
        saved_files.offer_model(opened)
if opened is None:
    model_inputs.ways_to_a_model()
elif isinstance(opened, OpenForecaster):
    results.show(opened)
else:
    result = results.headline(opened)
    model_inputs.toolbar(opened, result)
    if result:
        results.predictions(result)
    else:
        model_inputs.runs_uploader(opened)
        results.evidence(opened.model.card)
    results.record(opened.model.card)
parts.method(scoring.METHOD if isinstance(opened, OpenForecaster) else results.METHOD)
