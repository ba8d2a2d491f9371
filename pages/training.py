"""Training: watch one net learn."""

import streamlit as st

from perfkit.charts import lab as charts
from perfkit.charts.basic import bars
from perfkit.evaluation.folds import application_folds
from perfkit.lab.watch import watch_training
from perfkit.ui.pages import lab
from perfkit.ui.shell import state
from perfkit.ui.widgets import live, parts, text

view, runs = state.require()
st.title("Training")
folds = {fold.name: fold for fold in application_folds(runs)}
opening = st.container()
with st.container(horizontal=True):
    held_out = st.selectbox("Held-out application", list(folds), width=300)
    seed = st.number_input("Random seed", 0, 999, width=160)
with opening:
    with live.runner("Training one net") as runner:
        watched = watch_training(runner, runs, view.settings.model, folds[held_out], seed)
    text.lead(watched.summary)
    for warning in watched.warnings:
        text.body(warning, "warning")

loss, gradients, weights, time, log, cost = st.tabs(["Loss", "Gradients", "Weights", "Time", "Log", "Cost of monitors"])
with loss:
    parts.chart(charts.training_losses(watched))
    parts.table(watched.outcomes())
    text.small(watched.basis)
with gradients:
    parts.chart(charts.gradient_norms(watched))
    text.body(" ".join(watched.warnings) or "The gradient neither vanishes nor explodes in this fit.")
with weights:
    parts.chart(charts.weight_histograms(watched))
    text.body(watched.weights_summary)
with time:
    phases = watched.phase_ms()
    parts.chart(bars(list(phases), list(phases.values()), "time in each phase (ms)", suffix=" ms"))
with log:
    parts.table(watched.log())
    parts.download_table("Download the log", watched.log(), "training-log")
with cost:
    lab.overhead(watched)

parts.method("""
One net is trained with the sidebar's settings. The held-out application is never seen. A fifth of the others are set
aside to **validate** on, so this net learns from fewer runs than those behind the sidebar's score.

- The **loss** is half the mean squared error. The training loss also holds the L2 penalty. When the validation loss
  rises as the training loss falls, the net is learning things that do not carry over to other applications.
- **Early stopping** ends a fit when the validation loss has not improved for more than 10 iterations, and keeps the
  best weights.
- The **moving average** smooths the weights over about the last 10 iterations.
- The **gradient** says how to change the weights. It *vanishes* if the hidden layer's length falls below 1e-7, and
  *explodes* if it grows to 100 times its first length.
- **Forward** is predicting, **backward** is finding the gradient, and **update** is the solver's own work.

One net on one application is an anecdote. H5 tests early stopping on every application.
""")
