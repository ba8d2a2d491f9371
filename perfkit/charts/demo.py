"""One hidden application's runs, beside what was guessed for them."""

from collections.abc import Mapping

import altair as alt
import numpy as np
import pandas as pd

from perfkit.charts.theme import BLUE, GREY, ORANGE, Chart, finish, number_axis, series_colours
from perfkit.evaluation.baselines import baselines
from perfkit.evaluation.held_out import HeldOutPredictions
from perfkit.runs import Runs

MOST_RUNS = 60
MEASURED, CONSTANT = "measured", "constant guess"


def hidden_runs(runs: Runs, app: str, guesses: Mapping[str, HeldOutPredictions]) -> Chart:
    """Its runs stand in the order of what was measured. `guesses` holds one model's predictions, or none."""
    rows = np.flatnonzero(runs.apps == app)
    rows = rows[np.argsort(runs.measured[rows], kind="stable")]
    rows = rows[np.unique(np.linspace(0, len(rows) - 1, MOST_RUNS).round().astype(int))]
    series = {MEASURED: runs.measured}
    for name, guess in {CONSTANT: baselines(runs).median, **guesses}.items():
        series[name] = runs.measured * (1 + guess.samples.percent_off(guess.predicted) / 100)
    places = np.arange(1, len(rows) + 1)
    frame = pd.concat(
        pd.DataFrame({"run": places, "series": name, "value": values[rows]}) for name, values in series.items()
    )
    base = alt.Chart(frame).encode(
        alt.X("run:O", title="its runs, from lowest to highest", axis=alt.Axis(labels=False, ticks=False)),
        alt.Y("value:Q", **number_axis(frame["value"], runs.target.axis)),
        series_colours(list(series), [ORANGE, GREY, BLUE]),
        tooltip=["series:N", alt.Tooltip("value:Q", title=runs.target.axis, format=",.3~r")],
    )
    constant = base.transform_filter(alt.datum.series == CONSTANT).mark_line(strokeDash=[6, 4], strokeWidth=2.5)
    points = base.transform_filter(alt.datum.series != CONSTANT).mark_circle(
        size=150 if len(rows) <= 24 else 60, opacity=0.9
    )
    return finish(alt.layer(constant, points), 230)
