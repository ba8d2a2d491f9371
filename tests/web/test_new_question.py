"""The question that docs/architecture.md adds works as a command and as a page."""

import json
import re
import sys
from pathlib import Path
from types import ModuleType

import pandas as pd
import pytest
from click.testing import CliRunner

from perfkit.runs.examples import simulate
from tests.made_up import written

MANUAL = (Path(__file__).parents[2] / "docs" / "architecture.md").read_text()
SECTION = MANUAL.split("\n## Adding a question\n")[1].split("\n## ")[0]
MODULE, COMMAND, PAGE = re.findall(r"^```python\n(.*?)^```", SECTION, re.M | re.S)


@pytest.fixture(autouse=True)
def _module(monkeypatch):
    module = ModuleType("perfkit.decisions.lengths")
    monkeypatch.setitem(sys.modules, module.__name__, module)
    exec(MODULE, vars(module))


def test_the_command_prints_and_writes_the_result(tmp_path):
    names = {}
    exec(COMMAND, names)
    runs = str(written(simulate(), tmp_path / "runs.csv"))
    as_json = CliRunner().invoke(names["lengths"], [runs, "--json", "-o", str(tmp_path / "out.csv")])
    apps = [row["app"] for row in json.loads(as_json.stdout)["apps"]]
    assert sorted(apps) == sorted(set(simulate()["app"]))
    assert pd.read_csv(tmp_path / "out.csv")["app"].tolist() == apps
    assert CliRunner().invoke(names["lengths"], [runs]).stdout.endswith(f"{apps[0]} runs longest.\n")


def test_the_page_shows_the_answer_the_chart_and_the_table(app, monkeypatch):
    monkeypatch.setattr("perfkit.web.pages.plan.counters.show", lambda: exec(PAGE, {}))
    app.example()
    app.visit("plan")
    (table,) = app.tables()
    assert f"{table['app'].iloc[0]} runs longest." in app.lead()
    assert app.charts() == 1
    assert "This data is simulated." in app.text()
