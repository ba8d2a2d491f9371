"""Training: watch one net learn."""

import streamlit as st

from perfkit.ui.pages import training
from perfkit.ui.shell import state
from perfkit.ui.widgets import parts

view, runs = state.require()
st.title("Training")
opening = st.container()
fold, seed = training.controls(runs)
with opening:
    watched = training.headline(view, runs, fold, seed)
if watched:
    training.monitors(watched)
parts.method(training.METHOD)
