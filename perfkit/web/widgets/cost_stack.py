"""One application's terms in the additive cost model."""

from perfkit.diagnostics.explain import CostTerms, cost_terms
from perfkit.engine.compute import Runner
from perfkit.engine.task import why_no_score
from perfkit.runs import Runs
from perfkit.views.charts.basic import dots
from perfkit.web.widgets import live, parts, text

MOST_TERMS = 8


def show(runs: Runs, app: str) -> None:
    """`runs` are the open ones. Nothing is drawn for an application that they lack, or with no counters or no score."""
    if app not in runs.app_names or runs.is_config.all() or why_no_score(runs):
        return
    terms = live.of_runs(_terms, app, doing="Fitting the additive cost model")
    if terms is None:
        return
    shown = terms.frame.head(MOST_TERMS)
    text.name("Its terms in the additive cost model")
    text.body(terms.sentence)
    series = {"this application": shown["share_pct"], "the others": shown["others_share_pct"]}
    parts.chart(dots(shown["term"].tolist(), series, f"share of {terms.quantity} (%)"))


def _terms(runner: Runner, runs: Runs, app: str) -> CostTerms:
    return cost_terms(runs, app)
