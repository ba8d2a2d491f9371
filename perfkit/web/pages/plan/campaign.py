"""The New campaign tab: a campaign file from a few lines of text. The app never runs a command."""

import tomllib

import streamlit as st
import tomli_w

from perfkit.decisions.campaigns.campaign import example_text, read_campaign
from perfkit.errors import PerfkitError
from perfkit.web.widgets import choices, parts, text

FILE_NAME = "campaign.toml"
MOST_CHARACTERS = 50_000
METHOD = """
Each application runs at every combination of the settings, in shuffled order and after a warm-up. On the machine,
`perfkit measure` finds which events perf counts and how many fit at once, and runs the program again for the rest.

perfkit itself applies `threads`, `ranks`, `nodes` and, through Slurm, `freq_mhz`. An MPI command begins with
`mpirun -n {ranks}`. Edit the file for your own `events`, or for a `time_limit` other than an hour.
"""


def show() -> None:
    example = tomllib.loads(example_text())
    headline = st.container()
    left, right = st.columns([3, 2], gap="medium")
    with left:
        start = "\n".join(f"{name} = {command}" for name, command in example["apps"].items())
        apps = _box("plan-apps", "Applications, one on each line: name = command", start, height=212)
    with right:
        start = "\n".join(f"{name} = {', '.join(map(str, values))}" for name, values in example["grid"].items())
        grid = _box("plan-grid", "Settings, one on each line: name = values", start, height=128)
        repeats = choices.select("plan-repeats", "Repeats", range(1, 11), example["repeats"])
    text.small("In a command, a setting's name in braces stands for its value. Click outside a box to update the file.")
    try:
        levels = {name: [_value(one.strip()) for one in values.split(",")] for name, values in _pairs(grid).items()}
        written = tomli_w.dumps({"repeats": repeats, "grid": levels, "apps": _pairs(apps)}, indent=2)
        shown = st.expander("The campaign file")
        shown.code(written, language="toml", line_numbers=True, wrap_lines=True)
        campaign = read_campaign(written, "The campaign file")
    except PerfkitError as problem:
        with headline:
            text.error(problem)
        return
    with headline:
        text.lead(f"This campaign makes {campaign.summary}")
    if campaign.notes:
        text.bullets(campaign.notes)
    parts.download("Download the campaign", written.encode(), FILE_NAME)
    text.small("Run it with this, and --sbatch for Slurm. Then upload the folder's files on the Overview.")
    st.code("perfkit measure FILE.toml -o results", language="bash")
    parts.method(METHOD, "How it is measured")


def _box(name: str, label: str, start: str, height: int) -> str:
    typed: str = st.text_area(label, **choices.draft_box(name, start, None), max_chars=MOST_CHARACTERS, height=height)
    return typed


def _pairs(typed: str) -> dict[str, str]:
    pairs: dict[str, str] = {}
    for line in filter(str.strip, typed.splitlines()):
        name, _, rest = (part.strip() for part in line.partition("="))
        if not (name and rest) or name in pairs:
            remedy = "Begin each line with a name of its own and =, as in size = 10, 20."
            raise PerfkitError(f"“{line[:60]}” cannot be used.", remedy)
        pairs[name] = rest
    return pairs


def _value(typed: str) -> int | str:
    """A whole number as one, and anything else, such as 007, exactly as it was typed."""
    if typed.isdecimal() and len(typed) < 18 and str(int(typed)) == typed:
        return int(typed)
    return typed
