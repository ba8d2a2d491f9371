"""The model's controls. The sidebar's are bound to the URL; a page may show a twin of any of them."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import streamlit as st

from perfkit.models.net import SOLVERS
from perfkit.models.settings import FAMILIES, PRESETS, RANGES, ModelSettings
from perfkit.ui.shell import state

LABELS = {
    "log1p": ("log1p", "Take the logarithm of each feature, so that a few huge values do not dominate."),
    "indicators": ("Missingness indicators", "Tell the model which counters were missing and filled in."),
    "solver": ("Solver", "The method that trains the net."),
    "model": ("Model family", "The blend averages the net, extra trees and two support-vector models."),
    "hidden": ("Hidden units", "The size of the net."),
    "l2": ("L2 penalty", "Higher values keep the net's weights small and its predictions smooth."),
    "seeds": ("Random seeds", "How many nets, each from a different random start, are averaged."),
    "early_stopping": ("Early stopping", "Set some training applications aside, and stop when they stop improving."),
    "standardise": ("Standardise the target", "Train on the target shifted to mean 0 and scaled to spread 1."),
    "rescale": ("Rescale before log1p", "log1p does nothing to ratios far below 1, so first scale each by its median."),
    "clip": ("Clip to the training range", "Keep a new application's features within what the model has seen."),
}


def _widget(setting: str, **common: Any) -> None:
    """Draw a control whose default is the recommended preset's, so that the URL only holds what differs from it."""
    label, common["help"] = LABELS[setting]
    default = getattr(ModelSettings(), setting)
    if setting in ("solver", "model"):
        options: list[str] = list(SOLVERS if setting == "solver" else FAMILIES)
        st.selectbox(label, options, options.index(default), **common)
    elif setting in RANGES:
        common |= {"step": 0.1, "format": "%g"} if setting == "l2" else {}
        st.number_input(label, *RANGES[setting], value=default, **common)
    else:
        st.toggle(label, default, **common)


def bound(setting: str) -> None:
    _widget(setting, key=setting, bind="query-params")


def follows(key: str, value: Any, change: Callable[[Any], state.Change]) -> dict[str, Any]:
    """Arguments for a widget that shows `value`, and changes the settings when it is used."""
    st.session_state[key] = value
    return {"key": key, "on_change": lambda: state.use(change(st.session_state[key]))}


def twin(setting: str) -> None:
    def change(value: Any) -> ModelSettings:
        return replace(state.model(), **{setting: value})

    _widget(setting, **follows(f"page_{setting}", getattr(state.model(), setting), change))


def presets() -> None:
    st.segmented_control(
        "Preset",
        list(PRESETS),
        width="stretch",
        help="naive is what people try first, textbook is the usual advice, and recommended is the best we know.",
        **follows("chosen_preset", state.model().preset, lambda name: PRESETS.get(name, state.model())),
    )
