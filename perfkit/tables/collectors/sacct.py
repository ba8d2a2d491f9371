"""Slurm's sacct: --parsable2, --parsable, any --delimiter, or its aligned columns."""

import math
import re
from collections import defaultdict
from collections.abc import Iterator

from perfkit.errors import PerfkitError
from perfkit.tables.collectors.common import UNFINISHED, number
from perfkit.tables.columns import meaning
from perfkit.tables.columns.units import clock_seconds
from perfkit.tables.parts import Accounts, File, SlurmJob
from perfkit.tables.table import ReadOptions
from perfkit.wording import listing

_COMMAND = "Run sacct --parsable2 --format=JobID,JobName,State,Elapsed,NCPUS,NNodes,TotalCPU and keep the header."
_STATE = f"COMPLETED|{UNFINISHED}"
_JOB_ID = r"\d+(?:_\d+|_\[[^\]]*\]?|\+\d+)?(?:\.[\w+.-]+)?"
_DURATION = r"(?:\d+-)?\d+:\d\d(?::\d\d)?(?:\.\d+)?|INVALID|"
_GROUPED = r"[1-9]\d{0,2}(?:[,.\s]\d{3})+"
_SHAPES = {"state": rf"(?:{_STATE}).*|", "jobid": _JOB_ID, "jobidraw": _JOB_ID, "exitcode": r"\d+:\d+|"}
_SHAPES |= dict.fromkeys(["elapsed", "totalcpu", "cputime"], _DURATION)
_SHAPES |= dict.fromkeys(["ncpus", "alloccpus", "nnodes", "elapsedraw"], rf"[\d.]*[KM]?|{_GROUPED}")
_FREE_TEXT = ("jobname", "comment", "submitline", "admincomment", "systemcomment", "workdir", "constraints", "extra")
_FIELD = re.compile(
    r"(?:ave|max|min|req|alloc|tres|consumed|job|elapsed|cputime|timelimit|n(?:cpus|nodes|tasks))\w*|state|user|group"
    r"|(?:total|user|system)cpu|account|partition|exitcode|start|end|submit|eligible|nodelist|qos|cluster|priority|"
    + "|".join(_FREE_TEXT)
)
_ANY_FIELD = re.compile(
    rf"{_FIELD.pattern}|suspended|flags|reason|layout|[ug]id|mcslabel|container|failednode|licenses|restarts|blockid"
    r"|(?:reserv|resv|planned|wckey|assoc|dbindex|derivedexit|qos|std(?:in|out|err)|sluid|segment)\w*"
)
_MULTIPLES = {"K": 1, "M": 2, "G": 3, "T": 4}


def read(file: File, options: ReadOptions) -> Accounts | None:
    head = file.text[:20_000].split("\n")[:20]
    for at, line in enumerate(head):
        layout = _layout(line, _FIELD)
        if not layout:
            ruled = bool(re.fullmatch(r"-+( -+)+ *", "".join(head[at + 1 : at + 2])))
            layout = _layout(line, _ANY_FIELD, ruled)
        if layout:
            return Accounts(_jobs(file, list(_records(file, at + 1, *layout))))
    first = next((line for line in head if line.strip()), "")
    if re.match(rf"{_JOB_ID}\|", first) and re.search(rf"\|(?:{_STATE})", first):
        raise PerfkitError(
            f"{file.name} is sacct output with no header, so its columns cannot be told apart.", _COMMAND
        )
    return None


def _layout(line: str, names: re.Pattern[str], ruled: bool = False) -> tuple[str, list[str]] | None:
    """The separator and the field names, if this is sacct's header and not a table that someone has added to."""
    line = line.replace('"', "").strip()
    found = re.match(r"[A-Za-z]+(\W+)", line) if "jobid" in line.lower() else None
    if not found:
        return None
    separator = found[1].strip(" ")
    fields = [name.strip().lower() for name in line.split(separator or None)]
    known = [bool(names.fullmatch(name)) for name in fields if name]
    has_counts = any(meaning(field).accumulates for field in fields)
    enough = all(known) or ((separator == "|" or ruled) and sum(known) > 0.7 * len(known) and not has_counts)
    return (separator, fields) if enough and {"jobid", "jobidraw"} & set(fields) else None


def _records(file: File, header: int, separator: str, fields: list[str]) -> Iterator[tuple[int, dict[str, str]]]:
    lines = [(line, text) for line, text in file.numbered_lines()[header:] if text.strip()]
    if not separator:
        spans = [found.span() for found in re.finditer(r"-+", lines[0][1])] if lines else []
        if len(spans) != len(fields):
            raise PerfkitError(f"{file.name} is sacct output whose columns cannot be told apart.", _COMMAND)
        for line, text in lines[1:]:
            yield line, {name: text[start:end].strip() for name, (start, end) in zip(fields, spans, strict=True)}
        return
    key = next(index for index, name in enumerate(fields) if name in ("jobid", "jobidraw"))
    records: list[tuple[int, list[str]]] = []
    for line, text in lines:
        cells = [re.sub(r'^"([^"]*)"$', r"\1", cell.strip()) for cell in text.split(separator)]
        if [cell.lower() for cell in cells] == fields:
            continue
        starts = len(cells) > max(key, 1) and re.fullmatch(_JOB_ID, cells[key])
        if records and not starts and len(records[-1][1]) < len(fields):  # a newline in a name or a comment
            records[-1][1][-1:] = [f"{records[-1][1][-1]} {cells[0]}", *cells[1:]]
        elif starts or (key and len(cells) > 1):
            records.append((line, cells))
    for line, cells in records:
        if record := _fit(fields, cells, separator):
            yield line, record
        else:
            file.note_loss(f"Line {line} does not fit the header, so it was left out.")


def _fit(fields: list[str], cells: list[str], separator: str) -> dict[str, str] | None:
    """Nothing is quoted, so spare separators go to the free-text field that leaves the others looking right."""
    spare = len(cells) - len(fields)
    if spare < 0:
        return None
    for at in [index for index, name in enumerate(fields) if name in _FREE_TEXT] if spare else [0]:
        joined = [*cells[:at], separator.join(cells[at : at + spare + 1]), *cells[at + spare + 1 :]]
        record = dict(zip(fields, joined, strict=True))
        if all(re.fullmatch(shape, record[name], re.IGNORECASE) for name, shape in _SHAPES.items() if name in record):
            return record
    return None


def _amount(text: str) -> float:
    if re.fullmatch(_GROUPED, text):  # an amount with no K or M is whole, so these marks are not decimal
        return float(re.sub(r"\D", "", text))
    power = _MULTIPLES.get(text[-1:], 0)
    return number(text[:-1] if power else text) * 1000.0**power


def _elapsed(record: dict[str, str]) -> float | None:
    raw = _amount(record.get("elapsedraw", ""))
    return clock_seconds(record.get("elapsed", "")) if math.isnan(raw) else raw


def _state(record: dict[str, str]) -> str:
    state = record.get("state", "COMPLETED").partition(" ")[0].rstrip("+").upper()
    return "OUT_OF_MEMORY" if state.startswith("OUT_OF_ME") else state


def _is_cut(name: str) -> bool:
    """Aligned columns end a name that does not fit with a +. A name's is ten wide by default."""
    return len(name) >= 10 and name.endswith("+") and not name.endswith("++")


def _failed_step(states: dict[str, str]) -> tuple[str, str] | None:
    """A script goes on after a step has failed, and its job then completes.

    A cancelled step beside one that completed is no failure: that is how a monitor in the background ends.
    """
    harmless = ("COMPLETED", "", "CANCELLED") if "COMPLETED" in states.values() else ("",)
    return next(((step, state) for step, state in states.items() if state not in harmless), None)


def _jobs(file: File, records: list[tuple[int, dict[str, str]]]) -> list[SlurmJob]:
    """One job per allocation row. Its steps overlap it in time, so they are never added."""
    if records and not {"elapsed", "elapsedraw"} & set(records[0][1]):
        raise PerfkitError(f"{file.name} is sacct output with no Elapsed column.", _COMMAND)
    steps = defaultdict(list)
    allocations = {}
    for line, record in records:
        job, _, step = (record.get("jobid") or record.get("jobidraw", "")).partition(".")
        cluster = record.get("cluster", "")
        if step:
            steps[cluster, job].append((step, record))
        elif re.fullmatch(_JOB_ID, job):
            allocations[cluster, job] = (line, record)  # a requeued job's last attempt comes last
    if not allocations:
        raise PerfkitError(
            f"{file.name} is sacct output with no jobs in it.", f"Check the job ids and dates. {_COMMAND}"
        )
    if "state" not in records[0][1]:
        file.notes.append("sacct's State column is absent, so jobs that failed or timed out could not be left out.")
    if steps:
        file.notes.append("Job steps overlap their jobs in time, so they are not runs of their own.")
    if cut := dict.fromkeys(name for _, row in allocations.values() if _is_cut(name := row.get("jobname", ""))):
        file.notes.append(
            f"sacct cut the name {listing(cut)} short, so it may stand for several applications. "
            "Run sacct --parsable2 for whole names."
        )
    jobs = []
    for (cluster, job), (line, record) in allocations.items():
        own = {step: row for step, row in steps[cluster, job] if step.isdigit()}
        numbered = [_elapsed(row) for step, row in steps[cluster, job] if step.isdigit()]
        facts = {
            "NCPUS": _amount(record.get("ncpus") or record.get("alloccpus", "")),
            "NNodes": _amount(record.get("nnodes") or record.get("allocnodes", "")),
            # A zero in these means that the site does not gather them.
            "TotalCPU_s": clock_seconds(record.get("totalcpu", "")) or math.nan,
            "energy_j": _amount(record.get("consumedenergyraw") or record.get("consumedenergy", "")) or math.nan,
        }
        jobs.append(
            SlurmJob(
                file.name,
                line,
                tuple(dict.fromkeys([job, record.get("jobidraw") or job])),
                record.get("jobname", ""),
                _state(record),
                _elapsed(record),
                numbered[0] if len(numbered) == 1 else None,
                {name: value for name, value in facts.items() if not math.isnan(value)},
                cluster,
                _failed_step({step: _state(row) for step, row in own.items()}),
            )
        )
    return jobs
