"""The tabs of the Scores page. Each is worked out only when it is open."""

from contextlib import suppress
from dataclasses import replace
from functools import partial

import streamlit as st

from perfkit.decisions.exporting import export_score
from perfkit.diagnostics.comparison import references, references_section
from perfkit.diagnostics.explain import explain, importance
from perfkit.diagnostics.scored import ScoreReport
from perfkit.engine.score import Score
from perfkit.errors import PerfkitError
from perfkit.views.charts.basic import bars
from perfkit.views.charts.runs import predicted_against_measured
from perfkit.web.pages import applications, notebook
from perfkit.web.shell import state
from perfkit.web.widgets import choices, jobs, live, parts, sections, text
from perfkit.wording import points

MOST_FEATURES = 15
EVERY = "(all)"
METHOD = (
    "Each application is held out in turn and predicted by a model that was trained, filled and scaled on the others "
    "alone. The error is the absolute percentage error, averaged within each application and then over applications. "
    "For clock efficiency it is the error in runtime *given the run's own counters*: it explains a run, and does "
    "not forecast one that was never made.\n\n"
    "The model is *better* when a sign-flip test on the applications' errors passes at 5% against both the training "
    "median and the training mean, and it cuts the error by at least a tenth. *p* is the chance of so one-sided a "
    "result if the two were equally good. A feature's importance is the rise in held-out error when it is given the "
    "values of random training runs; features that move together share theirs."
)


def by_application(score: Score) -> None:
    result = ScoreReport(score)
    errors = result.by_application()
    sections.draw(replace(errors, charts=errors.charts[:1]), titled=False, beside=partial(_scatter, score))
    sections.draw(result.paired_test())
    target = score.runs.target
    named = result.predictions().assign(quantity=target.axis, target=target.name)  # the axis has the unit
    with st.container(horizontal=True):
        parts.download_table("Download the predictions", named, "predictions")
        _script_button(score)
        notebook.button()


def _scatter(score: Score) -> None:
    """Predicted against measured, with the controls that a report's copy of it lacks."""
    target, options = score.runs.target, [EVERY, *score.runs.app_names]
    on_target = bool(target.scale_needs) and choices.is_on("scores-on-target")
    found = choices.chosen("scores-find", options)
    scatter = predicted_against_measured(score, on_target=on_target, picked=None if found == EVERY else found)
    parts.chart(scatter, "Predicted against measured")
    choices.select("scores-find", "Find an application", options)
    if target.scale_needs:
        choices.toggle(
            "scores-on-target", f"Show {target.words} itself", help="Long and short runs then share one scale."
        )


def beside_baselines(score: Score) -> None:
    view, _ = state.require()
    found = jobs.result_of((view.runs_key, score.settings), references, score, doing="Scoring the baselines")
    if found:
        sections.draw(references_section(found), titled=False)


def why_missed(score: Score) -> None:
    worst_first = [score.runs.app_names[index] for index in (-score.per_app).argsort(kind="stable")]
    app = choices.select("scores-app", "Application", worst_first, help="The worst comes first.", width=360)
    explanation = explain(score, app)
    text.bullets(explanation.sentences)
    parts.table(explanation.features)
    applications.cost_model_terms(score.runs, app)


def what_matters(score: Score) -> None:
    frame = live.of_runs(importance, score.settings, doing="Shuffling each feature")
    if frame is None:
        return
    top, apps = frame.iloc[0], len(score.runs.app_names)
    if top["rise"] > 0:
        text.body(
            f"Shuffling {top['feature']} costs most: the held-out error rises by {points(top['rise'])}, and rises on "
            f"{top['apps']} of {apps} applications."
        )
    else:
        text.body("No feature helps on a new application: shuffling any of them leaves the error as low or lower.")
    shown = frame.head(MOST_FEATURES)
    parts.chart(bars(shown["feature"].tolist(), shown["rise"].round(2).to_numpy(), "rise in held-out error (points)"))
    parts.table(frame.rename(columns={"rise": "rise (points)", "apps": "applications that got worse"}))


def script(score: Score) -> None:
    try:
        exported = export_score(score)
    except PerfkitError as problem:
        text.body(str(problem))
        return
    text.body(f"{exported.answer().text} It comes with its runs, and needs NumPy 2, pandas and scikit-learn.")
    _script_button(score)
    st.code(exported.script, "python", height=420)


def _script_button(score: Score) -> None:
    """Draws nothing for a model that has no script: the Script tab says why."""
    with suppress(PerfkitError):
        made_from = repr((score.runs.table.sha256, score.runs.key, score.runs.settings, score.settings))
        parts.download("Download as a script", export_score(score).to_zip, "script.zip", made_from=made_from)


TABS = {
    "By application": by_application,
    "Baselines": beside_baselines,
    "Why one was missed": why_missed,
    "Which features matter": what_matters,
    "Script": script,
}
