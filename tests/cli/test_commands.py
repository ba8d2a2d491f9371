import json
import pkgutil
import subprocess
import sys

import pandas as pd
import pytest
from click.testing import CliRunner

from perfkit import score
from perfkit.cli import commands, main
from perfkit.models.settings import PRESETS, ModelSettings
from perfkit.runs import DataSettings
from perfkit.runs.examples import simulate, template_csv
from perfkit.settings import Settings
from perfkit.tables.csv import csv_bytes
from tests.made_up import clean, oddly_named, written
from tests.servers import ROOT


def run(*args):
    return CliRunner().invoke(main, [str(arg) for arg in args], catch_exceptions=False)


def run_json(*args):
    result = run(*args, "--json", "--jobs", 1)
    assert result.exit_code == 0, result.stderr
    return json.loads(result.stdout, parse_constant=pytest.fail)


@pytest.fixture
def example(tmp_path):
    assert run("example", "-o", tmp_path / "runs.csv").exit_code == 0
    return tmp_path / "runs.csv"


def test_score(example, tmp_path):
    result = run_json("score", example, "--predictions", tmp_path / "out.csv")
    assert (result["rows"], result["target"], result["simulated"], result["verdict"]) == (40, "eta", True, "better")
    assert {app["app"]: app["rows"] for app in result["per_app"]} == dict.fromkeys(simulate()["app"], 8)
    predictions = pd.read_csv(tmp_path / "out.csv")
    off = 100 * (predictions["predicted"] / predictions["measured"] - 1).abs()
    assert off.groupby(predictions["app"]).mean().mean() == pytest.approx(result["error_pct"])


def test_diagnose(example):
    result = run_json("diagnose", example)
    assert [finding["code"] for finding in result["findings"]] == [
        "H1",
        "H2",
        "H3",
        "H4",
        "H5",
        "V1",
        "V2",
        "V3",
        "V4",
        "V5",
        "V6",
        "V7",
    ]
    assert result["verdict"] == run_json("score", example)["verdict"]
    assert result["next_steps"][0]["rank"] == 1
    assert "Verdict: Better than a constant" in run("diagnose", example, "--strict", "--jobs", 1).stdout


def test_strict_fails_on_a_problem(tmp_path):
    frame = clean(5)
    frame.loc[0, "PAPI_BR_MSP"] = -1
    args = ("diagnose", written(frame, tmp_path / "runs.csv"), "--model", "ridge")
    assert [run(*args).exit_code, run(*args, "--strict").exit_code] == [0, 1]


@pytest.mark.slow
def test_compare(example):
    result = run_json("compare", example)
    assert [len(result[key]) for key in ("effects", "combinations", "families", "path")] == [3, 12, 6, 9]
    assert result["best"]["error_pct"] == min(row["error_pct"] for row in result["combinations"] + result["families"])
    elsewhere = run_json("compare", example, "--model", "ridge", "--seeds", 1)
    assert (elsewhere["best"], elsewhere["nested_error_pct"]) == (result["best"], result["nested_error_pct"])
    assert "figure to expect" in run("compare", example, "--seeds", 1, "--jobs", 1).stdout


def test_the_nested_error_scores_each_application_with_the_setting_that_won_without_it(example, monkeypatch):
    candidates = [{"model": "ridge"}, {"model": "ridge", "log1p": False}, {"model": "svr"}, {"model": "additive"}]
    cheap = [ModelSettings(**options) for options in candidates]
    monkeypatch.setattr("perfkit.diagnostics.comparison.candidate_settings", lambda runs, settings: cheap)
    result = run_json("compare", example, "--model", "ridge", "--seeds", 1)
    errors = []
    for app in simulate()["app"].unique():  # five applications make five blocks of one
        pick = min(candidates, key=lambda options: score(example, exclude_apps=[app], **options).error_pct)
        errors.append(score(example, **pick).per_app().set_index("app")["error_pct"][app])
    assert result["nested_error_pct"] == pytest.approx(sum(errors) / len(errors))
    assert result["nested_error_pct"] != result["best"]["error_pct"]


def test_an_option_overrides_the_preset_which_overrides_the_file(example, tmp_path):
    file = tmp_path / "settings.json"
    file.write_text(
        Settings(data=DataSettings(target="cpi", exclude_apps=("ocean",)), model=PRESETS["naive"]).to_json()
    )
    data = ("--target", "cpi", "--exclude-app", "ocean")
    assert run_json("score", example, "--settings", file) == run_json("score", example, *data, "--preset", "naive")
    mixed = run_json("score", example, "--settings", file, "--preset", "textbook", "--no-log1p")
    assert mixed == run_json("score", example, *data, "--preset", "textbook", "--no-log1p")
    assert mixed != run_json("score", example, *data, "--preset", "textbook")


def test_columns_can_be_named(example, tmp_path):
    names = {"app": "a", "PAPI_TOT_CYC": "b", "PAPI_TOT_INS": "c", "runtime_s": "d"}
    renamed = written(simulate().rename(columns=names).assign(junk=range(40)), tmp_path / "other.csv")
    options = ["--app-column", "a", "--cycles-column", "b", "--role", "c=instructions", "--time-column", "d"]
    assert (
        run_json("score", renamed, *options, "--ignore", "junk")["error_pct"] == run_json("score", example)["error_pct"]
    )


def test_names_stay_text_in_an_export(tmp_path):
    run("score", written(oddly_named(), tmp_path / "runs.csv"), "--model", "ridge", "--predictions", tmp_path / "p.csv")
    apps = pd.read_csv(tmp_path / "p.csv", dtype=str, keep_default_na=False)["app"]
    assert list(apps.unique()[:3]) == ["NA", "007", "'=1+1"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "empty"),
        (bytes(range(256)) * 9, "runs.csv"),
        (template_csv(), "runs.csv"),
        (csv_bytes(simulate().drop(columns="app")), "--app-column"),
        (csv_bytes(simulate()[["app", "size", "PAPI_L1_DCA"]]), "no usable target"),
        (csv_bytes(simulate().iloc[:8]), "1 application"),
        (csv_bytes(simulate()[["app", "size"]].assign(runtime_s=2, cycles=4e9)), "constant"),
        (csv_bytes(simulate().assign(size=["big", *[1, 4] * 19, 1])), "line 2"),
        ((",".join(f"c{n}" for n in range(2001)) + "\n" + "1," * 2000 + "1\n").encode(), "2,000"),
    ],
    ids=["empty", "binary", "template", "no app", "no target", "one app", "constant", "text", "too wide"],
)
def test_bad_input_exits_2_with_a_message(tmp_path, content, message):
    (tmp_path / "runs.csv").write_bytes(content)
    result = run("score", tmp_path / "runs.csv", "--json")
    assert (result.exit_code, result.stdout) == (2, "")
    assert message in result.stderr


def test_missing_files_and_folders_are_named(example, tmp_path):
    assert "nowhere.csv" in run("score", tmp_path / "nowhere.csv").stderr
    assert "cannot be written" in run("report", example, "--model", "ridge", "-o", tmp_path / "no" / "r.html").stderr


@pytest.mark.parametrize(
    "code", ["import perfkit", "from perfkit.cli import main; main(['--help'], standalone_mode=False)"]
)
def test_help_and_import_wait_for_no_heavy_library(code):
    script = f"import sys; {code}; sys.exit(str({{'numpy', 'pandas'}} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", script], cwd=ROOT, capture_output=True, text=True).stderr == "set()\n"


def test_each_module_of_commands_is_listed_and_has_its_command():
    assert {module.name for module in pkgutil.iter_modules(commands.__path__)} == set(commands.COMMANDS)
    assert all(command.name == name for name, command in main.commands.items())
    assert "No such command" in run("scor").stderr


def test_repeatable_options_add_to_the_settings_file(example, tmp_path):
    (tmp_path / "settings.json").write_text(Settings().with_options(model="ridge", exclude_apps=["ocean"]).to_json())
    result = run_json("score", example, "--settings", tmp_path / "settings.json", "--exclude-app", "fourier")
    assert {app["app"] for app in result["per_app"]} == set(simulate()["app"]) - {"ocean", "fourier"}


def test_a_number_that_settings_cannot_hold_is_refused(example):
    assert "not a finite number" in run("score", example, "--peak-ghz", "nan").stderr
