"""What release 1 wrote and printed, and how today's answers are compared with it."""

import json
from contextlib import chdir
from pathlib import Path

import pytest
from click.testing import CliRunner

from perfkit.cli import main

HERE = Path(__file__).parent
RELEASE1, FORMAT1 = HERE / "release1", HERE / "format1"
RUNS = FORMAT1 / "runs.csv"

# lbfgs turns another processor's rounding into a slightly different net. Between OpenBLAS's Nehalem and AVX kernels,
# a blend's error moved by up to 0.03%, and a lone net's, or one application's, by up to 0.7%. Nothing else moved.
EXACT, BLEND, LBFGS = 1e-8, 1e-3, 2e-2


def recorded(name):
    return json.loads((RELEASE1 / f"{name}.json").read_text(encoding="utf-8"))


def perfkit(*args):
    """Run a command beside release 1's files."""
    with chdir(RELEASE1):
        result = CliRunner().invoke(main, list(map(str, args)), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result


def assert_holds(now, then, tolerance, free=(), place=""):
    """Every key and value of `then` is still in `now`, which may have gained keys. Keys in `free` need only exist."""
    if isinstance(then, dict):
        for key, value in then.items():
            assert key in now, f"{place}.{key} has gone"
            if key not in free:
                assert_holds(now[key], value, tolerance, free, f"{place}.{key}")
    elif isinstance(then, list):
        assert len(now) == len(then), place
        for index, (new, old) in enumerate(zip(now, then, strict=True)):
            assert_holds(new, old, tolerance, free, f"{place}[{index}]")
    elif isinstance(then, float):
        assert now == pytest.approx(then, rel=tolerance, abs=1e-12), place
    else:
        assert now == then, place
