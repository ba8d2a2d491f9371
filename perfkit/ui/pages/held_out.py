"""The tab of the Compare page that judges predictions made elsewhere."""

from collections.abc import Sequence

import streamlit as st

from perfkit.analysis.judging import HOW_TO_MATCH, UNCHECKED, Judgement, Submission, read_submission
from perfkit.charts.results import chart_of
from perfkit.errors import PerfkitError
from perfkit.intake import Source
from perfkit.runs import Runs
from perfkit.ui.shell import address, state, uploads
from perfkit.ui.widgets import choices, live, parts, text, upload

HELD_OUT = "compare-held-out"  # in the address: the id of the upload
HEADINGS = {
    "app": "application",
    "rows": "runs",
    "error_pct": "these predictions (%)",
    "baseline_error_pct": "constant guess (%)",
    "model_error_pct": "current model (%)",
}


@st.cache_resource(max_entries=8, ttl="2h", show_spinner="Matching the predictions…")
def _submission(key: str, _upload_id: str, _runs: Runs, _decimal: str | None) -> Submission:
    return read_submission(uploads.sources(_upload_id), _runs, _decimal)


def tab() -> None:
    view, runs = state.require()
    decimal = view.settings.read.decimal

    def accept(sources: Sequence[Source]) -> None:
        read_submission(sources, runs, decimal)
        choices.remember(HELD_OUT, uploads.keep(sources))

    if upload_id := address.get(HELD_OUT):
        try:
            submission = _submission(repr((uploads.key(upload_id), view.runs_key)), upload_id, runs, decimal)
        except PerfkitError as problem:  # the runs have changed since, or the upload is gone
            text.error(problem)
        else:
            if score := live.score():
                _show(Judgement(submission, score))
        st.button("Close these predictions", on_click=choices.remember, args=(HELD_OUT, None))
    else:
        text.body(
            f"Upload held-out predictions of {runs.target.axis} from any other tool, in a column called predicted. "
            f"{HOW_TO_MATCH}"
        )
        text.small(UNCHECKED)
    upload.uploader("held_out", "Held-out predictions", accept, several=False)


def _show(result: Judgement) -> None:
    text.name(result.submission.table.name)
    parts.verdict(result.verdict)
    text.body(result.against_model)
    text.small(UNCHECKED)
    parts.chart(chart_of(result), "Error on each held-out application")
    parts.table(result.per_app().rename(columns=HEADINGS))
    text.bullets(result.matching_notes)
    if result.submission.matched.unmatched:
        with st.expander("Every unmatched row"):
            parts.table(result.unmatched())
