"""The sidebar: the data set, the live score and the model's controls."""

import streamlit as st

from perfkit.evaluation.baselines import baselines
from perfkit.evaluation.effects import SIDEBAR, why_no_effect
from perfkit.evaluation.score import Score
from perfkit.runs.build import is_simulated
from perfkit.runs.notes import summary
from perfkit.ui.shell import state
from perfkit.ui.widgets import controls, text
from perfkit.wording import percent

MORE = ("model", "hidden", "l2", "seeds", "early_stopping", "standardise", "rescale", "clip")


def draw() -> None:
    """Draw the controls, and keep places for what depends on them."""
    with st.sidebar:
        places = {"name": st.container(gap="xxsmall"), "score": st.container(key="headline"), "preset": st.container()}
        for setting in SIDEBAR:
            places[setting] = st.container(gap="xxsmall")
            with places[setting]:
                controls.bound(setting)
        with st.expander("More settings"):
            for setting in MORE:
                controls.bound(setting)
        with places["preset"]:
            controls.presets()
    st.session_state["sidebar_places"] = places


def describe(view: state.View | None) -> None:
    places = st.session_state["sidebar_places"]
    with places["name"]:
        text.name(view.name if view else "No data yet")
        if view and view.runs:
            text.small(summary(view.runs))
        if view and view.table and is_simulated(view.table):
            text.small("", "simulated")
    if view and view.runs:
        for setting in SIDEBAR:
            if why := why_no_effect(view.runs, view.settings.model, setting):
                with places[setting]:
                    text.small(why)


def wants_score() -> bool:
    return "score" in st.session_state["sidebar_places"]


def show_score(score: Score) -> None:
    """Once a run."""
    if (place := st.session_state["sidebar_places"].pop("score", None)) is None:
        return
    # The last two different settings tried on these runs, and their errors.
    key, history = st.session_state.get("score_history", (None, []))
    history = history if key == score.runs.key else []
    if not history or history[-1][0] != score.settings:
        history = [*history[-1:], (score.settings, score.error_pct)]
    st.session_state["score_history"] = (score.runs.key, history)
    change = score.error_pct - history[0][1]
    with place, st.container(border=True, gap="xxsmall"):
        st.metric(
            "Error on a new application",
            percent(score.error_pct),
            None if len(history) == 1 else f"{change:+,.1f} points" if abs(change) >= 0.05 else "no change",
            delta_color="inverse" if abs(change) >= 0.05 else "off",
            delta_arrow="auto" if abs(change) >= 0.05 else "off",
            help="Each application is held out in turn and predicted by a model trained on the others. The change is "
            "since the last setting.",
        )
        if score.runs.invalid:
            text.small("Invalid data: do not believe this.", "problem")
        else:
            text.small(f"A constant guess: {percent(baselines(score.runs).median.error_pct)}")
