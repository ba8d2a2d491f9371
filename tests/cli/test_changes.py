import json

import pandas as pd
from click.testing import CliRunner

from perfkit.cli import main
from tests.decisions.changes.test_changes import campaign
from tests.made_up import written


def run(*words):
    return CliRunner().invoke(main, list(map(str, words)))


def test_the_gate_fails_only_for_what_is_shown_to_be_over_the_limit(tmp_path):
    before = written(campaign(0), tmp_path / "before.csv")
    after = campaign(1, slower={"app7": 1.1})
    halves = written(after.head(12), tmp_path / "1.csv"), written(after.tail(12), tmp_path / "2.csv")
    failed = run("changes", before, "--after", *halves, "--fail-over", 5, "--json", "-o", tmp_path / "out.csv")
    assert failed.exit_code == 1
    assert "Failed. Worse by more than 5%: app7" in failed.stderr
    assert json.loads(failed.stdout)["unmatched"] == []
    assert len(pd.read_csv(tmp_path / "out.csv")) == 24
    assert run("changes", before, "--after", *halves, "--fail-over", 15).exit_code == 0
    assert run("changes", before, "--after", *halves, "--fail-over", -1).exit_code == 2
    assert run("changes", before, "--after", *halves, "-o", halves[1]).exit_code == 2


def test_applications_writes_a_row_for_each(tmp_path):
    done = run("applications", written(campaign(0, cores=(1, 2)), tmp_path / "runs.csv"), "-o", tmp_path / "out.csv")
    assert "To learn what bounds these 8 applications" in done.stdout
    assert pd.read_csv(tmp_path / "out.csv")["runs"].tolist() == [6] * 8
