"""`perf stat` as it prints to a terminal, in any locale, amid any other output."""

import re
from dataclasses import dataclass, field

from perfkit.errors import PerfkitError
from perfkit.tables.collectors import common as numbers
from perfkit.tables.collectors.perf import common
from perfkit.tables.parts import File, Run
from perfkit.tables.table import ReadOptions

_START = "Performance counter stats for"
_INTERVALS = re.compile(r"#\s+time\s.{0,60}counts\s+(?:unit\s+)?events")
_THREAD = f"{common.THREAD}|{common.ANY_THREAD.format(excluded='')}"
_ROW = re.compile(
    rf"\s*(?:(?P<time>\d+\.\d{{9}})\s+)?(?:(?P<socket>{common.SOCKET})\s+\d+\s+|(?P<thread>{_THREAD})\s+)?"
    rf"(?P<value>{common.MISSING}|\d+(?:[.,'’ \u00a0\u202f\u2009]\d+)*)\s+"
    r"(?:(?P<unit>msec|ms|ns|nsec|Joules|[KMG]i?B|Bytes|MHz|mWatts)\s+)?(?P<event>[^\s#(]+)(?P<msec>\s+\(msec\))?"
    rf"(?:{common.UNIT})?(?:\s+[\w/.-]+)?\s*(?:[#(\[].*)?"
)
_SECONDS = re.compile(r"\s*(\d[\d.,]*)\s+(?:\+-\s+[\d.,]+\s+)?seconds (time elapsed|user|sys)")
_SHARE = re.compile(r"[(\[]\s*(\d+[.,]\d+)%[)\]]")
_LAUNCHERS = re.compile(r"srun|mpirun|mpiexec|aprun|numactl|taskset|env|time|(ba|z)?sh|python[\d.]*|-.*|[\d,-]+|.*=.*")
_WRAPPERS = re.compile(
    r"timeout|nice|nohup|stdbuf|ionice|chrt|setarch|exec|sudo|likwid-pin|hwloc-bind|jsrun|ibrun|mpiexec\.\w+"
    r"|[\d.]+[smhd]?|0x[\da-f]+|(SIG)?(KILL|TERM|INT)|\"?\$@\"?;?|exit|\$\?|_"
)


@dataclass
class _Block:
    title: str = ""
    rows: list[tuple[int, str]] = field(default_factory=list)
    seconds: dict[str, str] = field(default_factory=dict)


def read(file: File, options: ReadOptions) -> list[Run] | None:
    if _START not in file.text and not (" counts " in file.text and _INTERVALS.search(file.text)):
        return None
    runs = [run for block in _blocks(file) if (run := _run(file, block, options.decimal))]
    if not runs:
        raise PerfkitError(f"{file.name} is perf stat output with no counts in it.", "Check that the run finished.")
    return runs


def _row(line: str) -> re.Match[str] | None:
    unquoted = re.sub(r'"(\d[\d.,]*)"', r"\1", line)
    return _ROW.fullmatch(unquoted)


def _blocks(file: File) -> list[_Block]:
    blocks: list[_Block] = []
    last_time = 0.0
    for number, line in file.numbered_lines():
        if len(line) > 2000 and _START not in line:
            continue
        row = _row(line)
        if _START in line:
            if blocks and not blocks[-1].title and not blocks[-1].seconds:
                blocks.pop()  # intervals, followed by their own --summary
            blocks.append(_Block(line.partition(_START)[2].strip() or " "))
        elif seconds := _SECONDS.match(line):
            if len(blocks) > 1 and seconds[2] in blocks[-1].seconds and blocks[-2].title and not blocks[-2].seconds:
                common.refuse_interleaved(file)
            if blocks:
                blocks[-1].seconds.setdefault(seconds[2], seconds[1])
        elif row and row["time"] and (not blocks or not blocks[-1].title or blocks[-1].seconds):
            if not blocks or blocks[-1].title or float(row["time"]) < last_time:
                blocks.append(_Block())
            last_time = float(row["time"])
            blocks[-1].rows.append((number, line))
        elif blocks and blocks[-1].title and not blocks[-1].seconds:
            blocks[-1].rows.append((number, line))
    return blocks


def _decimal_mark(block: _Block) -> str:
    """perf never groups the digits of its elapsed time, shares or metrics, so those show the decimal mark."""
    clues = [*block.seconds.values(), *(part for _, line in block.rows for part in re.split(r"[#(]", line)[1:])]
    for clue in clues:
        if found := re.search(r"\d([.,])\d+(?![\d.,])", clue):
            return found[1]
    return "," if any(re.search(r"\d\.\d{3}\.\d|\d,\d\d +msec", line) for _, line in block.rows) else "."


def _run(file: File, block: _Block, decimal: str | None) -> Run | None:
    mark = decimal or _decimal_mark(block)

    def number(text: str) -> float:
        return numbers.number(re.sub(rf"[^\d{mark}]", "", text))

    counts: list[common.Count] = []
    for line, text in block.rows:
        if row := _row(text):
            utilized = re.search(r"#\s*([\d.,]+)\s+CPUs\s+(CPUs_)?utilized", text)
            count = common.Count(line, row["event"], number(row["value"]), "msec" if row["msec"] else row["unit"] or "")
            count.cpus_utilized = numbers.number(utilized[1]) if utilized else None
            count.time = float(row["time"]) if row["time"] else None
            count.place = row["socket"] or row["thread"] or ""
            count.counted_on(row["pmu"])
            counts.append(count)
        if counts and (share := _SHARE.search(text)):  # it may sit on a following line that holds only a metric
            counts[-1].share = numbers.number(share[1])
    if not counts:
        return None
    if block.title and "time elapsed" not in block.seconds:
        file.notes.append("A block of perf output is cut short before its elapsed time, so events may be missing.")
    seconds = {name: number(text) for name, text in block.seconds.items()}
    everywhere = block.title.startswith(("'system wide", "'CPU(s)"))
    run = common.to_run(file, counts, seconds.get("time elapsed"), everywhere)
    if run.cpu_time is None and "user" in seconds and not everywhere:
        run.cpu_time = seconds["user"] + seconds.get("sys", 0)
    command = re.match(r"'(.*)'", block.title)
    if command and not everywhere:
        run.program = _program(command[1])
    return run


def _program(command: str) -> str:
    names = [word.rpartition("/")[2] for word in command.split()]
    words = [name for name in names if not _LAUNCHERS.fullmatch(name)]
    if words and _WRAPPERS.fullmatch(words[0]):
        return next((word for word in words if not _WRAPPERS.fullmatch(word)), words[0])
    return words[0] if words else ""
