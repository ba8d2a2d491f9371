"""`perfkit measure` in the current folder, with the real perf. Its software events count on any machine."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest
from click.testing import CliRunner

from perfkit.cli import main
from perfkit.loading import load_table
from perfkit.settings import Settings

ODD = ["a b; touch made", "$(touch made)`touch made`", 'it\'s "é" \\ *', "=1+1", "007", "x\n#SBATCH --time=1"]


def require_perf():
    if not shutil.which("perf") or subprocess.run(["perf", "stat", "true"], capture_output=True).returncode:
        pytest.skip("perf is absent, or may not count here")


def measure(campaign, *options):
    Path("campaign.toml").write_text(campaign)
    return CliRunner().invoke(main, ["measure", "campaign.toml", "-o", "results", *options], catch_exceptions=False)


def results(folder="results"):
    return load_table(Path(folder), Settings())


def put_on_path(monkeypatch, name, text):
    """Make a program of this text the first of its name."""
    folder = Path("bin").absolute()
    folder.mkdir(exist_ok=True)
    (folder / name).write_text(text)
    (folder / name).chmod(0o755)
    monkeypatch.setenv("PATH", f"{folder}:{os.environ['PATH']}")
