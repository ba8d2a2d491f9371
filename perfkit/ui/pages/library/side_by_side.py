"""Two saved analyses side by side."""

from collections.abc import Sequence

import streamlit as st

from perfkit.charts.basic import dots
from perfkit.charts.runs import ERROR
from perfkit.charts.theme import BLUE, ORANGE
from perfkit.library import SavedAnalysis
from perfkit.library.scores import compare
from perfkit.ui.widgets import choices, parts, text

MOST_APPS = 30


def draw(analyses: Sequence[SavedAnalysis]) -> None:
    if len(analyses) < 2:
        text.body("Comparing takes two saved analyses. Change a setting in the sidebar, and save again.")
        return
    # The widget tells options apart by their labels, and names need not be unique.
    labels: dict[str, str] = {}
    for item in reversed(analyses):
        label = item.name
        while label in labels.values():
            label += " (again)"
        labels[item.id] = label
    by_id = {item.id: item for item in analyses}
    ids = list(by_id)
    left, right = st.columns(2)
    with left:
        a = by_id[choices.select("library-a", "Analysis A", ids, ids[1], format_func=labels.get)]
    with right:
        b = by_id[choices.select("library-b", "Analysis B", ids, format_func=labels.get)]

    result = compare(a, b)
    simulated = a.scores.simulated or b.scores.simulated
    text.body(result.sentence, "simulated" if simulated else None)
    errors = result.errors
    worst = errors.loc[errors.max(axis=1).nlargest(MOST_APPS).index]
    chart = dots(
        list(worst.index), {f"A: {a.name}": worst["A"], f"B: {b.name}": worst["B"]}, ERROR, colours=(ORANGE, BLUE)
    )
    title = f"The {MOST_APPS} hardest of {len(errors):,} applications" if len(errors) > MOST_APPS else None
    parts.chart(chart, title, simulated=simulated)
    left, right = st.columns(2)
    with left:
        text.name("Settings that differ" if len(result.differences) else "The settings are the same")
        if len(result.differences):
            parts.table(result.differences)
    with right:
        text.name("Error per application")
        parts.table(errors.add_suffix(" (%)").rename_axis("Application").reset_index())
