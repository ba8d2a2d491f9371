"""ReFrame's performance logs: version 4's tables, and the earlier ones with a line for each figure.

A test is an application, its parameters are settings, and each of its jobs is a run.
"""

import math
import re
from collections.abc import Iterator

from perfkit.errors import PerfkitError
from perfkit.tables.collectors.common import Row, has_header, number, records_of, sheet_of_rows
from perfkit.tables.parts import File, Sheet
from perfkit.tables.table import APP, ReadOptions
from perfkit.wording import listing

_REMEDY = "Give the files under perflogs/, from a format that has the test's name and its performance values."
_ENDED = "job_completion_time"
_FIGURE = re.compile(r'\w[_ ]value"? *[|,;\t]', re.IGNORECASE)
_REFERENCE = re.compile(r'([|,;\t]) *"?ref=\S* \(l=[^()]*\)"?')
# `Ocean %size=4 /5d8946f2 @hill:batch+gnu`, or before version 3.10 `Ocean_4 on hill:batch using gnu`
_INFO = re.compile(r"(?P<test>.+?) (?:on |@)(?P<machine>\S+?:\S+?)(?: using |\+)(?P<environ>\S+)")
_NOTHING = ("", "null", "None", "<undefined>")
_NOT_SETTINGS = re.compile(
    r"(\w+_)?(result|name|time|dir|cmds|files|opts)|job\w*|descr|env_vars|variables|exclusive_access|extra_resources"
    r"|modules|partition|system|info|version|hashcode|tags|valid_\w+|fail_\w+|perf_\w+|osuser|osgroup|hostname|ref"
    r"|(stage|output|sources)dir|prefix|executable|maintainers|local|build_\w+|sourcepath|strict_check|time_limit"
)


def read(file: File, options: ReadOptions) -> Sheet | None:
    reference = _REFERENCE.search(file.text, 0, 5000)
    if reference:
        runs = list(_of_lines(file, reference[1]))
    elif has_header(file, _ENDED) and _FIGURE.search(file.text, 0, 20_000):
        runs = [(line, *_of_record(record)) for line, record in records_of(file, options, [_ENDED])]
    else:
        return None
    if unmeasured := [line for line, _, figures in runs if all(map(math.isnan, figures.values()))]:
        file.note_loss(f"Tests with no performance value were left out: line {listing(unmeasured)}.")
    runs = [run for run in runs if not all(map(math.isnan, run[2].values()))]
    if not runs:
        raise PerfkitError(f"{file.name} is a ReFrame log with no performance values.", _REMEDY)
    file.notes.append("Each ReFrame test is an application, and its parameters are settings.")
    return sheet_of_rows([about | figures for _, about, figures in runs], [line for line, _, _ in runs])


def _of_record(record: dict[str, str]) -> tuple[Row, dict[str, float]]:
    record = {name: text for name, text in record.items() if text not in _NOTHING}
    variables = [name.removesuffix("_value") for name in record if name.endswith("_value")]
    figures = {_column(name, record.get(f"{name}_unit", "")): number(record[f"{name}_value"]) for name in variables}
    if "perf_var" in record and figures:  # a line for each figure, under the new header
        figures = {_column(record["perf_var"], record.get("perf_unit", "")): number(record.get("perf_value"))}
    own = re.compile(r".*_(value|unit|ref|lower_thres|upper_thres|unix)")
    settings = {name: text for name, text in record.items() if not own.fullmatch(name)}
    if "system" in record:
        settings["machine"] = ":".join(record[part] for part in ("system", "partition") if part in record)
    if abs(number(record.get("job_exitcode"))) > 0:  # `result` also fails a run that only missed its reference
        settings["exit_code"] = record["job_exitcode"]
    return _about(record.get("info") or record.get("display_name") or record.get("name", ""), settings), figures


def _of_lines(file: File, separator: str) -> Iterator[tuple[int, Row, dict[str, float]]]:
    run: tuple[int, Row, dict[str, float]] | None = None
    marks: set[str] = set()
    for line, text in file.numbered_lines():
        if not text.strip():
            continue
        fields = [field.strip(' "') for field in _REFERENCE.sub(r"\1ref=", text).split(separator)]
        reference = next((at for at, field in enumerate(fields) if field == "ref="), 0)
        figure = next((at for at in reversed(range(reference)) if "=" in fields[at]), 0)
        if not figure:
            file.note_loss(f"Line {line} is cut short or has no performance value, so it was left out.")
            continue
        name, _, value = fields[figure].rpartition("=")
        # The unit comes straight after the value, or else after the reference.
        unit = next(iter([*fields[figure + 1 : reference], *fields[reference + 1 :]]), "")
        info = next((field for field in fields if _INFO.fullmatch(field)), "")
        pairs = ",".join(field for field in fields[:figure] + fields[reference + 1 :] if field != info).split(",")
        settings = dict(pair.strip().split("=", 1) for pair in pairs if "=" in pair)
        about, column = _about(info, settings), _column(name, unit)
        own_marks = {fields[0], settings.get("jobid", fields[0])} - set(_NOTHING)  # its time, and its job
        if run is None or run[1] != about or column in run[2] or not marks & own_marks:
            if run:
                yield run
            run, marks = (line, about, {}), own_marks
        run[2][column] = number(value)
    if run:
        yield run


def _column(variable: str, unit: str) -> str:
    if unit in _NOTHING or "=" in unit:
        return variable
    return f"{variable} ({unit})"


def _about(info: str, fields: dict[str, str]) -> Row:
    """The application and the settings, from ReFrame's description of a test and the line's other fields."""
    row: Row = {APP: None}
    place = _INFO.fullmatch(info)
    if place:
        info = place["test"]
        row |= {"machine": place["machine"], "environ": place["environ"]}
    row |= {name: text for name, text in fields.items() if text not in _NOTHING and not _NOT_SETTINGS.fullmatch(name)}
    test, *parameters = re.sub(r" /[0-9a-f]{8}$", "", info).split(" %")
    if parameters:
        row |= {name: value for name, _, value in (parameter.partition("=") for parameter in parameters)}
    else:  # earlier versions join the values to the name
        words = test.split("_")
        numbers: list[str] = []
        while len(words) > 1 and words[-1].isdecimal():
            numbers.insert(0, words.pop())
        test = "_".join(words)
        row |= {f"parameter{place}": value for place, value in enumerate(numbers, 1)}
    return row | {APP: test or None}
