"""The model's controls. They are in the sidebar, and a page may show a twin of any of them."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import streamlit as st

from perfkit.errors import PerfkitError
from perfkit.glossary import TERMS
from perfkit.models.net import SOLVERS, types
from perfkit.models.own import estimator
from perfkit.models.settings import MODEL_TITLES, OF_OUR_NET, PRESETS, RANGES, ModelSettings
from perfkit.web.shell import state
from perfkit.web.widgets import changes, choices, text

LABELS = {
    "log1p": ("log1p", TERMS["log1p"]),
    "indicators": ("Missingness indicators", TERMS["indicators"]),
    "solver": ("Solver", TERMS["solver"]),
    "model": ("Model family", "The kind of model. The blend averages several kinds."),
    "hidden": ("Hidden units", f"{TERMS['hidden units']} For several layers, give the units of each: 64,32."),
    "l2": ("L2 penalty", TERMS["L2"]),
    "seeds": ("Random seeds", "How many nets, each from a different random start, are averaged."),
    "early_stopping": ("Early stopping", TERMS["early stopping"]),
    "standardise": ("Standardise the target", TERMS["standardise"]),
    "rescale": ("Rescale before log1p", TERMS["rescale"]),
    "clip": ("Clip to the training range", TERMS["clip"]),
}


def follows(key: str, value: Any, change: Callable[[Any], state.Change]) -> dict[str, Any]:
    """Arguments for a widget that shows `value`, and changes the settings when it is used."""
    return choices.showing(key, value, lambda chosen: state.use(change(chosen), even_if_unusable=True))


def model_setting(setting: str, *, twin: bool = False, fixes: Sequence[state.Change] = ()) -> None:
    """Draw one setting's control. A choice that amounts to one of `fixes` gets an undo, as that fix's button would."""
    label, hint = LABELS[setting]
    current = state.model()
    if current.is_own and setting in OF_OUR_NET:  # its value would pass for that of the user's net
        return
    key = f"page_{setting}" if twin else setting
    if setting == "hidden":
        st.text_input(label, help=hint, **follows(key, types.as_text(current.hidden), partial(_with_hidden, key)))
        refused = st.session_state.pop(f"refused_{key}", None)
        if refused:
            text.small(refused, "problem")
        return
    common = choices.showing(key, getattr(current, setting), lambda value: _use(_changed(setting, value), fixes))
    if setting == "solver":
        st.selectbox(label, list(dict.fromkeys([*(current.solvers or SOLVERS), current.solver])), help=hint, **common)
    elif setting == "model":
        families = dict.fromkeys([*MODEL_TITLES, *estimator.offered(), current.model])
        st.selectbox(label, list(families), format_func=_family_label, help=hint, **common)
    elif setting == "l2":
        st.number_input(label, *RANGES[setting], step=0.1, format="%g", help=hint, **common)
    elif setting in RANGES:
        st.number_input(label, *RANGES[setting], help=hint, **common)
    else:
        st.toggle(label, help=hint, **common)
    if setting == "rescale" and not current.log1p:
        text.small("It acts only with log1p, which is off.")


def _use(wanted: ModelSettings, fixes: Sequence[state.Change]) -> None:
    if wanted in fixes:
        changes.use(wanted)
    else:
        state.use(wanted)


def _with_hidden(key: str, typed: str) -> ModelSettings:
    """A refusal shows under the box with this key."""
    try:
        return replace(state.model(), hidden=types.read(typed))
    except (ValueError, PerfkitError):
        st.session_state[f"refused_{key}"] = f"“{typed[:40]}” is no size of a net. {types.HOW}"
        return state.model()


def _changed(setting: str, value: Any) -> ModelSettings:
    if setting == "model":
        return state.model().with_model(value)
    return replace(state.model(), **{setting: value})


def _family_label(model: str) -> str:
    if estimator.is_missing(model):
        return f"{estimator.title_of(model)} (not on this server)"
    return estimator.title_of(model) if estimator.is_own(model) else model


def preset() -> None:
    current = state.model()
    st.segmented_control(
        "Preset",
        list(PRESETS),
        width="stretch",
        help="naive is what people try first, textbook is the usual advice, and recommended is the best we know.",
        **follows("chosen_preset", current.preset, lambda name: PRESETS.get(name, current)),
    )
