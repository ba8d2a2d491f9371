"""Charts of what a selector's picks were worth."""

from collections.abc import Mapping

import altair as alt
import numpy as np
import pandas as pd

from perfkit.arrays import Ints
from perfkit.decisions.tuning import SELECTORS, Selector, Tuned
from perfkit.decisions.tuning.result import times
from perfkit.decisions.tuning.task import HeldOutPicks
from perfkit.views.charts.basic import SHAPES
from perfkit.views.charts.theme import BLUE, GREY, MARKER_LINE, ORANGE, RED, Chart, finish, rows_axis, series_colours

HEIGHT = 196
# Each band's upper edge is its neighbour's lower one, and they mirror each other about 1.
EDGES = (1 / 2, 1 / 1.25, 1 / 1.05, 1.05, 1.25, 2)
BANDS = ("under 0.5×", "0.5–0.8×", "0.8–0.95×", "about 1×", "1.05–1.25×", "1.25–2×", "over 2×")
HELD_OUT, RANDOM = "unseen families", "random split"


def distribution(picks: HeldOutPicks) -> Chart:
    """How many problems fall in each band of speedup."""

    def counts(choice: Ints) -> Ints:
        return np.bincount(np.digitize(np.exp(picks.gains(choice)), EDGES), minlength=len(BANDS))

    frame = pd.DataFrame({"label": BANDS, "value": counts(picks.picked), "oracle": counts(picks.oracle)})
    frame["colour"] = [RED] * 3 + [GREY] + [BLUE] * 3
    scale = alt.Scale(domain=[0, 1.18 * frame["value"].max()], nice=False)
    tooltip = [alt.Tooltip("label:N", title=picks.sweep.gain), alt.Tooltip("value:Q", title="problems", format=",")]
    base = alt.Chart(frame).encode(
        alt.X("value:Q", title="problems", scale=scale, axis=alt.Axis(format=",d", tickCount=4, tickMinStep=1)),
        rows_axis(BANDS[::-1]),
        tooltip=[*tooltip, alt.Tooltip("oracle:Q", title="with perfect picks", format=",")],
    )
    bars = base.mark_bar(cornerRadiusEnd=3, height={"band": 0.75}).encode(color=alt.Color("colour:N", scale=None))
    numbers = base.mark_text(align="left", dx=5, color=GREY, fontSize=14, fontWeight=600)
    return finish(alt.layer(bars, numbers.encode(text=alt.Text("value:Q", format=","))), HEIGHT)


def selectors(results: Mapping[Selector, Tuned]) -> Chart:
    """Each selector on unseen families, with its interval, and on a random split, between default and oracle."""
    rows = []
    for name, result in results.items():
        random = result.random.speedup  # drawn without an interval
        rows.append((SELECTORS[name], RANDOM, random, random, random))
        rows.append((SELECTORS[name], HELD_OUT, result.held_out.speedup, *result.held_out.interval))
    frame = pd.DataFrame(rows, columns=["label", "series", "value", "low", "high"])
    frame["text"] = frame["value"].map(times)
    any_picks = next(iter(results.values())).held_out  # they share their folds, and so their oracle
    gain = any_picks.sweep.gain
    ends = pd.DataFrame({"value": [1.0, any_picks.oracle_speedup], "text": ["default", "oracle"]})
    if not any_picks.has_room:
        ends = ends.head(1)
    scale, axis = alt.Scale(zero=False, nice=False, padding=24), alt.Axis(format=".3~r", tickCount=5, grid=False)
    x = alt.X("value:Q", title=f"{gain} over the default", scale=scale, axis=axis)
    y = rows_axis([SELECTORS[name] for name in results]).axis(labelFlush=False)
    marks, held_out = alt.Chart(ends).encode(x), alt.Chart(frame[frame["series"] == HELD_OUT]).encode(y)
    shape = alt.Shape("series:N", title=None, scale=alt.Scale(domain=[HELD_OUT, RANDOM], range=SHAPES[:2]))
    tooltip = [alt.Tooltip("series:N", title="scored on"), alt.Tooltip("text:N", title=gain)]
    layers = [
        marks.mark_rule(**MARKER_LINE),
        marks.mark_text(color=GREY, fontSize=13, dy=-9).encode(text="text:N", y=alt.value(0)),
        held_out.mark_rule(color=BLUE, strokeWidth=4, strokeCap="round", opacity=0.45).encode(x="low:Q", x2="high:Q"),
        alt.Chart(frame)
        .mark_point(filled=True, opacity=1, size=190)
        .encode(x, y, series_colours([HELD_OUT, RANDOM], (BLUE, ORANGE)), shape, tooltip=tooltip),
        held_out.mark_text(color=BLUE, fontSize=14, fontWeight=600, dy=-16).encode(x, text="text:N"),
    ]
    return finish(alt.layer(*layers), HEIGHT - 44)
