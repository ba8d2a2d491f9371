"""The parts of the Tuning page that show a result."""

import pandas as pd
import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from perfkit.charts import tuning as charts
from perfkit.charts.basic import dots
from perfkit.errors import PerfkitError
from perfkit.intake import Source, read
from perfkit.tuning import SELECTORS, Selector, Sweep, Tuned, pick_new, tune
from perfkit.tuning.from_table import new_problems
from perfkit.tuning.result import share, times
from perfkit.ui.pages.tuning import open_sweep, sweep_inputs
from perfkit.ui.pages.tuning.open_sweep import Choice
from perfkit.ui.widgets import live, parts, text

CHARTED_FAMILIES = 10
BADGES = {"better": "helps", "worse": "hurts", "cannot_tell": "cannot tell"}
METHOD = """
- **Speedup** is the geometric mean, over problems, of how much faster the pick ran than the default. The **oracle**
  always picks the fastest, so nothing can beat it. Picking a run that failed costs that problem's worst result.
- Whole **families** of problems are held out, in up to 10 folds. The scaling, the selector, its margin and the default
  (unless you name one) come from the other folds alone. A **random split** lets a selector recognise near twins, so it
  flatters. The interval is 90%, with the family as the unit of evidence.
- The **neural net** (one hidden layer of 100 tanh units, an output per candidate) and the **tree ensemble** predict
  each candidate's speedup from the features and the ratios between sizes, and pick the highest.
- The **cautious** selector uses the same trees, each grown on half of the families, and leaves the default only where
  the expected gain exceeds their disagreement by a margin. It takes the smallest margin at which, on training families
  that the trees had not seen, its switches won ten times what they lost. If there is none, it never switches.
- The sidebar's settings are for the runtime model, and do not act here.
"""


def score(sweep: Sweep, selector: Selector, default: str | None) -> Tuned:
    with live.runner(f"{SELECTORS[selector]}: holding out families") as runner:
        return tune(sweep, selector, default, runner)


def headline(result: Tuned) -> None:
    text.lead(result.sentence, BADGES[result.verdict] if result.held_out.switched else None)
    text.small(" ".join([result.sweep.summary, *result.caveats]), "simulated" if result.sweep.simulated else None)


def controls(sweep: Sweep, current: Choice) -> None:
    def pass_on(name: str, key: str) -> None:
        open_sweep.change(**{name: st.session_state[key] or None})

    # Set on every run: a widget forgets its value when the page is left, and the choice does not.
    st.session_state["tuning_selector"] = current.selector
    st.session_state["tuning_default"] = current.default if current.default in sweep.candidates else ""
    st.segmented_control(
        "Selector",
        list(SELECTORS),
        format_func=SELECTORS.__getitem__,
        required=True,
        key="tuning_selector",
        on_change=pass_on,
        args=("selector", "tuning_selector"),
        label_visibility="collapsed",
    )
    st.selectbox(
        "Default",
        ["", *sweep.candidates],
        format_func=lambda name: f"Default: {name or 'best single'}",
        key="tuning_default",
        on_change=pass_on,
        args=("default", "tuning_default"),
        label_visibility="collapsed",
        width=230,
    )


def summary(result: Tuned) -> DeltaGenerator:
    """Returns the place for `comparison`, which is slow, and so is drawn last."""
    picks, random = result.held_out, result.random
    reached = f"{share(max(picks.reached, 0))} of its gain reached" if picks.reached is not None else "nothing to gain"
    figures = (
        ("Speedup", times(picks.speedup), "90% interval {} to {}".format(*map(times, picks.interval))),
        ("Oracle", times(picks.oracle_speedup), reached),
        ("Leaves the default", share(picks.switched), f"worst pick {times(picks.speedups.min())}"),
        ("On a random split", times(random.speedup), f"worst pick {times(random.speedups.min())}"),
    )
    for place, (label, value, below) in zip(st.columns(4), figures, strict=True):
        with place, st.container(gap=None):
            st.metric(label, value)
            text.small(below)
    left, right = st.columns(2, gap="medium")
    with left:
        parts.chart(charts.distribution(picks), "Speedup on each unseen problem")
    parts.table(result.totals())
    return right


def comparison(sweep: Sweep, default: str | None) -> None:
    text.name("The three selectors")
    with st.container(gap=None):
        results = {selector: score(sweep, selector, default) for selector in SELECTORS}
        parts.chart(charts.selectors(results))


def families(result: Tuned) -> None:
    frame = result.per_family()
    top = frame.head(CHARTED_FAMILIES)
    series = {"selected": 100 * (top["speedup"] - 1), "oracle": 100 * (top["oracle speedup"] - 1)}
    chart = dots(top["family"].tolist(), series, "speed gained over the default, %", marker=(0.0, "default"))
    parts.chart(chart, f"The {len(top)} largest of {len(frame):,} families" if len(top) < len(frame) else None)
    parts.table(frame)


def picks(result: Tuned) -> None:
    titles = ("Worst picks", "No pick was slower than the default."), ("Best picks", "No pick was faster.")
    for place, frame, (title, otherwise) in zip(st.columns(2), result.extremes(), titles, strict=True):
        with place:
            text.name(title)
            if len(frame):
                parts.table(frame)
            else:
                text.body(otherwise)
    parts.download_table("Download every pick", result.picks(), "picks")


def new_picks(sweep: Sweep, current: Choice) -> None:
    file = st.file_uploader("Upload a table of new problems’ features, or type them below", key="tuning_new")
    try:
        if file:
            problems, features = new_problems(sweep, read([Source(file.name, file.getvalue())]))
        else:
            features = _typed(sweep)
            problems = pd.Series([f"problem {row + 1}" for row in range(len(features))]).to_numpy(object)
        if features.empty:
            return
        with live.runner("Learning from every problem") as runner:
            picked = pick_new(sweep, problems, features, current.selector, current.default, runner)
    except PerfkitError as problem:
        text.error(problem)
        return
    parts.table(picked)
    parts.download_table("Download the new picks", picked, "new-picks")


def _typed(sweep: Sweep) -> pd.DataFrame:
    """Starts from a problem of the table, so that there is something to edit."""
    start = sweep.features.iloc[[len(sweep.features) // 2]].reset_index(drop=True)
    edited = st.data_editor(start, num_rows="dynamic", hide_index=True, key=f"tuning_typed_{sweep.key}")
    return edited.dropna(how="all").astype(start.dtypes).reset_index(drop=True)


def notes(sweep: Sweep, current: Choice) -> None:
    """What was guessed, repaired and left out."""
    said = list(sweep.notes)
    if current.upload:
        table = open_sweep.table(current.upload)
        said += [*table.notes, *(f"Skipped {name}: {why}" for name, why in table.skipped[:20])]
    with st.container(gap="xxsmall"):
        for note in said:
            text.small(f"• {note}")


def show(sweep: Sweep, result: Tuned, current: Choice) -> None:
    headline(result)
    titles = ["Result", "Families", "Picks", "New problems", "Columns and notes", "Another table"]
    # Another table gets other tabs, which start at its result.
    tabs = st.tabs(titles, key=f"tuning_tabs_{sweep.key}")
    with tabs[0]:
        place = summary(result)
    with tabs[1]:
        families(result)
    with tabs[2]:
        picks(result)
    with tabs[4]:
        notes(sweep, current)
        sweep_inputs.columns(current, sweep)
    with tabs[5]:
        sweep_inputs.chooser()
    with tabs[3]:
        new_picks(sweep, current)
    with place:
        comparison(sweep, current.default)
