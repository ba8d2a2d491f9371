"""The guided demo. Each step sets the model's settings, and its number is in the address."""

from collections.abc import Sequence

import streamlit as st

from perfkit.analysis import fixes
from perfkit.analysis.fixes import FIXES, NAIVE_STORY, Step, path_settings
from perfkit.charts.basic import bars
from perfkit.charts.runs import ERROR
from perfkit.checks import CHECKS, Case, run_check
from perfkit.evaluation.baselines import baselines
from perfkit.example import example_source
from perfkit.runs import DataSettings, Runs
from perfkit.settings import Settings
from perfkit.ui.pages.compare import constant_marker
from perfkit.ui.shell import address, navigation, state, uploads
from perfkit.ui.widgets import choices, live, open_data, parts, text
from perfkit.wording import percent


def position(view: state.View | None) -> int | None:
    """The step that the demo is at, or None if it is not under way."""
    if not view or not view.runs or not view.runs.simulated or view.settings.data != DataSettings():
        return None
    if tuple(uploads.sources(view.dataset_id)) != (example_source(),):
        return None
    path = path_settings()
    if address.get(state.DEMO_STEP):
        return choices.chosen(state.DEMO_STEP, range(len(path)))
    # Release 1's links have the settings alone. The last step's are also the app's defaults, so they say nothing.
    return path.index(view.settings.model) if view.settings.model in path[:-1] else None


def start_button(label: str, *, primary: bool = False) -> None:
    if st.button(label, type="primary" if primary else "secondary"):
        entering = state.entering_demo()
        open_data.open_example(Settings(model=path_settings()[0]))
        address.change(entering)
        st.rerun()


def introduction() -> None:
    st.title("Guided demo")
    text.lead(
        f"Start with the net that people try first, on a simulated campaign, and apply {len(FIXES)} fixes one at a "
        "time. Each is scored live, whether or not it helps."
    )
    start_button("Start the demo", primary=True)
    text.numbered([(fix.title, fix.story) for fix in FIXES])


def title(place: int) -> str:
    if place == 0:
        return "The naive model"
    fix = FIXES[place - 1]
    return f"{fix.check} · {fix.title}" if fix.check else fix.title


def buttons(place: int) -> None:
    last = place == len(FIXES)
    with st.container(horizontal=True, vertical_alignment="center"):
        st.button("← Back", on_click=_go_to, args=(place - 1,), disabled=place == 0)
        st.button("Next →", type="primary", on_click=_go_to, args=(place + 1,), disabled=last)
        text.small(f"Step {place} of {len(FIXES)}" if place else "The starting point", "simulated")
        if last:
            start_button("Start again")
        open_data.back_button()


def _go_to(place: int) -> None:
    if 0 <= place <= len(FIXES):
        state.use(path_settings()[place])
        choices.remember(state.DEMO_STEP, place)


def steps_so_far(place: int) -> list[Step] | None:
    return live.of_runs(fixes.path, place, doing="Scoring")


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
    text.body(FIXES[place - 1].story if place else NAIVE_STORY)
    if place and (code := FIXES[place - 1].check):
        before = steps[-2].score
        finding = run_check(code, Case(runs, before.settings, before))
        text.name(f"What {code} saw before this step")
        text.body(finding.summary)
        navigation.link(CHECKS[code].page, f"Open {code} {CHECKS[code].title} →")
    elif place:
        best = min(steps, key=lambda step: step.score.error_pct)
        text.name("The lesson")
        text.body(
            f"The lowest error here was {percent(best.score.error_pct)}, after “{best.title}”. With "
            f"{len(runs.app_names)} applications, picking that step afterwards would flatter it."
        )
        navigation.link("compare", "See what picking the best is worth →", {"compare-tab": "Pick the best"})


def chart(steps: Sequence[Step], runs: Runs) -> None:
    titles, errors = [step.title for step in steps], [step.score.error_pct for step in steps]
    parts.chart(bars(titles, errors, ERROR, highlight=titles[-1:], marker=constant_marker(runs), suffix="%"))
