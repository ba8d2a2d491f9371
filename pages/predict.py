import streamlit as st

from perfkit.ui import navigation, parts, predict, predict_parts, text

st.title("Predict")
model = predict.current_model()
if model is None:
    text.lead("To predict new runs, open a saved model, or load a table of runs to fit one on.")
    predict.refusal()
    predict.model_uploader()
    with st.container(horizontal=True, vertical_alignment="center"):
        predict.demo_button(None)
        st.page_link(navigation.page("overview"), label="or upload your own runs →")
else:
    card, result = model.card, predict.current_predictions(model)
    simulated = card.simulated or (result is not None and result.simulated)
    text.lead(result.summary if result else card.summary, "simulated" if simulated else None)
    predict_parts.doubt(card)
    predict.refusal()
    predict.toolbar(model, result)
    if result:
        predict_parts.predictions(result)
    else:
        predict.runs_uploader(model)
        predict_parts.evidence(card)
    predict_parts.record(card)
parts.method(predict_parts.METHOD)
