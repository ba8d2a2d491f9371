"""Data page: how the files become one table."""

from typing import Any

import streamlit as st

from perfkit.errors import PerfkitError
from perfkit.settings import Settings, with_reading
from perfkit.tables.files.layouts import suggest_pattern
from perfkit.tables.files.patterns import preview_pattern
from perfkit.web.shell import state, uploads
from perfkit.web.widgets import choices, parts, text
from perfkit.web.widgets.controls import follows
from perfkit.wording import count, listing

GUESS, NEVER = "guess", "never"
PATTERN_DRAFT = "data-pattern"  # in the address
MARKS = {GUESS: None, "point": ".", "comma": ","}


def _reading(view: state.View, **changes: Any) -> Settings:
    return with_reading(view.settings, **changes)


def offer_fold(view: state.View) -> None:
    if view.table and view.table.suggested_fold:
        keys = view.table.suggested_fold
        text.callout(
            "These rows look like samples or threads, not runs",
            f"Rows that agree on {listing(keys, 8)} can be folded into one run each.",
            tone="warn",
        )
        st.button("Fold them into runs", type="primary", on_click=state.use, args=(_reading(view, fold_by=keys),))


def pattern(view: state.View) -> None:
    """What the paths mean, tried out before it is used. Only for many files, or an archive."""
    sources, used = uploads.sources(view.dataset_id), view.settings.read.pattern
    suggested = suggest_pattern(sources)
    if not (used or suggested or len(sources) > 1):
        return
    typed = st.text_input(
        "Path pattern",
        **choices.draft_box(PATTERN_DRAFT, used or suggested or "", view.dataset_id),
        placeholder="{machine}/{app}_{pass}.txt",
        help="`{app}` names the application, `{pass}` a counter pass and `{repeat}` a repeat. Any other name in braces "
        "becomes a configuration column. Press Enter to see the result.",
    )
    with st.container():
        if typed:
            try:
                preview = preview_pattern(sources, typed)
            except PerfkitError as problem:
                text.error(problem)
                return
            text.small(f"It matches {int(preview['matched'].sum()):,} of {count(len(preview), 'file')}.")
            parts.table(preview.iloc[:: max(1, len(preview) // 5)].head(6))
    st.button("Use this pattern", on_click=_use_pattern, args=(view, typed), disabled=(typed or None) == used)


def _use_pattern(view: state.View, typed: str) -> None:
    state.use(_reading(view, pattern=typed or None))
    choices.discard_draft(PATTERN_DRAFT)


def options(view: state.View) -> None:
    read = view.settings.read
    # Folding and pivoting use up columns, so the choices come from the table as it was before.
    plain = view.table
    if read.fold_by or read.pivot:
        plain = state.load(view.dataset_id, _reading(view, fold_by=(), pivot=())).table
    columns = list(dict.fromkeys([*(plain.frame.columns if plain else []), *read.fold_by, *(read.pivot or ())]))
    st.multiselect(
        "Fold rows that agree on these columns into one run",
        columns,
        help="For rows that are samples or threads. Counts are added up; power, temperature and clocks are averaged.",
        **follows("fold_by", list(read.fold_by), lambda names: _reading(view, fold_by=tuple(names))),
    )
    metric, value = st.columns(2)
    mark, sheet, encoding = st.columns(3)
    numbers = [
        name for name in columns if plain is None or name not in plain.frame or plain.frame[name].dtype.kind == "f"
    ]

    def pivot_by(name: str) -> Settings:
        if name == GUESS:
            return _reading(view, pivot=None)
        if name == NEVER:
            return _reading(view, pivot=())
        last_number = [other for other in numbers if other != name][-1:]
        return _reading(view, pivot=(name, *last_number))

    if read.pivot is None:
        chosen = GUESS
    elif read.pivot:
        chosen = read.pivot[0]
    else:
        chosen = NEVER
    metric.selectbox(
        "Long table: metric names",
        [GUESS, NEVER, *columns],
        help="A long table has a row for each metric of each run. It is pivoted to a column for each metric.",
        **follows("pivot_metric", chosen, pivot_by),
    )
    value.selectbox(
        "Long table: values",
        columns,
        disabled=not read.pivot,
        placeholder=chosen,
        **follows("pivot_value", read.pivot[-1] if read.pivot else None, lambda n: _reading(view, pivot=(chosen, n))),
    )
    shown = next((name for name, symbol in MARKS.items() if symbol == read.decimal), GUESS)
    mark.selectbox("Decimal mark", list(MARKS), **follows("decimal", shown, lambda n: _reading(view, decimal=MARKS[n])))
    sheet.text_input(
        "Workbook sheet",
        placeholder=GUESS,
        **follows("sheet", read.sheet or "", lambda n: _reading(view, sheet=n or None)),
    )
    encoding.text_input(
        "Text encoding",
        placeholder=GUESS,
        help="UTF-8, UTF-16 and Windows-1252 are recognised. Name any other, such as cp1253 or shift_jis.",
        **follows("encoding", read.encoding or "", lambda name: _reading(view, encoding=name.strip() or None)),
    )
