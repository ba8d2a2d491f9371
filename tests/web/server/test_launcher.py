"""`perfkit serve` up to the point where Streamlit takes over. Nothing is served."""

import os
import socket
import sys
from pathlib import Path
from unittest import mock

import pytest
from click.testing import CliRunner

from perfkit.cli import main
from perfkit.cli.commands import serve
from perfkit.runs.examples import example_source
from perfkit.settings import Settings
from perfkit.storage import Store
from perfkit.web.server.instance import Instance
from tests.servers import free_port
from tests.team.parts import DEPLOY, sign_in_file


@pytest.fixture
def launch(tmp_path, monkeypatch):
    """Returns the result, with the options given to Streamlit as `.flags`."""
    flags = {}
    monkeypatch.setattr(serve, "_run_streamlit", lambda given: flags.update(flag[2:].split("=", 1) for flag in given))
    monkeypatch.setattr(serve, "_announce", lambda *args: None)
    monkeypatch.chdir(tmp_path)

    def run(*args):
        result = CliRunner().invoke(main, [*map(str, args), "--data-dir", "store"], catch_exceptions=False)
        result.flags = flags
        return result

    with mock.patch.dict(os.environ):
        yield run


@pytest.fixture
def no_binding(monkeypatch):
    monkeypatch.setattr(serve, "_free_port", lambda *args, **kwargs: 8501)


def test_the_default_is_private_and_quiet(launch):
    flags = launch().flags
    assert flags["server.address"] == "127.0.0.1"
    assert (flags["server.headless"], flags["browser.gatherUsageStats"]) == ("True", "False")
    assert not Path(flags["secrets.files"]).exists()


def test_the_operator_sets_the_size_of_the_cache(launch, no_binding):
    launch("--cache-size", "7")
    assert Instance.from_environment().cache_mb == 7
    assert launch("--cache-size", "-1").exit_code == 2


@pytest.mark.parametrize("option", [("--host", "0.0.0.0"), ("--host", "::"), ("--public-url", "https://example.org/p")])
def test_serving_other_machines_needs_a_choice_about_sign_in(launch, no_binding, option):
    refused = launch(*option)
    assert (refused.exit_code, refused.flags) == (2, {})
    assert "--no-sign-in" in refused.stderr
    assert launch(*option, "--no-sign-in").exit_code == 0
    assert Instance.from_environment().open_to_all


def test_the_sign_in_file_gives_the_prefix(launch, no_binding, tmp_path):
    file = sign_in_file(tmp_path, "https://example.org/tools/perfkit", "https://example.net", ["example.org"])
    flags = launch("--sign-in", file, "--host", "0.0.0.0").flags
    assert (flags["server.baseUrlPath"], flags["secrets.files"]) == ("tools/perfkit", str(file))
    assert "redirect_uri" in launch("--sign-in", file, "--public-url", "https://example.org/other").stderr


def test_a_sign_in_file_that_is_unfinished_or_broken_stops_the_server(launch, tmp_path):
    (tmp_path / "broken.toml").write_text("[auth")
    (tmp_path / "empty.toml").touch()
    for file, words in [(DEPLOY / "sign-in.toml", "cookie_secret"), ("broken.toml", "TOML"), ("empty.toml", "[auth]")]:
        result = launch("--sign-in", file)
        assert (result.exit_code, result.flags) == (2, {})
        assert words in result.stderr


def test_a_busy_port_is_named_if_it_was_asked_for_and_passed_over_if_not(launch, monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        busy, free = taken.getsockname()[1], free_port()
        result = launch("--port", busy)
        assert result.exit_code == 2
        assert f"Port {busy} on 127.0.0.1 is in use" in result.stderr
        monkeypatch.setattr(serve, "DEFAULT_PORTS", [busy, free])
        assert launch().flags["server.port"] == str(free)


def test_files_and_options_reach_the_app(launch, tmp_path):
    (tmp_path / "runs.csv").write_bytes(example_source().data)
    assert launch("runs.csv", "--solver", "adam", "--target", "cpi", "--jobs", 3).exit_code == 0
    instance = Instance.from_environment()
    settings = Settings.from_json(instance.startup_settings)
    assert (settings.model.solver, settings.data.target, instance.jobs) == ("adam", "cpi", 3)
    assert Store("store").open(instance.startup_dataset, "anyone").sources[0].data == example_source().data


def test_files_that_cannot_be_used_are_refused_before_serving(launch, tmp_path):
    (tmp_path / "empty.csv").touch()
    for args, words in [(["empty.csv"], "empty.csv"), (["absent.csv"], "absent.csv"), (["--no-log1p"], "no FILE")]:
        result = launch(*args)
        assert (result.exit_code, result.flags) == (2, {})
        assert words in result.stderr


def test_a_cluster_that_cannot_be_used_is_a_warning(launch, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    result = launch("--scheduler", f"tcp://127.0.0.1:{free_port()}")
    assert result.exit_code == 0
    assert "Warning: Scoring on a cluster needs Dask" in result.stderr


@pytest.mark.parametrize(("display", "opened"), [(":0", 1), ("", 0)])
def test_a_browser_opens_only_on_a_desktop(monkeypatch, capsys, display, opened):
    monkeypatch.setattr(sys, "platform", "linux")
    monkeypatch.setenv("DISPLAY", display)
    monkeypatch.delenv("WAYLAND_DISPLAY", raising=False)
    with mock.patch("webbrowser.open") as browser, socket.create_server(("127.0.0.1", 0)) as listener:
        serve._announce(*listener.getsockname(), "http://the-address", Path("store"), serve._has_desktop())
    assert browser.call_count == opened
    assert "http://the-address" in capsys.readouterr().err
