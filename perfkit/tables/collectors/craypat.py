"""Text reports from CrayPat's pat_report. Counts are means over ranks."""

import re

from perfkit.errors import PerfkitError
from perfkit.tables.collectors.common import CRASHED, number
from perfkit.tables.parts import File, Run
from perfkit.tables.table import ReadOptions

_START = "CrayPat/X:"
_NUMBER = r"\d[\d,]*(?:\.\d+)?"
_THREADS_FOR_A_CORE = 8  # the most that a node runs for each core of one socket: four sockets, two threads a core
_WHOLE_PROGRAM = ("Total", "Avg of PE values")
# An event is one word, unlike the rows derived from events. A rate may come before its count.
_EVENT = re.compile(
    rf"(?P<name>[A-Za-z]\w*[_:][\w:.=-]+|[A-Z]{{4,}})\s+(?:{_NUMBER}\s?[KMGT]?/sec\s+|--\s+)?"
    rf"(?P<count>{_NUMBER}|--)(?:\s+(?P<unit>[A-Za-z]+))?(?:\s.*)?"
)


def read(file: File, options: ReadOptions) -> list[Run] | None:
    if _START not in file.text:
        return None
    reports: list[tuple[int, list[str]]] = []
    for line, text in file.numbered_lines():
        if _START in text:
            reports.append((line, []))
        elif reports and len(text) < 1000:
            reports[-1][1].append(text.strip())
    runs = [_run(file, line, lines) for line, lines in reports]
    if not any(run.counts for run in runs):
        raise PerfkitError(
            f"{file.name} is a CrayPat report with no counters: it has no table of raw hardware counts.",
            "CrayPat-lite prints only ratios. Set PAT_RT_PERFCTR, then run pat_report on the experiment's folder.",
        )
    if not all(run.counts for run in runs):
        file.note_loss("Reports with no table of hardware counts were left out.")
    return [run for run in runs if run.counts]


def _value(text: str) -> float:
    return number(text.replace(",", ""))


def _run(file: File, line: int, lines: list[str]) -> Run:
    text = "\n".join(lines)

    def stated(label: str) -> float | None:
        found = re.search(rf"^{label}\s+({_NUMBER})", text, re.MULTILINE)
        return _value(found[1]) if found and _value(found[1]) > 0 else None

    tables = [table.split("\n") for table in re.split(r"^Table \d+:\s*", text, flags=re.MULTILINE)[1:]]
    tables.sort(key=lambda table: "HW Performance Counter" not in table[0])
    counts = next((found for table in tables if (found := _counts(table))), {})
    run = Run(line, None, counts, scope="per_rank")
    ranks, threads = stated(r"Number of PEs \(MPI ranks\):"), stated(r"Numbers? of Threads per PE:") or 1
    most_threads = _THREADS_FOR_A_CORE * (stated("Number of Cores per Socket:") or 128)
    if threads * (stated("Numbers? of PEs per Node:") or 1) > most_threads:
        file.notes.append("The ranks started more threads than a node can run at once, so their cores are not known.")
    elif ranks:
        run.cores = int(min(ranks * threads, 1e9))
    if threads > 1:
        file.notes.append("These ranks have several threads, and the report does not say how their counts combine.")
    clocks = (_process_time(table) for table in tables if table[0].startswith("Wall Clock Time"))
    run.wall = next(clocks, None) or stated("Avg Process Time:")
    if run.wall is None and (thread_time := stated("(?:Thread |Total )?Time")):
        run.wall, run.estimated = thread_time, True
        file.notes.append("The report has no Wall Clock Time table, so thread time stands in for wall time.")
    program = re.search(r"^(?:Original program|Program invocation):\s+(\S+)", text, re.MULTILINE)
    run.program = program[1].rpartition("/")[2].partition("+")[0] if program else ""
    if counts:
        counts |= _energy(tables)
        run.readings = frozenset({"power_w"})
    statuses = re.search(r"^Exit Status:((?:[\s,;]+\S+ for [\d,]+ PEs?)+)", text, re.MULTILINE)
    if statuses and set(re.findall(r"(\S+) for", statuses[1])) != {"0"}:
        run.crashed = True
        said = " ".join(statuses[1].split())
        file.notes.append(f"The program failed (exit status {said}), so its run is left out as {CRASHED}.")
    return run


def _energy(tables: list[list[str]]) -> dict[str, float]:
    """The joules and the watts of all the nodes together, where the report has them."""
    text = next(("\n".join(table) for table in tables if "energy and power" in table[0].lower()), "")
    joules, watts = f"(?P<joules>{_NUMBER})", f"(?P<watts>{_NUMBER})"
    # A report on one node may call its total the most of any thread.
    in_columns = rf"^{joules} *\| *{watts} *\|.*(?:Total|Max of PE\.Thread values)$"
    found = re.search(in_columns, text, re.MULTILINE) or re.search(rf"PM Energy Node +{watts} W +{joules} J", text)
    if not found or not _value(found["joules"]):
        return {}
    return {"energy_j": _value(found["joules"]), "power_w": _value(found["watts"])}


def _counts(table: list[str]) -> dict[str, float]:
    """The events in a table's first block, which covers the whole program."""
    start = next((index for index, text in enumerate(table) if text in _WHOLE_PROGRAM), len(table))
    counts = {}
    carried = ""
    for text in table[start + 1 :]:
        if text.startswith("====="):
            break
        if re.fullmatch(r"\S+:", text):  # a long name wraps after a colon
            carried += text
            continue
        row = _EVENT.fullmatch(carried + text) or _EVENT.fullmatch(f"{carried} {text}")
        carried = ""
        if row and row["name"] not in ("MIPS", "MFLOPS", "CPU_CLK") and row["unit"] != "secs":
            counts[row["name"]] = _value(row["count"])
    return counts


def _process_time(table: list[str]) -> float | None:
    for text in table:
        cells = [cell.strip() for cell in text.strip("|").split("|")]
        if cells[-1] in _WHOLE_PROGRAM and _value(cells[0]) > 0:
            return _value(cells[0])
    return None
