"""hyperfine's --export-json, in which each timing is a run, and its --export-csv, which has only their summary."""

import re
from collections import Counter, defaultdict
from typing import Any

from perfkit.tables.collectors.common import (
    Row,
    has_header,
    json_with,
    number,
    plain,
    records_of,
    sheet_of_rows,
    well_formed,
)
from perfkit.tables.columns import Kind, meaning
from perfkit.tables.parts import File, Sheet
from perfkit.tables.table import APP, RUNTIME, ReadOptions

Result = dict[str, Any]

_COLUMNS = ("command", "mean", "stddev", "median", "user", "system")
_PARAMETER = re.compile(r"parameter[_ ](.+)", re.IGNORECASE)


def read(file: File, options: ReadOptions) -> Sheet | None:
    document = json_with(file, "results", "command", "stddev", "user")
    if document:
        results, lines = document["results"], None
    elif has_header(file, *_COLUMNS):
        lines, records = zip(*records_of(file, options, _COLUMNS), strict=True)
        results = [record | {"parameters": _parameters(record)} for record in records]
        file.notes.append("hyperfine's CSV gives one run, the median, for each command. Its JSON has every run.")
    else:
        return None
    rows: list[Row] = []
    with well_formed(file, "hyperfine's output,", "Run hyperfine with --export-json FILE, and give that file."):
        for result, (app, settings) in zip(results, _named(results), strict=True):
            times = result.get("times") or [result["median"]]
            codes = result.get("exit_codes") or [0] * len(times)
            for time, code in zip(times, codes, strict=True):
                rows.append({APP: app, RUNTIME: number(str(time))} | settings)
                if number(str(code)) != 0:
                    rows[-1]["exit_code"] = code or -1  # a signal leaves no code
    file.notes.append("Each of hyperfine's commands is an application, and its parameters (-L, -P) are settings.")
    return sheet_of_rows(rows, lines or [0] * len(rows))


def _parameters(record: dict[str, str]) -> dict[str, str]:
    found = {name: _PARAMETER.fullmatch(name) for name in record}
    return {match[1]: record[name] for name, match in found.items() if match}


def _named(results: list[Result]) -> list[tuple[str, dict[str, str]]]:
    """Each result's command as it was typed, with {threads} for its value, and its settings.

    hyperfine keeps only the filled-in commands, but runs them in the same order for each set of values.
    """
    turns: Counter[str] = Counter()
    same_command = defaultdict(list)
    for at, result in enumerate(results):
        values = str(result.get("parameters"))
        same_command[turns[values]].append(at)
        turns[values] += 1
    named = {}
    for places in same_command.values():
        own = [(plain(results[at]["command"]), results[at].get("parameters", {})) for at in places]
        templates = Counter(_template(command, values) for command, values in own)
        # In `./fft2 -t 2` the value is found twice, so the template that gives every command is looked for.
        fitting = (text for text, _ in templates.most_common(10) if all(_filled(text, v) == c for c, v in own))
        shared = next(fitting, None)
        for at, (command, values) in zip(places, own, strict=True):
            template = shared or _template(command, values)
            programs = {name: value for name, value in values.items() if _names_a_program(name, value, template)}
            named[at] = _filled(template, programs), {n: v for n, v in values.items() if n not in programs}
    return [named[at] for at in range(len(results))]


def _template(command: str, values: dict[str, str]) -> str:
    names = {value: name for name, value in values.items() if value}
    if not names:
        return command
    either = "|".join(map(re.escape, sorted(names, key=len, reverse=True)))
    return re.sub(rf"(?<!\d)(?:{either})(?!\d)", lambda found: f"{{{names[found[0]]}}}", command)


def _filled(template: str, values: dict[str, str]) -> str:
    return re.sub(r"\{([^{}]*)\}", lambda found: values.get(found[1], found[0]), template)


def _names_a_program(name: str, value: str, template: str) -> bool:
    program = template.partition(" ")[0]
    in_program = f"{{{name}}}" in program and "=" not in program and not value.isdigit()
    return in_program or meaning(name).kind is Kind.APPLICATION
