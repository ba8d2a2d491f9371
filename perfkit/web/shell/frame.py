"""What surrounds every page: navigation, the sidebar, and a clear message in place of any failure."""

from pathlib import Path

import streamlit as st

from perfkit import settings
from perfkit.engine.task import why_no_score
from perfkit.errors import PerfkitError
from perfkit.views.charts.basic import bars
from perfkit.web.pages.library import reopened
from perfkit.web.shell import address, navigation, sidebar, signin, state
from perfkit.web.widgets import jobs, open_data, parts, resume, text

HERE = Path(__file__).parent
SCRIPTS = "".join(f"<script>{(HERE / name).read_text('utf-8')}</script>" for name in ("keyboard.js", "sync.js"))
LOADED_AHEAD = "loaded_ahead"


def run(pages_folder: Path) -> None:
    page = navigation.current_page(pages_folder)
    st.set_page_config(f"{page.title} · perfkit", HERE / "icon.svg", layout="wide", initial_sidebar_state=320)
    st.logo(HERE / "logo.svg", icon_image=HERE / "icon.svg", size="large")
    st.html(HERE / "style.css")
    hidden = st.container(key="page_scripts")
    hidden.html(SCRIPTS, unsafe_allow_javascript=True)
    try:
        _draw(page)
    except Exception:  # not `finally`: a run that gives way to another has not ended
        with hidden:
            resume.end_run()
        raise
    _load_ahead()
    with hidden:
        resume.end_run()


def _load_ahead() -> None:
    """In a tab's first run, draw a chart, a table and the usual controls where nobody sees them.

    The browser fetches its code for each when it first draws one. It can do that while the user is choosing a file.
    """
    if not st.context.url or st.session_state.get(LOADED_AHEAD):
        return
    st.session_state[LOADED_AHEAD] = True
    with st.container(key="load_ahead"):
        st.altair_chart(bars(["-"], [1.0], ""))
        st.dataframe({"-": [1]})
        st.multiselect("Unused", [])
        for control in st.slider, st.number_input, st.text_input:
            control("Unused")


def _draw(page: st.Page) -> None:
    state.open_startup_files()
    address.begin()
    parts.begin()
    navigation.menu()
    sidebar.draw()
    signin.account()
    notices = st.container()  # always there, so that the page's own elements keep their places
    with notices:
        open_data.hide_results_of_other_data()
        view = _view_or_error()
        if refused := state.refused_change():
            text.callout("Nothing was changed, as the data would no longer open", refused.cause, tone="bad")
        if address.get(state.DEMO_STEP) and navigation.current_name() != "demo":
            navigation.link("demo", "← Back to the guided demo")
        if view:
            reopened.old_upload(view, offer_rereading=navigation.current_name() in ("overview", "data"))
        if view and view.settings.data.why_not_held_out and _shows_errors():
            text.callout("The errors on this page are not held out", view.settings.data.why_not_held_out, tone="warn")
    jobs.begin(view)
    sidebar.describe(view)
    if view and navigation.uses_model():
        score = None
        if view.runs and not why_no_score(view.runs):
            score = sidebar.score()
        analysis_id = address.get(settings.ANALYSIS)
        if analysis_id and navigation.current_entry().announces_reopened:
            with notices:
                reopened.show(view, analysis_id, score)
    if view and view.unconfirmed_rows and navigation.current_name() != "library":
        return
    try:
        page.run()
    except state.NoData:
        _no_runs(view)
    except PerfkitError as problem:
        text.error(problem)


def _shows_errors() -> bool:
    """Whether the page scores models or forecasts on the open runs."""
    return navigation.uses_model() or navigation.current_name() == "forecast"


def _view_or_error() -> state.View | None:
    try:
        view = state.read_view()
    except PerfkitError as problem:
        text.error(problem)
        return None
    ignored = state.ignored_values()
    if ignored:
        text.callout("Part of this address was ignored", *(problem.cause for problem in ignored), tone="warn")
    return view


def _no_runs(view: state.View | None) -> None:
    if view and view.problem:
        text.error(view.problem)
        navigation.link("data", "Put it right on the Data page →")
        return
    text.lead("This page needs a table of runs.")
    with st.container(horizontal=True, vertical_alignment="center"):
        open_data.example_button()
        navigation.link("overview", "or upload your own →")
