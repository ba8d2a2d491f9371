"""The parts of the Training page."""

import pandas as pd
import streamlit as st

from perfkit.diagnostics.lab.timing import measure_overhead
from perfkit.diagnostics.lab.watch import Watched, watch_training
from perfkit.engine.task import Fold, application_folds
from perfkit.runs import Runs
from perfkit.views.charts import lab as charts
from perfkit.views.charts.basic import bars
from perfkit.web.shell import state
from perfkit.web.widgets import choices, jobs, parts, text

TABS = ("Loss", "Gradients", "Weights", "Time", "Log", "Cost of monitors")
METHOD = """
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
"""


def controls(runs: Runs) -> tuple[Fold, int]:
    """Gives the fold and the random seed."""
    folds = {fold.name: fold for fold in application_folds(runs)}
    with st.container(horizontal=True):
        held_out = choices.select("training-app", "Held-out application", list(folds), width=300)
        seed = choices.whole_number("training-seed", "Random seed", range(1000), width=160)
    return folds[held_out], seed


def headline(view: state.View, runs: Runs, fold: Fold, seed: int) -> Watched | None:
    model = view.settings.model
    key = (view.runs_key, model, fold.name, seed)
    watched = jobs.result_of(key, watch_training, runs, model, fold, seed, doing="Training one net")
    if watched:
        text.lead(watched.summary)
        for warning in watched.warnings:
            text.body(warning, "warning")
    return watched


def monitors(watched: Watched) -> None:
    loss, gradients, weights, time, log, cost = choices.tabs("training-tab", TABS)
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
        _monitor_cost(watched)


def _monitor_cost(watched: Watched) -> None:
    text.small("Trains this net with no monitors, with each alone, and with several together.")
    key = watched.runs.key, watched.fold.key, watched.spec, watched.problem.x.shape
    found = jobs.on_request("Time the monitors", key, measure_overhead, watched.problem, watched.spec, doing="Timing")
    if found:
        text.body(found.summary)
        parts.chart(charts.monitor_costs(found))
        headings = ["monitors", "extra time (%)", "lower quartile", "upper quartile"]
        parts.table(pd.DataFrame(found.costs).set_axis(headings, axis=1))
