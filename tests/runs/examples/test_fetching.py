import hashlib
import json
import shlex
import socket
from dataclasses import replace

import pandas as pd
import pytest
from click.testing import CliRunner

from perfkit.cli import main
from perfkit.errors import PerfkitError
from perfkit.runs.examples import example_source, measured
from perfkit.runs.examples.measured import MEASURED, ExampleCache
from tests.mirror import mirror

CONTENT = b"app,power\nmade-up,1\n"
SMALL = replace(MEASURED["parsec"], size=len(CONTENT), sha256=hashlib.sha256(CONTENT).hexdigest())


def put(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)


@pytest.fixture
def served(tmp_path):
    with mirror(tmp_path / "mirror") as server:
        server.file = tmp_path / "mirror" / SMALL.folder / SMALL.file_name
        yield server


def refusal(cache):
    with pytest.raises(PerfkitError) as caught:
        cache.get(SMALL)
    assert SMALL.published_at in caught.value.remedy
    assert str(cache.place(SMALL)) in str(caught.value)
    return caught.value.cause


def test_the_default_address_is_the_authors_file_at_a_fixed_commit(tmp_path, monkeypatch):
    assert ExampleCache.from_environment(tmp_path).address(SMALL) is None  # as in every test
    monkeypatch.delenv(measured.ORIGIN_VARIABLE)
    assert ExampleCache.from_environment(tmp_path).address(MEASURED["powmon-a15"]) == (
        "https://raw.githubusercontent.com/mattw200/gemstone-applypower/9a64fc663988a7cc7f69bfca8f5bd97566199ec3/"
        "sample-input-data/asrtpm-A15-powmon-data.csv"
    )


def test_an_example_is_downloaded_once_into_a_private_folder(served, tmp_path):
    put(served.file, CONTENT)
    cache = ExampleCache(tmp_path / "data", served.url + "/")
    assert cache.get(SMALL).data == cache.get(SMALL).data == CONTENT
    assert len(served.asked) == 1
    assert cache.data_dir.stat().st_mode & 0o077 == 0


def test_a_data_folder_that_cannot_be_written_does_not_cost_the_download(served, tmp_path):
    put(served.file, CONTENT)
    put(tmp_path / "data", b"a file")
    assert ExampleCache(tmp_path / "data", served.url).get(SMALL).data == CONTENT


@pytest.mark.parametrize("sent", [b"", CONTENT[:-1], CONTENT + b"x", CONTENT.upper()])
def test_other_content_is_refused_and_not_kept(served, tmp_path, sent):
    put(served.file, sent)
    assert "digest differs" in refusal(ExampleCache(tmp_path / "data", served.url))
    assert not (tmp_path / "data").exists()


def test_a_mirror_that_lacks_the_file(served, tmp_path):
    assert "status 404" in refusal(ExampleCache(tmp_path, served.url))


def test_a_server_that_is_down_and_one_that_stalls(tmp_path, monkeypatch):
    monkeypatch.setattr(measured, "PATIENCE_S", 0.1)
    with socket.socket() as listener:
        listener.bind(("127.0.0.1", 0))
        cache = ExampleCache(tmp_path, f"http://127.0.0.1:{listener.getsockname()[1]}")
        assert "refused" in refusal(cache)
        listener.listen()
        assert "silent for 0.1 s" in refusal(cache)


def test_a_file_put_in_place_is_checked_and_works_with_downloads_off(tmp_path):
    cache = ExampleCache(tmp_path, "off")
    assert "switched off" in refusal(cache)
    put(cache.place(SMALL), b"something else")
    assert "digest differs" in refusal(cache)
    assert cache.place(SMALL).read_bytes() == b"something else"
    put(cache.place(SMALL), CONTENT)
    assert cache.get(SMALL).data == CONTENT


@pytest.mark.parametrize("command", ["example --name parsec -o runs.csv", "serve"])
def test_a_mistyped_origin_is_refused(command, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    result = CliRunner(env={"PERFKIT_DATA_DIR": "data"}).invoke(main, f"{command} --examples-from of")
    assert result.exit_code != 0
    assert "Give authors, off, or" in result.stderr


def test_with_no_name_nothing_is_fetched(served, tmp_path):
    CliRunner().invoke(main, ["example", "--examples-from", served.url, "-o", str(tmp_path / "runs.csv")])
    assert (tmp_path / "runs.csv").read_bytes() == example_source().data
    assert served.asked == []


@pytest.mark.parametrize(("name", "runs", "apps"), [("parsec", 108, 9), ("cbench", 180, 30), ("powmon-a15", 2160, 60)])
def test_the_printed_command_scores_the_download(data, tmp_path, name, runs, apps):
    example, file = MEASURED[name], tmp_path / "my runs.csv"
    with mirror(data / "raw") as server:
        runner = CliRunner(env={"PERFKIT_DATA_DIR": str(tmp_path / "data"), measured.ORIGIN_VARIABLE: server.url})
        said = runner.invoke(main, ["example", "--name", name, "-o", str(file)], catch_exceptions=False).stderr
    published = pd.read_csv(data / "raw" / example.folder / example.file_name, sep="\t", dtype=str)
    assert pd.read_csv(file, dtype=str).equals(published)  # its name promises commas
    assert all(part in said for part in (example.authors, example.licence, example.home_page))
    _, *words = shlex.split(said.splitlines()[-1])
    result = json.loads(runner.invoke(main, [*words, "--model", "ridge", "--jobs", "1", "--json"]).stdout)
    assert (result["target"], result["rows"], len(result["per_app"])) == (example.target, runs, apps)
