"""The live leave-one-app-out score."""

from functools import partial

import streamlit as st

from perfkit.web.pages import scores
from perfkit.web.widgets import choices, live, parts

st.title("Scores")
with st.container(gap=None):
    score = live.score()
    if score:
        parts.verdict(score.verdict)

if score:
    choices.lazy_tabs("scores-tab", {title: partial(draw, score) for title, draw in scores.TABS.items()})
parts.method(scores.METHOD)
