"""Data page: its opening sentence and its tabs."""

import hashlib
import re
from functools import partial

import numpy as np
import pandas as pd
import streamlit as st

from perfkit.decisions.changes import find_changes, sides_of
from perfkit.errors import PerfkitError
from perfkit.results import ERROR_AXIS
from perfkit.runs import Runs
from perfkit.runs.notes import left_out_table, run_notes, summary
from perfkit.runs.settings import Column
from perfkit.settings import Settings
from perfkit.storage.versions import Added, add_runs, compare_versions, version_numbers
from perfkit.tables.table import VERSION, OpenQuestion, Source, Table
from perfkit.views.charts.basic import dots
from perfkit.views.charts.theme import BLUE, GREY, ORANGE
from perfkit.web.pages import changes
from perfkit.web.pages.data import column_roles, files, formulas
from perfkit.web.server import resources
from perfkit.web.shell import navigation, state
from perfkit.web.widgets import choices, live, parts, text, upload
from perfkit.wording import count

TITLE = "Add runs"
JUST_ADDED = "just_added"  # the new version's id, and what happened on the way in
MOST_APPS = 30
ROLES, READING, LEFT_OUT = "Column roles", "Files and repairs", "Left out"
MOST_REPAIRS = 200
FIRST_ROWS = 100


def versions_tab(view: state.View, table: Table) -> None:
    """Draw the tab that adds runs as a new version, and compares two versions."""
    dataset_id, added, notes, tone = st.session_state.get(JUST_ADDED, (None, "", (), "good"))
    if dataset_id == view.dataset_id:
        text.callout("The runs were added", added, *notes[:10], tone=tone)
    versions, sizes = np.unique(version_numbers(table), return_counts=True)
    if len(versions) > 1:
        tally = [f"version {number} added {count(size, 'run')}" for number, size in zip(versions, sizes, strict=True)]
        text.small(f"{'; '.join(tally).capitalize()}.")
        _link_to_changes()
        if view.runs:
            _comparison(view, view.runs, versions.tolist())
    upload.uploader("more_runs", "More runs, in any form that perfkit reads", partial(_add, view, table))
    text.small("They make a new version with the same roles and settings. Links to this one go on showing this one.")
    _other_versions(view)


def _link_to_changes() -> None:
    """Say what the latest runs changed, where they repeat earlier ones."""
    try:
        runs = state.require_measured()[1]
        result = find_changes(runs, sides_of(runs, VERSION))
    except (PerfkitError, state.NoData):  # such as runs at new configurations only
        return
    text.body(result.sentence)
    afresh = dict.fromkeys([changes.UPLOAD, changes.BEFORE, changes.AFTER])
    navigation.link("changes", "See what changed →", {**afresh, changes.COLUMN: VERSION})


def _other_versions(view: state.View) -> None:
    """Someone who was sent a link has no other way to learn that there is a later version."""
    others = [one for one in resources.store().versions(view.dataset_id, resources.user()) if one.id != view.dataset_id]
    if others:
        text.small("Other versions, oldest first:")
    for other in others:
        if other.settings:
            settings = Settings.from_json(other.settings, "A saved item")
        else:
            settings = view.settings
        navigation.link("data", text.code(other.name), state.opening(other.id, settings))


def _add(view: state.View, table: Table, sources: list[Source]) -> None:
    added = add_runs(table, view.settings, sources)
    name = _version_name(view, added)
    dataset_id = resources.store().add_upload(name, [added.source], resources.user(), previous=view.dataset_id)
    st.session_state[JUST_ADDED] = (dataset_id, added.summary, added.notes, "warn" if added.unusable else "good")
    state.open_view(dataset_id, added.settings)


def _version_name(view: state.View, added: Added) -> str:
    """Such as "runs.csv, version 2". Other runs added to the same version make "version 2 (try 2)"."""
    base = re.sub(r", version \d+( \(try \d+\))?$", "", view.name)
    name = f"{base}, version {added.version}"
    versions = resources.store().versions(view.dataset_id, resources.user())
    earlier = {one.sha256: one.name for one in versions if one.previous == view.dataset_id}
    digest = hashlib.sha256(added.source.data).hexdigest()
    if digest in earlier:
        return earlier[digest]
    return f"{name} (try {len(earlier) + 1})" if earlier else name


def _comparison(view: state.View, runs: Runs, versions: list[int]) -> None:
    earlier, later = versions[-2:]
    if len(versions) > 2:
        with st.container(horizontal=True):
            later = choices.select("data-later", "Compare version", versions[1:], later)
            before = [number for number in versions if number < later]
            earlier = choices.select("data-earlier", "with version", before, before[-1])
    try:
        result = live.of_runs(compare_versions, view.settings.model, earlier, later, doing="Scoring both versions")
    except PerfkitError as problem:
        text.error(problem)
        return
    if result is None:
        return
    text.body(result.sentence, "simulated" if runs.simulated else None)
    titles = {"later": f"version {later}", "earlier": f"version {earlier}", "constant": "constant guess"}
    worst = result.errors.nlargest(MOST_APPS, "later")
    series = {title: worst[name] for name, title in titles.items()}
    parts.chart(dots(list(worst.index), series, ERROR_AXIS, colours=(BLUE, ORANGE, GREY)))
    headings = {name: f"{title} (%)" for name, title in titles.items()}
    parts.table(result.errors.rename(columns=headings).rename_axis("application").reset_index())


def headline(view: state.View) -> None:
    if isinstance(view.problem, OpenQuestion):
        files.ask_for_reading(view, view.problem)
    elif view.problem:
        text.error(view.problem)
    elif view.runs:
        text.lead(summary(view.runs))
        text.small(" ".join(run_notes(view.runs)))


def tabs(view: state.View, columns: tuple[Column, ...]) -> None:
    table, runs = view.table, view.runs
    if table:
        repairs = [*table.notes, *(f"Skipped {name}: {why}" for name, why in table.skipped)]
    else:
        repairs = []
    roles, reading, left_out, features, own, rows, more = choices.tabs(
        "data-tab",
        [ROLES, READING, LEFT_OUT, "Features", formulas.TITLE, "Table", TITLE],
        default=ROLES if table and len(table.readings) < 2 else READING,
        counts={READING: len(repairs), LEFT_OUT: len(runs.left_out) if runs else 0},
    )
    with reading:
        if table:
            text.bullets(repairs[:MOST_REPAIRS] or ["Nothing needed repair."])
        files.pattern(view)
        files.options(view)
    if table:
        with roles:
            column_roles.roles(table, columns, view.settings.data)
        with own:
            formulas.editor(view)
        with rows:
            parts.table(table.frame.head(FIRST_ROWS))
            parts.download_table("Download the whole table", table.frame, "runs")
        if more.open:  # it may score both versions
            with more:
                versions_tab(view, table)
    if runs:
        with left_out:
            _left_out(runs)
        with features:
            text.body(f"The model learns log10 of {runs.target.formula}, from these.")
            made_of = [(feature.name, feature.formula) for feature in runs.features]
            parts.table(pd.DataFrame(made_of, columns=["feature", "formula"]))


def _left_out(runs: Runs) -> None:
    if runs.left_out:
        parts.table(left_out_table(runs))
    else:
        text.body("Every row is in use.")
