"""One application's terms in the additive cost model."""

from perfkit.analysis.cost_terms import cost_terms
from perfkit.charts.basic import dots
from perfkit.evaluation.folds import why_no_score
from perfkit.runs import Runs
from perfkit.ui.widgets import parts, text

MOST_TERMS = 8


def show(runs: Runs, app: str) -> None:
    """Nothing is drawn for an application that the table lacks, or a table that has no counters or no score."""
    if app not in runs.app_names or runs.is_config.all() or why_no_score(runs):
        return
    terms = cost_terms(runs, app)
    shown = terms.frame.head(MOST_TERMS)
    text.name("Its terms in the additive cost model")
    text.body(terms.sentence)
    series = {"this application": shown["share_pct"], "the others": shown["others_share_pct"]}
    parts.chart(dots(shown["term"].tolist(), series, f"share of {terms.quantity} (%)"))
