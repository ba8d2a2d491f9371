"""What a data folder holds while a data set is in it, and after it has been deleted for good."""

import pytest
from playwright.sync_api import expect

from perfkit.runs.examples import simulate
from tests.made_up import written
from tests.servers import serve
from tests.storage.driver import Visitor

pytestmark = pytest.mark.browser


def test_stored_files_are_private_and_an_erase_leaves_nothing_of_the_data(browser, tmp_path):
    frame, store = simulate(5), tmp_path / "store"
    frame["app"] = "zebra_" + frame["app"]
    frame = frame.rename(columns={"PAPI_L2_DCM": "zebra_misses"})
    is_late = frame["app"] == frame["app"].iloc[-1]
    first = frame[~is_late]
    halves = [written(first[start::2], tmp_path / f"zebra{start}.csv") for start in (0, 1)]
    store.mkdir(mode=0o755)
    with serve("--jobs", 1, data_dir=store) as url, Visitor.opened(browser, f"{url}/?model=ridge") as user:
        user.upload(*halves)
        user.visit("library")
        user.fill_form("Save this analysis", notes="My own words")
        user.click("Save", user.popover)
        user.goto(user.page.url.replace("/library?", "/data?data-tab=Add+runs&"))
        user.upload(written(frame[is_late], tmp_path / "more.csv"))
        expect(user.sidebar).to_contain_text("version 2")
        assert len(list((store / "cache").iterdir())) == 2
        assert [path for path in store.rglob("*") if path.stat().st_mode & 0o077] == []

        user.goto(f"{url}/library?library-section=Data+sets")
        user.fill_form("Delete")
        user.click("Yes, delete it")
        user.section("Bin")
        user.fill_form("Delete for good")
        user.click("Yes, delete it for good")
        left = [path for path in store.rglob("*") if path.is_file()]
        assert sorted(path.name for path in left) == ["library.sqlite3", "secret"]
        assert not any(b"zebra" in path.read_bytes() for path in left)
        user.section("Analyses")
        expect(user.item("Deleted data")).to_contain_text("My own words")
        user.assert_no_crash()
