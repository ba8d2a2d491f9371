"""Pick the best candidate for a problem that was never run."""

import streamlit as st

from perfkit.errors import PerfkitError
from perfkit.web.pages.library import saved_files
from perfkit.web.pages.tuning import open_sweep, results, sweep_inputs
from perfkit.web.widgets import parts, text

choice = open_sweep.choice()
heading = st.container(horizontal=True, vertical_alignment="center")
heading.title("Tuning", width="stretch")
if choice.from_runs and not choice.upload:
    sweep_inputs.objective()
try:
    opened, result = open_sweep.load(choice), None
    if opened:
        with heading:
            results.controls(opened.sweep)
            saved_files.offer_sweep(choice, opened.sweep)
        result = results.score(opened, choice.selector, choice.default)
    else:
        text.lead("Can a model pick the fastest kernel or thread count for a problem it has never seen?")
except PerfkitError as problem:
    opened, result = None, None
    text.error(problem)
    if choice.upload and problem.option == "twins":
        sweep_inputs.twins()
    sweep_inputs.columns(choice, None)
if opened and result:
    results.show(opened, result, choice)
else:
    sweep_inputs.chooser()
parts.method(results.METHOD)
