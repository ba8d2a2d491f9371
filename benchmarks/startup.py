"""How long the command takes to start, beside `python -c "import pandas"`. Each is a new process, timed in turns."""

import subprocess
import sys
import time
from statistics import median

from benchmarks.common import against, heading, row

LAPS = 7
YARDSTICK = 'python -c "import pandas"'
HELP = "perfkit --help"
COMMANDS = {YARDSTICK: ["-c", "import pandas"], HELP: ["-m", "perfkit", "--help"]} | {
    f"perfkit {name} --help": ["-m", "perfkit", name, "--help"] for name in ("backup", "convert", "predict", "score")
}


def wall_seconds(arguments):
    began = time.perf_counter()
    subprocess.run([sys.executable, *arguments], check=True, stdout=subprocess.DEVNULL)
    return time.perf_counter() - began


def main():
    laps = [{name: wall_seconds(arguments) for name, arguments in COMMANDS.items()} for _ in range(1 + LAPS)]
    seconds = {name: median(lap[name] for lap in laps[1:]) for name in COMMANDS}  # the first lap warms the disk's cache
    heading("Command", f"Median of {LAPS}", "Over importing pandas", "Target")
    for name, spent in seconds.items():
        ratio = spent / seconds[YARDSTICK]
        row(f"`{name}`", f"{spent:.2f} s", f"{ratio:.2f}", against("at most 0.5", ratio <= 0.5) if name == HELP else "")


if __name__ == "__main__":
    main()
