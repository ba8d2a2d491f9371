"""Predict new runs, with a saved model or one of the open data set."""

import streamlit as st

from perfkit.web.pages import predict
from perfkit.web.pages.forecast import scoring
from perfkit.web.pages.forecast.one_case import OpenForecaster
from perfkit.web.pages.library import saved_files
from perfkit.web.shell import navigation
from perfkit.web.widgets import parts

heading = st.container(horizontal=True, vertical_alignment="center")
heading.title("Predict", width="stretch")
opened = predict.current_model()
if opened:
    with heading:
        saved_files.offer_model(opened)
if opened is None:
    predict.offer_models()
elif isinstance(opened, OpenForecaster):
    predict.show_forecaster(opened)
else:
    result = predict.headline(opened)
    predict.toolbar(opened, result)
    if result:
        predict.predictions(result)
    else:
        predict.runs_uploader(opened)
        predict.evidence(opened.model.card)
    navigation.link("forecast", "For a run that was never made, use Forecast →")
    predict.model_file_contents(opened.model.card)
parts.method(scoring.METHOD if isinstance(opened, OpenForecaster) else predict.METHOD)
