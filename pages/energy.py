"""A clock for each application, what the centre would save, and the lines to give Slurm."""

import streamlit as st

from perfkit.web.pages import energy, notebook
from perfkit.web.widgets import parts

heading = st.container(horizontal=True, vertical_alignment="bottom")
heading.title("Energy", width="stretch")
found = energy.open_policy()
if found:
    policy, log_problem = found
    with heading:
        energy.brief_button(policy)
        notebook.button()
    energy.show(policy, log_problem)
parts.method(energy.METHOD)
