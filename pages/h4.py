"""H4: fold size, and the learning curve."""

from perfkit.analysis.next_steps import growth_sentence
from perfkit.charts.findings import learning_curve
from perfkit.scoring.folds import why_no_score
from perfkit.scoring.growth import growth
from perfkit.ui import diagnostic, live, parts, state, text

extra = diagnostic.page("H4", "hidden")
view, runs = state.require()
if not why_no_score(runs):
    with extra:
        text.name("Error against the number of training applications")
        with live.engine("Training on fewer applications") as engine:
            grown = growth(engine, runs, view.settings.model)
        text.body(growth_sentence(grown))
        parts.chart(learning_curve(grown))
