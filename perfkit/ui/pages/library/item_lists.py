"""The lists of saved analyses and data sets, and what can be done with each."""

from collections.abc import Callable, Sequence
from datetime import datetime
from functools import partial
from pathlib import PurePosixPath
from typing import TypeVar
from urllib.parse import urlencode, urljoin

import streamlit as st

from perfkit.evaluation.verdict import TITLES
from perfkit.library import DatasetInfo, SavedAnalysis
from perfkit.library.rows import MAX_NAME, MAX_NOTES
from perfkit.server import resources
from perfkit.settings import Settings, link
from perfkit.ui.pages.library import reopened
from perfkit.ui.pages.library.saving import changing, fresh
from perfkit.ui.shell import address, navigation, state
from perfkit.ui.widgets import choices, parts, text
from perfkit.wording import count, percent

PER_PAGE = 10
VERDICTS = {str(code): title for code, title in TITLES.items()}

Item = TypeVar("Item", SavedAnalysis, DatasetInfo)


def summary(datasets: Sequence[DatasetInfo], analyses: Sequence[SavedAnalysis]) -> str:
    if not datasets and not analyses:
        return "Nothing is saved yet. Save an analysis to come back to it, or to send a colleague a link to it."
    noun = "analysis" if len(analyses) == 1 else "analyses"
    return f"The library holds {len(analyses):,} {noun} and {count(len(datasets), 'data set')}."


def search_box() -> str:
    hint = "Search names, owners and notes"
    return choices.words("library-search", "Search", placeholder=hint, label_visibility="collapsed", width=300)


def list_analyses(analyses: Sequence[SavedAnalysis], wanted: str) -> None:
    def words(item: SavedAnalysis) -> str:
        return f"{item.name} {item.owner} {item.notes} {item.dataset_name or ''}"

    _list(analyses, wanted, words, _analysis)


def list_datasets(datasets: Sequence[DatasetInfo], wanted: str) -> None:
    _list(datasets, wanted, lambda item: f"{item.name} {item.owner}", _dataset)


def _list(items: Sequence[Item], wanted: str, words: Callable[[Item], str], draw: Callable[[Item], None]) -> None:
    found = [item for item in items if all(word in words(item).casefold() for word in wanted.casefold().split())]
    if not found:
        text.body(f"Nothing matches “{wanted}”." if items else "None saved yet.")
    shown = choices.chosen("library-shown", range(PER_PAGE, len(items) + PER_PAGE + 1, PER_PAGE))
    for item in found[:shown]:
        with st.container(border=True, key=f"item_{item.id}", gap="xsmall"):
            draw(item)
    if len(found) > shown:
        label = f"Show more ({len(found) - shown:,} left)"
        st.button(label, on_click=choices.remember, args=("library-shown", shown + PER_PAGE))


def _analysis(item: SavedAnalysis) -> None:
    store, user, scores = resources.store(), resources.user(), item.scores
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        with st.container():
            text.name(item.name, "simulated" if scores.simulated else None)
        if item.dataset_id:
            _open_and_link(item.id, item.dataset_id, item.settings, "scores", analysis_id=item.id)
        if item.owner == user:
            with st.popover("Edit", key=fresh(f"edit_{item.id}")):
                with st.form(fresh(f"form_{item.id}"), border=False, width=420):
                    name = st.text_input("Name", item.name, MAX_NAME)
                    notes = st.text_area("Notes", item.notes, max_chars=MAX_NOTES)
                    submitted = st.form_submit_button("Save", type="primary")
                if submitted:
                    with changing(f"Saved {name}."):
                        store.edit_analysis(item.id, name, notes, user)
            _delete(
                item,
                "Its notes and scores go with it. The data set stays.",
                partial(store.delete_analysis, item.id, user),
            )
    text.body(
        f"{VERDICTS.get(scores.verdict, scores.verdict)}: {percent(scores.error_pct)} off on a new application, "
        f"against {percent(scores.baseline_error_pct)} for a constant guess."
    )
    reopened.notes(item.notes)
    source = item.dataset_name or "Its data set has been deleted"
    text.small(f"{source} · target {scores.target} · {_saved_by(item.owner, item.saved)}")


def _dataset(item: DatasetInfo) -> None:
    store, user = resources.store(), resources.user()
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        with st.container():
            text.name(item.name, "simulated" if item.shape and item.shape.simulated else None)
        _open_and_link(item.id, item.id, item.settings or Settings().to_json(), "overview")
        _download(item)
        if item.owner == user:
            with st.popover("Rename", key=fresh(f"edit_{item.id}")):
                with st.form(fresh(f"form_{item.id}"), border=False, width=420):
                    name = st.text_input("Name", item.name, MAX_NAME)
                    submitted = st.form_submit_button("Save", type="primary")
                if submitted:
                    with changing(f"Renamed to {name}."):
                        store.rename_dataset(item.id, name, user)
            consequence = "Links to it stop working. Its analyses keep their notes and scores, but cannot be opened."
            _delete(item, consequence, partial(_delete_dataset, item.id))
    shape = [f"{count(item.shape.rows, 'run')} of {count(item.shape.apps, 'application')}"] if item.shape else []
    size = f"{item.size / 1e6:,.1f} MB" if item.size >= 1e6 else f"{max(1, item.size / 1e3):.0f} kB"
    text.small(" · ".join([*shape, size, _saved_by(item.owner, item.saved or 0)]))


def _saved_by(owner: str, when: float) -> str:
    moment = datetime.fromtimestamp(when).astimezone()
    by = "" if owner == resources.LOCAL_USER else f"by {owner} "
    return f"saved {by}on {moment.day} {moment:%b %Y, %H:%M %Z}"


def _open_and_link(
    item_id: str, dataset_id: str, settings_json: str, page: str, analysis_id: str | None = None
) -> None:
    settings = Settings.from_json(settings_json, "A saved item")
    navigation.link_button(page, "Open", state.opening(dataset_id, settings, analysis_id), key=f"open_{item_id}")
    base = urljoin(st.context.url or "", resources.path_prefix() or "/").rstrip("/")
    query = urlencode(link.to_query(settings, dataset_id, analysis_id))
    with st.popover("Link", key=f"link_{item_id}"), st.container(width=420):
        text.small("Anyone who can use this server sees the same view at this address.")
        st.code(f"{base}/{navigation.page(page).url_path}?{query}", language=None, wrap_lines=True)


def _download(item: DatasetInfo) -> None:
    store, user = resources.store(), resources.user()  # the click is served outside this session's thread
    names = store.file_names(item.id, user)
    file = PurePosixPath(names[0] if len(names) == 1 else "runs.zip")
    name = f"{file.stem}{file.suffix or '.txt'}"
    with st.container(width="content", key=f"download_{item.id}"):
        parts.download("Download", lambda: store.open(item.id, user).original().data, name, made_from=item.id)


def _delete(item: SavedAnalysis | DatasetInfo, consequence: str, delete: Callable[[], None]) -> None:
    with st.popover("Delete", key=fresh(f"delete_{item.id}")), st.container(width=420):
        text.name(f"Delete {item.name}?")
        text.body(f"{consequence}")
        if st.button("Yes, delete it", type="primary", key=f"confirm_{item.id}"):
            with changing(f"Deleted {item.name}."):
                delete()


def _delete_dataset(dataset_id: str) -> None:
    resources.store().delete_dataset(dataset_id, resources.user())
    if address.get(link.DATA) == dataset_id:
        state.close_view()
