"""The time that `perfkit measure` records for a program of one second, against hyperfine's. Needs hyperfine.

The two take turns, so that a change in the machine's load falls on both. `python -m benchmarks.measure [ROUNDS]`.
"""

import json
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import median

import tomli_w

from benchmarks.common import against, heading, row
from perfkit.decisions.campaigns.campaign import read_campaign
from perfkit.decisions.campaigns.measuring import Measurer

ROUNDS = 10
SPIN = "import time\nend = time.monotonic() + 1\nwhile time.monotonic() < end: pass"
PROGRAMS = {"asleep": "sleep 1", "busy": shlex.join([sys.executable, "-IS", "-c", SPIN])}


def hyperfine_seconds(command, folder):
    words = ["hyperfine", "--shell=none", "--runs=1", f"--export-json={folder}/hyperfine", command]
    subprocess.run(words, check=True, capture_output=True)
    return json.loads((folder / "hyperfine").read_text())["results"][0]["mean"]


def main(rounds):
    heading("Program", "perfkit (s)", "hyperfine (s)", "Ratio", "")
    for name, command in PROGRAMS.items():
        campaign = read_campaign(tomli_w.dumps({"repeats": rounds, "apps": {name: command}}), name)
        ours, theirs = [], []
        with tempfile.TemporaryDirectory() as folder:
            for _, record in Measurer(campaign, Path(folder), tell=lambda note: None).measure(campaign.runs):
                ours.append(record["row"]["runtime_s"])
                theirs.append(hyperfine_seconds(command, Path(folder)))
        ratio = median(ours) / median(theirs)
        met = against("within 2%", abs(ratio - 1) <= 0.02)
        row(name, f"{median(ours):.4f}", f"{median(theirs):.4f}", f"{ratio:.3f}", met)


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else ROUNDS)
