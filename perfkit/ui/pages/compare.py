"""The tabs of the Compare page. Each is worked out only when it is open."""

from collections.abc import Sequence
from itertools import pairwise

import streamlit as st

from perfkit.analysis import comparison
from perfkit.charts.basic import bars
from perfkit.charts.findings import effect_intervals
from perfkit.charts.runs import ERROR
from perfkit.evaluation import best_of
from perfkit.evaluation.baselines import baselines
from perfkit.evaluation.effects import Effect
from perfkit.evaluation.score import score_all
from perfkit.models.settings import ModelSettings
from perfkit.runs import Runs
from perfkit.ui.shell import state
from perfkit.ui.widgets import live, parts, text
from perfkit.wording import percent


def constant_marker(runs: Runs) -> tuple[float, str]:
    return baselines(runs).median.error_pct, "constant guess"


def toggles(found: Sequence[Effect]) -> None:
    parts.chart(effect_intervals([effect for effect in found if not effect.no_effect]))
    parts.table(comparison.effects_table(found))
    for effect in found:
        text.small(effect.sentence)


def ranked(runs: Runs, current: ModelSettings, candidates: Sequence[ModelSettings]) -> None:
    with live.runner("Scoring each") as runner:
        scores = sorted(score_all(runner, runs, candidates), key=lambda score: score.error_pct)
    names, errors = [best_of.describe(score.settings) for score in scores], [score.error_pct for score in scores]
    text.body(f"The error runs from {percent(errors[0])} to {percent(errors[-1])}. Your settings are in blue.")
    parts.chart(
        bars(names, errors, ERROR, highlight=[best_of.describe(current)], marker=constant_marker(runs), suffix="%")
    )
    parts.table(comparison.scores_table(scores))


def path(runs: Runs) -> None:
    with live.runner("Adding one fix at a time") as runner:
        steps = best_of.path(runner, runs)
    errors = [step.score.error_pct for step in steps]
    worse = sum(after > before for before, after in pairwise(errors))
    text.body(
        f"From the naive preset to the recommended one, the error goes from {percent(errors[0])} to "
        f"{percent(errors[-1])}. It rises at {worse} of the {len(steps) - 1} steps."
    )
    parts.chart(bars([step.title for step in steps], errors, ERROR, marker=constant_marker(runs), suffix="%"))
    parts.table(comparison.path_table(steps))


def best(runs: Runs, current: ModelSettings) -> None:
    with live.runner("Picking again without each application") as runner:
        nested = best_of.pick_the_best(runner, runs, comparison.candidates(runs, current))
    text.body(comparison.nested_sentence(nested))
    errors = {
        "your settings": live.score().error_pct,
        "the best, with hindsight": nested.best.error_pct,
        "picking the best, honestly scored": nested.honest.error_pct,
    }
    honest = list(errors)[-1:]
    parts.chart(
        bars(list(errors), list(errors.values()), ERROR, highlight=honest, marker=constant_marker(runs), suffix="%")
    )
    st.button(
        "Use the best", on_click=state.use, args=(nested.best.settings,), disabled=nested.best.settings == current
    )
