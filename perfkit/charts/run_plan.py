"""Where a run plan's budget goes."""

import altair as alt

from perfkit.charts.theme import PALETTE, Chart, finish, rows_axis, rows_height, series_colours
from perfkit.planning.candidates import KINDS
from perfkit.planning.run_plan import RunPlan

MOST_ROWS = 15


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
