"""What got slower or hungrier between two sets of runs."""

import streamlit as st

from perfkit.web.pages import changes
from perfkit.web.shell import state
from perfkit.web.widgets import parts

st.title("Changes")
view, runs = state.require_measured()
result = changes.chosen_comparison(view, runs)
if result:
    changes.show(view, result)
parts.method(changes.METHOD)
