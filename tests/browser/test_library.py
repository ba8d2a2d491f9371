"""The Library's pop-overs, chart and download. tests/web/test_library.py has the rest of the page."""

import pytest
from playwright.sync_api import expect

from perfkit.runs.examples import example_source
from tests.servers import serve
from tests.storage.driver import Visitor

pytestmark = pytest.mark.browser

ODD = "*a* $b$ :red[c] <i>d</i> ![](http://127.0.0.1/e)"


def test_the_servers_own_runs_are_saved_compared_and_downloaded(browser, tmp_path):
    (tmp_path / "runs.csv").write_bytes(example_source().data)
    with (
        serve(tmp_path / "runs.csv", "--target", "cpi", "--model", "ridge", data_dir=tmp_path / "store") as url,
        Visitor.opened(browser, f"{url}/library") as user,
    ):
        user.fill_form("Save this analysis", name=" ", notes=ODD)
        user.click("Save", user.popover)
        expect(user.popover).to_contain_text("The name is empty")
        expect(user.popover.get_by_label("Notes")).to_have_value(ODD)
        user.page.keyboard.press("Escape")
        user.save("Save this analysis", ODD, notes=ODD)
        expect(user.item(ODD)).to_contain_text(f"“{ODD}”")
        expect(user.item(ODD)).to_contain_text("target cycles per instruction")

        user.visit("scores")
        user.toggle("log1p")
        user.visit("library")
        user.save("Save this analysis", "Second")
        user.section("Compare two")
        assert user.marks_per_chart()[0] >= 10

        user.section("Data sets")
        assert user.download("Download") == example_source().data
        user.assert_no_crash()
