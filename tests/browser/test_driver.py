"""Every browser test rests on the driver's knowing when a run has ended."""

import pytest
from playwright.sync_api import expect

pytestmark = pytest.mark.browser

# Freeze the page just after it asks for a run, so that the whole answer is waiting when it wakes.
STALL = """() => {
  const send = WebSocket.prototype.send;
  WebSocket.prototype.send = function (data) {
    send.call(this, data);
    setTimeout(() => { for (const until = performance.now() + 1500; performance.now() < until; ); });
  };
}"""


def test_a_run_is_seen_when_the_browser_is_too_busy_to_show_that_it_began(app):
    app.page.evaluate(STALL)
    for _ in range(2):
        before = app.page.evaluate("window.finishedRuns")
        app.toggle("log1p")
        assert app.page.evaluate("window.finishedRuns") == before + 1
    expect(app.sidebar.get_by_label("log1p", exact=True)).to_be_checked()
