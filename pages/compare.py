"""Toggles and model families, on the same folds."""

import streamlit as st

from perfkit.web.pages import compare
from perfkit.web.shell import navigation, state
from perfkit.web.widgets import choices, live, parts

st.title("Compare")
view, runs = state.require()
with st.container(gap=None):
    score = live.score()
    effects = compare.headline() if score else None
if score:
    choices.lazy_tabs("compare-tab", compare.tabs(effects, runs, view.settings.model))
navigation.link("changes", "To compare two sets of runs, use Changes →")
parts.method(compare.METHOD)
