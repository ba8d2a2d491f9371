import re
import shutil
import subprocess

import pandas as pd
import pytest
from click.testing import CliRunner

from perfkit.cli import main
from perfkit.results import CERTAINTY, ChartSpec, Result, Section
from perfkit.runs.examples import simulate, simulate_energy
from perfkit.views.report.brief import brief_of
from tests.made_up import written

JARGON = re.compile(r"\b(model|train\w*|features?|held.out|folds?|learn\w*|baseline|gaussian|p [=<])", re.I)
needs_poppler = pytest.mark.skipif(not shutil.which("pdftotext"), reason="needs poppler-utils")


def printed(path):
    """The text of a PDF, which must be one A4 page."""
    info = subprocess.check_output(["pdfinfo", path], text=True)
    assert re.search(r"Pages: +1\n", info)
    assert "(A4)" in info
    return " ".join(subprocess.check_output(["pdftotext", path, "-"], text=True).split())


class Overfull(Result):
    notes = ()

    def sections(self):
        names = [f"<script>{number}&\x01{'W' * 200}" for number in range(40)]
        yield Section(text="Decide <b>now</b>. " * 99, notes=["Words and more words. " * 99] * 9)
        chart = ChartSpec("Chart", "bars", names, list(range(1, 41)), "seconds")
        yield Section("Table", charts=[chart], table=pd.DataFrame({f"c{n}": names for n in range(12)}))
        yield Section(CERTAINTY, notes=["Fairly sure."])


@needs_poppler
def test_too_much_still_fits_and_text_stays_text(tmp_path):
    brief = brief_of("Title", Overfull(), "a&b.csv")
    (tmp_path / "brief.pdf").write_bytes(brief.pdf())
    words = printed(tmp_path / "brief.pdf")
    assert "Decide <b>now</b>." in words
    assert words.endswith("Fairly sure.")
    assert not re.search(b"<script>|<b>", brief.html())


@needs_poppler
@pytest.mark.parametrize(
    ("table", "options", "expected"),
    [
        (
            simulate_energy,
            "--max-slowdown 12.5 --minimise edp",
            ["within 12.5% of", "least energy × delay", "unchanged"],
        ),
        (simulate, "--model ridge", ["for a new application", "They give no energy policy"]),
    ],
)
def test_the_command_writes_one_page_in_plain_words(tmp_path, monkeypatch, table, options, expected):
    monkeypatch.chdir(tmp_path)
    written(table(), tmp_path / "runs.csv")
    for name in ("brief.pdf", "brief.html"):
        done = CliRunner().invoke(main, f"report runs.csv --brief -o {name} {options} --jobs 1")
        assert done.exit_code == 0, done.output
    html = re.sub(r"<style>.*</style>|<[^>]*>", " ", (tmp_path / "brief.html").read_text(), flags=re.S)
    for words in (printed("brief.pdf"), html):
        assert all(phrase in words for phrase in [*expected, "Simulated data", CERTAINTY])
        assert not JARGON.search(words)


@pytest.mark.parametrize("options", ["-o report.pdf", "-o report.html --price 1", "--brief --json"])
def test_what_only_the_brief_does_is_refused_without_it(tmp_path, monkeypatch, options):
    monkeypatch.chdir(tmp_path)
    done = CliRunner().invoke(main, f"report runs.csv {options}")
    assert done.exit_code == 2
    assert "--brief" in done.output
    assert not list(tmp_path.iterdir())
