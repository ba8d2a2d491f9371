"""An error about reading names its cause, and doing what its remedy says gets past it."""

import shlex

import pytest
from click.testing import CliRunner

from perfkit.cli import main

APPS = ["lu", "fft", "heron", "stencil"]


def table(header="app,size,runtime_s", row="{app},{size},{time}", apps=APPS):
    rows = [row.format(app=app, size=size, time=len(app) ** size + 0.5) for app in apps for size in (1, 2, 3)]
    return "\n".join([header, *rows, ""])


NUMBERED = {f"{number}.csv": table("size,runtime_s", "{size},{time}", [app]) for number, app in enumerate(APPS)}
NAMED = {f"{app}.csv": table("size,runtime_s", "{size},{time}", [app]) for app in APPS}
SAMPLES = "app,size,cswch\n" + "lu,1,5\n" * 30

# The files, the options that fail, words of the cause, words of the remedy, and the options that follow it.
CASES = {
    "no application": (
        {"a.csv": table("what,size,runtime_s")},
        "",
        "no application column",
        "--app-column",
        "--app-column what",
    ),
    "numbered files": (NUMBERED, "", "no application column", "--pattern '{app}.*'", "--pattern '{app}.*'"),
    "wrong pattern": (NAMED, "--pattern '{app}.txt'", "No file matches", "Try {app}.csv", "--pattern '{app}.csv'"),
    "no time": ({"a.csv": table("app,size,took")}, "", "no usable target", "--time-column", "--time-column took"),
    "few times": (
        {"a.csv": table(), "b.csv": SAMPLES},
        "",
        "Only 12 of the 42 rows",
        "--target runtime_s",
        "--target runtime_s",
    ),
    "misspelt column": (
        {"a.csv": table()},
        "--app-column ap",
        "no column named “ap”",
        "such as app",
        "--app-column app",
    ),
    "decimal mark": (
        {"a.csv": table("app;size;runtime_s", "{app};{size};{size}{size},{time:03.0f}")},
        "",
        "decimal",
        "--decimal",
        "--decimal ,",
    ),
    "text in numbers": (
        {"a.csv": table("app,size,runtime_s,loads", "{app},{size},{time},{time}").replace("2.5,2.5", "2.5,lost")},
        "",
        "holds the text “lost”",
        "--ignore",
        "--ignore loads",
    ),
    "no machines": (
        {"a.csv": table()},
        "--machine-columns app,size",
        "needs columns of numbers",
        "leave the option out",
        "",
    ),
}


@pytest.mark.parametrize(("files", "options", "cause", "remedy", "followed"), CASES.values(), ids=CASES)
def test_the_remedy_leads_on(files, options, cause, remedy, followed, tmp_path):
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    command = ["score", str(tmp_path), "--model", "ridge", "--jobs", "1"]
    refused = CliRunner().invoke(main, [*command, *shlex.split(options)])
    said, _, advised = refused.stderr.partition("Error: ")[2].partition("\n")
    assert (refused.exit_code, cause in said, remedy in advised) == (2, True, True), refused.stderr
    scored = CliRunner().invoke(main, [*command, *shlex.split(followed)])
    assert scored.exit_code == 0, scored.stderr
