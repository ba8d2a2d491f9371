import io
import json
import re
import zipfile
from xml.etree import ElementTree

import pandas as pd
import pytest
from click.testing import CliRunner

import perfkit
from perfkit.cli import main
from perfkit.views.charts.basic import bars
from perfkit.views.charts.files import Figure
from perfkit.views.report import latex
from perfkit.wording import percent
from tests.made_up import ODD_NAMES, clean, oddly_named, written


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    folder = tmp_path_factory.mktemp("bundle")
    runs = written(oddly_named(), folder / "runs.csv")
    options = ["--model", "ridge", "--seeds", "1", "--jobs", "1", "--json", "--bundle", str(folder / "out.zip")]
    printed = CliRunner().invoke(main, ["report", str(runs), *options], catch_exceptions=False).stdout
    with zipfile.ZipFile(folder / "out.zip") as archive:
        return runs, json.loads(printed), {name: archive.read(name) for name in archive.namelist()}


def test_every_figure_and_table_comes_in_each_form(made):
    _, _, files = made
    figures = {name.rpartition(".")[0] for name in files if name.startswith("figures/")}
    tables = {name.rpartition(".")[0] for name in files if name.startswith("tables/")}
    assert {"figures/scores-predicted-against-measured", "figures/compare-effect-of-each-setting"} <= figures
    assert {"tables/compare-model-families", "tables/diagnosis-checks"} <= tables
    for stem in figures:
        assert "simulated data" in "".join(ElementTree.fromstring(files[f"{stem}.svg"]).itertext())
        assert files[f"{stem}.pdf"].startswith(b"%PDF")
        assert len(pd.read_csv(io.BytesIO(files[f"{stem}.csv"])))
    assert all(f"{stem}.csv" in files and b"\\toprule" in files[f"{stem}.tex"] for stem in tables)


def test_the_bundle_the_json_and_python_agree(made):
    runs, printed, files = made
    assert perfkit.report(runs, model="ridge", seeds=1).to_dict() == printed
    assert files["methods.txt"].decode().strip() == printed["methods"]
    errors = pd.read_csv(io.BytesIO(files["tables/scores-error-by-application.csv"]))["error (%)"]
    assert f"It was {percent(errors.mean())}" in printed["methods"]
    assert all(latex.escaped(name) in files["tables/scores-error-by-application.tex"].decode() for name in ODD_NAMES)


def test_the_methods_follow_the_settings():
    net = perfkit.report(clean(), model="net", hidden=3, seeds=1, l2=2, log1p=False).methods
    assert "3 units and an L2 penalty of 2, was trained by lbfgs" in net
    assert "log(1 + x)" not in net
    ridge = perfkit.report(clean(), model="ridge", log1p=True).methods
    assert "log(1 + x)" in ridge
    assert "lbfgs" not in ridge


def test_text_is_never_a_latex_command():
    assert latex.escaped(r"[a_b] \input{x} 5% ^^5c") == (
        r"{[}a\_b{]} \textbackslash{}input\{x\} 5\% \textasciicircum{}\textasciicircum{}5c"
    )
    row = latex.table(pd.DataFrame({"a&b": ["x\n\ny & z"], "n": [1.5]}), "$").splitlines()[7]
    assert re.split(r" (?<!\\)& ", row) == [r"x  y \& z", r"1.5 \\"]


def test_a_chart_gives_its_numbers_under_its_axis_title():
    figure = Figure(bars(["a", "b"], [1.25, 2.5], "error (%)"))
    assert figure.data()[["label", "error (%)"]].to_numpy().tolist() == [["a", 1.25], ["b", 2.5]]
    assert figure.png().startswith(b"\x89PNG")
