"""From one measured run, forecast the others, and pick where to run."""

from functools import partial

import streamlit as st

from perfkit.web.pages.forecast import application, one_case, scoring
from perfkit.web.widgets import choices, parts, sections

heading = st.container(horizontal=True, vertical_alignment="bottom")
heading.title("Forecast", width="stretch")
curves = scoring.open_curves()
score = scoring.score(curves) if curves else None
if score:
    with heading:
        wanted = one_case.goal_controls(score.curves.objectives)
    scoring.headline(score)
    chosen = application.choose_application(score)
    choices.lazy_tabs(
        "forecast-tab",
        {
            "One application": partial(application.show, score, chosen, wanted),
            "How good is it?": partial(scoring.errors, score),
            "What did picks save?": partial(scoring.picks, score, wanted),
            "Which runs to measure?": partial(scoring.runs_to_measure, score),
        },
    )
    sections.notes(score.notes)
parts.method(scoring.METHOD)
