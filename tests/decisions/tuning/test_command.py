"""`perfkit tune`, on simulated and on measured sweeps."""

import json

import pandas as pd
import pytest
from click.testing import CliRunner

from perfkit.cli import main
from perfkit.runs.examples import example_source
from perfkit.settings import Settings
from tests.decisions.tuning.sweeps import long_form, planted

SPMV = ("--problem", "dataset", "--features", "rows,cols,nnzs", "--lower-is-better", "--json")


def run(*args):
    return CliRunner().invoke(main, ["tune", *map(str, args), "--jobs", "1"], catch_exceptions=False)


@pytest.fixture
def file(tmp_path):
    path = tmp_path / "sweep.csv"
    long_form(planted(families=5).replace({"problem": {"beam0": "=1+1"}})).to_csv(path, index=False)
    return path


def test_the_text_the_json_and_the_picks_agree(file, tmp_path):
    text = run(file, "--lower-is-better", "-o", tmp_path / "picks.csv")
    document = json.loads(run(file, "--lower-is-better", "--json").stdout)
    picks = pd.read_csv(tmp_path / "picks.csv")
    assert (document["problems"], document["default"]) == (40, "steady")
    assert f"{document['speedup']:.2f}× as fast as always using steady" in text.stdout
    assert "Warning" not in text.stderr
    assert picks["speedup"].prod() ** (1 / 40) == pytest.approx(document["speedup"])
    assert [picks["speedup"].min(), picks["speedup"].max()] == pytest.approx(
        [document["worst_speedup"], document["best_speedup"]]
    )
    assert picks["problem"][0] == "'=1+1"


def test_times_read_as_throughputs_get_a_warning(file):
    result = run(file, "--json")
    assert "add --lower-is-better" in result.stderr
    assert json.loads(result.stdout)["default"] != "steady"


def test_new_problems_are_picked_for(file, tmp_path):
    (tmp_path / "new.csv").write_text("size,density\n150,0.5\n200000,0.5\n")
    run(file, "--lower-is-better", "--pick-for", tmp_path / "new.csv", "-o", tmp_path / "picks.csv")
    assert list(pd.read_csv(tmp_path / "picks.csv")["pick"]) == ["small", "large"]


def test_a_reading_option_holds_beside_a_settings_file(tmp_path):
    (tmp_path / "settings.json").write_text(Settings().to_json())
    (tmp_path / "runs.csv").write_bytes(example_source().data)
    common = (tmp_path / "runs.csv", "--from-runs", "ncore", "--settings", tmp_path / "settings.json")
    assert "no_such_column" in run(*common, "--fold-by", "no_such_column").stderr


def test_a_table_of_runs_can_be_tuned(tmp_path):
    (tmp_path / "runs.csv").write_bytes(example_source().data)
    document = json.loads(run(tmp_path / "runs.csv", "--from-runs", "ncore", "--default", "16", "--json").stdout)
    assert (document["problems"], document["default"]) == (10, "ncore=16")
    assert document["oracle_speedup"] >= document["speedup"] > 2


@pytest.mark.parametrize(
    ("args", "message"),
    [
        (("--candidates", "small"), "only one candidate"),
        (("--problem", "matrix"), "no column named “matrix”"),
        (("--pick-for", "new.csv"), "Add -o"),
        (("--from-runs", "kernel", "--features", "size"), "roles"),
    ],
)
def test_bad_input_exits_2(file, args, message):
    result = run(file, *args)
    assert (result.exit_code, result.stdout) == (2, "")
    assert message in result.stderr


@pytest.mark.slow
def test_the_measured_spmv_sweep(data):
    cautious = run(data / "tuning/heuristics.csv", *SPMV)
    document = json.loads(cautious.stdout)
    trees = json.loads(run(data / "tuning/heuristics.csv", *SPMV, "--selector", "trees").stdout)
    assert "candidates are merge-path, thread-mapped, group-mapped and cusparse." in cautious.stderr
    assert (document["default"], round(document["oracle_speedup"], 2)) == ("merge-path", 1.27)
    assert trees["random_split_speedup"] >= 1.18
    assert document["speedup"] >= 1
    assert document["switched_pct"] > 5


@pytest.mark.slow
def test_the_four_long_spmv_files(data):
    files = [data / f"tuning/{name}.csv" for name in ("cusparse", "group_mapped", "merge_path", "thread_mapped")]
    document = json.loads(run(*files, *SPMV).stdout)
    assert document["default"] == "merge-path"
    assert document["oracle_speedup"] > document["speedup"] >= 1
