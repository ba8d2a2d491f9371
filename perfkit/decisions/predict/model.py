"""Fit a model on every application, keep it, and use it."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd

from perfkit.arrays import Floats
from perfkit.decisions.predict import modelfile
from perfkit.decisions.predict.archive import read_file
from perfkit.decisions.predict.card import Card, describe
from perfkit.decisions.predict.new_runs import new_runs, read_like, refuse_unmeasured
from perfkit.decisions.predict.predictions import HEADINGS, Predictions
from perfkit.decisions.predict.run_folder import RunFolder
from perfkit.engine.compute import Call, Runner, Tick
from perfkit.engine.intervals import USUAL_COVERAGE, WILDEST, require_coverage
from perfkit.engine.score import effective_members, score_runs, score_task
from perfkit.engine.task import Task, application_folds
from perfkit.errors import PerfkitError
from perfkit.files import write_atomically
from perfkit.loading import notes_of, warn_of_lost_rows
from perfkit.models.kinds.net import Trainer
from perfkit.models.member import Member, SetSize
from perfkit.models.members import fit_member
from perfkit.models.net import train
from perfkit.models.scaling import ScaledFit, cannot_be_saved
from perfkit.models.training_set import TrainingSet
from perfkit.models.weighing import blended, inner_cv_errors, seconds_with_inner_cv, weights_of
from perfkit.results import ChartSpec, Result, Section, with_headings
from perfkit.runs import Runs, build_runs
from perfkit.runs.examples import Profile, simulate
from perfkit.settings import Settings
from perfkit.suffixes import MODEL, check_suffix
from perfkit.tables.csv import csv_bytes
from perfkit.tables.files.sources import Data, Location, sources_of
from perfkit.tables.table import Source, Table

BLOCK = 1000  # runs predicted at a time, which bounds memory
FinalFit = tuple[ScaledFit, Floats | None]  # a member, and what decides its weight


@dataclass(frozen=True, eq=False, repr=False)
class Model(Result):
    """A model fitted on every application, with the held-out errors that say how far to trust it."""

    card: Card
    members: tuple[ScaledFit, ...]
    # What was repaired, guessed or left out of the training data. The model file does not keep these.
    notes: list[str] = field(default_factory=list)

    def sections(self) -> Iterator[Section]:
        card = self.card
        notes = [card.support]
        if card.verdict_warning:
            notes.append(card.verdict_warning)
        yield Section(text=card.summary, notes=notes, simulated=card.simulated)
        title = "Each training application, when held out"
        table = with_headings(pd.DataFrame(card.held_out), HEADINGS)
        yield Section(title, charts=[ChartSpec(title, "held_out_errors", card)], table=table, terminal_rows=0)

    def predict(self, data: Data | Table, coverage: int = USUAL_COVERAGE, *, calibrate: bool = False) -> Predictions:
        """Predict new runs.

        Args:
            data: A data frame, or files of any kind that perfkit reads.
            coverage: The share of runs that the intervals should hold, in percent.
            calibrate: Shift each application's predictions by how far off they are on its measured runs in `data`.

        Example:
            >>> model = perfkit.fit("runs.csv", model="ridge", exclude_apps=["ocean"])
            >>> model.predict("runs.csv", calibrate=True).frame["calibrated_on"].max() > 0
            np.True_
        """
        require_coverage(coverage)
        if isinstance(data, Table):  # from a command or a page, which shows its repairs
            table = data
        else:
            table = read_like(self.card, sources_of(data))
            warn_of_lost_rows(table, None, stacklevel=2)
        with np.errstate(all="ignore"):  # absurd values overflow, and are refused below
            new = new_runs(self.card, table)
            logs = self.predict_log(new.x).clip(-WILDEST, WILDEST)
            predicted = new.scale * 10 ** (self.card.target.sign * logs)
        refuse_unmeasured(self.card, new)
        new.refused[(new.refused == "") & ~np.isfinite(predicted)] = "values too large to work with"
        if not (new.refused == "").any():
            why = f"{table.place(0)}: {new.refused[0]}" if len(predicted) else "it has no rows"
            raise PerfkitError(f"No run in {table.name} can be predicted ({why}).", "Check the values of those runs.")
        result = Predictions(self.card, new, np.where(new.refused == "", predicted, np.nan), int(coverage))
        if calibrate:
            return result.calibrated()
        return result

    def predict_log(self, x: Floats) -> Floats:
        """The log target, from features of shape (runs, features)."""
        return predict_final(self.members, x)

    def save(self, path: Location) -> None:
        """Write the model file. The same data and settings give the same bytes."""
        check_suffix(Path(path), MODEL)
        write_atomically(Path(path), self.to_bytes())

    @classmethod
    def load(cls, path: Location) -> Self:
        """Open a model file of this or any earlier release. Nothing in it is run or unpickled."""
        return cls.from_bytes(read_file(Path(path)), str(path))

    def to_bytes(self) -> bytes:
        return modelfile.encode(self.card, self.members)

    @classmethod
    def from_bytes(cls, content: bytes, name: str = "The file") -> Self:
        return cls(*modelfile.decode(content, name))


def fit_runs(
    runs: Runs,
    settings: Settings,
    runner: Runner,
    resume: Path | None = None,
    say: Callable[[str], None] = lambda text: None,
) -> Model:
    """The model of every application, with its held-out errors. `say` is told what becomes of the run folder."""
    if settings.model.is_own:
        raise PerfkitError(
            f"A model file holds numbers and never code, so {settings.model.title} cannot be saved as one.",
            "Fit it in your own script, or choose one of perfkit's model families.",
            option="model",
        )
    if runs.twins.split:
        say("A model's intervals are for new applications, so its twins are held out together after all.")
        settings = replace(settings, data=replace(settings.data, twins="together"))
        runs = build_runs(runs.table, replace(runs.settings, twins="together"))
    application_folds(runs)  # too few applications are refused before a folder is made
    folder = RunFolder(resume, runs, settings, say) if resume else None
    scoring, fitting = runner.stages(2)
    card = describe(score_runs(scoring.caching_in(folder or runner.cache), runs, settings.model), settings)
    if folder:
        fitting = fitting.on_this_thread()  # a worker could outlive a kill, and go on writing
    fitted = fit_final(fitting, score_task(runs), effective_members(runs, settings.model), folder)
    if settings.data.functions:  # it predicts, but it has no file
        return Model(card, tuple(fitted), list(notes_of(runs)))
    # Through the file's form, so that a model predicts the very same before and after it is saved.
    return replace(Model.from_bytes(modelfile.encode(card, fitted)), notes=list(notes_of(runs)))


def fit_final(
    runner: Runner, task: Task, members: Sequence[Member], folder: RunFolder | None = None
) -> tuple[ScaledFit, ...]:
    """The weighted members, fitted on every row. A model file and PerfkitRegressor both get theirs here."""
    fits, inner_errors = zip(*runner.map([_final_fit(task, member, folder) for member in members]), strict=True)
    weights = weights_of(inner_errors)
    if weights is None:
        return fits
    return tuple(replace(fit, weight=float(weight)) for fit, weight in zip(fits, weights, strict=True))


def predict_final(members: Sequence[ScaledFit], x: Floats) -> Floats:
    """What the members of `fit_final` predict together."""
    logs = np.empty(len(x))
    for start in range(0, len(x), BLOCK):
        block = slice(start, start + BLOCK)
        logs[block] = blended([member.predict(x[block]) for member in members], [member.weight for member in members])
    return logs


def _final_fit(task: Task, member: Member, folder: RunFolder | None) -> Call[FinalFit]:
    seconds = seconds_with_inner_cv(member, SetSize(*task.x.shape))
    if folder:  # it has a log and checkpoints to write, so no cached fit will do
        return Call(None, seconds, _fit_one, (member, task.training(), folder.train))
    return Call(("final fit", task.key, member.key), seconds, _fit_one, (member, task.training(), train))


def _fit_one(member: Member, training: TrainingSet, trainer: Trainer, tick: Tick) -> FinalFit:
    (fitted,) = fit_member(member, [training], tick, trainer)
    if not isinstance(fitted, ScaledFit):
        raise cannot_be_saved()
    return fitted.to_plain(), inner_cv_errors(member, [training], tick)[0]


NEW_APPLICATIONS = (
    Profile("weather", 0.60, 0.41, 1.1e-2, 8e-4, 0.07, 0.009),
    Profile("plasma", 1.50, 0.35, 3.0e-3, 2e-4, 0.05, 0.008, ("PAPI_TLB_DM",)),
)


def simulated_new_runs() -> Source:
    """Two applications that the example lacks, with their runtimes, so that the predictions can be checked."""
    return Source("simulated-new-runs.csv", csv_bytes(simulate(NEW_APPLICATIONS, seed=1)))
