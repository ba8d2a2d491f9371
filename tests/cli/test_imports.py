"""A command imports only the slow libraries that it uses.

One process runs them all, from the least demanding on, so each step is allowed what the steps before it were.
"""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from perfkit.cli.commands import COMMANDS
from perfkit.storage import Store
from tests.migrations.pinned import FORMAT1

ROOT = Path(__file__).parents[2]
WATCHED = {"numpy", "pandas", "pyarrow", "scipy", "sklearn", "loky", "altair", "jinja2", "vl_convert"}
WATCHED |= {"streamlit", "dask", "distributed", "openpyxl", "urllib.request"}
# scikit-learn brings urllib.request. perfkit itself imports it only to download an example.
FITTING = "score runs.csv", "fit runs.csv -o runs.perfkit", "diagnose runs.csv", "export runs.csv -o script.py"
# A command line, and the libraries that it is the first to need. With --help, only its start is checked.
STEPS = [
    ("--help", ()),
    ("backup --data-dir store -o copy", ()),
    ("library usage --data-dir store", ("numpy", "pandas", "pyarrow")),
    ("example -o runs.csv", ()),
    ("convert --help", ()),
    ("measure --help", ()),
    ("serve --help", ("loky",)),
    ("predict blend.perfkit new.csv -o predictions.csv", ()),
    *((f"{name} --help", ()) for name in ("score", "fit", "export", "forecast", "policy")),
    ("convert runs.csv -o converted.csv", ("scipy",)),  # for its note on copied applications
    ("applications runs.csv", ()),
    ("changes runs.csv --after converted.csv", ()),
    *((f"{line} --model ridge --jobs 1", ("sklearn", "urllib.request")) for line in FITTING),
    *((f"{name} --help", ()) for name in ("counters", "plan", "compare", "judge", "solvers", "tune")),
    ("code --help", ()),
    ("report --help", ("altair", "jinja2", "vl_convert")),
]
SCRIPT = """
import contextlib, json, os, sys
from perfkit.cli import main

os.chdir(sys.argv[1])
for line in sys.argv[2:]:
    with contextlib.redirect_stdout(sys.stderr):
        assert not main(line.split(), standalone_mode=False), line
    print(json.dumps(list(sys.modules)))
"""


@pytest.fixture(scope="module")
def imported(tmp_path_factory):
    """After each step."""
    folder = tmp_path_factory.mktemp("imports")
    Store(folder / "store")
    for name in "blend.perfkit", "new.csv":
        (folder / name).write_bytes((FORMAT1 / name).read_bytes())
    done = subprocess.run(
        [sys.executable, "-c", SCRIPT, folder, *dict(STEPS)], cwd=ROOT, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return [WATCHED & set(json.loads(line)) for line in done.stdout.splitlines()]


def test_no_command_imports_a_library_before_it_is_needed(imported):
    allowed = set()
    for (line, needed), found in zip(STEPS, imported, strict=True):
        allowed.update(needed)
        assert found <= allowed, f"perfkit {line} imports {found - allowed}"


def test_every_command_is_among_the_steps():
    assert {line.split()[0] for line, _ in STEPS} >= set(COMMANDS)


def test_a_library_that_a_fit_loads_is_held_to_one_thread():
    script = """
from threadpoolctl import threadpool_info
from perfkit.engine.compute.backend import one_thread

with one_thread():
    import scipy.optimize
    print(max(library["num_threads"] for library in threadpool_info()))
"""
    environment = os.environ | {"OPENBLAS_NUM_THREADS": "2"}
    assert subprocess.check_output([sys.executable, "-c", script], cwd=ROOT, env=environment, text=True) == "1\n"
