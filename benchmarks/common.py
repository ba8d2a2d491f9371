"""Where the measured data is, and how results are printed."""

import os
import sys
from pathlib import Path

DATA = Path(os.environ.get("PERFKIT_DATA") or Path(__file__).resolve().parents[2] / "shared" / "data")


def data_folder():
    if not DATA.is_dir():
        sys.exit("No measured data: set PERFKIT_DATA to its folder.")
    return DATA


def heading(*names):
    row(*names)
    print("|" + "---|" * len(names))


def row(*cells):
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def against(target, met):
    return f"{target}: {'met' if met else 'MISSED'}"
