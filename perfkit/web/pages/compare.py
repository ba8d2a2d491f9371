"""The tabs of the Compare page. Each is worked out only when it is open."""

from collections.abc import Callable, Sequence

import streamlit as st

from perfkit.diagnostics import best_of, comparison
from perfkit.diagnostics.effects import Effect
from perfkit.diagnostics.judging import HOW_TO_MATCH, UNCHECKED, Judgement, Submission, read_submission
from perfkit.engine.score import score_all
from perfkit.errors import PerfkitError
from perfkit.models.settings import TOGGLES, ModelSettings
from perfkit.results import ERROR_AXIS
from perfkit.runs import Runs
from perfkit.tables.table import ReadOptions, Source
from perfkit.views.charts.basic import bars
from perfkit.web.shell import address, state, uploads
from perfkit.web.widgets import choices, diagnostic, live, parts, sections, text, upload

HELD_OUT = "compare-held-out"  # in the address: the id of the upload
METHOD = (
    f"{parts.PAIRED_TEST} Each toggle is flipped with the other settings as they are in the sidebar. Bars are 90% "
    "intervals before the correction.\n\nThe best of many settings owes part of its score to luck. To score the "
    "picking itself, the applications are dealt into five blocks, and each block is predicted by the setting that did "
    "best on the other four, with models that never saw it. The candidates are each family and each combination of "
    "the toggles, starting from the recommended preset, so they are the same whatever the sidebar says."
)


def headline() -> list[Effect] | None:
    found = diagnostic.effects_of(*TOGGLES)
    if found:
        text.lead(comparison.effects_sentence(found))
    return found


def tabs(found: Sequence[Effect] | None, runs: Runs, current: ModelSettings) -> dict[str, Callable[[], None]]:
    return {
        "Each toggle": lambda: toggles(found),
        "Every combination": lambda: ranked(
            "Every combination", current, best_of.grid_settings(runs, current), "combination"
        ),
        "Model families": lambda: ranked("Model families", current, best_of.family_settings(current), "family"),
        "Naive to recommended": path,
        "Pick the best": lambda: best(runs, current),
        "Predictions made elsewhere": judge_upload,
    }


def toggles(found: Sequence[Effect] | None) -> None:
    if found:  # until then, the headline shows the progress
        sections.draw(comparison.effects_section(found), titled=False)


def ranked(title: str, current: ModelSettings, candidates: Sequence[ModelSettings], noun: str) -> None:
    scores = live.of_runs(score_all, tuple(candidates), doing=f"Scoring each {noun}")
    if scores:
        sections.draw(comparison.ranking_section(title, scores, current), titled=False)


def path() -> None:
    steps = live.of_runs(comparison.path, doing="Adding one fix at a time")
    if steps:
        sections.draw(comparison.path_section(steps), titled=False)


def best(runs: Runs, current: ModelSettings) -> None:
    candidates = tuple(best_of.candidate_settings(runs, current))
    nested = live.of_runs(best_of.pick_the_best, candidates, doing="Picking again without each application")
    if nested is None:
        return
    score = live.score()
    if score is None:
        return
    text.body(comparison.nested_sentence(nested))
    errors = {
        "your settings": score.error_pct,
        "the best, with hindsight": nested.best.error_pct,
        "picking the best, honestly scored": nested.honest.error_pct,
    }
    honest = list(errors)[-1:]
    parts.chart(
        bars(
            list(errors),
            list(errors.values()),
            ERROR_AXIS,
            highlight=honest,
            marker=comparison.constant_marker(runs),
            suffix="%",
        )
    )
    chosen = nested.best.settings
    with st.container(horizontal=True, vertical_alignment="center"):
        st.button("Use the best", on_click=state.use, args=(chosen,), disabled=chosen == current)
        if chosen == current:
            text.small(f"The sidebar is set to the best: {best_of.describe(chosen)}.")
        else:
            text.small(f"This sets {comparison.changes(current, chosen)}.")


@st.cache_resource(max_entries=8, ttl="2h", show_spinner="Matching the predictions…")
def _submission(key: str, _upload_id: str, _runs: Runs, _options: ReadOptions) -> Submission:
    return read_submission(uploads.sources(_upload_id), _runs, _options)


def judge_upload() -> None:
    view, runs = state.require()
    options = view.settings.read

    def accept(sources: Sequence[Source]) -> None:
        read_submission(sources, runs, options)
        choices.remember(HELD_OUT, uploads.keep(sources))

    upload_id = address.get(HELD_OUT)
    if upload_id:
        try:
            submission = _submission(repr((uploads.key(upload_id), view.runs_key)), upload_id, runs, options)
        except PerfkitError as problem:  # the runs have changed since, or the upload is gone
            text.error(problem)
        else:
            score = live.score()
            if score:
                _judgement(Judgement(submission, score))
        st.button("Close these predictions", on_click=choices.remember, args=(HELD_OUT, None))
    else:
        text.body(
            f"Upload held-out predictions of {runs.target.axis} from any other tool, in a column called predicted. "
            f"{HOW_TO_MATCH}"
        )
        text.small(UNCHECKED)
    upload.uploader("held_out", "Held-out predictions", accept, several=False)


def _judgement(result: Judgement) -> None:
    text.name(result.submission.table.name)
    answer, errors = result.sections()
    sections.headline(answer)
    sections.draw(errors)
    text.bullets(result.matching_notes)
    if result.submission.matched.unmatched:
        with st.expander("Every unmatched row"):
            parts.table(result.unmatched())
