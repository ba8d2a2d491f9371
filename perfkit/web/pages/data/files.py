"""Data page: how the files become one table."""

from dataclasses import asdict
from functools import partial
from typing import Any

import streamlit as st

from perfkit.errors import PerfkitError
from perfkit.settings import Settings, with_reading
from perfkit.tables.files.layouts import UNUSED, Layout, Names, Part, layout_of, suggest_pattern
from perfkit.tables.files.patterns import PASS, REPEAT, preview_pattern
from perfkit.tables.files.sources import unpack
from perfkit.tables.reshape.machines import possible_times
from perfkit.tables.table import APP, MACHINE, OpenQuestion
from perfkit.web.shell import state, uploads
from perfkit.web.widgets import choices, parts, text, upload
from perfkit.web.widgets.controls import follows
from perfkit.wording import count, listing

GUESS, NEVER = "guess", "never"
PATTERN_DRAFT = "data-pattern"  # in the address
SETTING = "setting"
MEANINGS = {
    APP: "Application",
    MACHINE: "Machine",
    "cores": "Cores",
    SETTING: "Other setting",
    REPEAT: "Repeat",
    PASS: "Counter pass",
    UNUSED: "Nothing",
}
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
    guessed = [one.value for one in (view.table.readings if view.table else ()) if one.option == "pattern"]
    suggested = guessed[0] if guessed else suggest_pattern(sources)
    if not (used or suggested or len(sources) > 1):
        return
    _clickable_parts(view, used or next(iter(guessed), None))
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


def _clickable_parts(view: state.View, in_use: str | None) -> None:
    """One line for each part of the paths that varies, with a button for each thing that it could mean."""
    if view.table is None:
        return
    layout = layout_of(view.table.origin["file"].unique().tolist())
    if PASS in (in_use or ""):  # the table remembers only the first file of each run
        layout = layout_of([file.name for file in unpack(uploads.sources(view.dataset_id)).files]) or layout
    if layout is None:
        return
    names = layout.names_in(in_use)
    text.body(f"Click what each part of a path such as {layout.paths[0]} means.")
    with st.container(border=True, gap="xsmall"):
        for number, part in enumerate(layout.parts, 1):
            values, buttons = st.columns([2, 5], vertical_alignment="center")
            with values:
                text.small(listing([f"{part.before}{value}{part.after}" for value in part.levels], 3))
            meant = names[part] if names[part] in MEANINGS else SETTING
            buttons.pills(
                f"Part {number} of the path",
                list(MEANINGS),
                format_func=MEANINGS.__getitem__,
                label_visibility="collapsed",
                **follows(f"path_part_{number}", meant, partial(_meaning_given, view, layout, names, part)),
            )


def _meaning_given(view: state.View, layout: Layout, names: Names, part: Part, meant: str | None) -> Settings:
    """The settings in which the part means that. Another part that meant it becomes a setting."""
    if meant is None:  # the chosen button was clicked again
        return view.settings
    chosen = names | {part: meant}
    for other in layout.parts:
        if chosen[other] == SETTING or (other is not part and chosen[other] == meant != UNUSED):
            chosen[other] = next(name for n in range(1, 99) if (name := f"config{n}") not in chosen.values())
    if set(chosen.values()) == {UNUSED}:  # a pattern needs a field, and a column called file is ignored
        chosen[part] = "file"
    choices.discard_draft(PATTERN_DRAFT)
    return _reading(view, pattern=layout.pattern(chosen))


def ask_for_reading(view: state.View, question: OpenQuestion) -> None:
    upload.choose_reading(question, lambda one: state.use(_reading(view, **asdict(one.applied_to(view.settings.read)))))


def _use_pattern(view: state.View, typed: str) -> None:
    state.use(_reading(view, pattern=typed or None))
    choices.discard_draft(PATTERN_DRAFT)


def _machine_columns(view: state.View) -> None:
    table, chosen = view.table, view.settings.read.machine_columns
    if chosen is None:
        guesses = [one for one in (table.readings if table else ()) if one.option == "machine_columns"]
        chosen = tuple(guesses[0].value.split(",")) if guesses else ()
    if chosen:
        table = state.load(view.dataset_id, _reading(view, machine_columns=())).table
    numbers = possible_times(table) if table else []
    if not numbers and not chosen:
        return
    st.multiselect(
        "Columns that each hold one machine's times",
        list(dict.fromkeys([*numbers, *chosen])),
        **follows("machine_columns", list(chosen), lambda names: _reading(view, machine_columns=tuple(names))),
    )


def options(view: state.View) -> None:
    read = view.settings.read
    # Folding and pivoting use up columns, so the choices come from the table as it was before.
    plain = view.table
    if read.fold_by or read.pivot:
        plain = state.load(view.dataset_id, _reading(view, fold_by=(), pivot=())).table
    _machine_columns(view)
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
