"""What the Overview says of the open question: its verdict, the checks, the next steps and the downloads."""

from functools import partial

import pandas as pd
import streamlit as st

from perfkit.analysis.diagnosis import diagnose, verdict_of
from perfkit.checks import CHECKS, Case, run_check
from perfkit.compute import Runner
from perfkit.errors import PerfkitError
from perfkit.evaluation.folds import why_no_score
from perfkit.evaluation.score import Score
from perfkit.intake import Source
from perfkit.reporting import render
from perfkit.reporting.bundle import bundle_of
from perfkit.reporting.contents import gather
from perfkit.runs import Runs
from perfkit.settings import Settings
from perfkit.ui.shell import navigation, state
from perfkit.ui.widgets import changes, jobs, live, parts, text, upload

MOST_STEPS = 6


def verdict(runs: Runs) -> Score | None:
    """Gives the score, where there is one and it is ready."""
    if why_no_score(runs):
        parts.verdict(verdict_of(runs, None))
        return None
    score = live.score()
    if score:
        parts.verdict(verdict_of(runs, score))
    return score


def checks(view: state.View, runs: Runs, score: Score | None) -> None:
    waiting = score is None and not why_no_score(runs)
    for code, check in CHECKS.items():
        with st.container(horizontal=True, horizontal_alignment="distribute", vertical_alignment="center", wrap=False):
            navigation.link(check.page, f"{code} {check.title}")
            with st.container(width="content"):
                if check.needs_score and waiting:
                    text.body("", "waiting")
                else:
                    case = Case(runs, view.settings.model, score if check.needs_score else None)
                    text.body("", run_check(code, case).status)


def next_steps(view: state.View, runs: Runs, *, waiting: bool) -> None:
    text.name("What to do next")
    if waiting:
        text.small("The advice follows the scores.")
    elif diagnosis := live.of_runs(diagnose, view.settings.model, doing="Finding out whether more data would help"):
        _steps(diagnosis.next_steps(), runs.simulated)


def _steps(ranked: pd.DataFrame, simulated: bool) -> None:
    text.numbered([(step["action"], step["why"]) for step in ranked.head(MOST_STEPS).to_dict("records")])
    if len(ranked) > MOST_STEPS:
        text.small(f"The download has all {len(ranked)}.")
    labelled = ranked.assign(data_origin="simulated") if simulated else ranked
    parts.download_table("Download the next steps", labelled, "next-steps")


def _report(runner: Runner, runs: Runs, settings: Settings) -> bytes:
    return render(runner, diagnose(runner, runs, settings.model), settings).encode()


def _bundle(runner: Runner, runs: Runs, settings: Settings) -> bytes:
    diagnosing, gathering, comparing = runner.stages(3)
    return bundle_of(comparing, gather(gathering, diagnose(diagnosing, runs, settings.model), settings))


def downloads(view: state.View, runs: Runs) -> None:
    settings = view.settings
    with st.container(horizontal=True, vertical_alignment="bottom"):
        key = (view.runs_key, settings.model)
        try:
            if report := jobs.on_request("Make the report", key, _report, runs, settings, doing="Making the report"):
                parts.download("Download the report", report, "report.html")
            doing = "Comparing settings and drawing figures"
            if bundle := jobs.on_request("Make figures and tables", key, _bundle, runs, settings, doing=doing):
                parts.download("Download figures and tables", bundle, "bundle.zip")
        except PerfkitError as problem:
            text.error(problem)
        parts.download("Export settings", settings.to_json().encode(), "settings.json")
        with st.popover("Import settings"):
            label = "A settings file that perfkit exported"
            upload.uploader("settings", label, partial(_import_settings, view), several=False, extension="json")


def _import_settings(view: state.View, files: list[Source]) -> None:
    changes.import_settings(view.dataset_id, files[0])
