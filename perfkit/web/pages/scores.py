"""The tabs of the Scores page. Each is worked out only when it is open."""

from contextlib import suppress

import pandas as pd
import streamlit as st

from perfkit.decisions.exporting import export_score
from perfkit.diagnostics.comparison import MODEL, RANDOM, references
from perfkit.diagnostics.explain import explain, importance
from perfkit.diagnostics.scored import ScoreReport
from perfkit.engine.score import Score
from perfkit.engine.verdict import Contest
from perfkit.errors import PerfkitError
from perfkit.views.charts.basic import bars
from perfkit.views.charts.runs import beside_baseline, predicted_against_measured
from perfkit.web.shell import state
from perfkit.web.widgets import choices, cost_stack, jobs, live, parts, text
from perfkit.wording import p_value, percent, points

# Scores page: the model as a script to download.


def show(score: Score) -> None:
    try:
        exported = export_score(score)
    except PerfkitError as problem:
        text.body(str(problem))
        return
    text.body(f"{exported.glance().sentence} It comes with its runs, and needs NumPy 2, pandas and scikit-learn.")
    button(score)
    st.code(exported.script, "python", height=420)


def button(score: Score) -> None:
    """Nothing, for a model that has no script: the tab says why."""
    with suppress(PerfkitError):
        made_from = repr((score.runs.table.sha256, score.runs.key, score.runs.settings, score.settings))
        parts.download("Download as a script", export_score(score).to_zip, "script.zip", made_from=made_from)


MOST_FEATURES = 15
EVERY = "(all)"
METHOD = (
    "Each application is held out in turn and predicted by a model that was trained, filled and scaled on the others "
    "alone. The error is the absolute percentage error, averaged within each application and then over applications. "
    "For eta it is the error in runtime *given the run's own counters*: it explains a run, and does not forecast one "
    "that was never made.\n\n"
    "The model is *better* when a sign-flip test on the applications' errors passes at 5% against both the training "
    "median and the training mean, and it cuts the error by at least a tenth. *p* is the chance of so one-sided a "
    "result if the two were equally good. A feature's importance is the rise in held-out error when it is given the "
    "values of random training runs; features that move together share theirs."
)


def by_application(score: Score) -> None:
    result = ScoreReport(score)
    worst, worst_pct = score.worst
    text.body(
        f"The median application is {percent(score.median_pct)} off. The worst is {worst}, at {percent(worst_pct)}."
    )
    left, right = st.columns(2, gap="medium")
    with left:
        parts.chart(beside_baseline(score), "Error on each held-out application")
    with right:
        target = score.runs.target
        on_target = bool(target.scale_needs) and choices.is_on("scores-on-target")
        found = choices.chosen("scores-find", [EVERY, *score.runs.app_names])
        scatter = predicted_against_measured(score, on_target=on_target, picked=None if found == EVERY else found)
        parts.chart(scatter, "Predicted against measured")
        choices.select("scores-find", "Find an application", [EVERY, *score.runs.app_names])
        if target.scale_needs:
            choices.toggle(
                "scores-on-target", f"Show {target.name} itself", help="Long and short runs then share one scale."
            )
    names = {"app": "application", "rows": "runs", "error_pct": "error (%)", "baseline_error_pct": "constant guess (%)"}
    parts.table(result.per_app().rename(columns=names))
    text.name("The paired test")
    tests = [
        (
            contest.baseline,
            contest.baseline_pct,
            f"{contest.test.change:+,.1f} ({contest.test.low:+,.1f} to {contest.test.high:+,.1f})",
            f"{contest.test.wins} of {contest.test.units}",
            p_value(contest.test.p),
            _outcome(contest),
        )
        for contest in result.verdict.contests
    ]
    columns = ["against", "its error (%)", "difference (90% interval)", "model closer on", "test", "result"]
    parts.table(pd.DataFrame(tests, columns=columns))
    named = result.predictions().assign(quantity=target.axis, target=target.name)  # the axis has the unit
    with st.container(horizontal=True):
        parts.download_table("Download the predictions", named, "predictions")
        button(score)


def _outcome(contest: Contest) -> str:
    if contest.won:
        return "model wins"
    return "model loses" if contest.lost else "cannot tell"


def beside_baselines(score: Score) -> None:
    view, _ = state.require()
    found = jobs.result_of((view.runs_key, score.settings), references, score, doing="Scoring the baselines")
    if found is None:
        return
    errors = {reference.name: reference.error_pct for reference in found}
    flatters = ", which flatters the model." if errors[RANDOM] < 0.9 * errors[MODEL] else "."
    floor = errors.get("noise floor")
    text.body(
        f"Holding out applications gives {percent(errors[MODEL])}. Holding out random runs gives "
        f"{percent(errors[RANDOM])}{flatters} "
        + (
            "Too few runs were repeated to show the noise floor."
            if floor is None
            else f"The noise floor is {percent(floor)}."
        )
    )
    parts.chart(bars(list(errors), list(errors.values()), "error (%)", highlight=[MODEL], suffix="%"))
    parts.table(
        pd.DataFrame([(r.name, r.error_pct, r.meaning) for r in found], columns=["", "error (%)", "what it is"])
    )


def why_missed(score: Score) -> None:
    worst_first = [score.runs.app_names[index] for index in (-score.per_app).argsort(kind="stable")]
    app = choices.select("scores-app", "Application", worst_first, help="The worst comes first.", width=360)
    explanation = explain(score, app)
    text.bullets(explanation.sentences)
    parts.table(explanation.features)
    cost_stack.show(score.runs, app)


def what_matters(score: Score) -> None:
    frame = live.of_runs(importance, score.settings, doing="Shuffling each feature")
    if frame is None:
        return
    top, apps = frame.iloc[0], len(score.runs.app_names)
    text.body(
        f"Shuffling {top['feature']} costs most: the held-out error rises by {points(top['rise'])}, and rises on "
        f"{top['apps']} of {apps} applications."
        if top["rise"] > 0
        else "No feature helps on a new application: shuffling any of them leaves the error as low or lower."
    )
    shown = frame.head(MOST_FEATURES)
    parts.chart(bars(shown["feature"].tolist(), shown["rise"].round(2).to_numpy(), "rise in held-out error (points)"))
    parts.table(frame.rename(columns={"rise": "rise (points)", "apps": "applications that got worse"}))


TABS = {
    "By application": by_application,
    "Baselines": beside_baselines,
    "Why one was missed": why_missed,
    "Which features matter": what_matters,
    "Script": show,
}
