"""Every benchmark in turn, or those named: `python -m benchmarks [NAME...]`. Run it on an idle machine."""

import subprocess
import sys

NAMES = [
    "nets",
    "repaint",
    "first_figure",
    "startup",
    "scaling",
    "speed",
    "reading",
    "accuracy",
    "calibration",
    "coverage",
    "monitors",
    "changes",
    "tuning",
    "forecast",
    "unmeasured",
    "counters",
    "plan",
    "measure",
    "policy",
    "code_forecast",
    "dataflow",
    "team",
]

failed = []
for name in sys.argv[1:] or NAMES:
    print(f"\n## {name}\n", flush=True)
    if subprocess.run([sys.executable, "-m", f"benchmarks.{name}"]).returncode:
        failed.append(name)
sys.exit(f"Did not finish: {', '.join(failed)}" if failed else 0)
