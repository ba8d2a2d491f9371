"""Where the files of earlier releases are, and how a command is run beside them."""

import json
import shutil
import time
from contextlib import chdir
from pathlib import Path

from click.testing import CliRunner

from perfkit.cli import main
from perfkit.storage import Store
from perfkit.storage.database import transaction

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


def old_library(release, folder):
    """A copy of that release's library, migrated, in which nothing is about to expire."""
    shutil.copytree(HERE / f"release{release}" / "store", folder)
    store = Store(folder)
    with transaction(folder, write=True) as db:
        db.execute("UPDATE datasets SET used = ?", (time.time(),))
        for table in "datasets", "analyses":
            db.execute(f"UPDATE {table} SET deleted = ? WHERE deleted IS NOT NULL", (time.time(),))
    return store
