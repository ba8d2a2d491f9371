"""The LSTM's labels on C projects that are held out whole: `python -m benchmarks.dataflow [PROJECTS [MORE]]`.

PROJECTS, or $PERFKIT_PROJECTS, is a folder with a folder of C sources for each project. It is split as
`perfkit code train` splits it. MORE is another such folder, whose projects are only tested on. Needs clang and the
code extra.

The figures in docs/code.md are for Debian 12's sources, which apt fetches once it has a deb-src line:

    fetch() {
        apt-get source --download-only "$2" && mkdir -p "$1/${2%5.4}" &&
            tar xf "$2"_*.orig.tar.*[z2] -C "$1/${2%5.4}"
    }
    for name in brotli bzip2 cmark hiredis lua5.4 zlib zopfli; do fetch projects $name; done
    for name in cjson expat jansson libyaml; do fetch more $name; done
"""

import os
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.common import against, heading, row
from perfkit.decisions.code.corpus import Corpus
from perfkit.decisions.code.training import EPOCHS, Training, evaluate

LEAST_F1 = {"reachability": 0.95, "dominance": 0.90, "subexpressions": 0.80}


def compile_projects(projects, into):
    """A .bc file for each C file that compiles with no configuring."""
    for project in sorted(path for path in projects.iterdir() if path.is_dir()):
        (into / project.name).mkdir(parents=True)
        headers = {folder for header in project.rglob("*.h") for folder in header.parents[:2]}
        flags = ["-O1", "-w", "-c", "-emit-llvm", *(f"-I{folder}" for folder in sorted(headers))]
        for number, source in enumerate(sorted(project.rglob("*.c"))):
            output = into / project.name / f"{source.stem}-{number}.bc"
            subprocess.run(["clang", *flags, source, "-o", output], capture_output=True)


def measure(folders, runs, analyses=LEAST_F1):
    corpus, everything = Corpus.of_paths(folders[:1]), Corpus.of_paths(folders)
    heading("analysis", "trained on", "tested on (functions, F1)", "F1", "baseline", "CPU s", "peak MB", "target")
    for analysis in analyses:
        began = time.process_time()
        training = Training(corpus, runs / analysis, analysis)
        for _ in range(EPOCHS):
            training.epoch()
        seconds = time.process_time() - began
        tested = evaluate(everything, runs / analysis)
        megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024
        met = tested.f1 >= LEAST_F1[analysis] and tested.f1 > tested.baseline_f1 and seconds < 300 and megabytes < 2000
        each = [
            f"{name} ({len(entries)}, {tested.model.scores(everything, entries)[2]:.3f})"
            for name, entries in tested.programs.items()
        ]
        programs = ", ".join(training.setup.training), ", ".join(each)
        figures = f"{tested.f1:.3f}", f"{tested.baseline_f1:.3f}", f"{seconds:.0f}", megabytes
        row(analysis, *programs, *figures, against(LEAST_F1[analysis], met))


if __name__ == "__main__":
    given = sys.argv[1:] or [os.environ.get("PERFKIT_PROJECTS")]
    if not given[0]:
        print("Skipped: set PERFKIT_PROJECTS to a folder of C projects.")
        sys.exit()
    with tempfile.TemporaryDirectory() as scratch:
        compiled = [Path(scratch, f"ir{number}") for number in range(len(given))]
        for projects, into in zip(given, compiled, strict=True):
            compile_projects(Path(projects), into)
        measure(compiled, Path(scratch))
