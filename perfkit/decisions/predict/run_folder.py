"""A run folder: the set-up of one fit, the folds that are done, and the net's log and latest checkpoint.

Every file is replaced whole. All but the set-up only save time, so one that cannot be used is worked out again.
"""

import hashlib
import json
import re
from collections.abc import Callable, Hashable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from perfkit.decisions.predict.archive import Arrays, arrays_of, entries_of, fold_arrays, fold_from, newer, pack
from perfkit.engine.blend import FoldResult
from perfkit.errors import PerfkitError
from perfkit.files import PARTIAL, write_atomically
from perfkit.migrations.settings import has_old_frame_digest
from perfkit.models.net import Checkpoints, Epoch, EpochLog, Net, NetSpec, Problem, State, train
from perfkit.models.net.checkpoint import check, fingerprint
from perfkit.runs import Runs
from perfkit.settings import Settings
from perfkit.version import __version__
from perfkit.wording import count, listing

FORMAT = 1
MARK = "perfkit_run"
SETUP, LOG, CHECKPOINT, FOLDS = "setup.json", "log.csv", "checkpoint.npz", "folds"
CHECKPOINT_SECONDS = 2.0
AFRESH = "Name a new or empty folder to start afresh."


def start_folder(path: Path, setup: dict[str, Any]) -> None:
    """Make the folder and record the set-up. Raises PerfkitError if it holds anything else."""
    path.mkdir(parents=True, exist_ok=True)
    if any(file.suffix != PARTIAL for file in path.iterdir()):
        raise PerfkitError(f"{path} holds other files, and no {SETUP} of a perfkit run.", AFRESH)
    write_atomically(path / SETUP, json.dumps(setup, indent=2).encode())


def unusable(path: Path, error: OSError) -> PerfkitError:
    return PerfkitError(f"{path} cannot be used as a run folder: {error.strerror}.", AFRESH)


class RunFolder:
    """Serves the runner as its cache of fold results, and the final fit as its trainer."""

    def __init__(self, path: Path, runs: Runs, settings: Settings, say: Callable[[str], None]) -> None:
        """Starts the folder if it is new, and otherwise checks that it belongs to this fit."""
        self.path, self._say = path, say
        try:
            if (path / SETUP).exists():
                self._check_setup(runs, settings)
                say(f"Resuming the fit in {path}.")
            else:
                self._start(runs, settings)
                say(f"Started the run folder {path}.")
            (path / FOLDS).mkdir(exist_ok=True)
            for left_by_a_kill in [*path.glob(f".*{PARTIAL}"), *(path / FOLDS).glob(f".*{PARTIAL}")]:
                left_by_a_kill.unlink()
        except OSError as error:
            raise unusable(path, error) from error

    def _start(self, runs: Runs, settings: Settings) -> None:
        setup = {MARK: FORMAT, "data_name": runs.table.name, "data_sha256": runs.table.sha256}
        start_folder(self.path, setup | {"settings": settings.to_document()})

    def _check_setup(self, runs: Runs, settings: Settings) -> None:
        try:
            setup = json.loads((self.path / SETUP).read_bytes())
            if setup[MARK] > FORMAT:
                raise newer(str(self.path), setup[MARK], FORMAT)
            name, sha256 = setup["data_name"], setup["data_sha256"]
            before = _flat(Settings.from_document(setup["settings"]))
        except (ValueError, TypeError, KeyError, RecursionError):
            raise PerfkitError(f"{self.path / SETUP} is damaged, or is not perfkit's.", AFRESH) from None
        if sha256 != runs.table.sha256 and not has_old_frame_digest(setup):
            raise PerfkitError(
                f"{self.path} was started on other data: {name} as it was then.", f"Give the same files. {AFRESH}"
            )
        changes = [f"{key} was {before[key]}" for key, now in _flat(settings).items() if now != before[key]]
        if changes:
            raise PerfkitError(
                f"{self.path} was started with other settings: {listing(changes)}.", f"Give the same options. {AFRESH}"
            )

    def get(self, key: Hashable) -> FoldResult | None:
        """The stored fold with this key, or None."""
        return fold_from(_read(self._fold_file(key)))

    def put(self, key: Hashable, value: object) -> None:
        if isinstance(value, FoldResult):
            write_atomically(self._fold_file(key), pack(fold_arrays(value)))

    def _fold_file(self, key: Hashable) -> Path:
        # Another release may fit differently, and the intervals must be those of the model that is saved.
        return self.path / FOLDS / f"{hashlib.sha256(repr((__version__, key)).encode()).hexdigest()[:32]}.npz"

    def train(
        self, problems: Sequence[Problem], seeds: Sequence[int], spec: NetSpec, tick: Callable[[], None]
    ) -> list[list[Net]]:
        """The same nets as `train` gives, going on from the folder's checkpoint and writing its log."""
        state = self._checkpoint(problems, seeds, spec)
        lines = self._logged() if state else {}

        def log(epoch: Epoch) -> None:
            lines[epoch.seed, epoch.iteration] = f"{epoch.seed},{epoch.iteration},{epoch.loss!r},{epoch.seconds:.3f}\n"

        def write_log() -> None:
            text = "".join(["seed,epoch,loss,seconds\n", *(lines[key] for key in sorted(lines))])
            write_atomically(self.path / LOG, text.encode())

        def save(now: State) -> None:
            write_log()  # first, so that the log never lags the checkpoint
            write_atomically(self.path / CHECKPOINT, pack(now))

        checkpoints = Checkpoints(save, CHECKPOINT_SECONDS)
        nets = train(problems, seeds, spec, [EpochLog(log)], tick, checkpoints=checkpoints, resume=state)
        write_log()
        return nets

    def _checkpoint(self, problems: Sequence[Problem], seeds: Sequence[int], spec: NetSpec) -> State | None:
        if not (self.path / CHECKPOINT).exists():
            return None
        state = _read(self.path / CHECKPOINT)
        try:
            check(state, fingerprint(problems, seeds, spec))
        except PerfkitError as problem:
            self._say(f"{problem.cause} The net is trained from the start.")
            return None
        self._say(f"The net goes on from its checkpoint, after {count(int(state['rounds']), 'step')}.")
        return state

    def _logged(self) -> dict[tuple[int, int], str]:
        text = ""
        with suppress(OSError):
            text = (self.path / LOG).read_text(encoding="ascii", errors="replace")
        return {(int(line[1]), int(line[2])): line[0] for line in re.finditer(r"(?m)^(\d{1,9}),(\d{1,9}),.*\n", text)}


def _read(path: Path) -> Arrays:
    """The file's arrays, or none if it is missing or damaged."""
    try:
        return arrays_of(entries_of(path.read_bytes()))
    except (OSError, ValueError):
        return {}


def _flat(settings: Settings) -> dict[str, Any]:
    return {name: json.dumps(value) for name, value in settings.flat().items()}
