"""Data page: add runs as a new version, and compare two versions."""

from functools import partial

import numpy as np
import streamlit as st

from perfkit.charts.basic import dots
from perfkit.charts.runs import ERROR
from perfkit.charts.theme import BLUE, GREY, ORANGE
from perfkit.errors import PerfkitError
from perfkit.intake import Source, Table
from perfkit.runs import Runs
from perfkit.server import resources
from perfkit.settings import Settings
from perfkit.ui.shell import navigation, state
from perfkit.ui.widgets import choices, live, parts, text, upload
from perfkit.versions import add_runs, compare_versions, version_numbers
from perfkit.wording import count

TITLE = "Add runs"
JUST_ADDED = "just_added"  # the new version's id, and what happened on the way in
MOST_APPS = 30


def show(view: state.View, table: Table) -> None:
    dataset_id, added, notes = st.session_state.get(JUST_ADDED, (None, "", ()))
    if dataset_id == view.dataset_id:
        text.callout("The runs were added", added, *notes[:10], tone="good")
    versions, sizes = np.unique(version_numbers(table), return_counts=True)
    if len(versions) > 1:
        tally = [f"version {number} added {count(size, 'run')}" for number, size in zip(versions, sizes, strict=True)]
        text.small(f"{'; '.join(tally).capitalize()}.")
        if view.runs:
            _comparison(view, view.runs, versions.tolist())
    upload.uploader("more_runs", "More runs, in any form that perfkit reads", partial(_add, view, table))
    text.small("They make a new version with the same roles and settings. Links to this one go on showing this one.")
    _other_versions(view)


def _other_versions(view: state.View) -> None:
    """Someone who was sent a link has no other way to learn that there is a later version."""
    others = [one for one in resources.store().versions(view.dataset_id, resources.user()) if one.id != view.dataset_id]
    if others:
        text.small("Other versions, oldest first:")
    for other in others:
        settings = Settings.from_json(other.settings, "A saved item") if other.settings else view.settings
        navigation.link("data", text.code(other.name), state.opening(other.id, settings))


def _add(view: state.View, table: Table, sources: list[Source]) -> None:
    added = add_runs(table, view.settings, sources)
    name = f"{view.name.removesuffix(f', version {added.version - 1}')}, version {added.version}"
    dataset_id = resources.store().add_upload(name, [added.source], resources.user(), previous=view.dataset_id)
    st.session_state[JUST_ADDED] = (dataset_id, added.summary, added.notes)
    state.open_view(dataset_id, added.settings)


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
    parts.chart(dots(list(worst.index), series, ERROR, colours=(BLUE, ORANGE, GREY)))
    headings = {name: f"{title} (%)" for name, title in titles.items()}
    parts.table(result.errors.rename(columns=headings).rename_axis("application").reset_index())
