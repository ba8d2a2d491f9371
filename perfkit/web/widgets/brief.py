"""The button that gives a result as one page for a manager."""

import secrets

import streamlit as st

from perfkit.results import Result
from perfkit.views.charts.files import why_no_images
from perfkit.views.report.brief import brief_of
from perfkit.web.widgets import parts, text


def button(title: str, result: Result, source: str) -> None:
    """Offer the brief of `result`, whose data `source` names. It is made when it is asked for."""
    token = secrets.token_hex(8)
    with st.popover("One-page brief"):
        text.small("The decision, a chart, a short table and how sure it is, on one A4 page.")
        if not why_no_images():
            parts.download("Brief as PDF", lambda: brief_of(title, result, source).pdf(), "brief.pdf", made_from=token)
        parts.download("Brief as HTML", lambda: brief_of(title, result, source).html(), "brief.html", made_from=token)
