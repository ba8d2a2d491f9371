"""Training: watch one net learn."""

import streamlit as st

from perfkit.web.pages import training
from perfkit.web.shell import state
from perfkit.web.widgets import parts

view, runs = state.require()
st.title("Training")
opening = st.container()
fold, seed = training.controls(runs)
with opening:
    watched = training.headline(view, runs, fold, seed)
if watched:
    training.monitors(watched)
parts.method(training.METHOD)
