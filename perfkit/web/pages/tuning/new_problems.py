"""Picks for problems that were never measured.

The address names where they are stored: an upload, what was typed, or the saved sweep that holds them.
"""

import json
from collections.abc import Mapping
from functools import partial
from typing import Any

import pandas as pd
import streamlit as st

from perfkit.decisions.tuning import Sweep, pick_new
from perfkit.decisions.tuning.reading import new_problems
from perfkit.engine.compute import Runner
from perfkit.errors import PerfkitError
from perfkit.tables.table import Source
from perfkit.web.pages.tuning import open_sweep
from perfkit.web.pages.tuning.open_sweep import NEW_PROBLEMS, OpenSweep, TuningOptions
from perfkit.web.server import resources
from perfkit.web.shell import address, uploads
from perfkit.web.widgets import choices, jobs, parts, text, upload
from perfkit.wording import listing

TYPED = "Typed problems"  # the name of their upload
SAVED = "new-problems"  # among a saved sweep's choices
MOST_ROWS = 2000  # that can be edited on the page, or saved with a sweep
_GRID, _NOT_KEPT = "tuning_grid", "tuning_not_kept"  # in the session's state


def name_column(sweep: Sweep) -> str:
    name = "problem"
    while name in sweep.features:
        name += " name"
    return name


def shaped(sweep: Sweep, frame: pd.DataFrame) -> pd.DataFrame:
    """The names, then each feature of the sweep. What `frame` lacks is missing."""
    frame = frame.reindex(columns=[name_column(sweep), *sweep.features]).reset_index(drop=True)
    for name in frame:
        if name in sweep.features and sweep.features[name].dtype.kind == "f":
            frame[name] = pd.to_numeric(frame[name], errors="coerce").astype(float)
        else:
            frame[name] = frame[name].astype("string")
    return frame


def load(sweep: Sweep, kept_id: str | None) -> pd.DataFrame:
    if not kept_id:
        return shaped(sweep, pd.DataFrame())
    info = resources.store().describe(kept_id, resources.user())
    if info.kind == "sweep":
        return _from_text(sweep, json.loads(info.settings or "{}").get(SAVED, ["{}"])[0])
    if info.name == TYPED:
        return _from_text(sweep, uploads.sources(kept_id)[0].data)
    names, features = new_problems(sweep, open_sweep.table(kept_id))
    return shaped(sweep, features.assign(**{name_column(sweep): names}))


def keep(problems: pd.DataFrame) -> str:
    """The id of a new upload that holds these problems."""
    return uploads.keep([Source("problems.json", as_text(problems).encode())], TYPED)


def as_text(problems: pd.DataFrame) -> str:
    """The problems as JSON. The CSV reader would take a last problem called "total" for a sum."""
    return json.dumps(problems.astype(object).where(problems.notna(), None).to_dict("list"))


def _from_text(sweep: Sweep, text: str | bytes) -> pd.DataFrame:
    try:
        return shaped(sweep, pd.DataFrame(json.loads(text)))
    except (ValueError, TypeError):
        raise PerfkitError("The typed problems are damaged.", "Clear them, and type or upload them again.") from None


def draw(opened: OpenSweep, current: TuningOptions) -> None:
    sweep, kept_id = opened.sweep, address.get(NEW_PROBLEMS)
    with st.container():
        label = "Upload a table of new problems’ features, or type them below"
        upload.uploader(NEW_PROBLEMS, label, partial(_accept, sweep), several=False)
    place = st.container()
    if kept_id:
        st.button("Clear the new problems", on_click=choices.remember, args=(NEW_PROBLEMS, None))
    with place:
        try:
            problems = load(sweep, kept_id)
            _grid(sweep, problems, kept_id)
            _picks(opened, current, problems)
        except PerfkitError as problem:
            text.error(problem)


def _accept(sweep: Sweep, files: list[Source]) -> None:
    upload_id = uploads.keep(files)
    load(sweep, upload_id)  # raises if a feature is missing
    choices.remember(NEW_PROBLEMS, upload_id)


def _grid(sweep: Sweep, problems: pd.DataFrame, kept_id: str | None) -> None:
    """Draw the editor. It keeps its first rows while the address follows its edits, or it would lose the cursor."""
    if len(problems) > MOST_ROWS:
        text.small(f"More than {MOST_ROWS:,} problems cannot be edited here, or saved with the sweep.")
        return
    showing, start = st.session_state.get(_GRID, (None, problems))
    if showing != (sweep.key, kept_id) or choices.draft_key(_GRID) not in st.session_state:
        choices.renew_draft(_GRID)
        start = problems
        st.session_state[_GRID] = ((sweep.key, kept_id), start)
        st.session_state.pop(_NOT_KEPT, None)
    key = choices.draft_key(_GRID)

    def keep_edits() -> None:
        try:
            new_id = keep(shaped(sweep, _edited(start, st.session_state[key])))
        except PerfkitError as problem:
            st.session_state[_NOT_KEPT] = problem
            return
        st.session_state.pop(_NOT_KEPT, None)
        st.session_state[_GRID] = ((sweep.key, new_id), start)
        choices.remember(NEW_PROBLEMS, new_id)

    st.data_editor(start, num_rows="dynamic", hide_index=True, key=key, on_change=keep_edits, placeholder="")
    if _NOT_KEPT in st.session_state:
        raise st.session_state[_NOT_KEPT]


def _edited(start: pd.DataFrame, edits: Mapping[str, Any]) -> pd.DataFrame:
    """The table after the grid's edits, since a callback gets only the changes."""
    rows = [
        {**row, **edits["edited_rows"].get(number, {})}
        for number, row in enumerate(start.to_dict("records"))
        if number not in edits["deleted_rows"]
    ]
    return pd.DataFrame([*rows, *edits["added_rows"]])


def _picks(opened: OpenSweep, current: TuningOptions, problems: pd.DataFrame) -> None:
    sweep = opened.sweep
    described = problems.dropna(how="all", subset=list(sweep.features))
    if bare := problems.drop(described.index)[name_column(sweep)].dropna().tolist():
        text.body(f"There is no pick for {listing(bare)}: give at least one feature.", "warning")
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


def _pick(runner: Runner, sweep: Sweep, problems: pd.DataFrame, current: TuningOptions) -> pd.DataFrame:
    by_row = pd.Series([f"problem {row + 1}" for row in problems.index], problems.index)
    names = problems[name_column(sweep)].fillna(by_row).to_numpy(object)
    features = problems[list(sweep.features)].reset_index(drop=True)
    features = features.astype(object).where(features.notna(), None).astype(sweep.features.dtypes)
    return pick_new(sweep, names, features, current.selector, current.default, runner)
