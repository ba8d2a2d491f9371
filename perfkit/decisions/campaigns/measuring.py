"""Make a campaign's runs. A Slurm job comes here too, with its one run."""

import math
import re
import shutil
import subprocess
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from perfkit.decisions.campaigns import records
from perfkit.decisions.campaigns.campaign import ENERGY, Campaign, Run
from perfkit.decisions.campaigns.counters import USUAL_EVENTS, Counters, Passes, is_in_every_pass
from perfkit.decisions.campaigns.execution import execute, why_no_energy
from perfkit.decisions.campaigns.rank import held_khz
from perfkit.decisions.campaigns.records import OUTPUT, SAME_CLOCK, Record
from perfkit.errors import PerfkitError
from perfkit.wording import cell, listing

_PROGRAM = re.compile(r"\s*([\w./+-]+)(?:\s|$)")


def check_commands(campaign: Campaign, *, to_run_here: bool) -> None:
    """Raise PerfkitError for what would make runs fail, without running any."""
    for app, command in {run.app: run.command for run in campaign.runs}.items():
        place = campaign.place(f"apps.{app}")
        if problem := _bash("-n", "-c", command.code).stderr:
            cause = f"{place}: bash cannot read the command: {problem.splitlines()[0].rpartition(': ')[2]}."
            raise PerfkitError(cause, "Try it in a terminal, and correct it.")
        program = _PROGRAM.match(command.code)
        if to_run_here and program and _bash("-c", 'type -t -- "$1"', "_", program[1]).returncode:
            remedy = "Give its path from the folder that you are in, or load its module first."
            raise PerfkitError(f"{place}: there is no program {program[1]}.", remedy)
    if to_run_here:
        for run in campaign.runs:
            _check_without_slurm(campaign, run)


def _bash(*words: str) -> "subprocess.CompletedProcess[str]":
    if not shutil.which("bash"):
        raise PerfkitError("Measuring needs bash, which is not on PATH.", "Measure on Linux.")
    return subprocess.run(["bash", *words], stdin=subprocess.DEVNULL, capture_output=True, text=True, errors="replace")


def _check_without_slurm(campaign: Campaign, run: Run) -> None:
    needs, clock = run.resources, run.resources.clock_setting
    if needs.nodes > 1:
        raise PerfkitError(f"{campaign.place('nodes')}: {run.title} needs several nodes.", "Add --sbatch.")
    if needs.is_mpi and not shutil.which("mpirun"):
        cause = f"{campaign.place(f'apps.{run.app}')}: {run.title} has ranks, and mpirun is not on PATH."
        raise PerfkitError(cause, "Load your MPI's module, or add --sbatch.")
    if clock and not run.command.uses(clock) and not math.isclose(held_khz() or 0, needs.khz, rel_tol=SAME_CLOCK):
        cause = f"{campaign.place(clock)}: only Slurm can set the clock for perfkit."
        raise PerfkitError(cause, f"Add --sbatch, remove {clock}, or have your command set {{{clock}}}.")


class Measurer:
    """Makes runs on this machine, or as steps of the Slurm job that it is in. `tell` is given each note once."""

    def __init__(self, campaign: Campaign, folder: Path, tell: Callable[[str], None], in_slurm: bool = False) -> None:
        self._campaign, self._folder, self._in_slurm = campaign, folder, in_slurm
        self._counters = Counters()
        self._tell, self._told = tell, set[str]()
        self._warm = set[str]()

    def passes(self, run: Run) -> Passes:
        """The run's passes on this machine. Raises PerfkitError if it cannot measure what the campaign is for."""
        names = USUAL_EVENTS if run.events is None else run.events
        passes = self._counters.passes(names, self._campaign.slots, run.most_passes)
        if not self._counters.timers:
            self._note("perf is absent or may not count (see kernel.perf_event_paranoid), so runs are only timed.")
        elif passes.lacking and self._counters.passes(["instructions"]).lacking:
            counted = f" and count {listing(passes.counted)}" if passes.counted else ""
            asked = f" It cannot count {listing(passes.lacking, 20)}." if run.events else ""
            self._note(f"perf finds no hardware counters here, so runs measure time{counted}.{asked}")
        elif passes.lacking:
            self._note(
                f"perf cannot count {listing(passes.lacking, 20)} here. `perf list` has this processor's events."
            )
        if passes.left_over:
            self._note(f"Fewer events fit than were planned for, so {listing(passes.left_over, 20)} stay empty.")
        if no_energy := why_no_energy(self._in_slurm):
            self._note(no_energy)
        needs = self._campaign.layout.needs if self._campaign.layout else ()
        if lacking := [name for name in needs if name in passes.lacking or (name == ENERGY and no_energy)]:
            cause = f"Nothing was run: the plan's target needs {listing(lacking)}, which cannot be measured here."
            raise PerfkitError(cause, "Use a machine that measures it, or plan for another --target.")
        return passes

    def measure(self, runs: Sequence[Run]) -> Iterator[tuple[Run, Record]]:
        """Make each of these runs that the folder lacks, and yield it once it is saved."""
        lock = f"{runs[0].name}.lock" if self._in_slurm and runs else "campaign.lock"
        with make_folder(self._folder), _alone(self._folder / OUTPUT / lock):
            saved = records.saved_records(self._campaign, self._folder)
            spent = sum(record["core_hours"] for record in saved.values())
            for run in runs:
                if run.name in saved:
                    continue
                passes = self.passes(run)
                if spent + run.core_hours > self._campaign.core_hours * (1 + 1e-9):
                    budget = cell(self._campaign.core_hours)
                    self._note(f"Runs that would go over the budget of {budget} core-hours are not made.")
                elif run.is_late_pass and all(map(is_in_every_pass, passes.counted)):
                    self._note("A missing pass with nothing that perf counts here is not made.")
                else:
                    record = self._make(run, passes)
                    records.save(self._folder, run, record)
                    spent += record["core_hours"]
                    yield run, record

    def _make(self, run: Run, passes: Passes) -> Record:
        output, spent_s = self._folder / OUTPUT, 0.0
        if run.title not in self._warm:
            self._warm.add(run.title)
            for _ in range(self._campaign.warmup):
                spent_s += execute(run, [], output / f"{run.name}-warmup.txt", self._in_slurm).seconds
        executions = []
        for number, one_pass in enumerate(passes.each, 1):
            events = list(dict.fromkeys([*self._counters.timers, *one_pass.values()]))
            executions.append(execute(run, events, output / f"{run.name}-pass{number}.txt", self._in_slurm))
            spent_s += executions[-1].seconds
            if executions[-1].status != 0 or len(executions[-1].ranks) != run.resources.ranks:
                break
        return records.record_of(self._campaign, run, passes, executions, spent_s)

    def _note(self, text: str) -> None:
        if text not in self._told:
            self._told.add(text)
            self._tell(text)


@contextmanager
def make_folder(folder: Path) -> Iterator[None]:
    """Make the folder, and explain any failure to write in it."""
    try:
        (folder / OUTPUT).mkdir(parents=True, exist_ok=True)
        yield
    except OSError as error:
        cause = f"{error.filename or folder} cannot be used: {error.strerror}."
        raise PerfkitError(cause, "Put that right, and give the same command to go on.") from error


@contextmanager
def _alone(path: Path) -> Iterator[None]:
    import fcntl  # Windows has none, and can still write a campaign

    with path.open("a") as lock:
        with suppress(OSError):  # some parallel file systems have no locks
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                cause = f"Another perfkit is making these runs in {path.parent.parent}."
                raise PerfkitError(cause, "Wait for it to end.") from None
        yield
