"""The sidebar: the data set, the live score and the model's controls."""

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from perfkit.diagnostics.effects import why_no_effect
from perfkit.engine.score import Score, baselines
from perfkit.errors import PerfkitError
from perfkit.models.settings import TOGGLES
from perfkit.runs.build import is_simulated
from perfkit.runs.notes import size, summary
from perfkit.web.shell import navigation, state
from perfkit.web.widgets import controls, live, text
from perfkit.wording import percent, points

SMALLEST_CHANGE = 0.05  # in points: less would show as 0.0


def draw() -> None:
    """Draw the controls, and keep places for what depends on them."""
    with st.sidebar:
        places = {"name": st.container(gap="xxsmall")}
        st.session_state["sidebar_places"] = places
        if not navigation.uses_model():
            places["page"] = st.container(key="page_controls")
            return
        places["score"] = st.container(key="headline")
        if navigation.controls():
            places |= _controls(navigation.controls())
        else:
            model = state.model()
            text.small(f"Model: {model.title}, with {model.preset or 'your own'} settings.")
            navigation.link("scores", "Change it on Scores →")


def _controls(settings: tuple[str, ...]) -> dict[str, DeltaGenerator]:
    """Returns the place under each toggle."""
    preset, places = st.container(), {}
    if state.model().is_own:  # no preset is lit, and the family is folded away
        with preset:
            text.small(f"The model is {state.model().title}.")
    for setting in TOGGLES:
        places[setting] = st.container(gap="xxsmall")
        with places[setting]:
            controls.model_setting(setting)
    with st.expander("More settings"):
        for setting in settings:
            if setting not in TOGGLES:
                controls.model_setting(setting)
    with preset:
        controls.preset()
    return places


def page_controls() -> DeltaGenerator:
    """Where a page that does not use the model puts its own controls."""
    place: DeltaGenerator = st.session_state["sidebar_places"]["page"]
    return place


def describe(view: state.View | None) -> None:
    places = st.session_state["sidebar_places"]
    with places["name"]:
        text.name(view.name if view else "No data yet")
        if view and view.runs:
            text.small(summary(view.runs) if navigation.uses_model() else f"{size(view.runs)}.")
        if view and view.table and is_simulated(view.table):
            text.small("", "simulated")
    if view and view.runs:
        for setting in TOGGLES:
            why = why_no_effect(view.runs, view.settings.model, setting) if setting in places else None
            if why:
                with places[setting]:
                    text.small(why)


def score() -> Score | None:
    """Draw the headline error or its progress, and return the score once it is ready."""
    places = st.session_state["sidebar_places"]
    if "score" not in places:
        return None
    with st.sidebar, places["score"]:
        try:
            result = live.headline_score()
        except PerfkitError:  # a page that needs the score reports this itself
            return None
        if result:
            _headline(result)
    return result


def _headline(result: Score) -> None:
    change = _change_since_last_setting(result)
    moved = change is not None and abs(change) >= SMALLEST_CHANGE
    if change is None:
        delta = None
    elif moved:
        delta = ("-" if change < 0 else "+") + points(change)
    else:
        delta = "no change"
    with st.container(border=True, gap="xxsmall"):
        st.metric(
            f"Error on {result.runs.scored_on}",
            percent(result.error_pct),
            delta,
            delta_color="inverse" if moved else "off",
            delta_arrow="auto" if moved else "off",
            help="Each application is held out in turn and predicted by a model trained on the others. The change is "
            "since the last setting.",
        )
        live.warn_if_invalid(result.runs)
        if not result.runs.invalid:
            text.small(f"A constant guess: {percent(baselines(result.runs).median.error_pct)}")


def _change_since_last_setting(result: Score) -> float | None:
    """The change of the error in points. None for the first setting that is tried on these runs."""
    runs_key, history = st.session_state.get("score_history", (None, []))  # the last two (settings, error)
    if runs_key != result.runs.key:
        history = []
    if not history or history[-1][0] != result.settings:
        history = [*history[-1:], (result.settings, result.error_pct)]
    st.session_state["score_history"] = (result.runs.key, history)
    return float(result.error_pct - history[0][1]) if len(history) == 2 else None
