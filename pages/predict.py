"""Predict new runs, with a saved model or one of the open data set."""

import streamlit as st

from perfkit.ui.pages.predict import model_inputs, results
from perfkit.ui.widgets import parts

st.title("Predict")
opened = model_inputs.current_model()
if opened is None:
    model_inputs.ways_to_a_model()
else:
    result = results.headline(opened)
    model_inputs.toolbar(opened, result)
    if result:
        results.predictions(result)
    else:
        model_inputs.runs_uploader(opened)
        results.evidence(opened.model.card)
    results.record(opened.model.card)
parts.method(results.METHOD)
