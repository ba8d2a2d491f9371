"""perfkit in a clean environment outside the checkout, and under plain `streamlit run`."""

import shutil
import signal
import subprocess
import sys

import pytest
from playwright.sync_api import expect

from perfkit.diagnostics.demo import STEPS
from perfkit.web.shell.navigation import ENTRIES
from tests.browser.driver import App
from tests.browser.test_private import assert_shut_out
from tests.servers import ROOT, free_port, note_way_in, running, serve

pytestmark = pytest.mark.team


def run(*command, cwd=None):
    done = subprocess.run([str(part) for part in command], cwd=cwd, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def look_of(browser, url):
    """Open a deep link, score the example, and return what the theme and the runner made of it."""
    with App.opened(browser, f"{url}/scores", theme="dark") as app:
        button = app.page.get_by_role("button", name="Try the example")
        colours = [part.evaluate("e => getComputedStyle(e).backgroundColor") for part in (button, app.sidebar)]
        app.example()
        expect(app.page.get_by_role("button", name="Deploy")).to_have_count(0)
        logo_drawn = app.sidebar.locator("img").first.evaluate("image => image.naturalWidth > 0")
        look = colours, logo_drawn, app.score()
        app.visit("library")
        app.assert_no_crash()
        assert app.outside_requests == []
        return look


def give_the_demo(browser, url):
    with App.opened(browser, f"{url}/demo") as app:
        app.click("Start the demo")
        for step in STEPS[1:]:
            app.click("Next")
            expect(app.main.get_by_role("heading", level=1)).to_have_text(step.title)
            assert all(app.marks_per_chart())
            app.assert_no_crash()
        expect(app.main).to_contain_text("MWh a year")
        assert app.outside_requests == []


@pytest.fixture(scope="module")
def expected(browser, tmp_path_factory):
    with serve(data_dir=tmp_path_factory.mktemp("store")) as url:
        look = look_of(browser, url)
    assert look[:2] == (["rgb(43, 131, 198)", "rgb(27, 35, 46)"], True)  # not Streamlit's own red and grey
    return look


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """The working tree as a repository of its own, so that uncommitted changes are tested too."""
    folder = tmp_path_factory.mktemp("repository")
    for name in run("git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", cwd=ROOT).split("\0"):
        if (ROOT / name).is_file():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, folder / name)
    git = ["git", "-C", folder, "-c", "user.name=test", "-c", "user.email=test@example.org"]
    run(*git, "init")
    run(*git, "add", ".")
    run(*git, "commit", "--no-gpg-sign", "--message", "Snapshot")
    return folder


@pytest.mark.parametrize("route", ["wheel", "git"])
def test_an_installed_perfkit_looks_the_same_and_runs_the_demo(route, repository, expected, browser, tmp_path):
    run(sys.executable, "-m", "venv", tmp_path / "venv")
    programs = tmp_path / "venv" / "bin"
    requirement = f"git+{repository.as_uri()}"
    if route == "wheel":
        run(programs / "pip", "wheel", "--no-deps", "--wheel-dir", tmp_path, repository)
        (requirement,) = tmp_path.glob("perfkit-*.whl")
    run(programs / "pip", "install", "--no-compile", requirement)
    (pages,) = (tmp_path / "venv").glob("lib/*/site-packages/perfkit/_app/pages")
    assert set(ENTRIES) <= {page.stem for page in pages.glob("*.py")}

    port = free_port()
    command = [programs / "perfkit", "--port", port, "--no-browser"]
    env = {"PERFKIT_DATA_DIR": tmp_path / "store", "PYTHONPATH": ""}
    with running(command, port=port, env=env, cwd=tmp_path) as process:
        note_way_in(process, port)
        assert look_of(browser, f"http://127.0.0.1:{port}") == expected
        give_the_demo(browser, f"http://127.0.0.1:{port}")
        process.send_signal(signal.SIGINT)
        assert process.wait(60) == 0
        assert "Traceback" not in process.output()
    shutil.rmtree(tmp_path / "venv")  # most of a gigabyte, and pytest keeps its last three runs


def test_streamlit_run_serves_the_same_app(expected, browser, tmp_path):
    port = free_port()
    command = [sys.executable, "-m", "streamlit", "run", "app.py", f"--server.port={port}", "--server.headless=true"]
    with running(command, port=port, env={"PERFKIT_DATA_DIR": tmp_path}) as process:
        note_way_in(process, port)
        assert_shut_out(browser, f"http://127.0.0.1:{port}/scores")
        assert look_of(browser, f"http://127.0.0.1:{port}") == expected
    assert len(list((tmp_path / "files").iterdir())) == 2  # the example and its table
