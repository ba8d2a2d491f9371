"""No command destroys a file of the user's."""

import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest
from click.testing import CliRunner
from packaging.requirements import Requirement

from perfkit.cli import main, printing
from perfkit.settings import Settings
from tests.made_up import clean, written
from tests.servers import ROOT

WRITERS = ["score --predictions", "report -o", "tune -o", "fit -o", "convert -o", "predict -o"]
QUICK = "--model ridge --jobs 1"


def run(line, status=0):
    result = CliRunner().invoke(main, line.split(), catch_exceptions=False)
    assert result.exit_code == status, result.stderr
    return result


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("d").mkdir()
    written(clean(4), Path("d/a.csv"))


@pytest.mark.parametrize("writer", WRITERS)
@pytest.mark.parametrize("given", ["d/a.csv", "d", "linked"])
@pytest.mark.parametrize("output", ["d/a.csv", "d/../d/a.csv", "soft.csv", "hard.csv", "linked/a.csv"])
def test_an_input_is_refused_however_it_is_spelt(writer, given, output):
    Path("soft.csv").symlink_to("d/a.csv")
    Path("hard.csv").hardlink_to("d/a.csv")
    Path("linked").symlink_to("d")
    Path("d/b.csv").write_text("app,runtime_s\nother,1\n")
    before = Path("d/a.csv").read_bytes()
    model = "model" if writer.startswith("predict") else ""
    assert "also an input" in run(f"{writer} {output} {model} {given}", status=2).stderr
    assert Path("d/a.csv").read_bytes() == before


@pytest.mark.parametrize(
    "line",
    [
        "score d --settings s --predictions s",
        "convert d --settings s -o s",
        "predict s d -o s",
        "tune d --pick-for s -o s",
    ],
)
def test_settings_and_models_are_inputs_too(line):
    Path("s").write_text(Settings().to_json())
    assert "also an input" in run(line, status=2).stderr


def test_the_output_may_go_in_a_new_run_folder_but_not_in_its_place():
    assert "named twice" in run(f"fit d --resume run -o run {QUICK}", status=2).stderr
    run(f"fit d --resume run -o run/model {QUICK}")
    assert "also an input" in run(f"fit d --resume run -o run/setup.json {QUICK}", status=2).stderr


def test_an_earlier_output_in_the_folder_is_replaced_and_not_read():
    run(f"fit d -o model {QUICK}")
    for line in [f"score d {QUICK} --predictions", f"report d {QUICK} -o", f"fit d {QUICK} -o", "predict model d -o"]:
        first, second = run(f"{line} d/out"), run(f"{line} d/out")
        assert second.output == first.output  # which would name the file, had it been read or skipped
        Path("d/out").unlink()


def test_convert_goes_over_its_earlier_output_but_loses_no_run():
    run("convert d -o d/all.csv")
    Path("d/b.csv").write_text("app,runtime_s,extra\nlate,1,2\n")
    run("convert d -o d/all.csv")
    both = Path("d/all.csv").read_text()
    assert len(both.splitlines()) == 1 + len(clean(4)) + 1
    run("convert d -o d/all.csv --exclude-app late --ignore extra")
    run("convert d -o d/all.csv")
    Path("d/b.csv").unlink()  # all.csv now has the only copy of that run
    assert "would be lost" in run("convert d -o d/all.csv", status=2).stderr
    assert Path("d/all.csv").read_text() == both


@pytest.mark.skipif(sys.platform != "linux", reason="needs ulimit -v")
def test_a_report_is_written_under_a_login_nodes_limit():
    limited = ["sh", "-c", 'ulimit -v 6291456 && exec "$@"', "sh", sys.executable, "-m", "perfkit"]
    here = Path.cwd()
    command = [*limited, "report", here / "d", "-o", here / "r.html", *QUICK.split()]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert "ulimit -v unlimited" in done.stderr
    assert "The report has no charts" in Path("r.html").read_text()


def test_an_openpyxl_that_reads_durations_as_dates_cannot_be_installed():
    [line] = [line for line in (ROOT / "requirements.txt").read_text().splitlines() if line.startswith("openpyxl")]
    assert "3.1.2" not in Requirement(line).specifier


def test_a_log_gets_a_line_of_progress_now_and_then(monkeypatch, capsys):
    clock = iter([0, 4, 11, 11, 15, 22, 22])
    monkeypatch.setattr(printing, "time", SimpleNamespace(monotonic=lambda: next(clock)))
    show = printing.progress_shower()
    for share in 0.1, 0.25, 0.3, 0.5:
        show(share)
    assert capsys.readouterr().err.splitlines() == ["Training: 25%", "Training: 50%"]
