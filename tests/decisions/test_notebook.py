"""An exported notebook runs where it is put, and gives the commands' figures."""

import ast
import io
import json
import shlex
import shutil
import zipfile
from pathlib import Path

import altair as alt
import nbformat
import pytest
from click.testing import CliRunner
from sklearn.linear_model import Ridge

import perfkit
from perfkit.cli import main
from perfkit.decisions.notebook import QUESTIONS, Asked, Notebook
from perfkit.loading import load_runs, load_table
from perfkit.runs.examples import simulate, simulate_energy
from perfkit.settings import Settings
from perfkit.tables.csv import csv_bytes
from perfkit.tables.table import KeptFiles, Source
from tests.made_up import written
from tests.notebooks import in_a_kernel, names_after, unzipped

HOSTILE = "'''\"\"\"\n!touch x\n%time </script><b>$x$ \\ \u2028{0}"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    written(simulate(), Path("runs.csv"))


def run(line, status=0):
    result = CliRunner().invoke(main, shlex.split(line), catch_exceptions=False)
    assert result.exit_code == status, result.stderr
    return result


def notebook_of(sources, settings=Settings(), asked=Asked()):
    return Notebook(load_table(sources, settings), sources, settings, asked)


def runs_in(path):
    names = names_after(path)
    return load_runs(load_table(names["runs"], names["settings"]), names["settings"])


@pytest.mark.slow
@pytest.mark.parametrize(
    ("files", "unanswered"),
    [
        (["energy.csv"], {"changes"}),
        (["sweeps/lulesh_icelake.csv", "sweeps/lulesh_sapphire.csv"], set()),
        (["one.csv"], {"changes", "forecast", "score"}),
    ],
    ids=["example", "lulesh", "one application"],
)
def test_a_kernel_gives_the_commands_figures(request, files, unanswered):
    frame = simulate_energy()
    written(frame, Path("energy.csv"))
    written(frame[frame["app"] == frame["app"].iloc[0]], Path("one.csv"))
    given = shlex.join(str(request.getfixturevalue("data") / name) if "/" in name else name for name in files)
    model = "--model ridge --no-log1p"
    Path("out").mkdir()
    run(f"export {given} -o out/x.ipynb {model} --exclude-row 2")
    shutil.move("out", "moved")
    figures, executed = in_a_kernel(Path("moved/x.ipynb"))
    assert figures.keys() == QUESTIONS.keys() - unanswered
    for command, found in figures.items():
        options = model if command in ("score", "diagnose") else ""
        assert found == json.loads(run(f"{command} {given} --json --exclude-row 2 {options}").stdout), command
    outputs = [output for cell in executed.cells for output in cell.get("outputs", ())]
    assert sum(output.get("text", "").startswith("No answer. ") for output in outputs) == len(unanswered)
    assert any("image/png" in output.get("data", {}) for output in outputs)


def test_it_is_valid_and_says_that_the_data_is_simulated():
    assert json.loads(run("export runs.csv -o x.ipynb --json").stdout)["files"] == ["runs/runs.csv"]
    notebook = nbformat.read("x.ipynb", as_version=nbformat.NO_CONVERT)
    nbformat.validate(notebook)
    assert "The data is simulated" in notebook.cells[0].source
    assert Path("x-data/runs/runs.csv").read_bytes() == Path("runs.csv").read_bytes()


@pytest.mark.parametrize(
    ("name", "pattern"),
    [("day/{}.csv", "{batch}/{app}.csv"), ("{}.csv", "{app}.csv"), ("../{}.csv", "{app}.csv"), ("same.csv", None)],
)
def test_several_files_with_choices_give_the_same_runs(name, pattern):
    dropped = ["app"] if pattern else []
    parts = simulate().groupby("app")
    sources = [Source(name.format(app), csv_bytes(rows.drop(columns=dropped))) for app, rows in parts]
    choices = {"exclude_rows": [2, 11], "exclude_apps": [next(iter(parts))[0]], "roles": {"PAPI_BR_MSP": "ignored"}}
    settings = Settings().with_options(pattern=pattern, **choices)
    exported = notebook_of(sources, settings)
    runs = runs_in(unzipped(exported.to_zip(), Path("here")))
    assert runs.key == load_runs(exported.table, settings).key
    assert runs.table.frame.equals(exported.table.frame)


def test_a_frame_is_written_as_it_stands():
    frame = simulate().assign(app=lambda runs: runs["app"].factorize()[0].astype(str)).replace({"app": {"0": "007"}})
    table = perfkit.export(frame, output="x.ipynb").table
    assert runs_in(Path("x.ipynb")).key == load_runs(table, Settings()).key
    assert "007" in runs_in(Path("x.ipynb")).app_names


def test_a_kept_table_that_its_files_no_longer_give_keeps_its_rows():
    class ReadOtherwiseThen(list, KeptFiles):
        def table(self, options):
            return load_table(simulate().iloc[::-1], Settings())

    settings = Settings().with_options(exclude_rows=[1])
    exported = notebook_of(ReadOtherwiseThen([Source("runs.csv", csv_bytes(simulate()))]), settings)
    assert runs_in(unzipped(exported.to_zip(), Path("here"))).key == load_runs(exported.table, settings).key


def test_users_text_is_only_ever_a_string():
    frame = simulate().replace({"app": {simulate()["app"].iloc[0]: HOSTILE}})
    asked = Asked({"changes": {"by": {HOSTILE: [HOSTILE, 1]}}, "forecast": {"minimise": HOSTILE}}, case=HOSTILE)
    settings = Settings().with_options(exclude_apps=[HOSTILE * 9])
    notebook_of([Source(HOSTILE.replace("/", ""), csv_bytes(frame))], settings, asked).save("it's {x}.ipynb")
    for cell in nbformat.read("it's {x}.ipynb", 4).cells:
        if cell.cell_type == "markdown":
            assert "touch" not in cell.source
        else:
            strings = [node.value for node in ast.walk(ast.parse(cell.source)) if isinstance(node, ast.Constant)]
            assert "".join(map(str, strings)).count("touch") == cell.source.count("touch")
    names = names_after(Path("it's {x}.ipynb"))
    assert names["settings"] == settings
    assert all(path.exists() for path in names["runs"])


def test_a_chart_displays_as_an_image_or_with_names_escaped():
    runs = simulate()
    chart = perfkit.applications(runs.replace({"app": {runs["app"].iloc[0]: HOSTILE}})).chart()
    assert chart._repr_mimebundle_()[0]["image/png"].startswith(b"\x89PNG")
    with alt.renderers.enable("html"):
        html = chart._repr_mimebundle_()["text/html"]
    assert "touch x" in html
    assert "<b>" not in html


def test_only_an_untouched_earlier_folder_is_replaced():
    written(simulate(seed=1), Path("other.csv"))
    run("export runs.csv -o x.ipynb")
    run("export other.csv -o x.ipynb")
    assert [path.name for path in Path("x-data/runs").iterdir()] == ["other.csv"]
    assert "among the inputs" in run("export x-data/runs/other.csv -o x.ipynb", status=2).stderr
    Path("x-data/mine.txt").write_text("mine")
    assert "not as an earlier export left it" in run("export runs.csv -o x.ipynb", status=2).stderr
    assert Path("x-data/mine.txt").exists()


def test_code_stays_with_the_user():
    assert "score" not in perfkit.export("runs.csv", model=Ridge(), output="x.ipynb").to_dict()["questions"]
    assert names_after(Path("x.ipynb"))["settings"] == Settings()
    with pytest.raises(perfkit.PerfkitError, match="never stores code"):
        perfkit.export("runs.csv", formulas=lambda frame: frame, output="y.ipynb")


def test_no_name_leads_out_of_the_zip():
    packed = notebook_of([Source("/../..\\runs.csv", csv_bytes(simulate()))]).to_zip()
    assert zipfile.ZipFile(io.BytesIO(packed)).namelist() == ["analysis.ipynb", "analysis-data/runs/runs.csv"]
