"""The verdict, each check's status and what to do next."""

import streamlit as st

from perfkit.analysis.diagnosis import diagnose, verdict_of
from perfkit.checks import CHECKS
from perfkit.evaluation.folds import why_no_score
from perfkit.ui.pages import diagnostic, overview
from perfkit.ui.pages.data import files
from perfkit.ui.shell import state
from perfkit.ui.widgets import live, parts, text, upload

if state.view() is None:
    overview.welcome()
else:
    st.title("Overview")
    view, runs = state.require()
    top = st.container()
    left, right = st.columns([5, 3], gap="medium")
    overview.downloads(runs, view.settings)
    with st.expander("Open other data", expanded="refused" in st.session_state):
        upload.uploader()
        upload.back_button()

    # The quick parts first: the rest fills in.
    with right, st.container(border=True, gap=None):
        rows = {code: st.container() for code in CHECKS}
    with top:
        files.offer_fold(view)
    for code in sorted(CHECKS, key=lambda code: CHECKS[code].needs_score):
        with left if CHECKS[code].needs_score else rows[code]:
            finding = diagnostic.find(code)
        with rows[code]:
            overview.check_row(code, finding)
    with left:
        score = None if why_no_score(runs) else live.score()
    with top:
        parts.verdict(verdict_of(runs, score))
    with left:
        text.name("What to do next")
        with live.runner("Finding out whether more data would help") as runner:
            diagnosis = diagnose(runner, runs, view.settings.model)
        overview.steps(diagnosis.next_steps(), runs.simulated)
