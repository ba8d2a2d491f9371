"""Where the measured data is, how work is timed, and how results are printed."""

import os
import sys
import time
from importlib import import_module
from pathlib import Path

DATA = Path(os.environ.get("PERFKIT_DATA") or Path(__file__).resolve().parents[2] / "shared" / "data")


def data_folder():
    if not DATA.is_dir():
        sys.exit("No measured data: set PERFKIT_DATA to its folder.")
    return DATA


def timed(work, repeat_for_s=0):
    """The result of `work()` and its CPU time: the least of up to 7 calls, made until that much time is spent."""
    import_module("perfkit.engine.warm_up")  # or loading libraries would count against the side that is timed first
    times = []
    while not times or (sum(times) < repeat_for_s and len(times) < 7):
        began = time.process_time()
        result = work()
        times.append(time.process_time() - began)
    return result, min(times)


def heading(*names):
    row(*names)
    print("|" + "---|" * len(names))


def row(*cells):
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def against(target, met):
    return f"{target}: {'met' if met else 'MISSED'}"
