"""The output of one perf for each rank, with the labels of `srun --label` or `mpirun --tag-output`."""

import re
from collections import defaultdict

from perfkit.errors import PerfkitError
from perfkit.tables.collectors.perf import perf_csv, perf_json, perf_text
from perfkit.tables.collectors.ranks import add_ranks
from perfkit.tables.parts import File, Run
from perfkit.tables.table import ReadOptions

_LABEL = r"(?: *(\d+): |\[\d+,(\d+)\]<std(?:err|out)>:)"
_LABELLED_LINE = re.compile(rf"{_LABEL}(.*)")
_LABELLED_PERF = re.compile(
    rf'^{_LABEL}(?: *Performance counter stats|\{{"counter-value"|\d[\d.]*[,;]\w*[,;][A-Za-z])', re.MULTILINE
)


def read(file: File, options: ReadOptions) -> list[Run] | None:
    if not _LABELLED_PERF.search(file.text[:1_000_000] + "\n" + file.text[-1_000_000:]):
        return None
    lines = defaultdict(list)
    for number, text in file.numbered_lines():
        if found := _LABELLED_LINE.fullmatch(text):
            lines[found[1] or found[2]].append((number, found[3]))
    ranks = [runs for own in lines.values() if (runs := _runs_of_rank(file, own, options))]
    if not ranks:
        return None
    if len({len(runs) for runs in ranks}) > 1:
        raise PerfkitError(
            f"{file.name} is perf output with rank labels, and its ranks have different numbers of runs.",
            "Write each execution to a file of its own.",
        )
    file.notes.append("The ranks with labelled perf output were added, and the slowest gives the run's time.")
    return [add_ranks(together) for together in zip(*ranks, strict=True)]


def _runs_of_rank(file: File, lines: list[tuple[int, str]], options: ReadOptions) -> list[Run] | None:
    if not any(text.strip() for _, text in lines):
        return None
    rank = File(file.name, b"", file.notes, file.losses)
    rank.text = "".join(f"{text}\n" for _, text in lines)
    runs = perf_text.read(rank, options) or perf_json.read(rank, options) or perf_csv.read(rank, options)
    for run in runs or []:
        run.line, run.last_line = lines[run.line - 1][0], lines[run.last_line - 1][0]
    return runs
