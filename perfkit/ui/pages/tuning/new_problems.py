"""Picks for problems that were never measured."""

from functools import partial

import pandas as pd
import streamlit as st

from perfkit.arrays import Names
from perfkit.compute import Runner
from perfkit.errors import PerfkitError
from perfkit.intake import Source
from perfkit.tuning import Sweep, pick_new
from perfkit.tuning.from_table import new_problems
from perfkit.ui.pages.tuning import open_sweep
from perfkit.ui.pages.tuning.open_sweep import NEW_PROBLEMS, Choice, OpenSweep
from perfkit.ui.shell import address, uploads
from perfkit.ui.widgets import choices, jobs, parts, text, upload


def draw(opened: OpenSweep, current: Choice) -> None:
    sweep = opened.sweep
    with st.container():
        label = "Upload a table of new problems’ features, or type them below"
        upload.uploader(NEW_PROBLEMS, label, partial(_accept, sweep), several=False)
    try:
        problems, features = _problems(sweep)
        if features.empty:
            return
        key = (opened.key, current.selector, current.default, tuple(problems), features.to_csv())
        picked = jobs.result_of(key, _pick, sweep, problems, features, current, doing="Learning from every problem")
    except PerfkitError as problem:
        text.error(problem)
        return
    if picked is not None:
        parts.table(picked)
        parts.download_table("Download the new picks", picked, "new-picks")


def _accept(sweep: Sweep, files: list[Source]) -> None:
    upload_id = uploads.keep(files)
    new_problems(sweep, open_sweep.table(upload_id))  # raises if a feature is missing
    choices.remember(NEW_PROBLEMS, upload_id)


def _problems(sweep: Sweep) -> tuple[Names, pd.DataFrame]:
    if upload_id := address.get(NEW_PROBLEMS):
        st.button("Type problems instead", on_click=choices.remember, args=(NEW_PROBLEMS, None))
        return new_problems(sweep, open_sweep.table(upload_id))
    features = _typed(sweep)
    return pd.Series([f"problem {row + 1}" for row in range(len(features))]).to_numpy(object), features


def _typed(sweep: Sweep) -> pd.DataFrame:
    """Starts from a problem of the table, so that there is something to edit."""
    start = sweep.features.iloc[[len(sweep.features) // 2]].reset_index(drop=True)
    edited = st.data_editor(start, num_rows="dynamic", hide_index=True, key=f"tuning_typed_{sweep.key}")
    return edited.dropna(how="all").astype(start.dtypes).reset_index(drop=True)


def _pick(runner: Runner, sweep: Sweep, problems: Names, features: pd.DataFrame, current: Choice) -> pd.DataFrame:
    return pick_new(sweep, problems, features, current.selector, current.default, runner)
