"""The card that says what perfkit understood of a table, and the questions that it asks where it found no answer."""

from dataclasses import replace

import streamlit as st

from perfkit.diagnostics.understanding import SummaryLine, time_unit, understanding
from perfkit.glossary import target_choice
from perfkit.runs import Role, Runs
from perfkit.runs.roles import RoleQuestion
from perfkit.runs.settings import TIME_UNITS
from perfkit.runs.targets import available_targets
from perfkit.web.pages.data import column_roles
from perfkit.web.shell import navigation, state
from perfkit.web.widgets import parts, text
from perfkit.web.widgets.controls import follows

MOST_CHANGED = 8  # columns that get a select box; the Data page has them all
PREVIEW_ROWS = 5


def understood(runs: Runs) -> None:
    """Folded away for the simulated examples, which hold no surprises."""
    lines = understanding(runs)
    doubts = sum(part.doubtful for part in lines)
    title = "What perfkit understood" + (f": {doubts} to check" if doubts else "")
    with st.expander(title, expanded=bool(doubts) or not runs.simulated), st.container(key="card", gap="xxsmall"):
        for number, part in enumerate(lines):
            _line(f"card_{'doubt' if part.doubtful else 'line'}_{number}", part, runs)


def _line(key: str, part: SummaryLine, runs: Runs) -> None:
    with st.container(key=key, horizontal=True, vertical_alignment="center", gap="xsmall"):
        text.labelled(part.title, part.words)
        for remedy in part.remedies:
            st.button(remedy.label, f"{key} {remedy.label}", on_click=state.use, args=(remedy.change,))
        if part.topic == "runs":
            navigation.link("validity", "Details")
        else:
            with st.popover("Change", type="tertiary", key=f"{key}_change"):
                _controls(key, part, runs)


def _controls(key: str, part: SummaryLine, runs: Runs) -> None:
    settings, columns = runs.settings, runs.data.columns
    if part.topic == "application":
        column_roles.column_for(Role.APPLICATION, columns, settings)
    elif part.topic == "time":
        numbers = tuple(column for column in columns if column.name in runs.data.numbers)
        column_roles.column_for(Role.WALL_TIME, numbers, settings)
        unit = follows("time_unit", time_unit(runs), lambda chosen: replace(settings, time_unit=chosen))
        st.selectbox("Its unit", list(TIME_UNITS), format_func=TIME_UNITS.__getitem__, **unit)
    elif part.topic == "target":
        targets = list(dict.fromkeys([*available_targets(runs.data), runs.target.name]))
        kept = follows("target", runs.target.name, lambda name: replace(settings, target=name))
        st.selectbox("Target", targets, format_func=target_choice, **kept)
        navigation.link("data", "The peak clock is on the Data page →")
    else:
        for name in part.columns[:MOST_CHANGED]:
            _role(key, name, runs)
        navigation.link("data", "All columns and rows are on the Data page →")


def _role(key: str, name: str, runs: Runs) -> None:
    for column in runs.data.columns:
        if column.name == name:
            chosen = follows(f"{key} {name}", column.role, lambda role: runs.settings.with_roles({name: role}))
            st.selectbox(text.code(name), list(Role), format_func=column_roles.ROLES.__getitem__, **chosen)


def ask(view: state.View, question: RoleQuestion) -> None:
    assert view.table is not None
    text.lead(question.words)
    text.small(f"perfkit read {len(view.table.frame):,} rows from {view.name}, but cannot tell that from the headers.")
    settings = view.settings.data
    with st.container(border=True, key="card", gap="xxsmall"):
        for number, (name, preview) in enumerate(question.likeliest.items()):
            with st.container(key=f"card_line_{number}", horizontal=True, vertical_alignment="center"):
                text.labelled(name, preview)
                change = settings.with_roles({name: question.role})
                st.button(f"Use {text.code(name)}", f"answer {number}", on_click=state.use, args=(change,))
    navigation.link("data", "None of these? Choose any column, or another target, on the Data page →")
    parts.table(view.table.frame.head(PREVIEW_ROWS))
