import streamlit as st

from perfkit.errors import PerfkitError
from perfkit.ui import parts, text, tuning, tuning_input, tuning_state

choice = tuning_state.choice()
heading = st.container(horizontal=True, vertical_alignment="center")
heading.title("Tuning", width="stretch")
try:
    sweep = tuning_state.sweep(choice)
    if sweep:
        with heading:
            tuning.controls(sweep, choice)
        results = tuning.scores(sweep, choice)
except PerfkitError as problem:
    text.error(problem)
    tuning_input.columns(choice, None)
    tuning_input.chooser()
else:
    if sweep is None:
        text.lead("Can a model pick the fastest kernel, thread count or clock for a problem it has never seen?")
        tuning_input.chooser()
    else:
        result = results[choice.selector]
        tuning.headline(result)
        tabs = st.tabs(["Result", "Families", "Picks", "New problems", "Columns and notes", "Another table"])
        with tabs[0]:
            tuning.summary(results, choice.selector)
        with tabs[1]:
            tuning.families(result)
        with tabs[2]:
            tuning.picks(result)
        with tabs[3]:
            tuning.new_picks(sweep, choice)
        with tabs[4]:
            tuning.notes(sweep, choice)
            tuning_input.columns(choice, sweep)
        with tabs[5]:
            tuning_input.chooser()
parts.method(tuning.METHOD)
