import streamlit as st

from perfkit.errors import PerfkitError
from perfkit.ui.pages.tuning import open_sweep, results, sweep_inputs
from perfkit.ui.widgets import parts, text

choice = open_sweep.choice()
heading = st.container(horizontal=True, vertical_alignment="center")
heading.title("Tuning", width="stretch")
try:
    if sweep := open_sweep.sweep(choice):
        with heading:
            results.controls(sweep, choice)
        result = results.score(sweep, choice.selector, choice.default)
except PerfkitError as problem:
    text.error(problem)
    sweep_inputs.columns(choice, None)
    sweep_inputs.chooser()
else:
    if sweep:
        results.show(sweep, result, choice)
    else:
        text.lead("Can a model pick the fastest kernel, thread count or clock for a problem it has never seen?")
        sweep_inputs.chooser()
parts.method(results.METHOD)
