"""One rank of one execution: run the program under perf, and write down what this node saw.

It is started as a script for every rank, so it imports only the standard library.
"""

import json
import os
import platform
import signal
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

SYS = Path("/sys")
WATCH_EVERY_S = 0.25
ENERGY_EVERY_S = 10  # RAPL's counters take minutes to wrap


def perf_command(events: list[str], output: str) -> list[str]:
    """The words that go before a program's own."""
    return ["perf", "stat", "-x,", "-o", output, *(word for event in events for word in ("-e", event)), "--"]


class EnergyMeter:
    """Adds up RAPL's counters for the node's packages and memory. The other zones are parts or sums of those."""

    def __init__(self) -> None:
        self._last: dict[Path, int] = {}
        self._lock = threading.Lock()
        self.microjoules = 0
        with suppress(OSError, ValueError):  # most sites let only root read them
            zones = (SYS / "class/powercap").glob("intel-rapl:*")
            wanted = [zone for zone in zones if (zone / "name").read_text().startswith(("package", "dram"))]
            self._last = {zone: int((zone / "energy_uj").read_text()) for zone in wanted}

    @property
    def works(self) -> bool:
        return bool(self._last)

    def sample(self) -> None:
        with self._lock:
            for zone, before in self._last.items():
                self._last[zone] = int((zone / "energy_uj").read_text())
                self.microjoules += (self._last[zone] - before) % int((zone / "max_energy_range_uj").read_text())


def held_khz() -> int | None:
    """The one clock at which all the CPUs that this process may use are held. None if there is no such clock."""
    clocks = set()
    try:
        for cpu in os.sched_getaffinity(0):
            folder = SYS / f"devices/system/cpu/cpu{cpu}/cpufreq"
            names = ["scaling_min_freq", "scaling_max_freq"]
            if (folder / "scaling_governor").read_text().strip() == "userspace":
                names = ["scaling_setspeed"]
            clocks |= {int((folder / name).read_text()) for name in names}
    except (OSError, ValueError, AttributeError):  # macOS has no affinity
        return None
    return clocks.pop() if len(clocks) == 1 else None


def processor() -> str:
    with suppress(OSError), Path("/proc/cpuinfo").open() as lines:
        for line in lines:
            if line.startswith("model name"):
                return line.partition(":")[2].strip()
    return platform.machine()


def measure(command: list[str], events: list[str], starter: int | None = None) -> dict[str, Any]:
    """What this rank saw of one execution. With no events, perf is not used. It ends if the process `starter` does."""
    with tempfile.NamedTemporaryFile("r", errors="replace") as counts:
        # perf exits with 0 when its program dies of a signal. sh turns that into a status.
        words = ["sh", "-c", '"$@"; exit $?', "_", *command]
        if events:
            words = [*perf_command(events, counts.name), *words]
        meter, began = EnergyMeter(), time.perf_counter()
        program = subprocess.Popen(words, close_fds=False)  # MPI may hand its ranks an open socket
        threading.Thread(target=_watch, args=(meter, starter), daemon=True).start()
        _, status, usage = os.wait4(program.pid, 0)
        seconds = time.perf_counter() - began
        meter.sample()
        program.returncode = os.waitstatus_to_exitcode(status)
        return {
            "status": program.returncode,
            "seconds": seconds,
            "cpu_seconds": usage.ru_utime + usage.ru_stime,
            "perf": counts.read(),
            "watts": meter.microjoules / 1e6 / seconds or None,
            "held_khz": held_khz(),
            "host": os.environ.get("SLURMD_NODENAME") or platform.node(),
            "processor": processor(),
            "step": os.environ.get("SLURM_STEP_ID"),
        }


def _watch(meter: EnergyMeter, starter: int | None) -> None:
    """A program that outlived a killed perfkit would disturb the runs that follow."""
    while True:
        for _ in range(round(ENERGY_EVERY_S / WATCH_EVERY_S) if starter else 1):
            time.sleep(WATCH_EVERY_S if starter else ENERGY_EVERY_S)
            try:
                os.kill(starter or os.getpid(), 0)
            except ProcessLookupError:
                os.killpg(0, signal.SIGKILL)
        meter.sample()


def main(order: dict[str, Any]) -> int:
    starter = order["starter"] if order["host"] == platform.node() else None
    seen = measure(order["command"], order["events"], starter)
    partial = Path(order["folder"], f"{seen['host']}-{os.getpid()}")
    partial.write_text(json.dumps(seen))
    partial.rename(f"{partial}.json")
    return int(seen["status"])


if __name__ == "__main__":
    sys.exit(main(json.loads(sys.argv[1])))
