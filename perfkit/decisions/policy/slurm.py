"""A policy as files for Slurm: a table, options for users, and a job_submit.lua for the admin."""

import string
import textwrap
from collections.abc import Mapping, Sequence
from importlib.resources import files
from pathlib import Path

import pandas as pd

from perfkit.arrays import Ints
from perfkit.decisions.policy.job_mix import NO_APP, NameRules
from perfkit.decisions.policy.sweep import Clock, Device, Sweep
from perfkit.errors import PerfkitError
from perfkit.files import write_atomically
from perfkit.suffixes import check_folder_name
from perfkit.tables.csv import csv_bytes
from perfkit.wording import listing

TABLE, README, OPTIONS, SCRIPT = "policy.csv", "README.txt", "sbatch-options.txt", "job_submit.lua"
MARK = "Written by perfkit policy."  # on the first line of every file but the table
PLAIN = set((string.ascii_letters + string.digits + " _.,:=+-").encode())
INSTRUCTIONS = f"""\
{TABLE} has each application's level.

{OPTIONS} is for users: each line goes in a batch script, and srun takes the same option. Slurm sets a CPU's clock only
for steps that srun starts, with task/affinity or task/cgroup, and with UserSpace among slurm.conf's CpuFreqGovernors.

{SCRIPT} is for the admin. Put it beside slurm.conf, set JobSubmitPlugins=lua, and restart slurmctld. If there is a
script already, copy all but the last two functions into it, and call perfkit_policy(job_desc) from its own
slurm_job_submit. It applies to every partition: if some have other hardware, list the measured ones in
perfkit_partitions.
"""


def _requests(sweep: Sweep, levels: Ints, device: Device | None) -> dict[int, dict[str, int | str]]:
    """For each application that leaves the default, its `cpu` in kHz and its `gpu` as --gpu-freq takes it."""
    clocks = sweep.clocks(device)
    if None in clocks or len(set(clocks)) < len(clocks):
        return {}
    requests = {}
    for app, level in enumerate(levels.tolist()):
        mhz: dict[Clock | None, float] = {clock: sweep.megahertz(axis, level) for axis, clock in enumerate(clocks)}
        request: dict[str, int | str] = {}
        if "cpu" in mhz:
            request["cpu"] = round(mhz["cpu"] * 1000)
        prefixes: dict[Clock, str] = {"gpu": "", "gpu_memory": "memory="}
        gpu = ",".join(f"{prefix}{mhz[clock]:.0f}" for clock, prefix in prefixes.items() if clock in mhz)
        if gpu:
            request["gpu"] = gpu
        if level != sweep.default:
            requests[app] = request
    return requests


def why_no_options(sweep: Sweep, device: Device | None) -> str | None:
    """Why Slurm cannot apply the policy, or None if it can."""
    clocks = sweep.clocks(device)
    unknown = [
        name for name, clock in zip(sweep.grid.columns, clocks, strict=True) if not clock or clocks.count(clock) > 1
    ]
    if not unknown:
        return None
    return (
        f"Slurm has no option that sets {listing(unknown)} for one job, so there is only the table. Apply it from a "
        "prolog, with the vendor's tool."
    )


def slurm_files(
    sweep: Sweep,
    apps: Sequence[str],
    levels: Ints,
    device: Device | None,
    rules: NameRules,
    table: pd.DataFrame,
    summary: str,
) -> dict[str, bytes]:
    why_not = why_no_options(sweep, device)
    texts = {README: f"{MARK}\n\n{textwrap.fill(_one_line(summary), 120)}\n\n{why_not or INSTRUCTIONS}".rstrip() + "\n"}
    if not why_not:
        requests, lines = _requests(sweep, levels, device), []
        for app, request in requests.items():
            options = " ".join(f"--{kind}-freq={value}" for kind, value in request.items())
            lines.append(f"\n## for {_one_line(apps[app])}\n#SBATCH {options}\n")  # a name is only ever in a comment
        texts[OPTIONS] = f"## {MARK} Other applications keep the default.\n{''.join(lines)}"
        texts[SCRIPT] = _script(requests, rules)
    return {TABLE: csv_bytes(table)} | {name: text.encode() for name, text in texts.items()}


def _one_line(text: str) -> str:
    return "".join(letter if letter.isprintable() else " " for letter in text)


def _lua(value: int | str) -> str:
    """A Lua literal. Any byte that could end a string or a line is written as its number."""
    if isinstance(value, int):
        return str(value)
    return '"' + "".join(chr(byte) if byte in PLAIN else f"\\{byte:03d}" for byte in value.encode()) + '"'


def _script(requests: Mapping[int, Mapping[str, int | str]], rules: NameRules) -> str:
    def request(app: int) -> str:
        fields = {} if app == NO_APP else requests.get(app, {})
        return "{" + ", ".join(f"{kind} = {_lua(value)}" for kind, value in fields.items()) + "}"

    template = string.Template(files(__package__).joinpath(SCRIPT).read_text())
    return template.substitute(
        mark=MARK,
        exact="\n".join(f"  [{_lua(name)}] = {request(app)}," for name, app in rules.exact.items()),
        phrases="\n".join(f"  {{{_lua(phrase)}, {request(app)}}}," for phrase, app in rules.phrases.items()),
    )


def write_folder(folder: Path, contents: Mapping[str, bytes]) -> list[Path]:
    """Write the files, and remove an earlier policy's others. A file that perfkit did not write is never replaced."""
    check_folder_name(folder)
    try:
        found = [folder / name for name in (README, OPTIONS, SCRIPT, TABLE) if (folder / name).exists()]
        for path in found:
            start = path.read_bytes().partition(b"\n")[0]
            is_table = path.name == TABLE and start.startswith(b"app,") and b"time_ratio,energy_ratio" in start
            if not is_table and MARK.encode() not in start:
                raise PerfkitError(f"{path} is not perfkit's, and would be overwritten.", "Choose another folder.")
        folder.mkdir(parents=True, exist_ok=True)
        for name, content in contents.items():
            write_atomically(folder / name, content)
        for path in found:
            if path.name not in contents:
                path.unlink()
    except OSError as error:
        raise PerfkitError(
            f"{error.filename} cannot be written: {error.strerror}.", "Choose another folder."
        ) from error
    return [folder / name for name in contents]
