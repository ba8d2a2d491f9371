"""Charts of what to collect next: counters and runs."""

import altair as alt
import pandas as pd

from perfkit.decisions.planning.candidates import KINDS
from perfkit.decisions.planning.counter_choice import CounterSet
from perfkit.decisions.planning.run_plan import RunPlan
from perfkit.views.charts.basic import bars
from perfkit.views.charts.theme import (
    BLUE,
    GREY,
    ORANGE,
    PALETTE,
    Chart,
    finish,
    number_axis,
    rows_axis,
    rows_height,
    series_colours,
)

MOST_BARS = 9
SERIES = {"chosen set": BLUE, "random sets": ORANGE, "every counter": PALETTE[2], "no counters": GREY}
MOST_ROWS = 15


def error_by_events(result: CounterSet) -> Chart:
    """The two baselines that do not depend on the number of events are dashed, and the asked-for set is ringed."""
    curve = result.curve()
    curve = curve.assign(every=result.all_error_pct, none=result.no_counters_error_pct)
    columns = dict(zip(SERIES, ("error_pct", "random_error_pct", "every", "none"), strict=True))
    frame = pd.concat([curve[["events"]].assign(series=name, value=curve[column]) for name, column in columns.items()])
    across = alt.X("events:Q", title="events counted", scale=alt.Scale(zero=False, padding=20, nice=False))
    base = alt.Chart(frame).encode(
        across.axis(values=curve["events"].tolist(), format="d"),
        alt.Y("value:Q", **number_axis(frame["value"], "held-out error (%)")),
        series_colours(list(SERIES), list(SERIES.values())).legend(columns=2),  # it has half of a page's width
        tooltip=["series:N", "events:Q", alt.Tooltip("value:Q", title="error (%)", format=".3~r")],
    )
    is_curve = alt.FieldOneOfPredicate(field="series", oneOf=list(SERIES)[:2])
    is_asked = (alt.datum.series == "chosen set") & (alt.datum.events == len(result.events))
    layers = [
        base.transform_filter(~is_curve).mark_line(strokeDash=[5, 4], strokeWidth=2),
        base.transform_filter(is_curve).mark_line(strokeWidth=3),
        base.transform_filter(is_curve).mark_circle(size=70, opacity=1),
        base.transform_filter(is_asked).mark_circle(size=420, opacity=0.35),
    ]
    return finish(alt.layer(*layers), 220)


def times_chosen(result: CounterSet) -> Chart:
    """The events that the search chose, and their nearest rivals in grey."""
    shares = result.chosen().query("status == 'chosen' or (status == 'left out' and folds_pct > 0)")
    shares = shares.head(max(MOST_BARS, len(result.events))).sort_values("folds_pct", ascending=False, kind="stable")
    title = "folds that chose it (%)"
    return bars(shares["event"].tolist(), shares["folds_pct"].to_numpy(), title, highlight=result.events, suffix="%")


def spending(plan: RunPlan) -> Chart:
    """Core-hours for each application, by the reason for the runs. The applications that get least share a row."""
    frame = plan.frame
    order = frame.groupby("app")["core_hours"].sum().sort_values(ascending=False).index.tolist()
    if len(order) > MOST_ROWS:
        others = f"{len(order) - MOST_ROWS + 1:,} others"
        order = [*order[: MOST_ROWS - 1], others]
        frame["app"] = frame["app"].where(frame["app"].isin(order), others)
    frame = frame.assign(label=frame["app"], series=frame["kind"].map(KINDS))
    totals = frame.groupby(["label", "series"], as_index=False).agg(value=("core_hours", "sum"), runs=("app", "size"))
    present = set(totals["series"])
    colours = {kind: colour for kind, colour in zip(KINDS.values(), PALETTE, strict=False) if kind in present}
    tooltip = [
        alt.Tooltip("label:N", title="application"),
        alt.Tooltip("series:N", title="reason"),
        alt.Tooltip("runs:Q"),
        alt.Tooltip("value:Q", title="core-hours", format=",.3~r"),
    ]
    chart = (
        alt.Chart(totals)
        .mark_bar(height={"band": 0.72})
        .encode(
            alt.X("value:Q", title="core-hours").axis(tickCount=6),
            rows_axis(order),
            series_colours(list(colours), list(colours.values())),
            tooltip=tooltip,
        )
    )
    return finish(chart, rows_height(len(order)))
