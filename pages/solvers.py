"""Solvers: every way of training the net, measured on these runs."""

import streamlit as st

from perfkit.charts import lab as charts
from perfkit.charts.basic import bars
from perfkit.charts.runs import ERROR
from perfkit.lab.awards import TEST
from perfkit.lab.solvers import compare_solvers
from perfkit.models.net import SOLVERS
from perfkit.ui.pages import lab
from perfkit.ui.shell import state
from perfkit.ui.widgets import live, parts, text

view, runs = state.require()
st.title("Solvers")
with live.runner("Training the net with each solver") as runner:
    comparison = compare_solvers(runner, runs, view.settings.model)
best = comparison.awards["overall"].best

sentence, button = st.columns([5, 1], vertical_alignment="center")
with sentence:
    text.lead(comparison.summary)
with button:
    lab.adopt_button(best, key="best", primary=True)

curves, errors = st.columns([7, 4], gap="medium")
with curves:
    parts.chart(charts.loss_curves(comparison), "How closely each fits the training runs")
with errors:
    values = [measures.score.error_pct for measures in comparison.solvers.values()]
    parts.chart(bars(list(SOLVERS), values, ERROR, highlight=[best], suffix="%"), "How far off on a new application")

parts.table(comparison.table())
text.small(comparison.basis)
st.subheader("The best for each purpose")
lab.awards(comparison)
st.subheader("How step time grows")
lab.growth()

rules = "\n".join(f"- **{name}**: {solver.summary}" for name, solver in SOLVERS.items())
parts.method(f"""
A solver is the method that adjusts the net's weights to fit the training runs. The **loss** is what it minimises: half
the mean squared error, plus the L2 penalty. An **iteration** is one pass over the training runs.

{rules}

The **error** is that of the current model with only its solver changed. The **common loss** is the lowest that every
solver reached from the same start. Time is CPU time for one net, trained together with others as perfkit always does.
**State** is what a solver keeps between steps for one net. **Spread** is the standard deviation of one net's error over
random seeds, in points, averaged over applications.

{TEST}
""")
