import pytest
from playwright.sync_api import expect

from perfkit.example import example_source
from perfkit.library import Store
from tests.library.driver import Visitor
from tests.servers import chromium, serve

pytestmark = pytest.mark.browser

ODD = "*a* $b$ :red[c] <i>d</i> ![](http://127.0.0.1/e)"


def test_save_compare_reopen_rename_download_and_delete(tmp_path):
    (tmp_path / "runs.csv").write_bytes(example_source().data)
    store = Store(tmp_path / "store")
    with (
        serve(tmp_path / "runs.csv", "--target", "cpi", "--model", "ridge", data_dir=store.folder) as url,
        chromium() as browser,
        Visitor.opened(browser, f"{url}/library") as user,
    ):
        expect(user.main).to_contain_text("Nothing is saved yet")
        first_score = user.score()
        user.fill_form("Save this analysis", name=" ", notes=ODD)
        user.click("Save", user.popover)
        expect(user.popover).to_contain_text("The name is empty")
        expect(user.popover.get_by_label("Notes")).to_have_value(ODD)
        user.page.keyboard.press("Escape")
        user.save("Save this analysis", ODD, notes=ODD)
        expect(user.item(ODD)).to_contain_text(f"“{ODD}”")
        expect(user.item(ODD)).to_contain_text(f"{first_score} off")
        expect(user.item(ODD)).to_contain_text("simulated data")

        user.toggle("log1p")
        assert user.score() != first_score
        user.save("Save this analysis", "Second")
        user.save("Edit", "Without log1p", user.item("Second"), notes="one\ntwo")
        assert [(item.name, item.notes) for item in store.analyses()] == [("Without log1p", "one\ntwo"), (ODD, ODD)]

        user.section("Compare two")
        expect(user.main).to_contain_text(f"A is typically {first_score} off and B {user.score()}")
        assert user.marks_per_chart()[0] >= 10

        user.section("Analyses")
        with user.rerun():
            user.main.get_by_label("Search").fill("WITHOUT two")
            user.page.keyboard.press("Enter")
        expect(user.item("")).to_have_count(1)
        user.goto(f"{url}/library")
        user.click("Open", user.item(ODD))
        user.page.wait_for_url("**/scores?*")
        expect(user.sidebar.get_by_test_id("stMetricValue")).to_have_text(first_score)

        user.visit("library")
        user.section("Data sets")
        user.save("Rename", "June", user.item("runs.csv"))
        expect(user.sidebar).to_contain_text("June")
        assert user.download("Download") == example_source().data
        user.fill_form("Delete", user.item("June"))
        expect(user.popover).to_contain_text("cannot be undone")
        assert len(store.datasets()) == 1
        user.click("Yes, delete it", user.popover)
        expect(user.sidebar).to_contain_text("No data yet")
        assert store.datasets() == []

        user.section("Analyses")
        expect(user.item(ODD)).to_contain_text("Its data set has been deleted")
        user.fill_form("Delete", user.item(ODD))
        user.click("Yes, delete it", user.popover)
        expect(user.item("")).to_have_count(1)
        user.assert_no_crash()
