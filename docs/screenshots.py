"""Retake the README's picture: `python -m docs.screenshots`.

With a folder, and perhaps files to load, take every page instead: at two sizes, in light and dark.
"""

import sys
import tempfile
from itertools import product
from pathlib import Path

from perfkit.web.shell.navigation import ENTRIES
from tests.browser.driver import App
from tests.servers import chromium, serve


def every_page(browser, url, folder, use_example):
    folder.mkdir(parents=True, exist_ok=True)
    for size, theme in product([(1280, 720), (1920, 1080)], ["light", "dark"]):
        with App.opened(browser, url, size=size, theme=theme) as app:
            if use_example:
                app.example()
            for name in reversed(ENTRIES):
                app.visit(name)
                app.screenshot(folder / f"{name}-{size[0]}-{theme}.png")


def main(folder=None, *files):
    with tempfile.TemporaryDirectory() as store, serve(*files, data_dir=store) as url, chromium() as browser:
        if folder:
            every_page(browser, url, Path(folder), not files)
            return
        with App.opened(browser, url, size=(1280, 772)) as app:
            app.click("Try the energy example")
            app.settle()
            app.screenshot(Path(__file__).with_name("overview.png"))


if __name__ == "__main__":
    main(*sys.argv[1:])
