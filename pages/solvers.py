"""Solvers: every way of training the net, measured on these runs."""

import streamlit as st

from perfkit.web.pages import solvers
from perfkit.web.shell import state
from perfkit.web.widgets import parts

state.require()
st.title("Solvers")
with st.container():
    if comparison := solvers.compare():
        solvers.headline(comparison)
        solvers.evidence(comparison)
        st.subheader("The best for each purpose")
        solvers.awards(comparison)
st.subheader("How step time grows")
solvers.step_times()
parts.method(solvers.METHOD)
