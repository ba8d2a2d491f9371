"""Starting the demo, moving through it and leaving it. The step and the hidden application are in the address."""

import streamlit as st

from perfkit import settings
from perfkit.diagnostics.demo import BY_NAME, STEPS, Step, first_settings
from perfkit.engine.task import why_no_score
from perfkit.runs import Runs
from perfkit.settings import Settings
from perfkit.web.shell import address, state
from perfkit.web.widgets import choices, open_data, text

HIDDEN = "demo-app"  # in the address
EXAMPLE = "energy"
HIDDEN_IN_EXAMPLE = "graph"  # it has extreme counters, lacks one, and waits for memory, so every step bears on it


def current_step() -> Step | None:
    """None unless the demo is under way."""
    return BY_NAME.get(address.get(state.DEMO_STEP) or "") if state.view() else None


def introduction() -> None:
    st.title("Guided demo")
    text.lead(
        "A new code arrives at your centre. What can the codes that you have measured tell you about it, and where "
        "should it run? Every figure is worked out live, and a step that does not help says so."
    )
    view = state.view()
    with st.container(horizontal=True, vertical_alignment="center"):
        if st.button("Start the demo", type="primary"):
            _start_on_example()
        if view and view.runs and not why_no_score(view.runs):
            label = f"Give it on {text.code(view.name)}"
            st.button(label, on_click=_start, args=(view, state.settings_before_demo()))
        open_data.button()
    text.small("It starts on 14 imaginary codes, and needs no network. Open another table to give it on that.")
    half = len(STEPS) // 2
    for column, steps in zip(st.columns(2, border=True), (STEPS[:half], STEPS[half:]), strict=True):
        with column:
            for step in steps:
                text.body(f"{STEPS.index(step) + 1}. {step.title}")


def _start_on_example() -> None:
    before = state.settings_for_new_data()
    open_data.open_example(before, EXAMPLE)
    _start(state.load(address.get(settings.DATA) or "", before), before)
    choices.remember(HIDDEN, HIDDEN_IN_EXAMPLE)
    st.rerun()


def _start(view: state.View, before: Settings) -> None:
    assert view.runs
    state.open_view(view.dataset_id, first_settings(view.runs, view.settings))
    address.change({**state.entering_demo(STEPS[0].name, before), HIDDEN: None})


def header(step: Step, runs: Runs) -> str:
    """Draws the title and the buttons, and gives the hidden application."""
    place = STEPS.index(step)
    st.title(step.title)
    with st.container(horizontal=True, vertical_alignment="center"):
        st.button("← Back", on_click=_go_to, args=(place - 1,), disabled=place == 0)
        st.button("Next →", type="primary", on_click=_go_to, args=(place + 1,), disabled=step == STEPS[-1])
        text.small(f"Step {place + 1} of {len(STEPS)}", "simulated" if runs.simulated else None)
        if place:
            choices.select(
                HIDDEN,
                "The hidden code",
                runs.app_names,
                format_func=lambda app: f"Hidden: {app}",
                label_visibility="collapsed",
                width=250,
            )
        st.button("Leave the demo", type="tertiary", on_click=_leave)
    return choices.chosen(HIDDEN, runs.app_names)


def _go_to(place: int) -> None:
    if 0 <= place < len(STEPS):
        state.use(STEPS[place].model())
        choices.remember(state.DEMO_STEP, STEPS[place].name)


def _leave() -> None:
    view, _ = state.require()
    state.open_view(view.dataset_id, state.settings_before_demo())
    choices.remember(HIDDEN, None)
