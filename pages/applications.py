"""What one application is like, beside the others."""

import streamlit as st

from perfkit.web.pages import applications
from perfkit.web.shell import state
from perfkit.web.widgets import parts

st.title("Applications")
view, runs = state.require()
portrait = applications.chosen_portrait(view, runs)
applications.headline(portrait)
applications.curves(portrait)
applications.counters(portrait)
applications.cost_model_terms(runs, portrait.app)
applications.tables(portrait)
parts.method(applications.METHOD)
