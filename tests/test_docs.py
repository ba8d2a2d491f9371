"""The commands and the Python that the manual shows are run, on files of the shapes that it describes."""

import json
import re
import shlex
import subprocess
from pathlib import Path

import pandas as pd
import pytest
from click.testing import CliRunner

import perfkit
from perfkit.cli import main
from perfkit.decisions.tuning.example import simulate_sweep
from perfkit.diagnostics.checks import Case
from perfkit.glossary import TERMS
from perfkit.runs.examples import simulate
from perfkit.storage import Store
from tests.made_up import clean, runs_of, written
from tests.tables import samples

ROOT = Path(__file__).resolve().parents[1]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]
WITH_BENCHMARKS = [*PAGES, ROOT / "benchmarks" / "README.md"]
SHOWN = re.compile(r"^(?:sudo -u perfkit )?(?:\S*/)?perfkit (?!serve|\[)(\w.*?)(?:\s+#.*)?$", re.M)
NUMBER = re.compile(r"\d+(?:,\d{3})*(?:\.\d+)?")
FIELDS = {"app": ["ocean", "ice", "fft"], "size": ["1", "4"], "pass": ["A", "B"], "machine": ["zen"]}


def blocks(page, *languages):
    found = re.findall(r"^```(\w*)\n(.*?)^```", page.read_text(), re.M | re.S)
    return [body for language, body in found if language in languages]


def commands(page):
    return [line for block in blocks(page, "", "sh", "bash") for line in SHOWN.findall(block)]


def lay_out_results(pattern, folder):
    """A collector's file at each path that the pattern describes."""
    paths = [pattern]
    for name in re.findall(r"\{(\w+)\}", pattern):
        paths = [path.replace(f"{{{name}}}", value) for path in paths for value in FIELDS.get(name, ["1"])]
    for number, path in enumerate(paths):
        if path.endswith(".csv"):
            content = samples.LIKWID_CSV
        elif path.endswith(".txt"):
            content = re.sub(
                r"\d+(?=,,cycles)", lambda found, n=number: str(int(found[0]) - n * 10**7), samples.PERF_CSV
            )
        else:
            path, content = f"{path}/papi_hl_output/rank_000000.json", samples.PAPI
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_text(content)


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    written(simulate(), tmp_path / "runs.csv")
    written(clean(1), tmp_path / "new.csv")
    written(simulate(), tmp_path / "upgraded.csv")
    written(simulate_sweep(3), tmp_path / "sweep.csv")
    written(simulate_sweep(1, seed=1)[["matrix", "rows", "nonzeros"]], tmp_path / "new-matrices.csv")
    return tmp_path


@pytest.mark.parametrize("page", [page for page in PAGES if commands(page)], ids=lambda page: page.name)
@pytest.mark.slow
def test_the_commands_run(page, folder):
    for number, command in enumerate(commands(page)):
        words = shlex.split(command.replace("$(date +%F)", "today"))
        if "--pattern" in words:
            words[1] = f"results{number}"
            lay_out_results(words[words.index("--pattern") + 1], folder / words[1])
        if words[0] == "backup":  # the operator's folders are under ours
            words = [str(folder / word.strip("/").replace("/", "-")) if "/" in word else word for word in words]
            Store(words[2])
        result = CliRunner().invoke(main, words, catch_exceptions=False)
        assert result.exit_code == 0, (command, result.stderr)
        assert "-o" not in words or Path(words[words.index("-o") + 1]).exists()


def output_of(command):
    program, *words = shlex.split(command)
    if program != "perfkit":
        return subprocess.run(command, shell=True, check=True, capture_output=True, text=True).stdout
    result = CliRunner().invoke(main, words, catch_exceptions=False)
    assert result.exit_code == 0, (command, result.stderr)
    return result.output


def assert_shows(output, shown):
    """The words must be the same, but for line breaks and what `...` leaves out. Figures depend on the processor."""
    rest = " ".join(output.split())
    for passage in filter(None, " ".join(shown.split()).split("...")):
        found = re.search(NUMBER.pattern.join(map(re.escape, NUMBER.split(passage.strip()))), rest)
        assert found, f"Not printed: {passage}\n\n{output}"
        rest = rest[found.end() :]


def test_the_tutorial_shows_what_its_commands_print_and_its_story_is_true(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    transcript = "".join(blocks(ROOT / "docs" / "tutorial.md", "console")).replace("\\\n", " ")
    printed = ""
    for step in re.split(r"(?m)^\$ ", transcript)[1:]:
        command, _, shown = step.partition("\n")
        output = output_of(command)
        assert_shows(output, shown)
        if not command.startswith("perfkit"):  # the table itself is the same everywhere
            assert output.split() == shown.split()
        printed += output

    errors = re.findall(r"(?m)^ *(\w+) +16 +([\d.]+) +([\d.]+)$", printed)
    assert len(errors) == 14
    assert all(float(model) < float(constant) for _, model, constant in errors)
    assert max(errors, key=lambda row: float(row[1]))[0] == "crash"

    clock, cores = map(int, re.search(r"stencil: Run at (\d+) MHz, (\d+) cores", printed).groups())
    assert (clock, cores) == (2500, 64)  # the run that the tutorial checks
    stencil = pd.read_csv("energy.csv").query("app == 'stencil'").set_index(["freq_mhz", "cores"])
    picked, given = stencil.loc[clock, cores], stencil.loc[3000, 64]
    assert picked["runtime_s"] < 1.1 * given["runtime_s"]
    assert picked["runtime_s"] * picked["power_w"] < 0.9 * given["runtime_s"] * given["power_w"]


def test_the_glossary_explains_each_term_as_the_app_does():
    glossary = (ROOT / "docs" / "glossary.md").read_text().lower()
    assert [term for term, meaning in TERMS.items() if f"| {term} | {meaning[:-1]}".lower() not in glossary] == []


def test_the_changelog_opens_with_this_release():
    assert re.search(r"(?m)^## (\S+)", (ROOT / "CHANGELOG.md").read_text())[1] == perfkit.__version__


def result_of_the_python_in(name):
    (code,) = blocks(ROOT / "docs" / name, "python")
    names = {}
    exec(code, names)
    return names["result"]


def test_the_python_for_scoring_gives_what_the_command_gives(folder, capsys):
    result = result_of_the_python_in("cli.md")
    first, *findings = capsys.readouterr().out.splitlines()
    command = "score runs.csv --preset textbook --exclude-app ocean --jobs 1 --json"
    expected = json.loads(CliRunner().invoke(main, command).stdout)
    assert result.to_dict() == expected
    assert first == f"{expected['error_pct']} {expected['baseline_error_pct']} {expected['verdict']}"
    assert {line.split()[0] for line in findings} >= {"H1", "H5", "V1", "V6"}


def test_the_python_for_predicting_gives_what_the_command_gives(folder):
    result = result_of_the_python_in("predicting.md")
    CliRunner().invoke(main, "predict model.perfkit new.csv -o predictions.csv", catch_exceptions=False)
    numbers = ["predicted", "low", "high"]
    assert len(result.frame) == len(pd.read_csv("new.csv"))
    pd.testing.assert_frame_equal(result.frame[numbers], pd.read_csv("predictions.csv")[numbers])


def test_the_example_check_works():
    names = {}
    exec(blocks(ROOT / "docs" / "architecture.md", "python")[0], names)
    assert names["CHECK"].run(Case(runs_of(simulate()))).status == "ok"


def code_in(pages):
    """Each line of a code block, and each span of code in a sentence or a table."""
    lines = [line for page in pages for block in blocks(page, "", "sh", "bash", "python") for line in block.split("\n")]
    prose = "\n".join(re.sub(r"(?ms)^```.*?^```", "", page.read_text()) for page in pages)
    return lines + [code for _, code in re.findall(r"(?s)(`+)(.+?)\1", prose)]


def test_every_command_is_in_the_table_of_commands():
    section = (ROOT / "docs" / "cli.md").read_text().split("\n## Commands")[1].split("\n## ")[0]
    first_cells = " ".join(re.findall(r"^\| (`.*?`) \|", section, re.M))
    assert set(main.commands) - set(re.findall(r"[\w-]+", first_cells)) == set()


def test_every_option_is_in_the_manual_as_a_whole_word_of_code():
    options = {max(option.opts, key=len) for command in main.commands.values() for option in command.params}
    shown = set(re.findall(r"--[\w-]+", " ".join(code_in(PAGES))))
    assert {option for option in options if option.startswith("--")} - shown == set()


def test_every_public_name_is_in_the_table_of_python_names():
    section = (ROOT / "docs" / "cli.md").read_text().split("\n## Python")[1].split("\n## ")[0]
    first_cells = " ".join(re.findall(r"^\| (`.*?`) \|", section, re.M))
    assert set(perfkit.__all__) - set(re.findall(r"\w+", first_cells)) == set()


@pytest.mark.parametrize("page", WITH_BENCHMARKS, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists()
        headings = re.findall(r"^#+ (.*)", target.read_text(), re.M) if anchor else []
        assert not anchor or anchor in [re.sub(r"[^\w -]", "", one).lower().replace(" ", "-") for one in headings]


def test_the_readme_links_to_every_page():
    linked = set(re.findall(r"\]\(([^)#]+)", (ROOT / "README.md").read_text()))
    assert {page.relative_to(ROOT).as_posix() for page in PAGES} - linked == {"README.md"}


def test_the_manual_is_short():
    assert sum(len(page.read_text().split()) for page in PAGES) <= 25_000


@pytest.mark.parametrize("page", WITH_BENCHMARKS, ids=lambda page: page.name)
def test_only_the_changelog_and_the_stored_formats_speak_of_releases(page):
    text = re.sub(r"(?s)\n## Stored formats\n.*?(?=\n## )", "", page.read_text())
    assert page.name == "CHANGELOG.md" or re.findall(r"(?i).*\brelease.*", text) == []
