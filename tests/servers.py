"""Real servers on loopback and a real browser, for tests, benchmarks and screenshots."""

import os
import re
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager, suppress
from pathlib import Path
from urllib.parse import urlsplit

import psutil
from playwright.sync_api import sync_playwright

from tests.mirror import NO_DOWNLOADS

ROOT = Path(__file__).resolve().parents[1]
PERFKIT = (sys.executable, "-m", "perfkit")
# A request for any other host still shows in page.on("request"), but goes nowhere.
LOOPBACK_ONLY = ["--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost"]
NO_GPU = "--disable-gpu"  # emulating one costs more CPU time than the app does
WAYS_IN = {}  # by port: the address that a server printed, with its secret


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def wait_until(condition, what, seconds=90):
    """Return the first true value of `condition()`."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"waited {seconds} s for {what}")
        time.sleep(0.05)
    return value


@contextmanager
def running(command, *, port=None, env=None, cwd=ROOT):
    """Start a program, wait until it listens, and yield it. `.output()` is what it has printed so far."""
    with tempfile.TemporaryDirectory() as folder:
        log = Path(folder) / "output"
        with log.open("wb") as sink:
            process = subprocess.Popen(
                [str(part) for part in command],
                env={**os.environ, **NO_DOWNLOADS, **{name: str(value) for name, value in (env or {}).items()}},
                cwd=cwd,
                stdin=subprocess.DEVNULL,
                stdout=sink,
                stderr=sink,
            )
        process.output = lambda: log.read_text(errors="replace")
        try:
            if port:
                wait_until(lambda: process.poll() is not None or listening(port), f"{command[0]} on port {port}")
                if process.poll() is not None:
                    raise RuntimeError(f"{command} exited with status {process.returncode}")
            yield process
        except BaseException:
            print(process.output(), file=sys.stderr)
            raise
        finally:
            stop(process)


def stop(process):
    """Ask first, then kill the program and whatever it started."""
    children = psutil.Process(process.pid).children(recursive=True) if process.poll() is None else []
    process.terminate()
    with suppress(subprocess.TimeoutExpired):
        process.wait(10)
    process.kill()
    process.wait()
    for child in children:
        with suppress(psutil.NoSuchProcess):
            child.kill()


@contextmanager
def server(*args, data_dir, env=None, port=None, launcher=PERFKIT, cwd=ROOT):
    """Like `serve`, but yields the process, with its address as `.url`."""
    port = port or free_port()
    command = [*launcher, "serve", *args, "--port", port, "--data-dir", data_dir, "--no-browser"]
    with running(command, port=port, env=env, cwd=cwd) as process:
        process.url = f"http://127.0.0.1:{port}"
        note_way_in(process, port)
        yield process


def note_way_in(process, port):
    WAYS_IN[port] = wait_until(lambda: re.search(r"perfkit is at (\S+)\n", process.output()), "the address")[1]


def let_in(context, url):
    """Give a browser profile the secret of the server at `url`, as its owner's first visit does."""
    address = WAYS_IN.get(urlsplit(url).port, "")
    if "token=" in address:
        assert context.request.get(address, max_redirects=0).status == 303


@contextmanager
def serve(*args, data_dir, env=None):
    """Start `perfkit serve` on a free port and yield its address, with no slash at the end."""
    with server(*args, data_dir=data_dir, env=env) as process:
        yield process.url


@contextmanager
def chromium():
    """Yield a Playwright browser, which drives the Chromium or Chrome found on PATH."""
    names = ("chromium", "chromium-browser", "google-chrome", "google-chrome-stable")
    path = next(filter(None, map(shutil.which, names)), None)
    with sync_playwright() as playwright:
        if path is None and not Path(playwright.chromium.executable_path).exists():
            raise RuntimeError("No Chromium on PATH. Install it, or run: .venv/bin/playwright install chromium")
        browser = playwright.chromium.launch(executable_path=path, args=[*LOOPBACK_ONLY, NO_GPU])
        try:
            yield browser
        finally:
            browser.close()


def on_small_disk(folder, megabytes):
    """A command prefix under which `folder` is a disk of that size. Nothing else on the machine sees the mount."""
    import pytest  # benchmarks use this module too

    mount = f'mount -t tmpfs -o size={megabytes}m tmpfs "$0" && exec "$@"'
    prefix = ["unshare", "--map-root-user", "--mount", "sh", "-c", mount, str(folder)]
    if not shutil.which("unshare") or subprocess.run([*prefix, "true"], capture_output=True).returncode:
        pytest.skip("this machine does not allow a private mount")
    return prefix
