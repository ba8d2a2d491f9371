"""How soon a big table shows a figure, in Chromium: `python -m benchmarks.first_figure [TEXT...]`.

With TEXT, only the tables whose names hold one of them, or with `pages` or a page's name, only first visits. Each
table, and each first visit, gets a new server, whose first page has been open for as long as choosing a file takes. On
the Scores page, ratios are to a cached toggle. A first visit to another page is set against later visits to it.
"""

import sys
import tempfile
import time
from pathlib import Path
from statistics import median

import psutil

from benchmarks import changes
from benchmarks.accuracy import TIMED
from benchmarks.common import against, data_folder, heading, row
from perfkit.diagnostics.effects import score_neighbours
from perfkit.engine.compute import MemoryCache, Runner, default_jobs
from perfkit.engine.compute.jobs import Jobs
from perfkit.engine.score import score_runs
from perfkit.models.settings import ModelSettings
from tests.browser.driver import App
from tests.made_up import runs_at
from tests.servers import chromium, server, wait_until

TARGET = 3
TARGET_DELAY = 1.05
ROUNDS = 3
# Notes when the sidebar first names the table, and when it first has a provisional figure. After a click, the last
# setting's figure is told from the new one by its count, which only grows. The times are by the browser's own clock.
WATCH = r"""window.seen = {};
const sidebar = () => document.querySelector('[data-testid="stSidebar"]');
window.finished = () => Number(sidebar()?.textContent.match(/On (\d+) of \d+ applications so far/)?.[1]);
window.isScoring = () => sidebar()?.textContent.includes("Provisional error");
addEventListener("click", () => window.seen = {click: performance.now(), old: finished()}, true);
new MutationObserver(() => {
  if (sidebar()?.querySelector(".pk-name")) seen.read ??= performance.now();
  if (!finished()) seen.old = NaN;
  else if (!(finished() >= seen.old)) seen.figure ??= performance.now();
  if (isScoring()) seen.scoring = true;
  else if (seen.scoring) seen.figure ??= performance.now();  // the whole score came between two polls
}).observe(document, {childList: true, subtree: true, characterData: true});"""
COLUMNS = {
    "read": "First figure after reading",
    "new": "After a new toggle",
    "during": "After a toggle during a score",
    "ahead": "A prefetched toggle's whole score",
}
TARGET_OF_PAGES = 2
PAGES = {"applications": "whole", "changes": "whole", "energy": "whole", "forecast": "figure", "overview": "figure"}
# Notes when the page first states an error, provisional or final. It goes by the words, whatever the layout.
WATCH_PAGE = r"""addEventListener("click", () => window.seen = {click: performance.now()}, true);
const statesError = one => /\d%/.test(one.textContent) && /\b(off|error)\b/.test(one.textContent);
const shown = () => [...document.querySelectorAll('[data-testid="stMain"] p[class^="pk-"]')].filter(statesError);
addEventListener("click", () => window.before = new Set(shown().map(one => one.textContent)), true);
new MutationObserver(() => {
  if (window.seen && shown().some(one => !before.has(one.textContent))) seen.figure ??= performance.now();
}).observe(document, {childList: true, subtree: true, characterData: true});"""
RESTING_PAGE = "tuning"  # it reads the table, and starts no work


def first_figure(app, since):
    app.page.wait_for_function("window.seen.figure", polling=100)
    seen = app.page.evaluate("window.seen")
    return (seen["figure"] - seen[since]) / 1000


def repaint(app, action, *arguments):
    """From the click until the page is whole."""
    action(*arguments)
    return app.page.evaluate("performance.now() - window.seen.click") / 1000


def wait_for_rest(process):
    """Until no worker is starting or working."""

    def is_resting():
        family = psutil.Process(process.pid).children(recursive=True)
        before = sum(one.cpu_times().user for one in family)
        time.sleep(0.5)
        return sum(one.cpu_times().user for one in family) - before < 0.05

    wait_until(is_resting, "the workers")


def on_a_page(browser, path, target):
    with (
        tempfile.TemporaryDirectory() as folder,
        server(path, "--target", target, data_dir=folder) as process,
        App.opened(browser, f"{process.url}/scores?data=") as app,
    ):
        wait_for_rest(process)
        app.page.add_init_script(WATCH)
        app.page.goto(f"{process.url}/scores")
        times = {"read": first_figure(app, "read")}
        app.page.wait_for_function("finished() > 1 || !isScoring()", polling=100)
        app.sidebar.get_by_text("log1p", exact=True).click()
        times["during"] = first_figure(app, "click")
        wait_until(lambda: "idle work finished" in process.output(), "the neighbours", 600)
        app.settle()
        times["ahead"] = repaint(app, app.toggle, "log1p")
        times["cached"] = median(repaint(app, app.toggle, "log1p") for _ in range(2 * ROUNDS))

        # This toggle is never scored ahead, and refits more members than log1p does.
        app.sidebar.get_by_text("More settings").click()
        app.sidebar.get_by_text("Clip to the training range").click()
        times["new"] = first_figure(app, "click")
        app.assert_no_crash()
        return times


def first_visit(browser, path, name):
    """On a new server, the seconds to the page's first figure, to the whole page, and to that when it is cached."""
    with (
        tempfile.TemporaryDirectory() as folder,
        server(path, data_dir=folder) as process,
        App.opened(browser, f"{process.url}/{RESTING_PAGE}") as app,
    ):
        app.page.evaluate(f"() => {{{WATCH_PAGE}}}")
        wait_for_rest(process)
        times = {"whole": repaint(app, app.visit, name)}
        if PAGES[name] == "figure":
            times["figure"] = first_figure(app, "click")
        app.assert_no_crash()
        later = []
        for _ in range(ROUNDS):
            app.visit(RESTING_PAGE)
            later.append(repaint(app, app.visit, name))
        return times | {"cached": median(later)}


def pages(names):
    heading("Table", "Page", "Cached repaint", "First figure", "Whole page", "Target")
    with chromium() as browser, tempfile.TemporaryDirectory() as folder:
        simulated, runs = Path(folder) / "simulated.csv", changes.table(6000)
        runs[runs["app"].isin(runs["app"].unique()[:50])].to_csv(simulated, index=False)
        for path in data_folder() / "sweeps/lulesh_icelake.csv", simulated:
            for name in names:
                times = first_visit(browser, path, name)
                cached = times["cached"]
                shown = {kind: f"{seconds:.2f} s ({seconds / cached:.1f}x)" for kind, seconds in times.items()}
                met = against(f"{TARGET_OF_PAGES}x", times[PAGES[name]] <= TARGET_OF_PAGES * cached)
                row(path.name, name, f"{cached:.2f} s", shown.get("figure", ""), shown["whole"], met)
    print()


def beside_prefetch(runs):
    """A real score's time on idle workers, and when it breaks in on the neighbours' scores."""
    times = {False: [], True: []}
    with Runner(default_jobs(), isolate=True) as workers:
        for lap in range(ROUNDS + 1):
            for prefetching, taken in times.items():
                jobs = Jobs(workers.caching_in(MemoryCache()))
                if prefetching:
                    jobs.idle.wish("other", lambda runner: score_neighbours(runner, runs, ModelSettings(clip=False)))
                    time.sleep(2 if lap else 5)
                began = time.perf_counter()
                jobs.submit("real", "user", lambda runner: score_runs(runner, runs, ModelSettings())).result()
                taken.append(time.perf_counter() - began)
                jobs.close()
    return median(times[False][1:]), median(times[True][1:])  # the first lap starts the processes


def scores(tables):
    data = data_folder()
    heading("Table", "Cached repaint", *COLUMNS.values(), "Target")
    with chromium() as browser:
        for table, target in tables:
            times = on_a_page(browser, data / table, target)
            cached = times["cached"]
            shown = [f"{times[name]:.2f} s ({times[name] / cached:.1f}x)" for name in COLUMNS]
            met = against(f"{TARGET}x", max(times.values()) <= TARGET * cached)
            row(table.split("/")[1], f"{cached:.2f} s", *shown, met)
    print()
    heading("A real score", "Alone", "Breaking in on prefetch", "Ratio", "Target")
    for table, target in tables:
        if "lulesh" in table:  # the quickest of the three
            alone, beside = beside_prefetch(runs_at(data / table, target=target))
            met = against(f"{TARGET_DELAY}x", beside <= TARGET_DELAY * alone)
            row(table.split("/")[1], f"{alone:.2f} s", f"{beside:.2f} s", f"{beside / alone:.2f}x", met)


def main():
    if tables := [task for task in TIMED if any(text in task[0] for text in sys.argv[1:] or [""])]:
        scores(tables)
    asked = sys.argv[1:] or ["pages"]
    if names := [name for name in PAGES if name in asked or "pages" in asked]:
        print()
        pages(names)


if __name__ == "__main__":
    main()
