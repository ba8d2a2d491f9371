"""Forecast a run not yet made: on another machine, of a new application, beyond the measured levels, or in a gap."""

import streamlit as st

from perfkit.web.pages.forecast import questions, scoring
from perfkit.web.widgets import parts

st.title("Forecast")
questions.show()
parts.method(scoring.METHOD)
