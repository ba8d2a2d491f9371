"""Data page: write features as formulas, and see their values before using them."""

from dataclasses import replace

import numpy as np
import pandas as pd
import streamlit as st

from perfkit.errors import PerfkitError
from perfkit.loading import load_runs
from perfkit.runs import DataSettings, Runs
from perfkit.runs.formulas.language import ALLOWED, MOST_CHARACTERS, MOST_FORMULAS, FormulaError, bound, parse, quoted
from perfkit.runs.notes import formula_notes, gap_notes
from perfkit.runs.settings import Role
from perfkit.settings import lines_of
from perfkit.web.shell import state
from perfkit.web.widgets import choices, parts, text
from perfkit.web.widgets.controls import follows
from perfkit.wording import count, listing

TITLE = "Formulas"
DRAFT = "data-formulas"  # in the address
MOST_NAMED = 40


def editor(view: state.View) -> None:
    """It works without runs too, since a formula in a link may be why there are none."""
    settings = view.settings.data
    box = choices.draft_box(DRAFT, "\n".join(settings.formulas), view.dataset_id)
    typed = st.text_area(
        "Your own features, one on each line",
        **box,
        max_chars=MOST_FORMULAS * (MOST_CHARACTERS + 1),
        placeholder=_example(view.runs),
    )
    text.small(f"Press Ctrl+Enter, or click outside the box, for a preview. {ALLOWED}")
    draft = settings.with_formulas(lines_of(typed))
    tried = _tried(view, draft)
    with st.container(horizontal=True, vertical_alignment="center"):
        ready = draft != settings and (tried is not None or not draft.formulas)
        st.button("Use these formulas", type="primary", disabled=not ready, on_click=_use, args=(view, box["key"]))
        st.toggle(
            "Only formulas",
            disabled=not (settings.formulas or settings.only_formulas),
            help="Leave out the built-in features.",
            **follows("only_formulas", settings.only_formulas, lambda only: replace(settings, only_formulas=only)),
        )
    if tried and draft.formulas:
        _preview(tried, is_draft=draft != settings)
    if view.table:
        numbers = view.table.frame.select_dtypes("float64").columns
        text.small(f"Columns: {listing(map(quoted, numbers), MOST_NAMED)}.")


def _use(view: state.View, key: str) -> None:
    """The click may bring text that was typed since the preview. With a mistake in it, it stays a draft."""
    wanted = view.settings.data.with_formulas(lines_of(st.session_state[key]))
    if not wanted.formulas or state.load(view.dataset_id, replace(view.settings, data=wanted)).runs:
        state.use(wanted)
        choices.discard_draft(DRAFT)


def _tried(view: state.View, draft: DataSettings) -> Runs | None:
    """The runs that the draft would give. Shows what stands in the way."""
    if view.table is None or (view.runs and draft == view.settings.data):
        return view.runs
    try:
        return load_runs(view.table, replace(view.settings, data=draft))
    except FormulaError as mistake:
        if mistake.text in draft.formulas:
            line = f"Line {draft.formulas.index(mistake.text) + 1}: "
        else:
            line = ""
        text.callout(line + mistake.problem, mistake.remedy, tone="bad")
        st.code(mistake.marked, None)
    except PerfkitError as problem:
        text.error(problem)
    return None


def _preview(runs: Runs, *, is_draft: bool) -> None:
    used = [feature for feature in runs.features if feature.is_users]
    verb = "would have" if is_draft else "has"
    text.body(f"The model {verb} {count(len(runs.features), 'feature')}, {len(used)} from your formulas.")
    for note in [*formula_notes(runs), *gap_notes(runs)]:
        text.body(note, "warning")
    formulas = [bound(parse(written), runs.data) for written in runs.settings.formulas]
    values = pd.DataFrame({formula.name: formula.values(runs.data.numbers)[runs.rows] for formula in formulas})
    summary = {
        "formula": values.columns,
        "lowest": values.min().map(_figures),
        "median": values.median().map(_figures),
        "highest": values.max().map(_figures),
        "missing runs": values.isna().sum(),
        "first runs": [", ".join(values[name].head(4).map(_figures)) for name in values.columns],
    }
    parts.table(pd.DataFrame(summary))


def _figures(value: float) -> str:
    """As text, because the formulas in one column can be of very different sizes."""
    return "–" if np.isnan(value) else f"{value:.3g}"


def _example(runs: Runs | None) -> str:
    counter = runs.data.column(Role.COUNTER) if runs else None
    instructions = runs.data.column(Role.INSTRUCTIONS) if runs else None
    if counter and instructions:
        return f"per_thousand = 1000 * {quoted(counter)} / {quoted(instructions)}"
    return "intensity = PAPI_FP_OPS / (64 * PAPI_L2_DCM)"
