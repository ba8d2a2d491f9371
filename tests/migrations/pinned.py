"""Where the files of earlier releases are, and how a command is run beside them."""

import json
from contextlib import chdir
from pathlib import Path

from click.testing import CliRunner

from perfkit.cli import main

HERE = Path(__file__).parent
RELEASE1, FORMAT1 = HERE / "release1", HERE / "format1"
RUNS = FORMAT1 / "runs.csv"


def recorded(name):
    return json.loads((RELEASE1 / f"{name}.json").read_text(encoding="utf-8"))


def perfkit(*args):
    """Run a command beside release 1's files."""
    with chdir(RELEASE1):
        result = CliRunner().invoke(main, list(map(str, args)), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result
