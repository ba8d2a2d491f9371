"""The live leave-one-app-out score."""

from functools import partial

import streamlit as st

from perfkit.ui.pages import scores
from perfkit.ui.widgets import live, parts

st.title("Scores")
with st.container(gap=None):
    score = live.score()
    parts.verdict(score.verdict)

parts.lazy_tabs("scores", {title: partial(draw, score) for title, draw in scores.TABS.items()})
parts.method(
    "Each application is held out in turn and predicted by a model that was trained, filled and scaled on the others "
    "alone. The error is the absolute percentage error, averaged within each application and then over applications. "
    "For eta it is the error in runtime *given the run's own counters*: it explains a run, and does not forecast one "
    "that was never made.\n\n"
    "The model is *better* when a sign-flip test on the applications' errors passes at 5% against both the training "
    "median and the training mean, and it cuts the error by at least a tenth. *p* is the chance of so one-sided a "
    "result if the two were equally good. A feature's importance is the rise in held-out error when it is given the "
    "values of random training runs; features that move together share theirs."
)
