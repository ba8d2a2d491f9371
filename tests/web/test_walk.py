"""Every choice on every page outlasts a reload. A new page or control joins this without being listed."""

import pytest

from perfkit.runs.examples import simulate_energy
from perfkit.runs.examples.energy import CODES
from perfkit.web.shell.navigation import ENTRIES
from tests.decisions.tuning.sweeps import planted
from tests.made_up import written
from tests.web import walk
from tests.web.driver import App, serving

pytestmark = pytest.mark.slow

WITHOUT_CONTROLS = ("validity", "solvers")  # of their own; on any other page, finding none is a failure


@pytest.fixture(scope="module")
def start(tmp_path_factory):
    """A query that gives every page something to show: runs in two files, new runs, a sweep, code and two analyses."""
    folder = tmp_path_factory.mktemp("walk")
    runs = simulate_energy(CODES[:4]).query("cores >= 32")
    with serving(folder / "store"):
        app = App("/data?model=ridge&hidden=2&seeds=1")
        app.upload(written(runs[::2], folder / "day1.csv"), written(runs[1::2], folder / "day2.csv"))
        for name in ("First", "Second"):
            app.visit("h3")
            app.toggle("log1p")
            app.visit("library")
            app.widget("text_input", "Name", app.main).set_value(name)
            app.click("Save")
        app.visit("predict")
        app.upload(written(runs[:4], folder / "new.csv"), label="New runs")
        app.visit("tuning")
        app.upload(written(planted(families=3), folder / "sweep.csv"))
        app.visit("code")
        kinds = ("ld.global.f32", "fma.f32", "add.s32", "sin.f32")
        listed = {folder / f"{name}.ops": kind for name, kind in zip(runs["app"].unique(), kinds, strict=True)}
        for file, kind in listed.items():
            file.write_text(f"{kind}\nret")
        app.upload(*listed, label="Code")
        yield f"{app.query()}&demo-step=naive"


def walk_page(page, query, is_skipped=lambda choice: False):
    """Make each choice once, including those that others reveal. Returns the choices that were made."""
    app = App(f"/{page}?{query}")
    assert walk.view(App(f"/{page}?{query}")) == walk.view(app), "one address gave two views"
    waiting, made = {}, []
    while True:
        at_hand = walk.choices_on(app)
        for choice in at_hand:
            if choice not in made and not is_skipped(choice):
                waiting.setdefault(choice, app.query())
        if not waiting:
            return made
        choice = next((one for one in waiting if one in at_hand), next(iter(waiting)))
        seen_at = waiting.pop(choice)
        if choice not in at_hand:  # an earlier choice has hidden it
            app = App(f"/{page}?{seen_at}")
        before = walk.view(app)
        walk.make(app, choice, walk.choices_on(app)[choice])
        chosen = walk.view(app)
        assert chosen != before, f"nothing came of {choice}"
        app = App(f"/{page}?{app.query()}")  # a reload and a new tab both start a session with only the address
        assert walk.view(app) == chosen, f"a reload lost {choice}"
        made.append(choice)


@pytest.fixture(scope="module")
def in_every_sidebar(start):
    return {choice.label for choice in walk.choices_on(App(f"/h3?{start}")) if choice.place == "sidebar"}


@pytest.mark.parametrize("page", ENTRIES)
def test_every_choice_on_a_page_outlasts_a_reload(start, in_every_sidebar, page):
    made = walk_page(page, start, lambda choice: choice.place == "sidebar" and choice.label in in_every_sidebar)
    assert bool(made) == (page not in WITHOUT_CONTROLS)


def test_the_walk_reaches_the_forecast_from_code(start):
    controls = {choice.label for choice in walk.choices_on(App(f"/code?{start}&code-tab=Forecast"))}
    assert {"Ratios to", "Slowdown limit", "Program", "Across"} <= controls


def test_every_choice_in_the_sidebar_outlasts_a_reload(start):
    made = walk_page("h3", start, lambda choice: choice.place != "sidebar")
    assert {"Preset", "log1p", "Solver", "Hidden units"} <= {choice.label for choice in made}


def test_the_walk_finds_a_control_that_forgets(start, monkeypatch):
    monkeypatch.setattr("perfkit.web.widgets.choices.showing", lambda key, value, act: {"key": key})
    with pytest.raises(AssertionError, match=r"a reload lost .*Search"):
        walk_page("library", start, lambda choice: choice.label != "Search")
