"""The Library page's lists: saved items, the bin, and two analyses side by side."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from datetime import datetime
from functools import partial
from pathlib import PurePosixPath
from typing import TypeVar
from urllib.parse import urlencode, urljoin

import streamlit as st

from perfkit import settings as link
from perfkit.engine.verdict import TITLES
from perfkit.errors import PerfkitError
from perfkit.results import ERROR_AXIS
from perfkit.settings import Settings
from perfkit.storage import DatasetInfo, Item, SavedAnalysis
from perfkit.storage.admin import day
from perfkit.storage.bin import Bin, consequence, dependants
from perfkit.storage.items import BIN_DAYS, LOCAL_USER, NOUNS, UPLOAD_DAYS, Kind, in_words
from perfkit.storage.quota import size_in_words
from perfkit.storage.scores import compare
from perfkit.tables.columns import plain
from perfkit.views.charts.basic import dots
from perfkit.views.charts.theme import BLUE, ORANGE
from perfkit.web.pages.library import reopened, saved_files
from perfkit.web.pages.library.saving import Edited, changing, edit_form, fresh
from perfkit.web.server import resources
from perfkit.web.shell import address, navigation, state
from perfkit.web.widgets import choices, parts, text
from perfkit.wording import count, percent

PER_PAGE = 10

Listed = TypeVar("Listed", SavedAnalysis, DatasetInfo, Item)


def show_cards(items: Sequence[Listed], draw: Callable[[Listed], None], parameter: str = "library-shown") -> None:
    shown = choices.chosen(parameter, range(PER_PAGE, len(items) + PER_PAGE + 1, PER_PAGE))
    for item in items[:shown]:
        with st.container(border=True, key=f"item_{item.id}", gap="xsmall"):
            try:
                draw(item)
            except PerfkitError as problem:  # one unreadable item must not hide the others
                text.error(problem)
    if len(items) > shown:
        label = f"Show more ({len(items) - shown:,} left)"
        st.button(label, on_click=choices.remember, args=(parameter, shown + PER_PAGE))


# The user's bin, and the space that they use.


def own_bin() -> Bin:
    return Bin(resources.store().folder, resources.user())


def show_bin() -> None:
    usage, mine = resources.store().usage(resources.user()), own_bin()
    with st.container(horizontal=True, vertical_alignment="center"):
        text.body(
            f"You use {size_in_words(usage.used)} of your {size_in_words(usage.quota)}: "
            f"{size_in_words(usage.saved)} saved, {size_in_words(usage.bin)} in the bin and "
            f"{size_in_words(usage.uploads)} in unsaved uploads."
        )
        if usage.uploads:
            _discard_uploads(mine)
    items = mine.items()
    if not items:
        text.body(f"Your bin is empty. It keeps what you delete for {BIN_DAYS} days.")
    cards(mine, items, "library-shown")


def cards(where: Bin, items: Sequence[Item], parameter: str) -> None:
    show_cards(items, partial(_card, where), parameter)


def _card(where: Bin, item: Item) -> None:
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        with st.container():
            text.name(item.name)
        if st.button("Restore", key=f"restore_{item.id}"):
            with changing() as done:
                where.restore(item.id)
                done(f"Restored {item.name}.")
        with st.popover("Delete for good", key=fresh(f"erase_{item.id}")), st.container(width=420):
            text.body("This cannot be undone.")
            if item.kind == "runs":
                text.small("Its unsaved later versions go too. A saved one stays, with its copy of these runs.")
            if st.button("Yes, delete it for good", type="primary", key=f"confirm_erase_{item.id}"):
                with changing() as done:
                    where.erase(item.id)
                    resources.forget_erased()
                    done(f"Deleted {item.name} for good.")
    text.small(f"{NOUNS[item.kind].capitalize()} · kept until {day((item.deleted or 0) + BIN_DAYS * 86400)}")


def _discard_uploads(mine: Bin) -> None:
    with st.popover("Discard unsaved uploads", key=fresh("discard")), st.container(width=420):
        text.body("All go for good, except those that are open in this tab. Your own copies are not touched.")
        if st.button("Yes, discard them", type="primary"):
            with changing() as done:
                mine.discard_uploads(keep=[value for values in address.current().values() for value in values])
                done("Discarded your other unsaved uploads.")


# The lists of saved items, and what can be done with each.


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
    show_cards(found, draw)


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
    scored_on, about = "", "Its data set has been deleted for good"
    if scores.per_app:
        scored_on = f" on {Settings.from_json(item.settings, 'A saved item').data.scored_on}"
        about = f"{item.dataset_name or 'Its data set has been deleted'} · target {plain.in_words(scores.target)}"
    text.body(
        f"{VERDICTS.get(scores.verdict, scores.verdict)}: {percent(scores.error_pct)} off{scored_on}, "
        f"against {percent(scores.baseline_error_pct)} for a constant guess."
    )
    reopened.notes(item.notes)
    text.small(f"{about} · {_saved_by(item)}")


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
    text.small(f"{what} · {size_in_words(item.size)} · {_saved_by(item)}")


def _rename(was: DatasetInfo, name: str, _notes: str) -> None:
    resources.store().rename_dataset(was.id, name, resources.user(), was)


def _saved_by(item: SavedAnalysis | DatasetInfo) -> str:
    moment, author = datetime.fromtimestamp(item.saved or 0).astimezone(), item.transferred_from or item.owner
    by = "" if author == LOCAL_USER else f"by {author} "
    since = f" · now owned by {item.owner}" if item.transferred_from else ""
    return f"saved {by}on {moment.day} {moment:%b %Y, %H:%M %Z}{since}"


def _open_runs(item_id: str, dataset_id: str, settings_json: str, page: str, analysis_id: str | None = None) -> None:
    settings = Settings.from_json(settings_json, "A saved item")
    changes = state.opening_other(dataset_id, settings, analysis_id)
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
    name = PurePosixPath(names[0]).name if len(names) == 1 else "runs.zip"
    with st.container(width="content", key=f"download_{item.id}"):
        parts.download("Download", lambda: store.open(item.id, user).original().data, name, made_from=item.id)


def _delete(item: SavedAnalysis | DatasetInfo, what_follows: str) -> None:
    with st.popover("Delete", key=fresh(f"delete_{item.id}")), st.container(width=420):
        text.name(f"Delete {item.name}?")
        text.body(f"{what_follows} You can restore it from the bin for {BIN_DAYS} days.")
        if st.button("Yes, delete it", type="primary", key=f"confirm_{item.id}"):
            with changing() as done:
                own_bin().put(item.id)
                _close(item)
                done(f"Moved {item.name} to the bin.")


def _close(item: SavedAnalysis | DatasetInfo) -> None:
    if address.get(link.DATA) == item.id:
        state.close_view()
    elif isinstance(item, DatasetInfo):
        address.change({name: None for name, values in address.current().items() if values == [item.id]})


# Two saved analyses side by side.


MOST_APPS = 30


def draw_side_by_side(analyses: Sequence[SavedAnalysis]) -> None:
    if len(analyses) < 2:
        text.body("Comparing takes two saved analyses. Change a setting in the sidebar, and save again.")
        return
    # The widget tells options apart by their labels, and names need not be unique.
    labels: dict[str, str] = {}
    for item in reversed(analyses):
        label = item.name
        while label in labels.values():
            label += " (again)"
        labels[item.id] = label
    by_id = {item.id: item for item in analyses}
    ids = list(by_id)
    left, right = st.columns(2)
    with left:
        a = by_id[choices.select("library-a", "Analysis A", ids, ids[1], format_func=labels.get)]
    with right:
        b = by_id[choices.select("library-b", "Analysis B", ids, format_func=labels.get)]

    result = compare(a, b)
    simulated = a.scores.simulated or b.scores.simulated
    text.body(result.sentence, "simulated" if simulated else None)
    errors = result.errors
    worst = errors.loc[errors.max(axis=1).nlargest(MOST_APPS).index]
    chart = dots(
        list(worst.index), {f"A: {a.name}": worst["A"], f"B: {b.name}": worst["B"]}, ERROR_AXIS, colours=(ORANGE, BLUE)
    )
    title = f"The {MOST_APPS} hardest of {len(errors):,} applications" if len(errors) > MOST_APPS else None
    parts.chart(chart, title, simulated=simulated)
    left, right = st.columns(2)
    with left:
        text.name("Settings that differ" if len(result.differences) else "The settings are the same")
        if len(result.differences):
            parts.table(result.differences)
    with right:
        text.name("Error per application")
        parts.table(errors.add_suffix(" (%)").rename_axis("Application").reset_index())


ANALYSES, DATASETS, FILES, COMPARE, BIN = "Analyses", "Data sets", "Sweeps and models", "Compare two", "Bin"
METHOD = f"""
An upload is private until you save it, and is deleted after {UPLOAD_DAYS} days without use. Everyone who can use this
server can open and download what is saved; only its owner or an admin can delete it. It then waits in the owner's
bin for {BIN_DAYS} days.

A **data set** is the original files with their column roles. An **analysis** adds the model's settings, your notes,
and the scores as they stood when you saved it. Opening one scores it afresh. **Sweeps**, **model files** and
**forecasters** are saved from the Tuning, Predict and Forecast pages.

Two analyses of the same runs and target are compared with a sign-flip test on their errors per application.
"""


def draw(datasets: Sequence[DatasetInfo], analyses: Sequence[SavedAnalysis], files: Sequence[DatasetInfo]) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        first = FILES if files and not analyses and not datasets else ANALYSES
        section = choices.segments("library-section", "Show", [ANALYSES, DATASETS, FILES, COMPARE, BIN], first)
        st.space("stretch")
        wanted = "" if section in (COMPARE, BIN) else search_box()
    if section == ANALYSES:
        list_analyses(analyses, wanted)
    elif section == DATASETS:
        list_files(datasets, analyses, wanted)
    elif section == FILES:
        list_files(files, analyses, wanted)
    elif section == COMPARE:
        draw_side_by_side([item for item in analyses if item.scores.per_app])
    else:
        show_bin()
