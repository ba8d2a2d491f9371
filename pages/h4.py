"""H4: fold size, and the learning curve."""

from perfkit.analysis.next_steps import growth_sentence
from perfkit.charts import findings
from perfkit.evaluation.folds import why_no_score
from perfkit.evaluation.learning_curve import learning_curve
from perfkit.ui.pages import diagnostic
from perfkit.ui.shell import state
from perfkit.ui.widgets import live, parts, text

extra = diagnostic.page("H4", "hidden")
view, runs = state.require()
if not why_no_score(runs):
    with extra:
        text.name("Error against the number of training applications")
        with live.runner("Training on fewer applications") as runner:
            grown = learning_curve(runner, runs, view.settings.model)
        text.body(growth_sentence(grown))
        parts.chart(findings.learning_curve(grown))
