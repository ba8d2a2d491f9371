"""A plan as a campaign file, whose results come back under the table's own names and units."""

import hashlib
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import tomli_w

from perfkit.decisions.campaigns.campaign import ENERGY, POWER, Campaign, read_campaign
from perfkit.decisions.campaigns.command import parse_command
from perfkit.decisions.campaigns.resources import applied_as
from perfkit.decisions.planning.candidates import PlannedRun, counted, perf_lacks
from perfkit.errors import PerfkitError
from perfkit.runs import Role, Runs
from perfkit.runs.costs import costs_of
from perfkit.runs.measurements import stated_as_summed
from perfkit.runs.roles import with_role
from perfkit.runs.settings import CONFIGURATION, COUNTS
from perfkit.tables import table
from perfkit.tables.columns import meaning
from perfkit.tables.columns.events import common_name, perf_name
from perfkit.tables.columns.units import joules, watts
from perfkit.tables.columns.words import tokenise
from perfkit.wording import listing

FILE_NAME = "plan.toml"
TIME_MARGIN = 3  # an execution's time limit over its expected time
SPARE_SECONDS = 60
# A power or an energy with any other word in its name is some other part's, such as a GPU's, or is not a mean.
_WHOLE_RUN_WORDS = {"power", "energy", "avg", "average", "mean", "total", "node", "cpu", "pkg", "package", "rapl"}
_WHOLE_RUN_WORDS |= {"consumed", "raw", "w", "mw", "kw", "watt", "watts", "j", "mj", "uj", "kj", "joules", "wh", "kwh"}


@dataclass(frozen=True)
class PlanFile:
    text: str
    notes: tuple[str, ...]  # what it does not set or measure


def unmeasurable(measured: Runs) -> list[str]:
    """The target's columns that no campaign can measure."""
    known = {theirs for theirs, _ in _columns(measured).values()}
    known |= set(with_role(measured.data.columns, *CONFIGURATION))
    known |= {name for name in with_role(measured.data.columns, *COUNTS) if not perf_lacks(name)}
    return [name for name in measured.target.columns if name not in known]


def plan_campaign(
    measured: Runs, planned: Sequence[PlannedRun], template: str, budget: float, slots: int
) -> tuple[Campaign, tuple[str, ...]]:
    """The campaign, and notes on it. Raises PerfkitError for a bad command, or a target that it cannot measure."""
    if lacking := unmeasurable(measured):
        why = f"perfkit measures time, perf's events and the processors' energy, and not {listing(lacking)}."
        remedy = "Plan for another target, or make the listed runs with your own tools."
        raise PerfkitError(f"No campaign is written, as its runs would lack the target. {why}", remedy, option="target")
    data, apps = measured.data, list(dict.fromkeys(run.app for run in planned))
    levels = {name: [str(run.configuration[name]) for run in planned] for name in planned[0].configuration}
    command = parse_command(template, {"app": apps, measured.app_column: apps, "cores": ["1"], **levels})
    core_columns = with_role(data.columns, Role.CORES)
    per_rank = _is_per_rank(measured) and bool(core_columns) and max(run.cores for run in planned) > 1
    has_ranks = per_rank and any(applied_as(name) != "threads" for name in core_columns)
    if has_ranks and not command.is_mpi and not any(map(command.uses, ["cores", *core_columns])):
        template = f"srun {template}"
    columns = _columns(measured)
    document = {
        "core_hours": budget,
        "slots": slots,
        "warmup": 0,
        "apps": dict.fromkeys(apps, template),
        "runs": [_entry(run) for run in planned],
    }
    digest = hashlib.sha256(repr((measured.table.sha256, document)).encode()).hexdigest()[:12]
    document["table"] = {"id": digest, "per_rank": per_rank, "needs": _needs(measured, columns), **columns}
    text = f"# Make these runs with: perfkit measure THIS_FILE -o FOLDER [--sbatch]\n{tomli_w.dumps(document)}"
    campaign = read_campaign(text, "The plan")
    notes = list(campaign.notes)
    if len(apps) > 1 and not (command.uses("app") or command.uses(measured.app_column)):
        notes.insert(0, "The command does not use {app}, so every application would run the same program.")
    return campaign, (*notes, *_notes(measured, campaign))


def _is_per_rank(measured: Runs) -> bool:
    """Whether the user, a collector or the cycles say so. With none of those, nothing suggests an MPI program."""
    is_stated = measured.settings.divisor is not None or stated_as_summed(measured.table) is not None
    return measured.data.divisor_setting != "cores" and (is_stated or bool(counted(measured, Role.CYCLES)))


def _entry(run: PlannedRun) -> dict[str, Any]:
    entry = {
        "app": run.app,
        "settings": run.configuration,
        "cores": run.cores,
        "events": run.events,
        "passes": len(run.passes),
        "time_limit": SPARE_SECONDS + math.ceil(TIME_MARGIN * run.seconds),
        "core_hours": run.core_hours,
    }
    if run.kind == "missing_pass":
        entry["late_pass"] = True
    return entry


def _columns(measured: Runs) -> dict[str, tuple[str, float]]:
    """For each thing that a campaign measures, the table's column and what 1 in it is worth."""
    data = measured.data
    time = (with_role(data.columns, Role.WALL_TIME) or with_role(data.columns, Role.PASS_TIME))[0]
    columns = {table.APP: (measured.app_column, 1.0), table.RUNTIME: (time, measured.settings.seconds_in(time))}
    if cpu_time := data.column(Role.CPU_TIME):
        columns[table.CPU_TIME] = (cpu_time, meaning(cpu_time).seconds)
    costs = costs_of(data)
    for ours, theirs, worth in ((POWER, costs.power_column, watts), (ENERGY, costs.energy_column, joules)):
        if theirs and set(tokenise(theirs).words) <= _WHOLE_RUN_WORDS:
            columns[ours] = (theirs, worth(theirs))
    return columns


def _needs(measured: Runs, columns: dict[str, tuple[str, float]]) -> list[str]:
    target = measured.target
    needs = counted(measured, *(need.role for need in target.needs if need.role in COUNTS))
    needs += [name for name in target.columns if name in counted(measured, *COUNTS)]
    if any(ours in (POWER, ENERGY) and theirs in target.columns for ours, (theirs, _) in columns.items()):
        needs.append(ENERGY)
    return needs


def _notes(measured: Runs, campaign: Campaign) -> list[str]:
    assert campaign.layout
    notes, layout = [], campaign.layout
    largest = max((run.resources for run in campaign.runs), key=lambda resources: resources.cores)
    if largest.is_mpi:
        notes.append(f"The runs are started as MPI programs, with up to {largest.ranks:,} ranks.")
    elif largest.cores > 1:
        notes.append(
            f"Each run is one process on one node, with up to {largest.cores:,} cores. For MPI, begin the command "
            "with “srun -n {cores}”."
        )
    events = list(dict.fromkeys(event for run in campaign.runs for event in run.events or ()))
    unnamed = [event for event in events if not perf_name(event)]
    if unknown := [event for event in unnamed if not (event.islower() and "-" in event)]:  # such as page-faults
        notes.append(f"No perf name is known for {listing(unknown)}. Any that perf does not count stay empty.")
    names = {event: name for event in events if (name := perf_name(event))}
    if renamed := [f"{name} for {event}" for event, name in names.items() if common_name(name) != common_name(event)]:
        notes.append(f"It counts perf's {listing(renamed)}. Check that they mean the same on your CPU.")
    if electrical := [layout.columns[ours][0] for ours in (POWER, ENERGY) if ours in layout.columns]:
        notes.append(
            f"It fills {listing(electrical)} from RAPL (packages and memory), or else from Slurm's figure for the "
            "nodes. Check that your table has the same."
        )
    if ENERGY in layout.needs:
        notes.append("Energy needs whole nodes, so Slurm jobs ask for them. The budget counts only the cores in use.")
    filled = {theirs for theirs, _ in layout.columns.values()}
    results = with_role(measured.data.columns, Role.OUTCOME, Role.METRIC, Role.RATE)
    if others := [name for name in results if name not in filled]:
        notes.append(f"It does not measure {listing(others)}.")
    if layout.per_rank:
        notes.append("The table's counts are per rank, so perf's totals are divided by the core count.")
    arguments = dict.fromkeys(value for run in campaign.runs for value in run.arguments)
    if paths := [value for value in arguments if value.startswith(("-", "/")) or ".." in value]:
        notes.append(f"Your command may take {listing(paths)} for an option, or for a path outside its folder.")
    return notes
