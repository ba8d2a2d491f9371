import streamlit as st

from perfkit.errors import PerfkitError
from perfkit.ui import parts, text, tuning, tuning_input, tuning_state

choice = tuning_state.choice()
heading = st.container(horizontal=True, vertical_alignment="center")
heading.title("Tuning", width="stretch")
try:
    if sweep := tuning_state.sweep(choice):
        with heading:
            tuning.controls(sweep, choice)
        result = tuning.score(sweep, choice.selector, choice.default)
except PerfkitError as problem:
    text.error(problem)
    tuning_input.columns(choice, None)
    tuning_input.chooser()
else:
    if sweep:
        tuning.show(sweep, result, choice)
    else:
        text.lead("Can a model pick the fastest kernel, thread count or clock for a problem it has never seen?")
        tuning_input.chooser()
parts.method(tuning.METHOD)
