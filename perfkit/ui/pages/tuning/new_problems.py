"""Picks for problems that were never measured."""

from collections.abc import Mapping
from functools import partial
from typing import Any

import pandas as pd
import streamlit as st

from perfkit.compute import Runner
from perfkit.errors import PerfkitError
from perfkit.intake import Source
from perfkit.tuning import Sweep, pick_new
from perfkit.ui.pages.tuning import kept_problems
from perfkit.ui.pages.tuning.open_sweep import NEW_PROBLEMS, Choice, OpenSweep
from perfkit.ui.shell import address, uploads
from perfkit.ui.widgets import choices, drafts, jobs, parts, text, upload
from perfkit.wording import listing

_GRID, _NOT_KEPT = "tuning_grid", "tuning_not_kept"


def draw(opened: OpenSweep, current: Choice) -> None:
    sweep, kept_id = opened.sweep, address.get(NEW_PROBLEMS)
    with st.container():
        label = "Upload a table of new problems’ features, or type them below"
        upload.uploader(NEW_PROBLEMS, label, partial(_accept, sweep), several=False)
    place = st.container()
    if kept_id:
        st.button("Clear the new problems", on_click=choices.remember, args=(NEW_PROBLEMS, None))
    with place:
        try:
            problems = kept_problems.load(sweep, kept_id)
            _grid(sweep, problems, kept_id)
            _picks(opened, current, problems)
        except PerfkitError as problem:
            text.error(problem)


def _accept(sweep: Sweep, files: list[Source]) -> None:
    upload_id = uploads.keep(files)
    kept_problems.load(sweep, upload_id)  # raises if a feature is missing
    choices.remember(NEW_PROBLEMS, upload_id)


def _grid(sweep: Sweep, problems: pd.DataFrame, kept_id: str | None) -> None:
    """It keeps its first rows while the address follows its edits, as new rows would take the cursor away."""
    if len(problems) > kept_problems.MOST_ROWS:
        text.small(f"More than {kept_problems.MOST_ROWS:,} problems cannot be edited here, or saved with the sweep.")
        return
    showing, start = st.session_state.get(_GRID, (None, problems))
    if showing != (sweep.key, kept_id) or drafts.widget_key(_GRID) not in st.session_state:
        drafts.renew(_GRID)
        start = problems
        st.session_state[_GRID] = ((sweep.key, kept_id), start)
        st.session_state.pop(_NOT_KEPT, None)
    key = drafts.widget_key(_GRID)

    def keep() -> None:
        try:
            new_id = kept_problems.keep(kept_problems.shaped(sweep, _edited(start, st.session_state[key])))
        except PerfkitError as problem:
            st.session_state[_NOT_KEPT] = problem
            return
        st.session_state.pop(_NOT_KEPT, None)
        st.session_state[_GRID] = ((sweep.key, new_id), start)
        choices.remember(NEW_PROBLEMS, new_id)

    st.data_editor(start, num_rows="dynamic", hide_index=True, key=key, on_change=keep, placeholder="")
    if _NOT_KEPT in st.session_state:
        raise st.session_state[_NOT_KEPT]


def _edited(start: pd.DataFrame, edits: Mapping[str, Any]) -> pd.DataFrame:
    """A callback gets only the changes, and not the table that they make."""
    rows = [
        {**row, **edits["edited_rows"].get(number, {})}
        for number, row in enumerate(start.to_dict("records"))
        if number not in edits["deleted_rows"]
    ]
    return pd.DataFrame([*rows, *edits["added_rows"]])


def _picks(opened: OpenSweep, current: Choice, problems: pd.DataFrame) -> None:
    sweep = opened.sweep
    described = problems.dropna(how="all", subset=list(sweep.features))
    if described.empty:
        text.small(f"Add a row for each problem. {_example(sweep)}")
        return
    key = (opened.key, current.selector, current.default, described.to_csv())
    picked = jobs.result_of(key, _pick, sweep, described, current, doing="Learning from every problem")
    if picked is not None:
        parts.table(picked)
        parts.download_table("Download the new picks", picked, "new-picks")


def _example(sweep: Sweep) -> str:
    row = len(sweep.problems) // 2
    known = sweep.features.iloc[row].dropna()
    values = [f"{name} {value:.8g}" if isinstance(value, float) else f"{name} {value}" for name, value in known.items()]
    return f"In the sweep, {sweep.problems[row]} has {listing(values)}." if values else ""


def _pick(runner: Runner, sweep: Sweep, problems: pd.DataFrame, current: Choice) -> pd.DataFrame:
    by_row = pd.Series([f"problem {row + 1}" for row in problems.index], problems.index)
    names = problems[kept_problems.name_column(sweep)].fillna(by_row).to_numpy(object)
    features = problems[list(sweep.features)].reset_index(drop=True)
    features = features.astype(object).where(features.notna(), None).astype(sweep.features.dtypes)
    return pick_new(sweep, names, features, current.selector, current.default, runner)
