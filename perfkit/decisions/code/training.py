"""Teach the LSTM one analysis, in a run folder, and test it on programs that it never saw."""

import hashlib
import json
import tempfile
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from perfkit.arrays import Ints, Mask
from perfkit.decisions.code import require
from perfkit.decisions.code.corpus import Corpus, Entry
from perfkit.decisions.code.dataflow import ANALYSES, MARKS, Analysis, jumps, marks
from perfkit.decisions.code.instructions import Function
from perfkit.decisions.predict.archive import Arrays, arrays_of, entries_of, pack, read_file, take_format
from perfkit.decisions.predict.run_folder import AFRESH, CHECKPOINT, LOG, SETUP, start_folder, unusable
from perfkit.engine.compute import Runner, Tick
from perfkit.engine.compute.backend import Call
from perfkit.errors import PerfkitError
from perfkit.files import write_atomically
from perfkit.results import ChartSpec, Result, Section
from perfkit.tables.csv import csv_bytes
from perfkit.wording import count, listing

FORMAT = 2  # raise it with any change to the tokens, the marks or the net
MARK = "perfkit_code_run"
BEST = "best.npz"
LOG_COLUMNS = ["epoch", "loss", "precision", "recall", "f1", "baseline_f1"]
F1 = "F1 (1 is perfect)"

EPOCHS = 10
LONGEST = 500  # instructions in a function
HELD_OUT = 0.15  # of the programs for validation, and as many for the test
ROOTS = 4  # of each function, drawn anew in each epoch
BATCH = 1500  # instructions, padding included
MOST_TOKENS = 1000
FIRST_RATE, RATE_DECAY, LEAST_RATE = 0.012, 0.85, 0.0005  # by epoch, whatever their number, so a run can be extended


@dataclass(frozen=True)
class Setup:
    """All that a run's result depends on, but for its number of epochs."""

    analysis: str
    max_steps: int | None
    seed: int
    code_sha256: str
    training: list[str]
    validation: list[str]
    test: list[str]
    vocabulary: list[str]


@dataclass(frozen=True, eq=False)
class Example:
    function: Function
    root: int
    labels: Mask


def _no_tick() -> None:
    """Nobody is waiting to cancel."""


def _examples(function: Function, analysis: Analysis, max_steps: int | None, seed: Sequence[int]) -> Iterator[Example]:
    """An example for each root, in random order, but for those whose label has too far to travel."""
    for root in np.random.default_rng(seed).permutation(analysis.roots(function)).tolist():
        steps = analysis.steps(function, root)
        if max_steps is None or steps.max() <= max_steps:
            yield Example(function, root, steps >= 0)


def _usable(corpus: Corpus, analysis: Analysis, max_steps: int | None) -> dict[str, list[Entry]]:
    """The functions that give an example, by program."""
    found: dict[str, list[Entry]] = {}
    for program, entries in sorted(corpus.programs.items()):
        for entry in entries:
            fits = entry.has_graph and 1 < entry.length <= LONGEST
            if fits and any(_examples(corpus.function(entry), analysis, max_steps, [0])):
                found.setdefault(program, []).append(entry)
    return found


def _unseen(programs: dict[str, list[Entry]], names: Sequence[str], seen: set[int]) -> dict[str, list[Entry]]:
    """Those programs without the functions in `seen`, to which theirs are added. So a copy is in one program only."""
    found: dict[str, list[Entry]] = {}
    for name in names:
        for entry in programs[name]:
            if entry.digest not in seen:
                seen.add(entry.digest)
                found.setdefault(name, []).append(entry)
    return found


def _entries(programs: dict[str, list[Entry]]) -> list[Entry]:
    return [entry for entries in programs.values() for entry in entries]


def _notes(corpus: Corpus) -> list[str]:
    too_long = sum(entry.has_graph and entry.length > LONGEST for entry in _entries(corpus.programs))
    if too_long:
        return [*corpus.notes, f"Left out {count(too_long, 'function')} of over {LONGEST} instructions."]
    return corpus.notes


def _f1(hits: int, false_alarms: int, misses: int) -> tuple[float, float, float]:
    """Precision, recall and F1."""
    said, true = hits + false_alarms, hits + misses
    return hits / max(1, said), hits / max(1, true), 2 * hits / max(1, said + true)


@dataclass(frozen=True, eq=False)
class Labelled:
    """One example with the LSTM's answer."""

    example: Example
    predicted: Mask

    def frame(self) -> pd.DataFrame:
        """A row for each instruction."""
        true, root = self.example.labels, self.example.root
        rows = pd.DataFrame({"true": np.where(true, "yes", ""), "predicted": np.where(self.predicted, "yes", "")})
        rows["mistake"] = np.select([true & ~self.predicted, ~true & self.predicted], ["missed", "false alarm"], "")
        rows.loc[root] = ["root", "root", ""]
        return rows.assign(instruction=list(self.example.function.lines))


class Model:
    """The LSTM of a set-up."""

    def __init__(self, setup: Setup) -> None:
        from perfkit.decisions.code.lstm import Labeller

        self.setup, self.analysis = setup, ANALYSES[setup.analysis]
        self.net = Labeller(len(setup.vocabulary) + 1, MARKS, setup.seed)
        self._numbers = {token: number for number, token in enumerate(setup.vocabulary, 1)}

    def batches(self, corpus: Corpus, entries: Sequence[Entry], epoch: int = 0) -> Iterator[list[Example]]:
        """Functions of like length go together, and are read only when their batch is due."""
        rng = np.random.default_rng([self.setup.seed, epoch])
        lengths = np.repeat([entry.length for entry in entries], ROOTS)
        plan: list[list[int]] = [[]]
        longest = 0
        for draw in np.argsort(lengths * rng.uniform(0.85, 1.15, len(lengths))).tolist():
            longest = max(longest, lengths[draw])
            if longest * (len(plan[-1]) + 1) > BATCH:
                plan.append([])
                longest = lengths[draw]
            plan[-1].append(draw)
        for place in rng.permutation(len(plan)):
            batch = []
            for draw in plan[place]:
                entry = entries[draw // ROOTS]
                seed = [self.setup.seed, epoch, entry.digest, draw % ROOTS]
                batch.append(next(_examples(corpus.function(entry), self.analysis, self.setup.max_steps, seed)))
            yield batch

    def inputs(self, batch: Sequence[Example]) -> tuple[list[Ints], list[Any], list[Ints]]:
        """The tokens, the marks and the jumps of each example."""
        tokens = [np.array([self._numbers.get(token, 0) for token in one.function.tokens]) for one in batch]
        return tokens, [marks(one.function, one.root) for one in batch], [jumps(one.function) for one in batch]

    def label(self, function: Function, root: int) -> Labelled:
        example = Example(function, root, self.analysis.labels(function, root))
        return Labelled(example, self.net.predict(*self.inputs([example]))[0])

    def scores(self, corpus: Corpus, entries: Sequence[Entry], tick: Tick = _no_tick) -> list[float]:
        """Precision, recall, F1 and the baseline's F1, over every instruction but the roots, which are given."""
        counts = np.zeros((2, 3), int)
        for batch in self.batches(corpus, entries):
            tick()
            for one, predicted in zip(batch, self.net.predict(*self.inputs(batch)), strict=True):
                true = np.delete(one.labels, one.root)
                said = np.delete([predicted, self.analysis.baseline(one.function, one.root)], one.root, axis=1)
                counts += np.column_stack([(said & true).sum(1), (said & ~true).sum(1), (~said & true).sum(1)])
        ours, baseline = counts.tolist()
        return [*_f1(*ours), _f1(*baseline)[2]]


class Training:
    """A run in its folder. Each file is replaced whole, and the latest checkpoint is written last."""

    def __init__(
        self,
        corpus: Corpus,
        folder: Path,
        analysis: str,
        *,
        max_steps: int | None = None,
        seed: int = 0,
        resume: bool = False,
    ) -> None:
        require("Training", "torch")
        self.corpus, self.folder, self.notes = corpus, folder, _notes(corpus)
        training, validation, test = _split(corpus, ANALYSES[analysis], max_steps, seed)
        self._training, self._validation = _entries(training), _entries(validation)
        # A token of one function alone stays unknown, which teaches the net what to do with unknown ones.
        spread = Counter(token for entry in self._training for token in sorted(set(corpus.function(entry).tokens)))
        vocabulary = sorted(token for token, functions in spread.most_common(MOST_TOKENS) if functions > 1)
        self.setup = Setup(analysis, max_steps, seed, corpus.key, [*training], [*validation], [*test], vocabulary)
        self.model = Model(self.setup)
        self.log: list[list[float]] = []
        try:
            if (folder / SETUP).exists():
                self._resume(resume)
            else:
                start_folder(folder, {MARK: FORMAT} | asdict(self.setup))
        except OSError as error:
            raise unusable(folder, error) from error

    def _resume(self, is_wanted: bool) -> None:
        stored = _read_setup(self.folder)
        if not is_wanted:
            raise PerfkitError(f"{self.folder} already holds a run.", f"Add --resume to go on with it. {AFRESH}")
        if stored != self.setup:
            old, new = vars(stored), vars(self.setup)
            changed = [name for name in ("analysis", "max_steps", "seed") if old[name] != new[name]]
            other = listing(f"--{name.replace('_', '-')} {old[name]}".replace("None", "unset") for name in changed)
            raise PerfkitError(
                f"The run in {self.folder} was started with {other or 'other code'}.", f"Give the same again. {AFRESH}"
            )
        if (self.folder / CHECKPOINT).exists():
            self.log = _load(self.model, self.folder / CHECKPOINT)["log"].tolist()

    def epoch(self, tick: Tick = _no_tick) -> dict[str, float]:
        """Train for one more epoch, validate and save. Returns its line of the log."""
        epoch, losses = len(self.log) + 1, []
        rate = max(LEAST_RATE, FIRST_RATE * RATE_DECAY ** (epoch - 1))
        for batch in self.model.batches(self.corpus, self._training, epoch):
            tick()
            losses.append(self.model.net.learn(*self.model.inputs(batch), [one.labels for one in batch], rate))
        self.log.append([epoch, float(np.mean(losses)), *self.model.scores(self.corpus, self._validation, tick)])
        log = _log_frame(self.log)
        seen = np.array([entry.digest for entry in (*self._training, *self._validation)], np.int64)
        checkpoint = pack(self.model.net.arrays() | {"seen": seen, "log": np.array(self.log, float)})
        if log["f1"].idxmax() == epoch - 1:
            write_atomically(self.folder / BEST, checkpoint)
        write_atomically(self.folder / LOG, csv_bytes(log))
        write_atomically(self.folder / CHECKPOINT, checkpoint)
        return dict(zip(LOG_COLUMNS, self.log[-1], strict=True))


def _log_frame(log: Sequence[Sequence[float]]) -> pd.DataFrame:
    return pd.DataFrame(log, columns=LOG_COLUMNS).astype({"epoch": int})


def _split(corpus: Corpus, analysis: Analysis, max_steps: int | None, seed: int) -> list[dict[str, list[Entry]]]:
    """The training, validation and test programs. The largest always trains, and the seed deals out the others."""
    usable = _usable(corpus, analysis, max_steps)
    names = sorted(usable, key=lambda name: hashlib.sha256(f"{seed} {name}".encode()).digest())
    if names:
        names.insert(0, names.pop(names.index(max(names, key=lambda name: len(usable[name])))))
    programs = _unseen(usable, names, set())
    if len(programs) < 3:
        within = f"of up to {LONGEST} instructions"
        if max_steps is not None:
            within += f" and {count(max_steps, 'step')}"
        cause = (
            f"Training needs LLVM IR of 3 different programs with examples of {analysis.name} in functions {within}: "
            f"to learn from, to validate on and to test on. This code has {len(programs)}."
        )
        remedy = "Give more programs, as .ll or .bc files with a folder or a file for each."
        raise PerfkitError(" ".join([cause, *corpus.notes[:3]]), remedy)
    names, held = list(programs), max(1, round(HELD_OUT * len(programs)))
    parts = names[: -2 * held], names[-2 * held : -held], names[-held:]
    return [{name: programs[name] for name in sorted(part)} for part in parts]


def _read_setup(folder: Path) -> Setup:
    if not (folder / SETUP).is_file():
        raise PerfkitError(f"{folder} holds no run.", "Make one with perfkit code train.")
    try:
        document = json.loads(read_file(folder / SETUP))
        take_format(document, MARK, FORMAT, str(folder))
        setup = Setup(**document)
        lists = setup.training, setup.validation, setup.test, setup.vocabulary
        if not all(isinstance(one, list) and all(isinstance(word, str) for word in one) for one in lists):
            raise ValueError("a list of names is not one")
        if setup.analysis not in ANALYSES or type(setup.seed) is not int or min(setup.seed, setup.max_steps or 0) < 0:
            raise ValueError("an option has no valid value")
    except (ValueError, TypeError, RecursionError) as error:
        raise PerfkitError(f"{folder / SETUP} is not the set-up of a run of perfkit code train.", AFRESH) from error
    return setup


def _load(model: Model, path: Path) -> Arrays:
    """Put a checkpoint's weights into the model, and return all its arrays."""
    if not path.exists():
        raise PerfkitError(f"The run in {path.parent} has not finished an epoch.", "Go on with it, using --resume.")
    try:
        arrays = arrays_of(entries_of(read_file(path)))
        log, seen = arrays.get("log", np.empty(0)), arrays.get("seen", np.empty(()))
        if log.shape[1:] != (len(LOG_COLUMNS),) or not len(log) or seen.ndim != 1:
            raise ValueError("a part is missing")
        model.net.load(arrays)
    except ValueError as error:
        remedy = f"Delete it and {CHECKPOINT}, and train again with --resume."
        raise PerfkitError(f"{path} cannot be used: {error}.", remedy) from error
    return arrays


@dataclass(frozen=True, eq=False, repr=False)
class Tested(Result):
    """The best checkpoint's scores on programs that neither trained it nor chose it."""

    model: Model
    log: pd.DataFrame  # up to the best epoch, or further
    epoch: int
    programs: dict[str, list[Entry]]
    precision: float
    recall: float
    f1: float
    baseline_f1: float
    notes: tuple[str, ...]

    def sections(self) -> Iterator[Section]:
        analysis = self.model.analysis
        text = (
            f"In {count(len(self.programs), 'program')} that it never saw, the LSTM finds {self.recall:.1%} of the "
            f"instructions that {analysis.finds}, and {self.precision:.1%} of those that it names are right. Its F1 "
            f"is {self.f1:.3f}, against {self.baseline_f1:.3f} for the simple rule “{analysis.baseline_phrase}”."
        )
        if self.f1 <= self.baseline_f1:
            text += " It does not beat that rule: give it more programs or more epochs."
        basis = (
            f"Tested on {count(len(_entries(self.programs)), 'function')} of {listing(self.programs)}, with the "
            f"weights of epoch {self.epoch}."
        )
        if self.model.setup.max_steps is not None:
            basis += f" Only roots whose labels travel at most {count(self.model.setup.max_steps, 'step')} are asked."
        yield Section(text=text, notes=[basis])
        labels = ["LSTM", "simple rule"]
        test = ChartSpec("On the test programs", "bars", labels, [self.f1, self.baseline_f1], F1, highlight=["LSTM"])
        epochs = ChartSpec("On the validation programs", "curve", self.log["epoch"], self.log["f1"], "epoch", F1)
        yield Section("Scores", charts=[epochs, test])

    def to_dict(self) -> dict[str, Any]:
        scores = {name: getattr(self, name) for name in ("precision", "recall", "f1", "baseline_f1")}
        tested = {"programs": len(self.programs), "program_names": list(self.programs), "epoch": self.epoch}
        return {"analysis": self.model.analysis.name, **scores, **tested}


def evaluate(corpus: Corpus, folder: Path) -> Tested:
    """Test the run's best checkpoint on the corpus, less the programs and functions that it has seen."""
    require("Testing", "torch")
    model = Model(_read_setup(folder))
    arrays = _load(model, folder / BEST)
    setup, seen = model.setup, set(arrays["seen"].tolist())
    usable = _usable(corpus, model.analysis, setup.max_steps)
    known = {*setup.training, *setup.validation}
    # A seen program is known by its name, if it has changed a little since, or else by most of its functions.
    names = []
    for name, entries in usable.items():
        share_seen = np.mean([entry.digest in seen for entry in entries])
        if name in setup.test or share_seen <= (0 if name in known else 0.5):
            names.append(name)
    programs = _unseen(usable, names, seen)
    if not programs:
        raise PerfkitError(
            f"This code has no example of {setup.analysis} that is new to the run in {folder}.",
            "Give the folder that it was trained on, whose test programs were set aside, or LLVM IR of other programs.",
        )
    precision, recall, f1, baseline_f1 = model.scores(corpus, _entries(programs))
    log = _log_frame(arrays["log"].tolist())
    return Tested(model, log, len(log), programs, precision, recall, f1, baseline_f1, tuple(_notes(corpus)))


def train_and_test(runner: Runner, corpus: Corpus, analysis: str) -> Tested:
    """A whole run, in a folder that is not kept. The runner's progress has each finished epoch's validation F1."""
    with tempfile.TemporaryDirectory() as folder:
        training = Training(corpus, Path(folder), analysis)
        epochs = [Call(None, 1.0, training.epoch) for _ in range(EPOCHS)]
        runner.on_this_thread().map(epochs, lambda place, line: {str(place + 1): line["f1"]})
        return replace(evaluate(corpus, Path(folder)), log=_log_frame(training.log))
