"""The tabs of the Scores page. Each is worked out only when it is open."""

import pandas as pd
import streamlit as st

from perfkit.analysis.explain import explain
from perfkit.analysis.references import MODEL, RANDOM, references
from perfkit.analysis.scored import ScoreReport
from perfkit.charts.basic import bars
from perfkit.charts.runs import beside_baseline, predicted_against_measured
from perfkit.evaluation.importance import importance
from perfkit.evaluation.score import Score
from perfkit.ui.widgets import live, parts, text
from perfkit.wording import p_value, percent

MOST_FEATURES = 15


def by_application(score: Score) -> None:
    result, (worst, worst_pct) = ScoreReport(score), score.worst
    text.body(
        f"The median application is {percent(score.median_pct)} off. The worst is {worst}, at {percent(worst_pct)}."
    )
    left, right = st.columns(2, gap="medium")
    with left:
        parts.chart(beside_baseline(score), "Error on each held-out application")
    with right:
        target = score.runs.target
        on_target = bool(target.scale_needs) and st.session_state.get("on_target", False)
        parts.chart(predicted_against_measured(score, on_target=on_target), "Predicted against measured")
        if target.scale_needs:
            st.toggle(f"Show {target.name} itself", key="on_target", help="Long and short runs then share one scale.")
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
            "model wins" if contest.won else "model loses" if contest.lost else "cannot tell",
        )
        for contest in result.verdict.contests
    ]
    columns = ["against", "its error (%)", "difference (90% interval)", "model closer on", "test", "result"]
    parts.table(pd.DataFrame(tests, columns=columns))
    parts.download_table("Download the predictions", result.predictions(), "predictions")


def beside_baselines(score: Score) -> None:
    with live.runner("Scoring the baselines") as runner:
        found = references(runner, score)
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
    app = st.selectbox("Application", worst_first, key="explained", help="The worst comes first.", width=360)
    explanation = explain(score, app)
    text.bullets(explanation.sentences)
    parts.table(explanation.features)


def what_matters(score: Score) -> None:
    with live.runner("Shuffling each feature") as runner:
        frame = importance(runner, score.runs, score.settings)
    top, apps = frame.iloc[0], len(score.runs.app_names)
    text.body(
        f"Shuffling {top['feature']} costs most: the held-out error rises by {top['rise']:,.1f} points, and rises on "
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
}
