"""What got slower or hungrier between two sets of runs."""

import streamlit as st

from perfkit.runs.configuration import machine_column
from perfkit.web.pages import changes, notebook
from perfkit.web.shell import navigation, state
from perfkit.web.widgets import brief, parts

heading = st.container(horizontal=True, vertical_alignment="bottom")
heading.title("Changes", width="stretch")
view, runs = state.require_measured()
result = changes.chosen_comparison(view, runs)
if result:
    with heading:
        brief.button("Changes", result, view.name)
        notebook.button()
    changes.show(result)
    if result.sides.column == machine_column(runs.data.columns):
        navigation.link("forecast", "For codes that were not run on both machines, use Forecast →")
parts.method(changes.METHOD)
