"""Every output is what its suffix says, or is refused before any work."""

from pathlib import Path

import click
import pytest
from click.testing import CliRunner

import perfkit
from perfkit.cli import main
from perfkit.cli.outputs import OutputFolder
from perfkit.runs.examples import simulate, simulate_energy
from perfkit.suffixes import split_name

FOREIGN = [".xlsx", ".parquet", ".csv.gz", ".docx", ".tar.gz", ".PKL"]
OURS = [".csv", ".tsv", ".txt", ".html", ".pdf", ".svg", ".json", ".toml", ".py", ".ipynb", ".zip", ".perfkit"]
CSV, MODEL, FOLDER = ".csv .txt", ".perfkit .zip", ""
# The suffixes that each takes. The input does not exist, so any work would end in another error.
COMMANDS = {
    **{f"{name} none -o": CSV for name in ("applications", "changes", "convert", "forecast", "policy", "tune")},
    "backup --data-dir none -o": FOLDER,
    "code shares none -o": CSV,
    "code test none --run": FOLDER,
    "code train none --run": FOLDER,
    "example -o": CSV,
    "example --name jobs -o": ".txt",
    "example --name cbench --examples-from off -o": ".csv .tsv .txt",
    "export none -o": ".py .txt .ipynb",
    "fit none -o": MODEL,
    "fit none -o model --resume": FOLDER,
    "forecast none --save": MODEL,
    "measure none -o": FOLDER,
    "plan none --core-hours 1 -o": CSV,
    "plan none --core-hours 1 --campaign": ".toml .txt",
    "plan none --core-hours 1 --sbatch": FOLDER,
    "policy none --slurm": FOLDER,
    "predict none none -o": CSV,
    "report none -o": ".html .txt .pdf",  # a PDF has a refusal of its own
    "report none --brief -o": ".html .txt .pdf",
    "report none --bundle": ".zip",
    "score none --predictions": CSV,
}
METHODS = {
    "chart": ".svg .pdf .html .json .txt",
    "export": ".py .txt .ipynb",
    "forecast": MODEL,
    "forecaster": MODEL,
    "model": MODEL,
    "notebook": ".ipynb",
    "report": ".html .txt",
    "bundle": ".zip",
    "resume": FOLDER,
    "script": ".py .txt",
    "slurm": FOLDER,
}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="module")
def methods(tmp_path_factory):
    runs, quick = simulate(), {"model": "ridge"}
    report, forecast = perfkit.report(runs, **quick), perfkit.forecast(runs)
    return {
        "chart": report.chart().save,
        "export": lambda path: perfkit.export("none", output=path),
        "forecast": forecast.save,
        "forecaster": forecast.forecaster.save,
        "model": perfkit.fit(runs, **quick).save,
        "notebook": perfkit.export(runs, output=tmp_path_factory.mktemp("first") / "x.ipynb").save,
        "report": report.save,
        "bundle": report.save_bundle,
        "resume": lambda path: perfkit.fit("none", resume=path),
        "script": perfkit.export(runs, **quick).save,
        "slurm": perfkit.policy(simulate_energy()).save_slurm,
    }


def said(line, name):
    return CliRunner().invoke(main, [*line.split(), name], catch_exceptions=False).stderr


@pytest.mark.parametrize("writer", [*COMMANDS, *METHODS])
def test_an_untrue_suffix_is_refused_with_a_name_that_would_do(writer, request):
    for suffix in {*FOREIGN, *OURS} - {*(COMMANDS | METHODS)[writer].split()}:
        if writer in COMMANDS:
            message = said(writer, f"x{suffix}")
        else:
            with pytest.raises(perfkit.PerfkitError) as refusal:
                request.getfixturevalue("methods")[writer](f"x{suffix}")
            message = str(refusal.value)
        assert f"x{suffix} would not be a" in message
        assert "Name it x" in message
    assert not list(Path().iterdir())


@pytest.mark.parametrize("line", [line for line in COMMANDS if " none " in line and not line.startswith("code t")])
def test_a_true_suffix_or_one_that_claims_nothing_is_taken(line):
    for suffix in [*COMMANDS[line].upper().split(), "", ".Xa3", ".2024"]:
        assert "would not be" not in said(line, f"x{suffix}")


def test_every_option_that_writes_is_listed():
    def options(command, words):
        for name, inner in getattr(command, "commands", {}).items():
            yield from options(inner, [*words, name])
        for option in command.params:
            if isinstance(option.type, OutputFolder) or (
                isinstance(option.type, click.Path) and not option.type.readable
            ):
                yield " ".join(words), option.opts[0]

    for command, option in options(main, []):
        assert any(line.startswith(command) and line.endswith(option) for line in COMMANDS), (command, option)


def test_a_chart_is_not_saved_in_one_format_under_the_name_of_another(methods):
    with pytest.raises(perfkit.PerfkitError, match=r"Name it x\.json"):
        methods["chart"]("x.png", format="json")
    methods["chart"]("x.JSON")
    assert Path("x.JSON").read_text().startswith("{")


@pytest.mark.parametrize(("stem", "suffixes"), [("runs.v2", ".tar.gz"), ("a", ".data"), ("results", "")])
def test_a_downloads_digest_goes_before_all_its_suffixes(stem, suffixes):
    assert split_name(stem + suffixes) == (stem, suffixes)
