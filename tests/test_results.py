"""A result describes its sections once, and the terminal and HTML show all of them."""

import ast
import html
from dataclasses import dataclass
from pathlib import Path

import click
import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

import perfkit
from perfkit.cli.printing import note_each, say_result, say_table
from perfkit.engine.verdict import Verdict
from perfkit.results import ChartSpec, Result, Section, section_html
from perfkit.views.charts.results import CHARTS
from perfkit.wording import without_options
from tests.made_up import clean

FIELDS = "title", "sentence", "caveat", "text", "action", "why", "heading", "cell", "code", "note"
WORDS = {name: f"<img {name}>" for name in FIELDS}
FULL = Section(
    WORDS["title"],
    WORDS["text"],
    verdict=Verdict("better", WORDS["sentence"], (WORDS["caveat"],)),
    status="not_applicable",
    steps=[(WORDS["action"], WORDS["why"])],
    charts=[ChartSpec('a "chart"', "bars", ["a"], [1.0], "axis")],
    table=pd.DataFrame({WORDS["heading"]: [WORDS["cell"]]}),
    code=WORDS["code"],
    notes=[WORDS["note"]],
)


@dataclass(frozen=True, repr=False)
class Made(Result):
    evidence: Section = FULL
    notes: tuple[str, ...] = ()

    def sections(self):
        yield Section(text="The answer.", simulated=True)
        yield self.evidence


def printed(function):
    return CliRunner().invoke(click.Command("made", callback=function), catch_exceptions=False)


def test_the_terminal_shows_every_field_and_ends_with_the_answer():
    output = printed(lambda: say_result(Made())).stdout
    assert [name for name, words in WORDS.items() if words not in output] == []
    assert output.endswith("\n\nThe answer.\n")


def test_html_shows_every_field_as_text():
    page = Made(notes=("<img repair>",))._repr_html_()
    assert [words for words in [*WORDS.values(), "<img repair>"] if html.escape(words) not in page] == []
    assert "<img" not in page
    assert "simulated data" in page
    assert '<img alt="a &quot;chart&quot;" src="address">' in section_html(FULL, lambda spec: "address")


def test_the_repr_is_the_answer_and_works_out_no_evidence():
    class Slow(Result):
        def sections(self):
            yield Section(text="The answer.", simulated=True)
            raise AssertionError

    assert repr(Slow()) == "<perfkit.Slow: The data is simulated. The answer.>"


def test_a_note_is_printed_once():
    def command():
        note_each(["Of the data."])
        say_result(Made(notes=("Of the data.", "Of the result.")))

    assert printed(command).stderr == "Note: Of the data.\nNote: Of the result.\n"


def test_a_table_that_is_cut_says_so():
    section = Section("Rows", table=pd.DataFrame({"n": range(100, 130)}), terminal_rows=2)
    assert "101\n   The first 2 of 30 rows." in printed(lambda: say_result(Made(section))).stdout
    assert "The first 25 of 30 rows." in section_html(section)


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ([3.94, 25.0, np.nan], ["3.9", "25.0", "-"]),
        ([1.04, 1.0], ["1.04", "1.00"]),
        ([0.0031, 250.0], ["0.0031", "250.0000"]),
        ([2.5e-7, 250.0], ["2.5e-07", "250"]),
        ([2000.0, 16.0], ["2,000", "16"]),
        ([np.nan], ["-"]),
    ],
)
def test_no_number_on_a_terminal_is_rounded_away(values, expected):
    assert printed(lambda: say_table(pd.DataFrame({"x": values}))).stdout.split()[1:] == expected


def test_long_names_are_wrapped_so_that_a_table_fits_a_terminal():
    names = [" + ".join(f"a_kernel_with_a_long_name_{row}{twin}" for twin in range(5)) for row in range(3)]
    lines = printed(lambda: say_table(pd.DataFrame({"family": names, "gain": [1.5, 2.5, 3.5]}))).stdout.splitlines()
    assert max(map(len, lines)) <= 80
    assert " ".join(lines[1:6]).replace("1.50", "").split() == names[0].split()


@pytest.mark.parametrize(
    ("remedy", "on_a_page"),
    [
        ("Ignore it (on the Data page, or with --role or --ignore).", "Ignore it (on the Data page)."),
        ("Set it (on the Data page, or with --decimal . or --decimal ,).", "Set it (on the Data page)."),
        ("Name it on the Data page, or with --time-column or --target COLUMN.", "Name it on the Data page."),
        ("Name the candidates (--candidates). Then go on.", "Name the candidates. Then go on."),
        ("Start it with --sign-in FILE.", "Start it with --sign-in FILE."),
    ],
)
def test_a_page_leaves_out_the_option_that_stands_beside_a_control(remedy, on_a_page):
    assert without_options(remedy) == on_a_page


def test_a_result_with_nothing_to_draw_says_why():
    with pytest.raises(perfkit.PerfkitError, match="There is no score"):
        perfkit.diagnose(clean(1), model="ridge").chart()
    with pytest.raises(perfkit.PerfkitError, match="nothing to draw"):
        Made(Section("No chart")).chart()


def test_the_charts_that_results_name_are_those_that_can_be_drawn():
    sources = [path.read_text() for path in Path(perfkit.__file__).parent.rglob("*.py")]
    nodes = [node for source in sources if "ChartSpec(" in source for node in ast.walk(ast.parse(source))]
    named = {
        node.args[1].value for node in nodes if isinstance(node, ast.Call) and ast.unparse(node.func) == "ChartSpec"
    }
    assert named == set(CHARTS)
