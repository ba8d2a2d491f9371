"""Forecast a run not yet made: on another machine, of a new application, beyond the measured levels, or in a gap."""

import streamlit as st

from perfkit.web.pages import notebook
from perfkit.web.pages.forecast import questions, scoring
from perfkit.web.widgets import parts

heading = st.container(horizontal=True, vertical_alignment="bottom")
heading.title("Forecast", width="stretch")
questions.show()
with heading:
    notebook.button()
parts.method(scoring.METHOD)
