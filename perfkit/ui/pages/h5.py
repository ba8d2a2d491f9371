"""What H5 shows beside its finding."""

import streamlit as st

from perfkit.evaluation.folds import why_no_score
from perfkit.ui.shell import state
from perfkit.ui.widgets import diagnostic, text
from perfkit.wording import percent

TITLES = {"early_stopping": "Early stopping", "l2": "L2 penalty", "seeds": "Averaging nets"}


def steadying_settings() -> None:
    view, runs = state.require()
    if not view.settings.model.uses_net or why_no_score(runs):
        return
    found = diagnostic.effects_of(*TITLES)
    if found is None:
        return
    effects = {effect.switch.setting: effect for effect in found}
    for column, (setting, title) in zip(st.columns(len(TITLES), border=True), TITLES.items(), strict=True):
        with column, st.container(gap="xsmall"):
            text.name(title)
            diagnostic.errors(effects[setting])
            text.body(effects[setting].sentence, effects[setting].label)
    if view.settings.model.seeds == 1:  # with more, the finding itself gives the spread
        singles = [errors.error_pct for errors in effects["seeds"].on.by_seed()]
        low, high = percent(min(singles)), percent(max(singles))
        text.body(f"Over {len(singles)} random seeds, the error with one net runs from {low} to {high}.")
