"""The lists of saved items, and what can be done with each."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from datetime import datetime
from functools import partial
from pathlib import PurePosixPath
from urllib.parse import urlencode, urljoin

import streamlit as st

from perfkit.evaluation.verdict import TITLES
from perfkit.library import DatasetInfo, SavedAnalysis
from perfkit.library.bin import consequence, dependants
from perfkit.library.items import NOUNS, Kind, in_words
from perfkit.library.quota import size_in_words
from perfkit.library.rows import BIN_DAYS
from perfkit.server import resources
from perfkit.settings import Settings, link
from perfkit.ui.pages.library import bin_list, cards, reopened, saved_files
from perfkit.ui.pages.library.changes import Edited, changing, edit_form, fresh
from perfkit.ui.shell import address, navigation, state
from perfkit.ui.widgets import choices, parts, text
from perfkit.wording import count, percent

VERDICTS = {str(code): title for code, title in TITLES.items()}


def summary(files: Sequence[DatasetInfo], analyses: Sequence[SavedAnalysis]) -> str:
    if not files and not analyses:
        return "Nothing is saved yet. Save an analysis to come back to it, or to send a colleague a link to it."
    counts: Counter[Kind] = Counter(item.kind for item in files)
    counts["analysis"] = len(analyses)
    return f"The library holds {in_words(counts)}."


def search_box() -> str:
    hint = "Search names, owners and notes"
    return choices.words("library-search", "Search", placeholder=hint, label_visibility="collapsed", width=260)


def list_analyses(analyses: Sequence[SavedAnalysis], wanted: str) -> None:
    def words(item: SavedAnalysis) -> str:
        return f"{item.name} {item.owner} {item.notes} {item.dataset_name or ''}"

    _list(analyses, wanted, words, _analysis)


def list_files(files: Sequence[DatasetInfo], analyses: Sequence[SavedAnalysis], wanted: str) -> None:
    _list(files, wanted, lambda item: f"{item.name} {item.owner} {NOUNS[item.kind]}", partial(_file, analyses))


def _list(items: Sequence[Edited], wanted: str, words: Callable[[Edited], str], draw: Callable[[Edited], None]) -> None:
    found = [item for item in items if all(word in words(item).casefold() for word in wanted.casefold().split())]
    if not found:
        text.body(f"Nothing matches “{wanted}”." if items else "None saved yet.")
    cards.show(found, draw)


def _analysis(item: SavedAnalysis) -> None:
    scores = item.scores
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        with st.container():
            text.name(item.name, "simulated" if scores.simulated else None)
        if item.dataset_id:
            _open_runs(item.id, item.dataset_id, item.settings, "scores", analysis_id=item.id)
        if item.owner == resources.user():
            with st.popover("Edit", key=fresh(f"edit_{item.id}")):
                edit_form(f"form_{item.id}", item, _edit_analysis)
            _delete(item, "Its notes and scores go with it. The data set stays.")
    text.body(
        f"{VERDICTS.get(scores.verdict, scores.verdict)}: {percent(scores.error_pct)} off on a new application, "
        f"against {percent(scores.baseline_error_pct)} for a constant guess."
    )
    reopened.notes(item.notes)
    source = item.dataset_name or "Its data set has been deleted"
    text.small(f"{source} · target {scores.target} · {_saved_by(item.owner, item.saved)}")


def _edit_analysis(was: SavedAnalysis, name: str, notes: str) -> None:
    resources.store().edit_analysis(was.id, name, notes, resources.user(), was)


def _file(analyses: Sequence[SavedAnalysis], item: DatasetInfo) -> None:
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        with st.container():
            text.name(item.name, "simulated" if saved_files.is_simulated(item) else None)
        if item.kind == "runs":
            _open_runs(item.id, item.id, item.settings or Settings().to_json(), "overview")
        else:
            page, changes = saved_files.opening(item)
            _open_and_link(item.id, page, changes, {name: value for name, value in changes.items() if value})
        _download(item)
        if item.owner == resources.user():
            with st.popover("Rename", key=fresh(f"edit_{item.id}")):
                edit_form(f"form_{item.id}", item, _rename)
            _delete(item, f"Links to it stop working. {consequence(dependants(analyses, [item.id]))}")
    what = NOUNS[item.kind].capitalize()
    if item.shape:
        what = f"{count(item.shape.rows, 'run')} of {count(item.shape.apps, 'application')}"
    text.small(f"{what} · {size_in_words(item.size)} · {_saved_by(item.owner, item.saved or 0)}")


def _rename(was: DatasetInfo, name: str, _notes: str) -> None:
    resources.store().rename_dataset(was.id, name, resources.user(), was)


def _saved_by(owner: str, when: float) -> str:
    moment = datetime.fromtimestamp(when).astimezone()
    by = "" if owner == resources.LOCAL_USER else f"by {owner} "
    return f"saved {by}on {moment.day} {moment:%b %Y, %H:%M %Z}"


def _open_runs(item_id: str, dataset_id: str, settings_json: str, page: str, analysis_id: str | None = None) -> None:
    settings = Settings.from_json(settings_json, "A saved item")
    changes = state.opening(dataset_id, settings, analysis_id)
    _open_and_link(item_id, page, changes, link.to_query(settings, dataset_id, analysis_id))


def _open_and_link(item_id: str, page: str, changes: address.Changes, query: Mapping[str, object]) -> None:
    """`changes` open the item in this tab, and `query` in anybody's."""
    navigation.link_button(page, "Open", changes, key=f"open_{item_id}")
    base = urljoin(st.context.url or "", resources.path_prefix() or "/").rstrip("/")
    url = f"{base}/{navigation.page(page).url_path}?{urlencode(query, doseq=True)}"
    with st.popover("Link", key=f"link_{item_id}"), st.container(width=420):
        text.small("Anyone who can use this server sees the same view at this address.")
        st.code(url, language=None, wrap_lines=True)


def _download(item: DatasetInfo) -> None:
    store, user = resources.store(), resources.user()  # the click is served outside this session's thread
    names = store.file_names(item.id, user)
    file = PurePosixPath(names[0] if len(names) == 1 else "runs.zip")
    name = f"{file.stem}{file.suffix or '.txt'}"
    with st.container(width="content", key=f"download_{item.id}"):
        parts.download("Download", lambda: store.open(item.id, user).original().data, name, made_from=item.id)


def _delete(item: SavedAnalysis | DatasetInfo, what_follows: str) -> None:
    with st.popover("Delete", key=fresh(f"delete_{item.id}")), st.container(width=420):
        text.name(f"Delete {item.name}?")
        text.body(f"{what_follows} You can restore it from the bin for {BIN_DAYS} days.")
        if st.button("Yes, delete it", type="primary", key=f"confirm_{item.id}"):
            with changing() as done:
                bin_list.own_bin().put(item.id)
                _close(item)
                done(f"Moved {item.name} to the bin.")


def _close(item: SavedAnalysis | DatasetInfo) -> None:
    if address.get(link.DATA) == item.id:
        state.close_view()
    elif isinstance(item, DatasetInfo):
        address.change({name: None for name, values in address.current().items() if values == [item.id]})
