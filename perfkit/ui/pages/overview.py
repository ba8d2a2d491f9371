"""The parts of the Overview page."""

from functools import partial

import pandas as pd
import streamlit as st

from perfkit.analysis.diagnosis import diagnose
from perfkit.checks import CHECKS, Finding
from perfkit.compute import Runner
from perfkit.errors import PerfkitError
from perfkit.reporting import render
from perfkit.runs import Runs
from perfkit.server import resources
from perfkit.settings import Settings
from perfkit.ui.shell import navigation, state
from perfkit.ui.widgets import parts, text, upload

MOST_STEPS = 6
PROMISES = {
    "A verdict": "Each application is held out in turn and predicted from the others, and the error is tested "
    "against a constant guess.",
    "The reasons": "Five diagnostics of the model and six checks of the data, with toggles that score again as you "
    "flip them.",
    "What to measure next": "Which counters to collect, which runs to repeat, and whether more applications help.",
}


def welcome() -> None:
    st.title("Will your model predict an application it has never seen?")
    text.lead("Give perfkit your application runs with their hardware counters. Nothing leaves this server.")
    upload.uploader()
    st.space("small")
    for column, (title, words) in zip(st.columns(3, border=True), PROMISES.items(), strict=True):
        with column:
            text.name(title)
            text.body(words)
    st.page_link(navigation.page("demo"), label="New here? Take the ten-minute guided demo →")


def check_row(code: str, finding: Finding) -> None:
    with st.container(horizontal=True, horizontal_alignment="distribute", vertical_alignment="center", wrap=False):
        name = code.lower() if code.startswith("H") else "validity"
        st.page_link(navigation.page(name), label=f"{code} {CHECKS[code].title}")
        with st.container(width="content"):
            text.body("", finding.status)


def steps(ranked: pd.DataFrame, simulated: bool) -> None:
    text.numbered([(step["action"], step["why"]) for step in ranked.head(MOST_STEPS).to_dict("records")])
    if len(ranked) > MOST_STEPS:
        text.small(f"The download has all {len(ranked)}.")
    labelled = ranked.assign(data_origin="simulated") if simulated else ranked
    parts.download_table("Download the next steps", labelled, "next-steps")


def _report(runner: Runner, runs: Runs, settings: Settings) -> bytes:
    return render(runner, diagnose(runner, runs, settings.model), settings).encode()


def downloads(runs: Runs, settings: Settings) -> None:
    with st.container(horizontal=True):
        report = partial(_report, resources.runner(), runs, settings)
        parts.download("Download the report", report, "report.html", made_from=runs.table.sha256 + settings.to_json())
        parts.download("Export settings", settings.to_json().encode(), "settings.json")
        with st.popover("Import settings"):
            _import_settings()


def _import_settings() -> None:
    turn = st.session_state.setdefault("settings_turn", 0)
    file = st.file_uploader("A settings file that perfkit exported", type="json", key=f"settings_{turn}")
    if not file or not (view := state.view()):
        return
    try:
        settings = Settings.from_json(file.getvalue(), file.name)
        if problem := state.load(view.dataset_id, settings).problem:
            raise problem
    except PerfkitError as problem:
        text.error(problem)
    else:
        st.session_state["settings_turn"] += 1
        state.use(settings)
        st.rerun()
