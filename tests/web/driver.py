"""Use the whole app without a browser, through Streamlit's AppTest.

    def test_something(app):            # the fixture in conftest.py: a new visitor, with an empty store
        app.goto("/scores?model=ridge")
        app.example()
        assert "Better than a constant" in app.text()

Method names are those of tests/browser/driver.py. Charts' marks, downloads, Back and the address that a browser
writes for a widget cannot be seen from here.
"""

import html
import json
import re
import sys
import time
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import parse_qs, urlencode, urlsplit

import pytest
import streamlit as st
from streamlit.components.v2.component_manager import BidiComponentManager
from streamlit.proto.WidgetStates_pb2 import WidgetState, WidgetStates
from streamlit.testing.v1 import AppTest, local_script_runner
from streamlit.testing.v1.util import patch_config_options
from streamlit.util import calc_hash

from perfkit.engine.compute import Runner
from perfkit.storage.items import LOCAL_USER
from perfkit.web.server import resources

ENTRY = Path(__file__).with_name("entry.py")
PATIENCE_S = 180
WORDS = ("title", "header", "subheader", "markdown", "caption", "text", "code")


@contextmanager
def serving(data_dir):
    """While this is open, the app keeps its store in `data_dir`."""
    with pytest.MonkeyPatch.context() as patch, patch_config_options({"client.showErrorDetails": "full"}):
        patch.setenv("PERFKIT_DATA_DIR", str(data_dir))
        # The Overview would score every question of each table that a test opens.
        patch.setenv("PERFKIT_PREFETCH", "0")
        # Starting a worker process costs more than most pages' work. The browser tests go through the workers.
        patch.setattr(resources, "runner", Runner)
        patch.setattr(local_script_runner, "require_widgets_deltas", _wait_for_script)
        # Streamlit leaves its script as __main__, which a process that a later test starts would run again.
        patch.setitem(sys.modules, "__main__", sys.modules["__main__"])
        _restart()
        try:
            yield
        finally:
            _restart()


def _wait_for_script(runner, timeout, poll=local_script_runner.require_widgets_deltas):
    """AppTest's own wait polls every millisecond, which slows the page by a tenth."""
    runner._script_thread.join(timeout)
    if not runner.script_stopped():
        poll(runner, 0)  # stops the script, and raises


def _restart():
    resources.store.cache_clear()
    if resources.folds_on_disk.cache_info().currsize:
        resources.folds_on_disk().trim()  # which closes its files
    resources.folds_on_disk.cache_clear()
    resources.jobs().close()
    resources.jobs.cache_clear()
    st.cache_resource.clear()


class App:
    """One browser tab. `.at` is its AppTest, for anything that has no method here."""

    def __init__(self, address=None):
        if address is not None:
            self.goto(address)

    def goto(self, address):
        """Start a new session at an address, as a link or a reload does."""
        parts = urlsplit(address)
        self.at = AppTest.from_file(ENTRY, default_timeout=PATIENCE_S)
        # The app has no components, and looking for them in every installed package costs more than a page does.
        self.at._bidi_component_manager = BidiComponentManager()
        self.at.query_params = parse_qs(parts.query)
        self.visit(parts.path.strip("/"))

    def visit(self, page):
        """Go to a page, by its address, within the same session."""
        # AppTest.switch_page() knows no page before the first run, so it cannot open a deep link.
        self.at._page_hash = calc_hash(page) if page else ""
        self.run()
        assert not page or self.is_on(page), f"there is no page /{page}"

    def is_on(self, page):
        return self.at._finished_page_script_hash == calc_hash(page)

    def run(self):
        """Send what was changed, and draw the page until no work is in progress. An exception fails the test."""
        deadline = time.monotonic() + PATIENCE_S
        while self.at.run().progress and not self.at.exception:
            assert time.monotonic() < deadline, f"still at “{self.at.progress[0].text}”"
            for job in resources.jobs().running(LOCAL_USER):
                job.wait(deadline - time.monotonic())
        assert not self.at.exception, "\n".join([self.at.exception[0].value, *self.at.exception[0].stack_trace])

    def send(self, state):
        """Give one control a WidgetState, as a browser does. AppTest itself cannot use tabs or grids."""
        states = self.at._tree.get_widget_states()
        kept = [one for one in states.widgets if one.id != state.id]
        self.at._run(WidgetStates(widgets=[*kept, state]))
        if self.at.progress or self.at.exception:
            self.run()

    def edit_grid(self, *, added=(), edited=None, deleted=()):
        """Give the page's one editable table all of its edits since it was first drawn."""
        (grid,) = [one.proto for one in self.main.dataframe if one.proto.editing_mode != one.proto.READ_ONLY]
        edits = {"added_rows": list(added), "edited_rows": edited or {}, "deleted_rows": list(deleted)}
        self.send(WidgetState(id=grid.id, string_value=json.dumps(edits)))

    @property
    def main(self):
        return self.at.main

    @property
    def sidebar(self):
        return self.at.sidebar

    def query(self):
        """The part of the address after the question mark."""
        return urlencode(self.at.query_params, doseq=True)

    def text(self, within=None):
        """The words on the page, or in one part of it, one element a line."""
        lines = []
        for element in self.main if within is None else within:
            if element.type == "html":
                lines.append(_plain(element.value))
            elif element.type in WORDS:
                lines.append(element.value)
        return "\n".join(lines)

    def lead(self):
        """The sentence that the page opens with."""
        return next(_plain(element.value) for element in self.main.html if 'class="pk-lead"' in element.value)

    def alerts(self):
        return [_plain(element.value) for element in self.main.html if 'role="alert"' in element.value]

    def tables(self):
        return [table.value for table in self.main.dataframe]

    def charts(self):
        """How many the page has."""
        return len(self.main.get("vega_lite_chart"))

    def score(self):
        """The headline in the sidebar, as shown."""
        assert self.sidebar.metric, f"there is no score: {self.alerts()}"
        return self.sidebar.metric[0].value

    def widget(self, kind, label, within=None):
        """The first widget of an AppTest kind, such as "selectbox", with this label, or else with it in its label."""
        widgets = list(getattr(self.at if within is None else within, kind))
        found = [one for one in widgets if one.label == label] or [one for one in widgets if label in one.label]
        assert found, f"no {kind} “{label}” among {[one.label for one in widgets]}"
        return found[0]

    def set(self, kind, label, value, within=None):
        self.widget(kind, label, within).set_value(value)
        self.run()

    def click(self, label, within=None):
        """A button, or a link to another page if it has exactly this label."""
        links = [one for one in (self.at if within is None else within).get("page_link") if one.label == label]
        if links:
            self.at.query_params = parse_qs(links[0].proto.query_string, keep_blank_values=True)
            self.visit(links[0].proto.page)
        else:
            self.widget("button", label, within).click()
            self.run()

    def toggle(self, label, within=None):
        within = self.sidebar if within is None else within
        self.set("toggle", label, not self.widget("toggle", label, within).value, within)

    def choose(self, label, option, within=None):
        """Pick from a select box, by the words that it shows."""
        box = self.widget("selectbox", label, within)
        box.select_index(box.options.index(option))
        self.run()

    def preset(self, name):
        self.set("segmented_control", "Preset", name, self.sidebar)

    def example(self):
        self.click("Try the example")

    def upload(self, *paths, label=None):
        """Without a label, to the first uploader that takes any kind of file."""
        if label:
            uploader = self.widget("file_uploader", label, self.main)
        else:
            uploader = next(one for one in self.main.file_uploader if not one.allowed_type)
        files = [(path.name, path.read_bytes(), "application/octet-stream") for path in map(Path, paths)]
        uploader.set_value(files if uploader.accept_multiple_files else files[0])
        self.run()


def _plain(markup):
    markup = re.sub(r"(?s)<style.*?</style>", "", markup)
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", markup)).split())
