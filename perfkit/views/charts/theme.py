"""One palette and one set of sizes, legible on light and dark backgrounds and from the back of a room."""

import json
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

import altair as alt
import numpy as np
import pandas as pd

WORD = re.compile(r"[^\W_]{1,14}")
CAPITAL_PX, OTHER_PX = 9.0, 6.2  # typical widths at the theme's font size
Chart = alt.Chart | alt.LayerChart
# After Okabe and Ito's colour-blind-safe palette, with its yellow darkened and its black replaced.
PALETTE = ("#2b83c6", "#e69f00", "#009e73", "#cc79a7", "#d55e00", "#56b4e9", "#b8a200", "#8d7bd6")
BLUE, ORANGE, RED = PALETTE[0], PALETTE[1], PALETTE[4]
GREY = "#8a94a0"
LABELS = {"helps": BLUE, "hurts": RED, "cannot tell": GREY}
MARKER_LINE: dict[str, Any] = {"color": GREY, "strokeDash": [5, 4], "strokeWidth": 1.5}  # at a limit or a baseline
FILE_WIDTH = 820  # pixels, of a chart that is saved
LOG_SPAN = 30  # positive values that span more than this many times get a log scale
LABEL_ROOM, LABEL_SLACK = 270, 70  # pixels. A name may overrun the room by the slack to stay distinct
GUIDE = "guide"  # the name of a layer that is no data, such as a diagonal
AXIS_ROOM, LEGEND_ENTRY = 85, 36  # pixels for an axis of numbers, and for a legend's symbol with its gaps
MOST_MARKS = 600  # a repaint takes a second longer at 2,000


def shortened(names: Sequence[str], room: int) -> dict[str, str]:
    """A short form of each name that is wider than `room` pixels. No two names end up alike."""
    words_of = {name: set(WORD.findall(name)) for name in map(str, names)}
    uses = Counter(word for words in words_of.values() for word in words)
    short: dict[str, str] = {}
    for name, words in words_of.items():
        if _width(name) > room:
            differences = [words - others for others in words_of.values() if words - others]
            text = _shorten(name, room, uses, differences)
            if text != name and text not in short.values() and text not in words_of:
                short[name] = text
    return short


def _shorten(name: str, room: int, uses: Counter[str], differences: list[set[str]]) -> str:
    """Drop the commonest words first, but never the first word, nor the last that differs from some other name."""
    words = list(WORD.finditer(name))
    kept = list(words)
    # Words inside an event's name go before those of the phrase around it, such as "per instruction".
    for word in sorted(words[1:], key=lambda word: (name[word.start() - 1] == " ", -uses[word[0]])):
        if _width(_joined(name, words, kept)) <= room:
            break
        rest = [other for other in kept if other is not word]
        left = {other[0] for other in rest}
        if all(difference & left for difference in differences):
            kept = rest
    return _joined(name, words, kept)


def _joined(name: str, words: list[re.Match[str]], kept: list[re.Match[str]]) -> str:
    text, end = "", 0
    for word in words:
        if word in kept:
            between = name[end : word.start()]
            text += between if between.isspace() or not text.endswith("…") else ""
            text += word[0]
        elif not text.endswith("…"):
            text += "…"
        end = word.end()
    return text + name[end:]


def _width(text: str) -> float:
    return sum(CAPITAL_PX if letter.isupper() else OTHER_PX for letter in text)


def finish(chart: Any, height: int) -> Chart:
    """The chart with the theme applied and this height in pixels. Every chart ends here."""
    themed: Chart = (
        chart.properties(height=height, autosize=alt.AutoSizeParams(type="fit-x", contains="padding"))
        .configure_axis(labelFontSize=14, titleFontSize=14, titleFontWeight="normal", labelLimit=300)
        .configure_legend(labelFontSize=14, titleFontSize=14, orient="top", symbolOpacity=1, **_wrapping(chart))
        .configure_view(stroke=None)
    )
    return themed


def _wrapping(chart: Any) -> dict[str, Any]:
    """Options that fit a legend to the room that its chart is given. Vega would keep it on one line, and cut it off."""
    names: list[str] = []
    axis, title = float(AXIS_ROOM), 0.0
    for channel, encoding in _encodings(chart):
        domain = (encoding.get("scale") or {}).get("domain")
        if not isinstance(domain, list) or encoding.get("type") != "nominal":
            continue
        if channel == "y":
            axis = max([axis, *(min(_width(str(name)), LABEL_ROOM + LABEL_SLACK) * 1.15 + 25 for name in domain)])
        elif channel in ("color", "shape") and (legend := encoding.get("legend", {})) is not None:
            if legend.get("orient", "top") == "top":
                names += [str(name) for name in domain if str(name) not in names]
            if legend.get("titleOrient") == "left":
                title = _width(legend["title"]) + LEGEND_ENTRY
    if not names:
        return {"labelLimit": 320}
    entries = [1.1 * _width(name) + LEGEND_ENTRY for name in names]
    whole = f"(containerSize()[0] || {FILE_WIDTH})"
    room = f"({whole} - {axis + title:.0f})"
    return {
        "columns": alt.ExprRef(
            f"{room} >= {sum(entries):.0f} ? {len(names)} : max(1, floor({room} / {max(entries):.0f}))"
        ),
        "rowPadding": 4,
        "labelLimit": alt.ExprRef(f"{whole} - {2 * LEGEND_ENTRY}"),
        # A name that is too long even for a line of its own reaches left, over the axis.
        "layout": alt.ExprRef(
            "{offset: 18, margin: 8, right: {direction: 'vertical'}, "
            f"top: {{direction: 'horizontal', anchor: {room} < {max(entries):.0f} ? 'end' : 'start'}}}}"
        ),
    }


def _encodings(chart: Any) -> Iterator[tuple[str, dict[str, Any]]]:
    """Each layer's channels, with their options."""
    if chart.encoding is not alt.Undefined:
        for channel in ("y", "color", "shape"):
            if chart.encoding[channel] is not alt.Undefined:
                yield channel, chart.encoding[channel].to_dict(validate=False)
    for layer in getattr(chart, "layer", ()):
        yield from _encodings(layer)


def rows_height(rows: int) -> int:
    """The height in pixels of a chart with this many labelled rows."""
    if rows <= 6:
        return 36 * rows
    return 26 * rows if rows <= 14 else 19 * rows


def names_axis(names: Sequence[str], room: int = LABEL_ROOM, **options: Any) -> alt.Axis:
    """An axis whose long names are shortened in the middle. Vega would cut the end, where counters often differ."""
    short = shortened(names, room)
    if short:
        place = f"indexof({json.dumps(list(short))}, datum.value)"  # as JSON strings, names cannot become code
        options["labelExpr"] = f"{place} < 0 ? datum.label : {json.dumps(list(short.values()))}[{place}]"
    # Left to the page, the first name would be pushed down onto the second.
    return alt.Axis(labelOverlap=False, labelFlush=False, labelLimit=room + LABEL_SLACK, **options)


def rows_axis(order: Sequence[str], **options: Any) -> alt.Y:
    return alt.Y("label:N", title=None, scale=alt.Scale(domain=list(order)), axis=names_axis(order, **options))


def needs_log_scale(values: "pd.Series[float]") -> bool:
    return bool(values.min() > 0 and values.max() > LOG_SPAN * values.min())


def number_axis(
    values: "pd.Series[float]", title: str, *, zero: bool = True, log: bool | None = None
) -> dict[str, Any]:
    """Arguments for alt.X or alt.Y. Unless `log` says which, the scale follows from the values."""
    low, high = float(values.min()), float(values.max())
    if log is None:
        log = needs_log_scale(values)
    if log and low > 0:
        axis = alt.Axis(format=_number_format(high), values=_log_ticks(low, high))
        return {"title": f"{title}, log scale", "scale": alt.Scale(type="log", nice=False, padding=14), "axis": axis}
    scale = alt.Scale(zero=zero, nice=zero, padding=0 if zero else 14)
    return {"title": title, "scale": scale, "axis": alt.Axis(format=_number_format(high), tickCount=6)}


def _number_format(highest: float) -> str:
    """A format for an axis's numbers, in d3-format's notation."""
    if highest >= 1e5:
        return "~s"  # 1.5M
    if 0 < highest < 1e-3:
        return "~e"  # 1.5e-6
    return ",~r"  # 1,500


def _log_ticks(low: float, high: float) -> list[float]:
    """The ticks of a log axis. The wider the span, the fewer in each decade."""
    steps: tuple[float, ...] = (1,)
    if high < 8 * low:
        steps = (1, 1.5, 2, 3, 5, 7)
    elif high < 300 * low:
        steps = (1, 2, 5)
    decades = np.arange(np.floor(np.log10(low)), np.ceil(np.log10(high)) + 1)
    marked = decades[:: 1 + len(decades) // 9]
    return [float(f"{step * 10**decade:.3g}") for decade in marked for step in steps]


def series_colours(names: Sequence[str], colours: Sequence[str] = PALETTE) -> alt.Color:
    return alt.Color("series:N", title=None, scale=alt.Scale(domain=list(names), range=list(colours[: len(names)])))


def app_colours(all_apps: Sequence[str], shown: Sequence[str], *, legend: bool = False) -> Any:
    """An application's colour follows its place in the whole table. Too many to tell apart share one."""
    if len(all_apps) > len(PALETTE):
        return alt.value(BLUE)
    scale = alt.Scale(domain=list(shown), range=[PALETTE[list(all_apps).index(app)] for app in shown])
    return alt.Color("label:N", scale=scale, legend=alt.Legend(title=None) if legend else None)


def thinned(frame: pd.DataFrame, by: str = "label") -> pd.DataFrame:
    """At most MOST_MARKS rows, shared evenly among the groups."""
    if len(frame) <= MOST_MARKS:
        return frame
    shuffled = frame.sample(frac=1, random_state=0)
    return shuffled.iloc[np.argsort(shuffled.groupby(by).cumcount().to_numpy(), kind="stable")[:MOST_MARKS]]
