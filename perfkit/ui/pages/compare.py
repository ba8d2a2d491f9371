"""The tabs of the Compare page. Each is worked out only when it is open."""

from collections.abc import Callable, Sequence
from itertools import pairwise

import streamlit as st

from perfkit.analysis import comparison, fixes
from perfkit.charts.basic import bars
from perfkit.charts.findings import effect_intervals
from perfkit.charts.runs import ERROR
from perfkit.evaluation import best_of
from perfkit.evaluation.baselines import baselines
from perfkit.evaluation.effects import Effect
from perfkit.evaluation.score import score_all
from perfkit.models.settings import TOGGLES, ModelSettings
from perfkit.runs import Runs
from perfkit.ui.pages import held_out
from perfkit.ui.shell import state
from perfkit.ui.widgets import diagnostic, live, parts, text
from perfkit.wording import percent

METHOD = (
    f"{parts.PAIRED_TEST} Each toggle is flipped with the other settings as they are in the sidebar. Bars are 90% "
    "intervals before the correction.\n\nThe best of many settings owes part of its score to luck. To score the "
    "picking itself, the applications are dealt into five blocks, and each block is predicted by the setting that did "
    "best on the other four, with models that never saw it. The candidates are each family and each combination of "
    "the toggles, starting from the recommended preset, so they are the same whatever the sidebar says."
)


def constant_marker(runs: Runs) -> tuple[float, str]:
    return baselines(runs).median.error_pct, "constant guess"


def headline() -> list[Effect] | None:
    found = diagnostic.effects_of(*TOGGLES)
    if found:
        text.lead(comparison.effects_sentence(found))
    return found


def tabs(found: Sequence[Effect] | None, runs: Runs, current: ModelSettings) -> dict[str, Callable[[], None]]:
    return {
        "Each toggle": lambda: toggles(found),
        "Every combination": lambda: ranked(runs, current, best_of.grid_settings(runs, current), "combination"),
        "Model families": lambda: ranked(runs, current, best_of.family_settings(current), "family"),
        "Naive to recommended": lambda: path(runs),
        "Pick the best": lambda: best(runs, current),
        "Predictions made elsewhere": held_out.tab,
    }


def toggles(found: Sequence[Effect] | None) -> None:
    if found is None:  # the headline shows the progress
        return
    parts.chart(effect_intervals([effect for effect in found if not effect.no_effect]))
    parts.table(comparison.effects_table(found))
    for effect in found:
        text.small(effect.sentence)


def ranked(runs: Runs, current: ModelSettings, candidates: Sequence[ModelSettings], noun: str) -> None:
    found = live.of_runs(score_all, tuple(candidates), doing=f"Scoring each {noun}")
    if found is None:
        return
    scores = sorted(found, key=lambda score: score.error_pct)
    names, errors = [best_of.describe(score.settings) for score in scores], [score.error_pct for score in scores]
    text.body(f"The error runs from {percent(errors[0])} to {percent(errors[-1])}. Your settings are in blue.")
    parts.chart(
        bars(names, errors, ERROR, highlight=[best_of.describe(current)], marker=constant_marker(runs), suffix="%")
    )
    parts.table(comparison.scores_table(scores))


def path(runs: Runs) -> None:
    steps = live.of_runs(fixes.path, doing="Adding one fix at a time")
    if steps is None:
        return
    errors = [step.score.error_pct for step in steps]
    worse = sum(after > before for before, after in pairwise(errors))
    text.body(
        f"From the naive preset to the recommended one, the error goes from {percent(errors[0])} to "
        f"{percent(errors[-1])}. It rises at {worse} of the {len(steps) - 1} steps."
    )
    parts.chart(bars([step.title for step in steps], errors, ERROR, marker=constant_marker(runs), suffix="%"))
    parts.table(comparison.path_table(steps))


def best(runs: Runs, current: ModelSettings) -> None:
    candidates = tuple(best_of.candidate_settings(runs, current))
    nested = live.of_runs(best_of.pick_the_best, candidates, doing="Picking again without each application")
    if nested is None or (score := live.score()) is None:
        return
    text.body(comparison.nested_sentence(nested))
    errors = {
        "your settings": score.error_pct,
        "the best, with hindsight": nested.best.error_pct,
        "picking the best, honestly scored": nested.honest.error_pct,
    }
    honest = list(errors)[-1:]
    parts.chart(
        bars(list(errors), list(errors.values()), ERROR, highlight=honest, marker=constant_marker(runs), suffix="%")
    )
    chosen = nested.best.settings
    with st.container(horizontal=True, vertical_alignment="center"):
        st.button("Use the best", on_click=state.use, args=(chosen,), disabled=chosen == current)
        if chosen == current:
            text.small(f"The sidebar is set to the best: {best_of.describe(chosen)}.")
        else:
            text.small(f"This sets {comparison.changes(current, chosen)}.")
