"""The guided demo. Its place is the model's settings, so it survives a reload and a visit to any other page."""

from collections.abc import Sequence

import streamlit as st

from perfkit.charts.basic import bars
from perfkit.charts.runs import ERROR
from perfkit.checks import CHECKS, Case, run_check
from perfkit.evaluation.baselines import baselines
from perfkit.evaluation.best_of import FIXES, Step, path_settings
from perfkit.example import example_source
from perfkit.models.settings import PRESETS
from perfkit.runs import DataSettings, Runs
from perfkit.settings import Settings
from perfkit.ui.pages.compare import constant_marker
from perfkit.ui.shell import navigation, state
from perfkit.ui.widgets import parts, text, upload
from perfkit.wording import percent

# What each step does. Whether it helps is measured.
STORY = (
    "This is what people try first: fill gaps with the median, scale the features, and train one net of 32 units.",
    "The net now learns the target shifted to mean 0 and scaled to spread 1, where its random start already is.",
    "Each feature is scaled by its typical value and then logged, which pulls in the few huge values.",
    "Each feature that has gaps gets a second, 0/1 column that says where it was filled in.",
    "The net goes from 32 hidden units to 8.",
    "lbfgs replaces adam, and an L2 penalty keeps the weights small.",
    "Five nets from different random starts are averaged.",
    "A new application's features are clipped to the range seen in training.",
    "The net is averaged with extra trees and two support-vector models. This is the recommended preset.",
)


def position(view: state.View | None) -> int | None:
    """Which step the view is at, if it is the example at one of them."""
    if not view or not view.runs or view.settings.data != DataSettings() or view.settings.model not in path_settings():
        return None
    is_example = view.runs.simulated and tuple(state.sources(view.dataset_id)) == (example_source(),)
    place = path_settings().index(view.settings.model)
    # The last step is also the app's default, and nobody should meet the demo at its end.
    st.session_state["in_demo"] = is_example and (place < len(FIXES) or st.session_state.get("in_demo", False))
    return place if st.session_state["in_demo"] else None


def start_button(label: str, *, primary: bool = False) -> None:
    if st.button(label, type="primary" if primary else "secondary"):
        upload.open_example(Settings(model=PRESETS["naive"]))
        st.rerun()


def outline() -> None:
    text.numbered([(fix.title, words) for fix, words in zip(FIXES, STORY[1:], strict=True)])


def buttons(place: int) -> None:
    path, last = path_settings(), place == len(FIXES)
    with st.container(horizontal=True, vertical_alignment="center"):
        st.button("← Back", on_click=state.use, args=(path[max(0, place - 1)],), disabled=not place)
        st.button("Next →", type="primary", on_click=state.use, args=(path[min(len(FIXES), place + 1)],), disabled=last)
        text.small(f"Step {place} of {len(FIXES)}" if place else "The starting point", "simulated")
        if last:
            start_button("Start again")
        upload.back_button()


def outcome(steps: Sequence[Step], runs: Runs) -> None:
    now = steps[-1]
    if now.test is None:
        error, constant = percent(now.score.error_pct), percent(baselines(runs).median.error_pct)
        text.lead(f"On an application it has not seen, runtime is {error} off. A constant guess is {constant} off.")
        return
    change = f"from {percent(steps[-2].score.error_pct)} to {percent(now.score.error_pct)}"
    opening = f"The error falls {change}" if now.test.change < 0 else f"It does not help here: the error goes {change}"
    text.lead(f"{opening}, and is lower on {now.test.wins} of {now.test.units} applications.", now.test.label)


def story(steps: Sequence[Step], runs: Runs) -> None:
    place = len(steps) - 1
    text.name("What changed" if place else "The model")
    text.body(STORY[place])
    if place and (code := FIXES[place - 1].page):
        before = steps[-2].score
        finding = run_check(code, Case(runs, before.settings, before))
        text.name(f"What {code} saw before this step")
        text.body(finding.summary)
        page = navigation.page(code.lower() if code.startswith("H") else "validity")
        st.page_link(page, label=f"Open {code} {CHECKS[code].title} →")
    elif place:
        best = min(steps, key=lambda step: step.score.error_pct)
        text.name("The lesson")
        text.body(
            f"The lowest error here was {percent(best.score.error_pct)}, after “{best.title}”. With "
            f"{len(runs.app_names)} applications, picking that step afterwards would flatter it."
        )
        st.page_link(navigation.page("compare"), label="See what picking the best is worth →")


def chart(steps: Sequence[Step], runs: Runs) -> None:
    titles, errors = [step.title for step in steps], [step.score.error_pct for step in steps]
    parts.chart(bars(titles, errors, ERROR, highlight=titles[-1:], marker=constant_marker(runs), suffix="%"))
