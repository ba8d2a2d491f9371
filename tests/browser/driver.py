"""Use the app as a person would. Tests, benchmarks and the screenshot script share this."""

import re
from contextlib import contextmanager
from urllib.parse import urlsplit

from playwright.sync_api import TimeoutError as PlaywrightTimeout
from playwright.sync_api import expect
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg

from perfkit.web.shell.navigation import PAGES
from tests.servers import let_in

PATIENCE_MS = 180_000
expect.set_options(timeout=60_000)
# Counts finished runs of the script from the server's own messages. The page cannot be trusted to show them: a busy
# browser draws a run's start and end as one change, and the gap inside st.rerun() looks like an end.
COUNT_RUNS = """([finishedField, endedForRerun, endedFragment]) => {
  function protobufField(bytes, wanted) {
    let at = 0;
    const varint = () => bytes[at] & 128 ? (bytes[at++] & 127) + 128 * varint() : bytes[at++];
    while (at < bytes.length) {
      const tag = varint(), value = varint();
      if (tag >> 3 === wanted) return value;
      if ((tag & 7) === 2) at += value;  // the value was a length
    }
  }
  window.finishedRuns = window.announcedRuns = 0;
  window.WebSocket = class extends WebSocket {
    constructor(...args) {
      super(...args);
      this.addEventListener("message", ({data}) => {
        const status = protobufField(new Uint8Array(data), finishedField);
        if ([undefined, endedForRerun, endedFragment].includes(status)) return;  // a fragment is a job's poll
        window.announcedRuns++;
        // The browser is idle only once the page has taken the message in.
        requestIdleCallback(() => window.finishedRuns++);
      });
    }
  };
}"""
DRAWN = """before => window.finishedRuns > before && window.finishedRuns === window.announcedRuns
  && document.querySelector('[data-test-script-state="notRunning"]')
  && !document.querySelector('[data-stale="true"], [data-testid="stSkeleton"]')
  && [...document.querySelectorAll('[data-testid="stVegaLiteChart"]')].every(
       chart => !chart.checkVisibility() || chart.querySelector('svg, canvas'))"""
RUNNING_JOB = '[class*="st-key-job_running_"]'
IDLE = f"{DRAWN} && !document.querySelector('{RUNNING_JOB}')"


class App:
    def __init__(self, page, url):
        self.page, self.url = page, url
        self.outside_requests = []
        self._ready = IDLE
        self.sidebar = page.get_by_test_id("stSidebar")
        self.main = page.get_by_test_id("stMain")
        page.set_default_timeout(PATIENCE_MS)
        finished = [
            ForwardMsg.SCRIPT_FINISHED_FIELD_NUMBER,
            ForwardMsg.FINISHED_EARLY_FOR_RERUN,
            ForwardMsg.FINISHED_FRAGMENT_RUN_SUCCESSFULLY,
        ]
        page.add_init_script(f"({COUNT_RUNS})({finished})")
        page.on("request", self._note_request)
        let_in(page.context, url)

    @classmethod
    @contextmanager
    def opened(cls, browser, url, *, size=(1280, 720), theme="light"):
        context = browser.new_context(viewport={"width": size[0], "height": size[1]}, color_scheme=theme)
        try:
            app = cls(context.new_page(), url)
            app.goto(url)
            yield app
        finally:
            context.close()

    def _note_request(self, request):
        address = urlsplit(request.url)
        if address.scheme in ("http", "https") and address.hostname not in ("127.0.0.1", "localhost"):
            self.outside_requests.append(request.url)

    def goto(self, url):
        self.page.goto(url)
        self.page.wait_for_function(self._ready, arg=0)

    @contextmanager
    def impatient(self):
        """Within the block, actions wait for the page to be drawn, but not for its jobs."""
        self._ready = DRAWN
        try:
            yield
        finally:
            self._ready = IDLE

    def settle(self):
        """Wait until the page's jobs have ended."""
        self.page.wait_for_function(IDLE, arg=0)

    def progress(self):
        """The percentage that the sidebar's job shows."""
        return int(re.search(r"… (\d+)%", self.sidebar.locator(RUNNING_JOB).inner_text())[1])

    def back(self):
        with self.rerun():
            self.page.go_back()

    @contextmanager
    def rerun(self):
        """Wait, after the block, until the page has been drawn again and its jobs have ended."""
        before = self.page.evaluate("window.announcedRuns")
        yield
        self.page.wait_for_function(self._ready, arg=before)

    def visit(self, name):
        """Go to a page through the menu."""
        group, title = next((group, one.title) for group, pages in PAGES.items() for one in pages if one.name == name)
        self.page.locator(".st-key-menu").get_by_role("button", name=group).click()
        with self.rerun():
            self.page.get_by_test_id("stPopoverBody").get_by_role("link", name=title, exact=True).click()

    def click(self, label, within=None):
        """A button, or a link that looks like one."""
        place = within or self.page
        link = place.locator('[class*="st-key-link_button_"]').get_by_role("link", name=label)
        with self.rerun():
            place.get_by_role("button", name=label).or_(link).first.click()

    def example(self):
        self.click("Try the example")
        expect(self.sidebar).to_contain_text("Example campaign")

    def upload(self, *paths):
        """Each upload replaces the uploader, and a file given to the old one would be lost."""
        used = self.main.locator("input[type=file]").first.element_handle()
        with self.rerun():
            used.set_input_files(paths[0] if len(paths) == 1 else paths)
            self.page.wait_for_function("element => !element.isConnected", arg=used)

    def toggle(self, label, within=None):
        with self.rerun():
            (within or self.sidebar).get_by_test_id("stCheckbox").get_by_text(label, exact=True).click()

    def choose(self, label, option, within=None):
        box = (within or self.page).get_by_role("combobox", name=re.compile(re.escape(label) + "$")).first
        item = self.page.get_by_role("option", name=option, exact=True)
        with self.rerun():
            for tries_left in reversed(range(5)):  # a list closes when the page is still scrolling to it
                try:
                    if box.get_attribute("aria-expanded") != "true":
                        box.click()
                    item.click(timeout=5000)
                    break
                except PlaywrightTimeout:
                    if not tries_left:
                        raise

    def tab(self, name):
        with self.rerun():
            self.page.get_by_role("tab", name=name).click()

    def preset(self, name):
        with self.rerun():
            self.sidebar.get_by_text(name, exact=True).click()

    def score(self):
        """The headline in the sidebar, as shown."""
        return self.sidebar.get_by_test_id("stMetricValue").inner_text()

    def download(self, label):
        with self.page.expect_download() as started:
            self.page.get_by_role("button", name=label).click()
        return started.value.path().read_bytes()

    def marks_per_chart(self):
        """How many data marks each visible chart has drawn."""
        charts = self.main.get_by_test_id("stVegaLiteChart").filter(visible=True).all()
        return [chart.locator("g.role-mark > *").count() for chart in charts]

    def assert_no_crash(self):
        expect(self.page.get_by_test_id("stException")).to_have_count(0, timeout=1000)

    def screenshot(self, path, *, whole=False):
        """With `whole`, the window is first made tall enough for the page."""
        size = self.page.viewport_size
        if whole:
            height = self.page.get_by_test_id("stMainBlockContainer").evaluate("element => element.scrollHeight")
            self.page.set_viewport_size({"width": size["width"], "height": max(size["height"], min(height, 4000))})
        self.page.mouse.move(0, 0)
        self.page.wait_for_timeout(600)  # for transitions
        self.page.screenshot(path=path)
        self.page.set_viewport_size(size)
