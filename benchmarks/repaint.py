"""From a click on a toggle to the redrawn page, in Chromium on the example: `python -m benchmarks.repaint`."""

import tempfile
import time
from statistics import median

from benchmarks.common import against, heading, row
from tests.browser.driver import App
from tests.servers import chromium, serve

TARGETS = {"naive": 2, "textbook": 2, "recommended": 3}
PAGES = ("scores", "h2", "overview")
SERVERS = 3  # a setting is new only once in a server's life


def timed(app, control):
    began = time.perf_counter()
    app.toggle(control)
    return time.perf_counter() - began


def lap(app):
    """Three settings never seen, then the same three again."""
    there = [timed(app, control) for control in ("log1p", "Missingness indicators", "log1p")]
    app.toggle("Missingness indicators")
    return there, [timed(app, control) for control in ("log1p", "Missingness indicators", "log1p")]


def main():
    heading("Page", "Preset", "New setting (s)", "Cached setting (s)", "Ratio", "Target")
    with chromium() as browser:
        for page in PAGES:
            times = {preset: ([], []) for preset in TARGETS}
            for _ in range(SERVERS):
                with (
                    tempfile.TemporaryDirectory() as folder,
                    serve(data_dir=folder, env={"PERFKIT_PREFETCH": 0}) as url,  # or a new setting might be cached
                    App.opened(browser, url) as app,
                ):
                    app.example()
                    data = app.page.url.partition("?")[2]
                    for preset, (new, cached) in times.items():
                        app.goto(f"{url}/{page.replace('overview', '')}?{data}&preset={preset}")
                        first, second = lap(app)
                        new += first
                        cached += second
            for preset, (new, cached) in times.items():
                ratio = median(new) / median(cached)
                met = against(f"{TARGETS[preset]}x", ratio <= TARGETS[preset])
                row(page, preset, f"{median(new):.2f}", f"{median(cached):.2f}", f"{ratio:.1f}x", met)


if __name__ == "__main__":
    main()
