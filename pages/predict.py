import streamlit as st

from perfkit.ui.pages.predict import model_inputs, results
from perfkit.ui.shell import navigation
from perfkit.ui.widgets import parts, text

st.title("Predict")
model = model_inputs.current_model()
if model is None:
    text.lead("To predict new runs, open a saved model, or load a table of runs to fit one on.")
    model_inputs.refusal()
    model_inputs.model_uploader()
    with st.container(horizontal=True, vertical_alignment="center"):
        model_inputs.demo_button(None)
        st.page_link(navigation.page("overview"), label="or upload your own runs →")
else:
    card, result = model.card, model_inputs.current_predictions(model)
    simulated = card.simulated or (result is not None and result.simulated)
    text.lead(result.summary if result else card.summary, "simulated" if simulated else None)
    results.doubt(card)
    model_inputs.refusal()
    model_inputs.toolbar(model, result)
    if result:
        results.predictions(result)
    else:
        model_inputs.runs_uploader(model)
        results.evidence(card)
    results.record(card)
parts.method(results.METHOD)
