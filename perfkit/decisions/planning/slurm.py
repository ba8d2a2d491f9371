"""A plan as a Slurm array script, which counts with perf and labels each file so that it reads back by itself."""

import hashlib
import math
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from perfkit.decisions.planning.candidates import PlannedRun, counted
from perfkit.errors import PerfkitError
from perfkit.runs import Role, Runs
from perfkit.runs.roles import with_role
from perfkit.tables.collectors.planned import Label
from perfkit.tables.columns.events import bare_event, common_name, perf_name
from perfkit.wording import listing

# The user's command template as shell code that takes a run's values as arguments, and never holds them.


LONGEST_COMMAND = 4000  # characters
EXAMPLE = "./bin/{app} --threads {cores}"

_PLAIN = re.compile(r"[\w.+/,:=@%-]+", re.ASCII)
_PIECES = re.compile(r"\\.|\$\{[^{}]*\}|\{[^{}'\"]*\}|.", re.DOTALL)
# Constructs that may read a value as code, however it was quoted on its way there.
_READS_AGAIN = re.compile(r"\b(?:eval|ssh|trap|let)\b|\s-[a-z]*[ce]\s|\|\s*\w*sh\b|\$\(|\(\(|\[\[|`|<<")


@dataclass(frozen=True)
class Command:
    code: str  # with ${1}, ${2} and so on
    fields: tuple[str, ...]  # what those stand for


def parse_command(template: str, values: Mapping[str, Sequence[str]]) -> Command:
    """`values` has each field that may be used, with all that it will stand for."""
    if not template.strip() or len(template) > LONGEST_COMMAND or "\0" in template:
        cause = f"The command must be text of 1 to {LONGEST_COMMAND:,} characters."
        raise PerfkitError(cause, f"Write it like {EXAMPLE}.", option="command")
    code, quote = "", ""
    fields: list[str] = []
    for piece in _PIECES.findall(template):
        name = piece[1:-1] if piece.startswith("{") else ""
        if name in values:
            if name not in fields:
                fields.append(name)
            argument = f"${{{fields.index(name) + 1}}}"
            code += {"": f'"{argument}"', '"': argument, "'": f"'\"{argument}\"'"}[quote]
            continue
        if name.isidentifier():
            known = listing((f"{{{field}}}" for field in values), 20)
            cause = f"The command has {piece}, which is no setting."
            raise PerfkitError(cause, f"It may use {known}.", option="command")
        if piece in ("'", '"') and quote in ("", piece):
            quote = "" if quote else piece
        elif piece == "\\'" and quote == "'":  # a backslash escapes nothing there
            quote = ""
        code += piece
    if quote:
        raise PerfkitError(f"The command has a {quote} without its partner.", "Close the quotation.", option="command")
    if _READS_AGAIN.search(template):
        _require_plain([value for name in fields for value in values[name]])
    return Command(code, tuple(fields))


def _require_plain(values: list[str]) -> None:
    if odd := [value for value in values if not _PLAIN.fullmatch(value)]:
        raise PerfkitError(
            f"The command may hand its text to another shell or interpreter, which could run “{odd[0][:60]}” as code.",
            "Move that part into a script of your own, and pass the values to it as arguments.",
            option="command",
        )


def shell_word(text: str) -> str:
    """Text as one word of bash, on one line of printable ASCII, whatever it holds."""
    if "\0" in text:
        cause = f"The name {text[:60]!r} holds a null character, which no command can be given."
        raise PerfkitError(cause, "Correct it in the table, or exclude its runs.")
    if _PLAIN.fullmatch(text):
        return text
    if text.isascii() and text.isprintable() and "'" not in text:
        return f"'{text}'"
    data = text.encode(errors="replace")
    return "$'" + "".join(chr(b) if 32 <= b < 127 and chr(b) not in "'\\" else f"\\x{b:02x}" for b in data) + "'"


FILE_NAME = "plan.sh"
RESULTS = "plan-results"
TIME_MARGIN = 3  # a job's time limit over its expected time
SPARE_MINUTES = 5

_EVENT = re.compile(r"[A-Za-z][\w.:-]*", re.ASCII)
_SCRIPT = """\
#!/bin/bash
#SBATCH --job-name=perfkit-plan
#SBATCH --array=1-{tasks}
#SBATCH --nodes=1
#SBATCH --ntasks=1
#SBATCH --cpus-per-task={cores}
#SBATCH --time={minutes}
#
# Written by perfkit. In the folder that your command starts from, run
#     bash {file_name} [your options for sbatch, such as --account and --partition]
# That submits one array for each core count. `sbatch {file_name}` gives every run the most cores, and costs more.
# Each run leaves one file in {results}, which perfkit reads with no options.
set -euo pipefail

if [[ -z ${{SLURM_ARRAY_TASK_ID:-}} ]]; then
{submissions}
    exit
fi

# A run's values reach the command as its arguments: {arguments}.
command={command}

case $SLURM_ARRAY_TASK_ID in
{cases}
*) echo "The plan has no run $SLURM_ARRAY_TASK_ID." >&2; exit 1 ;;
esac

export OMP_NUM_THREADS=$cores
mkdir -p {results}
name={digest}-$SLURM_ARRAY_TASK_ID-${{SLURM_JOB_ID:-0}}.txt
# perfkit passes over a hidden file, so a job that is killed leaves no half-counted run.
file={results}/.$name
printf '%s\\n' "$label" > "$file"

accepted() {{
    for event; do
        if perf stat -e "$event" true > /dev/null 2>&1; then
            printf ',%s' "$event"
        else
            echo "perf cannot count $event here." >&2
        fi
    done
}}

status=0
always=duration_time,task-clock$(accepted {always})
for pass in "${{passes[@]}}"; do
    events=$(accepted $pass)
    # A pass that can count nothing is worth its cost only for the wall time.
    if [[ -z $events && $timed == yes ]]; then continue; fi
    timed=yes
    # perf exits with 0 when its program dies of a signal. The outer sh turns that into a status.
    srun --ntasks=1 --cpus-per-task="$cores" perf stat -x, --append -o "$file" -e "$always$events" \\
        sh -c '"$@"; exit $?' _ bash -e -o pipefail -c "$command" _ "${{values[@]}}" || status=$?
    if ((status)); then
        echo "Command exited with non-zero status $status" >> "$file"
        break
    fi
done
if [[ $(wc -l < "$file") -gt 1 ]]; then mv "$file" "{results}/$name"; else rm "$file"; fi
exit "$status"
"""


@dataclass(frozen=True)
class Script:
    text: str
    notes: tuple[str, ...]  # what it does not set or measure


def slurm_script(measured: Runs, planned: Sequence[PlannedRun], template: str) -> Script:
    values = [_values(measured, run) for run in planned]
    levels = {name: list(dict.fromkeys(one[name] for one in values)) for name in values[0]}
    command = parse_command(template, levels)
    always = counted(measured, Role.CYCLES, Role.INSTRUCTIONS)
    cases = []
    for task, (run, own) in enumerate(zip(planned, values, strict=True), 1):
        passes = [" ".join(_events([name for name in columns if name not in always])) for columns in run.passes]
        timed = "yes" if run.kind == "missing_pass" else "no"
        cases.append(
            f"{task})  cores={run.cores} timed={timed} values=({_words([own[name] for name in command.fields])})\n"
            f"    passes=({_words(passes)})\n"
            f"    label={shell_word(_label(measured, run).line())} ;;"
        )
    by_cores = defaultdict(list)
    for task, run in enumerate(planned, 1):
        by_cores[run.cores].append(task)
    submissions = [
        f"    sbatch --array={','.join(map(str, tasks))} --cpus-per-task={cores} "
        f'--time={_minutes([planned[task - 1] for task in tasks])} "$@" "$0"'
        for cores, tasks in by_cores.items()
    ]
    text = _SCRIPT.format(
        tasks=len(planned),
        cores=max(by_cores),
        minutes=_minutes(planned),
        file_name=FILE_NAME,
        results=RESULTS,
        submissions="\n".join(submissions),
        arguments=_words(command.fields) or "none",
        command=shell_word(command.code),
        always=_words(_events(always)),
        cases="\n".join(cases),
        digest=hashlib.sha256(repr((cases, command)).encode()).hexdigest()[:8],
    )
    return Script(text, tuple(_notes(measured, planned, command, levels)))


def _values(measured: Runs, run: PlannedRun) -> dict[str, str]:
    """{app} and {cores} work whatever the table calls those columns."""
    settings = {name: str(level) for name, level in run.configuration.items()}
    return {"app": run.app, measured.app_column: run.app, "cores": str(run.cores)} | settings


def _words(texts: Sequence[str]) -> str:
    return " ".join(map(shell_word, texts))


def _minutes(planned: Sequence[PlannedRun]) -> int:
    return SPARE_MINUTES + math.ceil(TIME_MARGIN * max(run.seconds * len(run.passes) for run in planned) / 60)


def _events(columns: list[str]) -> list[str]:
    """Each once, as an event that comes again marks a new run in perf's output. Every pass has task-clock anyway."""
    return [event for event in dict.fromkeys(map(_event, columns)) if event and bare_event(event) != "task-clock"]


def _event(column: str) -> str | None:
    """An unknown name may still be an event of that CPU. The script asks perf before it uses one."""
    return perf_name(column) or (column if _EVENT.fullmatch(column) else None)


def _label(measured: Runs, run: PlannedRun) -> Label:
    data = measured.data
    clock = next(iter(with_role(data.columns, Role.WALL_TIME) or with_role(data.columns, Role.PASS_TIME)))
    return Label(
        names={measured.app_column: run.app} | {name: str(level) for name, level in run.configuration.items()},
        events={event: column for column in run.events if (event := _event(column))},
        time_column=clock,
        time_unit=measured.settings.seconds_in(clock),
        cpu_time_column=data.column(Role.CPU_TIME) or "",
        ranks=1 if data.divisor_setting == "cores" or not data.column(Role.CORES) else run.cores,
        is_late_pass=run.kind == "missing_pass",
    )


def _notes(measured: Runs, planned: Sequence[PlannedRun], command: Command, levels: dict[str, list[str]]) -> list[str]:
    notes, data = [], measured.data
    unset = [name for name in planned[0].configuration if name not in with_role(data.columns, Role.CORES)]
    if not {"app", measured.app_column} & set(command.fields):
        unset.insert(0, "app")
    if unset := [f"{{{name}}}" for name in unset if name not in command.fields and len(levels[name]) > 1]:
        notes.append(
            f"The command does not use {listing(unset)}, so runs would be labelled with values that nothing set."
        )
    events = list(dict.fromkeys(event for run in planned for event in run.events))
    if unknown := [event for event in events if not perf_name(event)]:
        notes.append(f"No perf name is known for {listing(unknown)}. Any that perf does not accept stay empty.")
    names = {event: name for event in events if (name := perf_name(event))}
    if renamed := [f"{name} for {event}" for event, name in names.items() if common_name(name) != common_name(event)]:
        notes.append(f"The script counts perf's {listing(renamed)}. Check that they mean the same on your CPU.")
    if others := with_role(data.columns, Role.OUTCOME, Role.METRIC, Role.RATE):
        notes.append(f"The script measures wall time and counts, and not {listing(others)}.")
    if _label(measured, max(planned, key=lambda run: run.cores)).ranks > 1:
        notes.append("The table's counts are per rank, so perf's totals are divided by the core count when read.")
    if paths := [v for name in command.fields for v in levels[name] if v.startswith(("-", "/")) or ".." in v]:
        notes.append(f"Your command may take {listing(paths)} for an option, or for a path outside its folder.")
    return notes


def is_plan_script(content: bytes) -> bool:
    return content.startswith(_SCRIPT.partition("#SBATCH --array")[0].encode())
