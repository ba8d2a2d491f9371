"""The parts of the Tuning page that show a result."""

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from perfkit.decisions.tuning import SELECTORS, Selector, Sweep, Tuned, tune
from perfkit.decisions.tuning.result import share, times
from perfkit.engine.compute import Runner
from perfkit.loading import table_notes
from perfkit.views.charts import tuning as charts
from perfkit.web.pages.tuning import new_problems, open_sweep, sweep_inputs
from perfkit.web.pages.tuning.open_sweep import OpenSweep, TuningOptions
from perfkit.web.widgets import choices, jobs, parts, sections, text

BADGES = {"better": "helps", "worse": "hurts", "cannot_tell": "cannot tell"}
METHOD = """
- **Speedup** is the geometric mean, over problems, of how much faster the pick ran than the default. The **oracle**
  always picks the fastest, so nothing can beat it. Picking a run that failed costs that problem's worst result.
- Whole **families** of problems are held out, in up to 10 folds, and families that share twins count as one. The
  scaling, the selector, its margin and the default
  (unless you name one) come from the other folds alone. A **random split** lets a selector recognise near twins, so it
  flatters. The interval is 90%, with the family as the unit of evidence.
- The **neural net** (one hidden layer of 100 tanh units, an output per candidate) and the **tree ensemble** predict
  each candidate's speedup from the features and the ratios between sizes, and pick the highest.
- The **cautious** selector uses the same trees, each grown on half of the families, and leaves the default only where
  the expected gain exceeds their disagreement by a margin. It takes the smallest margin at which, on training families
  that the trees had not seen, its switches won ten times what they lost. If there is none, it never switches.
- On the open runs, **gain** is the default's energy, energy × delay or core-hours over the pick's, and a **saving** is
  a share of the total over all problems. A **slowdown limit**
  is measured from the default, which is then the fastest single candidate unless you name one. A second model, of the
  time, rules out candidates, and the oracle keeps the limit too.
- The sidebar's settings are for the runtime model, and do not act here.
"""


def score(opened: OpenSweep, selector: Selector, default: str | None) -> Tuned | None:
    doing = f"{SELECTORS[selector]}: holding out families"
    return jobs.result_of((opened.key, selector, default), _tune, opened.sweep, selector, default, doing=doing)


def _tune(runner: Runner, sweep: Sweep, selector: Selector, default: str | None) -> Tuned:
    return tune(sweep, selector, default, runner)


def headline(result: Tuned) -> None:
    text.lead(result.sentence, BADGES[result.verdict] if result.held_out.switched else None)
    text.small(" ".join([result.sweep.summary, *result.caveats]), "simulated" if result.sweep.simulated else None)


def controls(sweep: Sweep) -> None:
    choices.segments(
        open_sweep.SELECTOR, "Selector", list(SELECTORS), TuningOptions.selector, format_func=SELECTORS.get
    )
    choices.select(
        open_sweep.DEFAULT,
        "Default",
        ["", *sweep.candidates],
        format_func=lambda name: f"Default: {name or 'best single'}",
        label_visibility="collapsed",
        width=230,
    )


def summary(result: Tuned) -> DeltaGenerator:
    """Returns the place for `comparison`, which is slow, and so is drawn last."""
    picks, random = result.held_out, result.random
    reached = f"{share(max(picks.reached, 0))} of its gain reached" if picks.reached is not None else "nothing to gain"
    gain = result.sweep.gain.capitalize()
    figures = (
        (gain, times(picks.speedup), "90% interval {} to {}".format(*map(times, picks.interval))),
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
        parts.chart(charts.distribution(picks), f"{gain} on each unseen problem", simulated=result.sweep.simulated)
    parts.table(result.totals())
    return right


def comparison(opened: OpenSweep, default: str | None) -> None:
    text.name("The three selectors")
    results: dict[Selector, Tuned] = {}
    for selector in SELECTORS:
        result = score(opened, selector, default)
        if result is None:  # one at a time: two of them share their trees
            return
        results[selector] = result
    parts.chart(charts.selectors(results), simulated=opened.sweep.simulated)


def picks(result: Tuned) -> None:
    titles = ("Worst picks", "No pick was worse than the default."), ("Best picks", "No pick was better.")
    for place, frame, (title, otherwise) in zip(st.columns(2), result.extremes(), titles, strict=True):
        with place:
            text.name(title)
            if len(frame):
                parts.table(frame)
            else:
                text.body(otherwise)
    parts.download_table("Download every pick", result.picks(), "picks")


def notes(sweep: Sweep, current: TuningOptions) -> None:
    """What was guessed, repaired and left out."""
    sentences = list(sweep.notes)
    if current.upload:
        sentences += table_notes(open_sweep.table(current.upload))
    with st.container(gap="xxsmall"):
        for note in sentences:
            text.small(f"• {note}")


def show(opened: OpenSweep, result: Tuned, current: TuningOptions) -> None:
    headline(result)
    titles = ["Result", "Families", "Picks", "New problems", "Columns and notes", "Another table"]
    overall, by_family, by_pick, new, columns, another = choices.tabs(open_sweep.TAB, titles)
    with overall:
        place = summary(result)
    with by_family:
        sections.draw(result.families_section(), titled=False, simulated=result.sweep.simulated)
    with by_pick:
        picks(result)
    with columns:
        notes(opened.sweep, current)
        if current.upload and opened.sweep.twins.sets:
            sweep_inputs.twins()
        sweep_inputs.columns(current, opened.sweep)
    with another:
        sweep_inputs.chooser()
    with new:
        new_problems.draw(opened, current)
    with place:
        comparison(opened, current.default)
