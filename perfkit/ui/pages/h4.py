"""What H4 shows beside its finding."""

from perfkit.analysis.next_steps import growth_sentence
from perfkit.charts import findings as charts
from perfkit.evaluation.folds import why_no_score
from perfkit.evaluation.learning_curve import NoCurve, learning_curve
from perfkit.ui.shell import state
from perfkit.ui.widgets import live, parts, text


def more_applications() -> None:
    view, runs = state.require()
    if why_no_score(runs):
        return
    text.name("Error against the number of training applications")
    try:
        curve = live.after_score(learning_curve, view.settings.model, doing="Training on fewer applications")
    except NoCurve as why:
        text.body(why.cause)
        return
    if curve:
        text.body(growth_sentence(curve))
        parts.chart(charts.learning_curve(curve))
