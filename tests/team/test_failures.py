"""A real server that is killed while saving, one whose disk fills up, and one with a bug."""

import sys
import threading
import time
from pathlib import Path

import pytest
from playwright.sync_api import expect

from perfkit.storage import Store
from perfkit.tables.table import Source
from tests.servers import PERFKIT, on_small_disk, server, wait_until
from tests.storage.driver import Visitor

pytestmark = pytest.mark.team


def kill_in_next_write(process, store, after_commit):
    """SQLite's journal exists for just as long as a write is under way."""
    journal, deadline = store.folder / "library.sqlite3-journal", time.monotonic() + 60
    while not journal.exists() and time.monotonic() < deadline:
        pass
    while after_commit and journal.exists() and time.monotonic() < deadline:
        pass
    process.kill()


def test_killing_the_server_during_saves_twenty_times_loses_no_confirmed_save(tmp_path, browser, runs_file):
    store, confirmed, cut_short = Store(tmp_path / "store"), [], 0
    for turn in range(20):
        content = runs_file.read_bytes() + b"\n" * turn
        dataset_id = store.add_upload(f"turn {turn}", [Source("runs.csv", content)], "local")
        with (
            server(data_dir=store.folder) as process,
            Visitor.opened(browser, f"{process.url}/library?data={dataset_id}&model=ridge") as user,
        ):
            if confirmed:
                expect(user.item(confirmed[-1])).to_have_count(1)
            user.save("Save this analysis", f"whole {turn}.", notes=f"whole {turn}.")
            confirmed.append(f"whole {turn}.")
            user.fill_form("Save this analysis", name=f"cut {turn}.", notes=f"cut {turn}.")
            killer = threading.Thread(target=kill_in_next_write, args=(process, store, turn % 3 == 2))
            killer.start()
            user.popover.get_by_role("button", name="Save").click()
            killer.join()
            process.wait()
            if user.main.get_by_text(f"Saved cut {turn}.").count():
                confirmed.append(f"cut {turn}.")
        cut_short += (store.folder / "library.sqlite3-journal").exists()

    analyses = Store(store.folder).analyses()
    assert set(confirmed) <= {analysis.name for analysis in analyses}
    for analysis in analyses:
        turn = int(analysis.name.split()[1].rstrip("."))
        assert (analysis.notes, len(analysis.scores.per_app)) == (analysis.name, 5)
        assert store.open(analysis.dataset_id, "local").sources[0].data == runs_file.read_bytes() + b"\n" * turn
    print(f"{cut_short} of 20 kills landed inside a transaction; {len(confirmed)} confirmed, {len(analyses)} kept")
    assert cut_short, "no kill landed inside a write, so the test showed nothing"


def test_a_full_disk_gives_a_clear_error_and_loses_nothing(tmp_path, browser, runs_file):
    disk = tmp_path / "disk"
    disk.mkdir()
    with (
        server(data_dir=disk, launcher=[*on_small_disk(disk, 8), *PERFKIT]) as process,
        Visitor.opened(browser, process.url) as user,
    ):
        user.upload(runs_file)
        expect(user.sidebar).to_contain_text(runs_file.name)
        user.visit("library")
        user.save("Save this analysis", "Before")
        filler = Path(f"/proc/{process.pid}/root{disk}/filler")  # the mount is the server's own
        with pytest.raises(OSError, match="No space"):
            filler.write_bytes(bytes(8 << 20))

        user.fill_form("Save this analysis", name="After", notes="Typed with care")
        user.click("Save", user.popover)
        expect(user.popover.get_by_role("alert")).to_contain_text("is full, so nothing was saved")
        expect(user.item("")).to_have_count(1)

        with Visitor.opened(browser, process.url) as other:
            other.upload(runs_file)
            expect(other.main.get_by_role("alert")).to_contain_text("is full")
            other.goto(f"{process.url}/library")
            other.click("Try the example")
            expect(other.main.get_by_role("alert")).to_contain_text("is full")
            other.section("Data sets")
            assert other.download("Download") == runs_file.read_bytes()

        filler.unlink()
        user.click("Save", user.popover)
        expect(user.item("After")).to_contain_text("Typed with care")
        expect(user.item("Before")).to_have_count(1)
        assert "Traceback" not in process.output()


PERFKIT_WITH_A_BUG = """
from perfkit.cli import main
from perfkit.storage import Store

Store.add_upload = lambda store, name, sources, user: float(sources[0].data)
main()
"""


def test_an_unexpected_error_is_logged_with_who_and_where_but_without_the_table(tmp_path, browser):
    (tmp_path / "runs.csv").write_text("app,runtime_s\nclassified,1\n")
    with (
        server(data_dir=tmp_path / "store", launcher=[sys.executable, "-c", PERFKIT_WITH_A_BUG]) as process,
        Visitor.opened(browser, process.url) as user,
    ):
        user.main.locator("input[type=file]").first.set_input_files(tmp_path / "runs.csv")
        wait_until(lambda: "page failed user='local' error=ValueError" in process.output(), "the error's line")
        assert "uploads.py" in process.output()
        assert "classified" not in process.output()
