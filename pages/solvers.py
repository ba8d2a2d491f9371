"""Solvers: every way of training the net, measured on these runs."""

import streamlit as st

from perfkit.web.pages import solvers
from perfkit.web.shell import state
from perfkit.web.widgets import parts, sections

state.require()
st.title("Solvers")
with st.container():
    comparison = solvers.compare()
    if comparison:
        solvers.headline(comparison)
        sections.draw(comparison.measures_section(), titled=False)
        st.subheader("The best for each purpose")
        solvers.awards(comparison)
st.subheader("How step time grows")
solvers.step_times()
parts.method(solvers.METHOD)
