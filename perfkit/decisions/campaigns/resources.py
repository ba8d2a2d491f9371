"""The settings that perfkit applies itself: ranks, threads, cores, nodes and the clock. Any table's names will do."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

from perfkit.decisions.campaigns.command import Command
from perfkit.errors import PerfkitError
from perfkit.tables.collectors.common import number
from perfkit.tables.columns import Term, meaning
from perfkit.tables.columns.units import clock_unit
from perfkit.tables.columns.words import tokenise

MOST_CORES = 10_000_000
_GPU_WORDS = {"gpu", "sm", "gr", "graphics", "sclk"}


@dataclass(frozen=True)
class Resources:
    is_mpi: bool
    ranks: int
    cores_per_rank: int
    threads: int  # of each rank; 0 where the campaign does not say
    nodes: int  # 0 leaves it to Slurm
    clock_setting: str  # empty where no clock is asked for
    khz: int

    @property
    def cores(self) -> int:
        return self.ranks * self.cores_per_rank

    def slurm_options(self) -> list[str]:
        """For sbatch and srun alike. Slurm's CPU is a hardware thread, so each core's threads are stated."""
        per_core = max(1, math.ceil(self.threads / self.cores_per_rank))
        options = [f"--nodes={self.nodes}"] if self.nodes else []
        options += [f"--ntasks={self.ranks}", f"--cpus-per-task={self.cores_per_rank * per_core}"]
        return [*options, f"--threads-per-core={per_core}"]


def applied_as(name: str) -> str:
    """What perfkit sets for a setting of this name, such as "threads". Empty if it is only the command's."""
    named, words = meaning(name), set(tokenise(name).words)
    if named.says(Term.PER_NODE):
        return "per_node"
    if named.says(Term.PER_RANK, Term.THREADS):
        return "threads"
    for term, what in ((Term.WORKERS, "ranks"), (Term.CORES, "cores"), (Term.NODES, "nodes")):
        if named.says(term):
            return what
    if named.says(Term.CPU_CLOCK) and not named.is_time and not words & _GPU_WORDS:
        return "clock"
    return ""


def resources_of(values: Mapping[str, str], command: Command) -> Resources:
    """What a run with these values needs. Raises PerfkitError for a count or a clock that cannot be one."""
    names = {applied_as(name): name for name in reversed(list(values))}
    clock = names.pop("clock", "")
    names.pop("", None)
    counts = {what: _count(name, values[name]) for what, name in names.items()}
    threads, nodes, cores = counts.get("threads", 0), counts.get("nodes", 0), counts.get("cores", 0)
    ranks = counts.get("ranks") or nodes * counts.get("per_node", 0)
    if command.ranks:
        ranks = _count("-n", values.get(command.ranks[1:-1], command.ranks))
    # A program that is told its number of processes starts them itself.
    is_mpi = command.is_mpi or nodes > 1 or (ranks > 0 and not command.uses(names.get("ranks", "")))
    if is_mpi:
        ranks = ranks or cores // max(threads, 1) or nodes or 1
        cores_per_rank = cores // ranks or threads or 1
        threads = threads or cores_per_rank
    else:
        cores_per_rank = cores or max(ranks, 1) * max(threads, 1)
        threads = threads or cores_per_rank // max(ranks, 1) * bool(counts)
        ranks, nodes = 1, 1
    if nodes > ranks:
        raise PerfkitError(f"{ranks} ranks cannot fill {nodes} nodes.", "Give at least one rank for each node.")
    if clock and command.uses(clock) and not meaning(clock).unit:  # a plain {frequency} is the program's own
        clock = ""
    khz = _khz(clock, values[clock]) if clock else 0
    return Resources(is_mpi, ranks, cores_per_rank, threads, nodes, clock, khz)


def _count(name: str, text: str) -> int:
    value = number(text)
    if not (1 <= value <= MOST_CORES and value.is_integer()):
        raise PerfkitError(f"{name} is “{text[:40]}”.", f"Give a whole number from 1 to {MOST_CORES:,}.", option=name)
    return int(value)


def _khz(name: str, text: str) -> int:
    hertz = number(text) * meaning(name).hertz
    if hertz > 0:
        hertz *= clock_unit(hertz).factor
    if not 1e8 <= hertz <= 1e10:
        remedy = "Give a clock from 100 MHz to 10 GHz, as in freq_mhz = [2000]. Rename a setting that is no clock."
        raise PerfkitError(f"{name} is “{text[:40]}”, which is no processor's clock.", remedy, option=name)
    return round(hertz / 1e3)
