"""H5: training protocol, and the settings that steady a net."""

import streamlit as st

from perfkit.evaluation.folds import why_no_score
from perfkit.ui.pages import diagnostic
from perfkit.ui.shell import state
from perfkit.ui.widgets import text
from perfkit.wording import percent

extra = diagnostic.page("H5", "solver", "early_stopping")
view, runs = state.require()
if view.settings.model.uses_net and not why_no_score(runs):
    with extra:
        found = diagnostic.effects_of("early_stopping", "l2", "seeds")
        titles = ("Early stopping", "L2 penalty", "Averaging nets")
        for column, title, effect in zip(st.columns(3, border=True), titles, found, strict=True):
            with column, st.container(gap="xsmall"):
                text.name(title)
                diagnostic.errors(effect)
                text.body(effect.sentence, effect.label)
        if view.settings.model.seeds == 1:  # with more, the finding itself gives the spread
            singles = [errors.error_pct for errors in found[-1].on.by_seed()]
            low, high = percent(min(singles)), percent(max(singles))
            text.body(f"Over {len(singles)} random seeds, the error with one net runs from {low} to {high}.")
