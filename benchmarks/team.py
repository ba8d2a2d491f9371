"""Ten signed-in users at once, and one beside a large job: `python -m benchmarks.team`.

The server, its workers, the OIDC provider and Chromium all share this machine's cores.
"""

import os
import statistics
import tempfile
import time
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from io import BytesIO
from pathlib import Path

import pandas as pd
from playwright.sync_api import expect

from benchmarks.common import DATA
from perfkit.engine.compute import Runner
from perfkit.engine.score import score_runs
from perfkit.models.settings import ModelSettings
from perfkit.runs import DataSettings, build_runs
from perfkit.runs.examples import simulate
from perfkit.settings import Settings
from perfkit.storage import Store
from perfkit.tables.files.sources import read_paths
from perfkit.tables.reading import read
from perfkit.wording import percent
from tests.servers import chromium, free_port, server
from tests.storage.driver import Visitor
from tests.team.parts import oidc_provider, sign_in_file

USERS, FLIPS, MOST_SLOWDOWN = 10, 12, 3
RODINIA = DATA / "raw" / "rodinia-k40"


@dataclass(frozen=True)
class Own:
    """One user's simulated runs, and the errors that they should see, worked out without the server."""

    email: str
    file: Path
    apps: frozenset[str]
    error_pct: dict[bool, float]  # by log1p


def make_own(number: int, folder: Path) -> Own:
    frame = simulate(5, seed=number)
    frame["app"] = f"user{number}-" + frame["app"]
    file = folder / str(number) / "runs.csv"  # one name for all, which is how a cache would confuse them
    file.parent.mkdir()
    frame.to_csv(file, index=False)
    runs = build_runs(read(read_paths([file])))
    errors = {log1p: score_runs(Runner(), runs, ModelSettings(log1p=log1p)).error_pct for log1p in (True, False)}
    return Own(f"user{number}@example.org", file, frozenset(frame["app"]), errors)


@contextmanager
def together(users):
    """Nobody waits for the server until everybody has acted."""
    with ExitStack() as waits:
        for user in users:
            waits.enter_context(user.rerun())
        yield


def flip(user):
    user.sidebar.get_by_test_id("stCheckbox").get_by_text("log1p", exact=True).click()


def crowd(users, owns, store):
    """Everyone uploads, flips a toggle back and forth, downloads and saves. Returns (checks of ownership, errors)."""
    checks, errors, pairs = [], 0, list(zip(users, owns, strict=True))

    def look(log1p):
        nonlocal errors
        for user, own in pairs:
            checks.append(user.score() == percent(own.error_pct[log1p]))
            errors += user.page.get_by_test_id("stException").count()
            errors += user.main.get_by_role("alert").filter(has_not_text="Worse than a constant").count()

    for user, own in pairs:
        user.main.locator("input[type=file]").first.set_input_files(own.file)
    for user in users:
        expect(user.main).to_contain_text("What to do next", timeout=180_000)
    for user in users:
        user.visit("scores")
    look(True)
    for log1p in (False, True, False):
        with together(users):
            for user in users:
                flip(user)
        look(log1p)
    for user, own in pairs:
        checks.append(set(pd.read_csv(BytesIO(user.download("Download the predictions")))["app"]) == own.apps)
        user.visit("library")
        user.fill_form("Save this analysis", name=own.email)
    with together(users):
        for user in users:
            user.popover.get_by_role("button", name="Save").click()
    look(False)
    saved = {analysis.name: analysis for analysis in store.analyses()}
    for own in owns:
        analysis = saved[own.email]
        checks.append(analysis.owner == own.email and set(analysis.scores.per_app) == own.apps)
        checks.append(abs(analysis.scores.error_pct - own.error_pct[False]) < 1e-6)
        checks.append(store.open(analysis.dataset_id, own.email).sources[0].data == own.file.read_bytes())
    return checks, errors


def toggle_seconds(user, still=lambda: True):
    """Times from the click until the page is drawn again, for flips that ended while `still()` held."""
    times = []
    for _ in range(FLIPS):
        began = time.perf_counter()
        with user.rerun():
            flip(user)
        took = time.perf_counter() - began
        if still():
            times.append(took)
    return times


def beside_large_job(user, other, email, url, store):
    user.visit("scores")
    toggle_seconds(user)  # fills the caches
    idle = toggle_seconds(user)
    setup = Settings(data=DataSettings(target="duration")).to_link()
    dataset_id = store.add_upload("rodinia-k40", read_paths([RODINIA]), email)
    other.page.goto(f"{url}/scores?data={dataset_id}&setup={setup}&seeds=50")  # enough nets to outlast the flips
    progress = other.main.get_by_test_id("stProgress")
    progress.wait_for(timeout=180_000)
    return idle, toggle_seconds(user, progress.is_visible)


def row(measure, result, target, met):
    print(f"| {measure} | {result} | {target} | {'met' if met else 'missed'} |", flush=True)


def main() -> None:
    with tempfile.TemporaryDirectory() as name, ExitStack() as stack:
        folder, port = Path(name), free_port()
        owns, store, url = (
            [make_own(n, folder) for n in range(USERS)],
            Store(folder / "store"),
            f"http://127.0.0.1:{port}",
        )
        rules = sign_in_file(folder, url, stack.enter_context(oidc_provider(url)), ["example.org"])
        process = stack.enter_context(server("--sign-in", rules, data_dir=store.folder, port=port))
        browser = stack.enter_context(chromium())
        users = [stack.enter_context(Visitor.opened(browser, url)) for _ in owns]
        for user, own in zip(users, owns, strict=True):
            user.sign_in(own.email)

        print(
            f"{USERS} signed-in users with simulated runs of their own, on {os.cpu_count()} cores with the browser.\n"
        )
        print("| Measure | Result | Target | |\n|---|---:|---:|---|")
        checks, errors = crowd(users, owns, store)
        errors += process.output().count("Traceback")
        row("Errors on a page or in the server's log", errors, 0, not errors)
        row(
            "Scores, downloads and saves that were not the user's own",
            f"{checks.count(False)} of {len(checks)}",
            0,
            all(checks),
        )
        if not RODINIA.is_dir():
            print("\nThe toggle was not timed: set PERFKIT_DATA to the folder of measured data.")
            return
        idle, busy = beside_large_job(users[0], users[1], owns[1].email, url, store)
        if len(busy) < FLIPS:
            raise RuntimeError(f"the large job ended after {len(busy)} of {FLIPS} flips")
        usual, loaded = statistics.median(idle), statistics.median(busy)
        row(
            f"Cached toggle while another user scores rodinia-k40, median of {FLIPS}",
            f"{loaded / usual:.2f}x ({loaded:.2f} s against {usual:.2f} s; slowest {max(busy):.2f} s)",
            f"{MOST_SLOWDOWN}x idle",
            loaded <= MOST_SLOWDOWN * usual,
        )


if __name__ == "__main__":
    main()
