"""Toggles and model families, on the same folds."""

import streamlit as st

from perfkit.analysis.comparison import effects_sentence
from perfkit.evaluation.best_of import family_settings, grid_settings
from perfkit.evaluation.effects import SIDEBAR
from perfkit.ui.pages import compare, diagnostic
from perfkit.ui.shell import state
from perfkit.ui.widgets import parts, text

st.title("Compare")
view, runs = state.require()
settings = view.settings.model
with st.container(gap=None):
    effects = diagnostic.effects_of(*SIDEBAR)
    text.lead(effects_sentence(effects))

TABS = {
    "Each toggle": lambda: compare.toggles(effects),
    "Every combination": lambda: compare.ranked(runs, settings, grid_settings(runs, settings)),
    "Model families": lambda: compare.ranked(runs, settings, family_settings(settings)),
    "Naive to recommended": lambda: compare.path(runs),
    "Pick the best": lambda: compare.best(runs, settings),
}
parts.lazy_tabs("compare", TABS)
parts.method(
    f"{parts.PAIRED_TEST} Each toggle is flipped with the other settings as they are in the sidebar. Bars are 90% "
    "intervals before the correction.\n\nThe best of many settings owes part of its score to luck. To score the "
    "picking itself, the applications are dealt into five blocks, and each block is predicted by the setting that did "
    "best on the other four, with models that never saw it."
)
