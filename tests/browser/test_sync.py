"""A tab and its session stay in step: through a restart of the server, and at a click on a download."""

import io
from contextlib import ExitStack

import pandas as pd
import pytest
from playwright.sync_api import expect

from perfkit.runs.examples import simulate_energy
from perfkit.runs.examples.energy import CODES
from perfkit.storage import Store
from perfkit.web.shell.navigation import ENTRIES
from tests.browser.driver import App
from tests.decisions.tuning.sweeps import planted
from tests.made_up import written
from tests.servers import free_port, server
from tests.storage.driver import Visitor

pytestmark = pytest.mark.browser
SMALL = "model=ridge&hidden=2&seeds=1"
CONNECTED = '[data-test-connection-state="CONNECTED"]'
CUT_LEGENDS = """() => [...document.querySelectorAll('.role-legend-label text')].filter(label => {
  const box = label.getBoundingClientRect();
  const room = label.closest('[data-testid="stVegaLiteChart"]').getBoundingClientRect();
  return box.width && (label.textContent.endsWith("…") || box.left < room.left - 1 || box.right > room.right + 1
    || box.top < room.top - 1);
}).map(label => label.textContent)"""


class Restartable:
    def __init__(self, running, folder):
        self.running, self.folder, self.port = running, folder, free_port()
        self.url = self._start().url

    def _start(self):
        return self.running.enter_context(
            server("--jobs", 1, "--cache-size", 0, data_dir=self.folder, port=self.port, env={"PERFKIT_PREFETCH": 0})
        )

    def restart(self, *tabs):
        """Returns as soon as the tabs have reconnected, which is before their pages have been drawn again."""
        self.running.close()
        for tab in tabs:
            expect(tab.page.locator(CONNECTED)).to_have_count(0)
        self._start()
        for tab in tabs:
            expect(tab.page.locator(CONNECTED)).to_have_count(1, timeout=120_000)


@pytest.fixture
def served(tmp_path):
    with ExitStack() as running:
        yield Restartable(running, tmp_path / "store")


def runs_file(tmp_path):
    return written(simulate_energy(CODES[:4]).query("cores >= 32"), tmp_path / "runs.csv")


def other_tab(user, page):
    tab = Visitor(user.page.context.new_page(), user.url)
    tab.goto(f"{user.url.partition('/?')[0]}/{page}&{user.page.url.partition('?')[2]}")
    return tab


def test_what_was_typed_before_a_restart_is_saved_by_the_first_click_after_it(browser, served, tmp_path):
    with Visitor.opened(browser, f"{served.url}/?{SMALL}") as saving:
        saving.upload(runs_file(tmp_path))
        saving.visit("library")
        saving.save("Save this analysis", "First")  # so that the forms' keys are no longer a new session's
        editing, tuning = other_tab(saving, "library?"), other_tab(saving, "tuning?selector=trees")
        tuning.upload(written(planted(families=3), tmp_path / "sweep.csv"))
        tuning.tab("New problems")
        saving.fill_form("Save this analysis", name="Second", notes="Typed before")
        editing.fill_form("Edit", notes="Edited before")

        served.restart(saving, editing, tuning)
        for tab in saving, editing:
            tab.popover.get_by_role("button", name="Save").click(timeout=30_000)
        for tab in saving, editing:
            expect(tab.main.locator(".pk-good")).to_contain_text("Saved")
        saved = {item.name: item.notes for item in Store(served.folder).analyses()}
        assert saved == {"First": "Edited before", "Second": "Typed before"}

        tuning.settle()
        with tuning.rerun():
            tuning.main.get_by_test_id("stDataFrame").filter(visible=True).first.click(position={"x": 150, "y": 52})
        tuning.page.locator(".gdg-input").fill("tiny")
        with tuning.rerun():
            tuning.page.keyboard.press("Enter")
        tuning.goto(tuning.page.url)
        expect(tuning.main).to_contain_text("There is no pick for tiny")


def test_every_page_takes_its_first_action_after_a_restart_and_cuts_no_legend(browser, served, tmp_path):
    with App.opened(browser, f"{served.url}/tuning?{SMALL}", size=(1024, 768)) as first:
        first.upload(written(planted(families=3), tmp_path / "sweep.csv"))
        first.visit("overview")
        first.upload(runs_file(tmp_path))
        query, tabs, cut = first.page.url.partition("?")[2], {}, {}
        for name, more in [
            *((name, "") for name in ENTRIES),
            ("demo", "toggles"),
            ("demo", "reveal"),
            ("demo", "pick"),
        ]:
            tab = App(first.page.context.new_page(), served.url)
            path = "" if name == "overview" else name  # Streamlit serves the first page only at the root
            tab.goto(f"{served.url}/{path}?{query}" + (f"&demo-step={more}" if more else ""))
            cut[name, more] = tab.page.evaluate(CUT_LEGENDS)
            control = tab.page.locator('[data-testid="stCheckbox"] label, [role="tab"][aria-selected="false"]')
            if control.filter(visible=True).count() and not more:
                tabs[name] = tab, control.filter(visible=True).first
            else:
                tab.page.close()
        assert {"overview", "data", "scores", "tuning"} <= set(tabs)

        served.restart(*(tab for tab, _ in tabs.values()))
        for name, (tab, control) in tabs.items():
            before = tab.page.url
            control.click(timeout=60_000)
            expect(tab.page, name).not_to_have_url(before)
            tab.assert_no_crash()
            tab.page.close()
        assert {page: labels for page, labels in cut.items() if labels} == {}


def test_a_download_holds_what_was_typed_just_before_the_click(app, tmp_path):
    app.goto(f"{app.url}/?{SMALL}")
    frame = simulate_energy(CODES[:4]).query("cores >= 32")
    app.upload(written(frame.sample(frac=0.7, random_state=0), tmp_path / "runs.csv"))
    app.visit("plan")
    if app.page.get_by_role("tab", name="Runs").get_attribute("aria-selected") != "true":
        app.tab("Runs")
    budget = app.main.get_by_label("Budget, in core-hours")
    before = pd.read_csv(io.BytesIO(app.download("Download the plan")))
    budget.fill(f"{float(budget.input_value()) / 3:g}")
    at_once = app.download("Download the plan")
    assert len(pd.read_csv(io.BytesIO(at_once))) < len(before)
    app.goto(app.page.url)
    assert app.download("Download the plan") == at_once
