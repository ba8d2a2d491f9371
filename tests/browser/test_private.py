"""A default server lets in only whoever has its secret."""

from urllib.parse import urlsplit

import psutil
import pytest
from playwright.sync_api import expect

from perfkit.web.server.secret import secret_of
from tests.browser.driver import App
from tests.servers import server

pytestmark = pytest.mark.browser
OPEN_SOCKET = """address => new Promise(resolve => {
  const socket = new WebSocket(address, "streamlit");
  socket.onopen = () => resolve("open");
  socket.onerror = () => resolve("refused");
})"""


def assert_shut_out(browser, link, *downloads):
    host = urlsplit(link).netloc
    with browser.new_context() as stranger:
        page = stranger.new_page()
        assert page.goto(link).status == 403
        expect(page.get_by_role("heading")).to_have_text("This perfkit is private")
        assert "Example campaign" not in page.content()
        assert page.evaluate(OPEN_SOCKET, f"ws://{host}/_stcore/stream") == "refused"
        for address in (*downloads, f"http://{host}/_stcore/metrics"):
            assert page.request.get(address).status == 403
        upload = page.request.put(f"http://{host}/_stcore/upload_file/session/file", data=b"x")
        assert (upload.status, upload.text()[:23]) == (403, "This server is private.")


def test_only_the_secret_lets_a_browser_in_and_it_outlasts_a_restart(browser, tmp_path):
    with browser.new_context() as profile:
        with server("--jobs", 1, data_dir=tmp_path) as process:
            secret, url = secret_of(tmp_path), process.url
            owner = App(profile.new_page(), url)
            profile.clear_cookies()
            owner.page.goto(secret.opener(url))
            owner.page.wait_for_url(f"{url}/")
            owner.goto(f"{url}/?model=ridge")
            owner.example()
            with owner.page.expect_download() as started:
                owner.page.get_by_role("button", name="Export settings").click()
            link = owner.page.url
            assert secret.text not in link
            assert_shut_out(browser, link, started.value.url)
            assert process.output().count(secret.text) == 1
            family = [psutil.Process(process.pid), *psutil.Process(process.pid).children(recursive=True)]
            assert not any(secret.text in f"{one.cmdline()} {one.environ()}" for one in family)

        with server("--jobs", 1, data_dir=tmp_path, port=urlsplit(url).port):
            owner.goto(link)
            expect(owner.sidebar).to_contain_text("Example campaign")

            profile.clear_cookies()
            owner.page.goto(link)
            expect(owner.page.locator("code")).to_have_text(str(secret.file))
            for typed in ("a guess", secret.text):
                owner.page.get_by_label("Secret").fill(typed)
                owner.page.get_by_role("button", name="Open perfkit").click()
            expect(owner.sidebar).to_contain_text("Example campaign")
            assert owner.page.url == link
