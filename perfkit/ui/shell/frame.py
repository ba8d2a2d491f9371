"""What surrounds every page: navigation, the sidebar, and a clear message in place of any failure."""

from contextlib import suppress
from pathlib import Path

import streamlit as st

from perfkit.compute import Runner
from perfkit.errors import PerfkitError
from perfkit.evaluation.folds import why_no_score
from perfkit.evaluation.score import is_quick
from perfkit.ui.shell import navigation, sidebar, signin, state
from perfkit.ui.widgets import live, text, upload

HERE = Path(__file__).parent


def run(pages_folder: Path) -> None:
    page = navigation.current_page(pages_folder)
    st.set_page_config(f"{page.title} · perfkit", HERE / "icon.svg", layout="wide", initial_sidebar_state=320)
    st.logo(HERE / "logo.svg", icon_image=HERE / "icon.svg", size="large")
    st.html(HERE / "style.css")
    with st.sidebar:
        state.begin()
    sidebar.draw()
    signin.account()
    notices = st.container()  # always there, so that the page's own elements keep their places
    try:
        view = state.finish()
    except PerfkitError as problem:
        view = None
        with notices:
            text.error(problem)
    sidebar.describe(view)
    runs = view.runs if view and view.runs and not why_no_score(view.runs) else None
    # A quick score goes up first. A slow one must not hold up a page that does not need it.
    if view and runs and is_quick(Runner(), runs, view.settings.model):
        _score_for_sidebar()
    try:
        page.run()
    except state.NoData:
        _no_runs(view)
    except PerfkitError as problem:
        text.error(problem)
    if runs and sidebar.wants_score():
        _score_for_sidebar()


def _score_for_sidebar() -> None:
    # A page that needs the score reports the same failure itself.
    with st.sidebar, suppress(PerfkitError):
        live.score()


def _no_runs(view: state.View | None) -> None:
    if view and view.problem:
        text.error(view.problem)
        st.page_link(navigation.page("data"), label="Put it right on the Data page →")
        return
    text.lead("This page needs a table of runs.")
    with st.container(horizontal=True, vertical_alignment="center"):
        upload.example_button()
        st.page_link(navigation.page("overview"), label="or upload your own →")
