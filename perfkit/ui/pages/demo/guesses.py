"""The demo's screens on the codes and on the model. They show the sidebar's settings, so a toggle acts at once."""

import streamlit as st

from perfkit.analysis import demo
from perfkit.analysis.demo import Step
from perfkit.charts.basic import bars
from perfkit.charts.demo import hidden_runs
from perfkit.charts.runs import by_application
from perfkit.checks import CHECKS, Case, run_check
from perfkit.checks.finding import FLAGGED
from perfkit.evaluation.baselines import baselines
from perfkit.runs import Runs
from perfkit.ui.pages.compare import constant_marker
from perfkit.ui.shell import navigation
from perfkit.ui.widgets import live, parts, text
from perfkit.wording import count, listing, percent

DIAGNOSTICS = ("H1", "H2", "H3", "H4", "H5")
MOST_CODES = 15  # rows that fit on a projector
WORST_CODES = 6
BY_HAND = "your settings"


def codes(step: Step, runs: Runs, hidden: str) -> None:
    text.lead(
        f"{count(len(runs.app_names), 'code')} were run {count(len(runs.y), 'time')} in all. Can their counters tell "
        f"us the {demo.quantity(runs)} of a code that is not among them?"
    )
    text.small(step.story)
    parts.chart(by_application(runs, runs.measured, runs.target.axis, most=MOST_CODES).properties(height=310))
    some = " An even spread of the codes is shown." if len(runs.app_names) > MOST_CODES else ""
    text.small(f"Each dot is a run.{some}")


def hide(step: Step, runs: Runs, hidden: str) -> None:
    error = percent(demo.error_on(baselines(runs).median, hidden))
    text.lead(
        f"We hide {hidden}. The simplest guess at its {demo.quantity(runs)} is a constant, taken from the other "
        f"codes. That is {error} off, and a model has to do better."
    )
    text.small(step.story)
    parts.chart(hidden_runs(runs, hidden, {}), hidden)


def guess(step: Step, runs: Runs, hidden: str) -> None:
    scores = live.after_score(demo.earlier_scores, step.name, doing="Scoring the earlier steps")
    if scores is None or (now := live.score()) is None:
        return
    if scores:
        text.lead(*demo.outcome(step, now, list(scores.values())[-1], hidden))
    else:
        text.lead(demo.beside_constant(now, hidden))
    is_as_told = now.settings == step.model(now.settings.recipe)
    text.small(step.story if is_as_told else "These are the sidebar's settings. Next and Back return to the demo's.")
    label = step.label if is_as_told else BY_HAND
    if scores:
        title, shown = "Every code, hidden in turn", label
        errors = {name: score.error_pct for name, score in scores.items()} | {label: now.error_pct}
    else:
        title, shown = "The codes that it misses most", hidden
        worst = (-now.per_app).argsort()[:WORST_CODES]
        errors = {now.app_names[place]: float(now.per_app[place]) for place in worst}
    left, right = st.columns(2, gap="medium")
    with left:
        parts.chart(hidden_runs(runs, hidden, {"model": now}), hidden)
    with right:
        marker = constant_marker(runs)
        drawn = bars(list(errors), list(errors.values()), "error (%)", highlight=[shown], marker=marker, suffix="%")
        parts.chart(drawn, title)
        text.small(f"Over all codes: {now.verdict.title}. A constant guess is {percent(marker[0])} off.")


def why(step: Step, runs: Runs, hidden: str) -> None:
    score = live.score(with_chart=False)
    if score is None:
        return
    findings = {code: run_check(code, Case(runs, score.settings, score)) for code in DIAGNOSTICS}
    flagged = [code for code, finding in findings.items() if finding.status in FLAGGED]
    found = f"{listing(flagged)} found something." if flagged else "None found anything."
    text.lead(f"{found} {step.story}")
    with st.container(gap="xsmall"):
        for code, finding in findings.items():
            name, words = st.columns([2, 7], vertical_alignment="center")
            with name:
                navigation.link(CHECKS[code].page, f"**{code}** {CHECKS[code].title}")
            with words:
                text.body(finding.summary, finding.status)
