"""The leave-one-app-out score of some settings on a table's runs."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from statistics import fmean

import numpy as np
import pandas as pd

from perfkit.arrays import Floats
from perfkit.engine.blend import Blend, BlendResult, FoldResult, MemberLearner, weights_in
from perfkit.engine.compute import Runner
from perfkit.engine.cross_validation import (
    CrossValidated,
    Experiment,
    cross_validate,
    cross_validate_all,
    held_out_baselines,
)
from perfkit.engine.task import Baseline, HeldOut, PercentError, Task, application_folds, why_no_score
from perfkit.engine.verdict import Subject, Verdict, judge, resting_on
from perfkit.models.kinds.constants import ConfigurationMedian, Mean, Median
from perfkit.models.member import Member
from perfkit.models.members import members_of
from perfkit.models.settings import ModelSettings
from perfkit.models.weighing import blended
from perfkit.runs import Runs
from perfkit.runs.build import remembered
from perfkit.runs.notes import unconfirmed, without_columns
from perfkit.wording import listing, percent

MEDIAN = Baseline("training median", "a constant guess", MemberLearner(Median(), only_held_out=True))
MEAN = Baseline("training mean", "the training mean", MemberLearner(Mean(), only_held_out=True))
BY_CONFIGURATION = Baseline(
    "per-configuration median",
    "other applications' median at the same configuration",
    MemberLearner(ConfigurationMedian(), only_held_out=True),
    decides=False,
)


@remembered
def score_task(runs: Runs) -> Task:
    """One row for each run, with the log10 of its target."""
    return Task(
        x=runs.x,
        y=runs.y,
        is_config=runs.is_config,
        apps=runs.app_codes,
        app_names=runs.app_names,
        groups=runs.group_codes,
        loss=PercentError(runs.target.sign),
        baselines=(MEDIAN, MEAN, BY_CONFIGURATION),
    )


@dataclass(frozen=True)
class Baselines:
    """Predictions that use no counters, each from the fold's training applications alone."""

    median: HeldOut
    mean: HeldOut
    configuration: HeldOut | None  # None where applications share no configurations

    @property
    def by_name(self) -> dict[str, HeldOut]:
        named = {MEDIAN.name: self.median, MEAN.name: self.mean}
        if self.configuration:
            named[BY_CONFIGURATION.name] = self.configuration
        return named


@remembered
def baselines(runs: Runs) -> Baselines:
    """The baselines' predictions, with each group held out in turn."""
    median, mean, configured = held_out_baselines(score_task(runs), application_folds(runs)).values()
    if np.allclose(configured.predicted, median.predicted, equal_nan=True):
        return Baselines(median, mean, None)
    return Baselines(median, mean, configured)


@dataclass(frozen=True, eq=False)
class Score(CrossValidated[BlendResult]):
    """A blend's held-out predictions, with the runs and the settings behind them."""

    runs: Runs
    settings: ModelSettings
    checked: Verdict | None = None  # set where `score_runs` has had its second look already

    @cached_property
    def verdict(self) -> Verdict:
        """A win that may rest on unconfirmed columns costs one more score, unless `score_runs` has paid for it."""
        return self.checked or _second_look(Runner(), self)

    @cached_property
    def training_pct(self) -> Floats:
        """Each fold's error on its own training applications."""
        return np.array([self._training_pct(members) for members in self.results])

    @property
    def net_training_pct(self) -> float:
        """The mean training error of the first member alone, which is the net where there is one."""
        return float(np.mean([self._training_pct(members[:1]) for members in self.results]))

    def _training_pct(self, members: Sequence[FoldResult]) -> float:
        predicted = blended([result.training for result in members], weights_in(members))
        return float(self.task.app_errors(predicted, members[0].training_rows).mean())

    def by_seed(self) -> list[HeldOut]:
        """The predictions had the net been trained from one random seed alone, for each seed."""
        seeds = max(len(result.by_seed) for result in self.results[0])
        predicted = np.full((seeds, len(self.predicted)), np.nan)
        for fold, members in zip(self.folds, self.results, strict=True):
            each = [np.broadcast_to(result.by_seed, (seeds, len(fold.test))) for result in members]
            predicted[:, fold.test] = blended(each, weights_in(members))
        return [HeldOut(self.task, row, self.scored) for row in predicted]

    def predictions(self) -> pd.DataFrame:
        """One row for each run, in the user's units."""
        runs, origin = self.runs, self.runs.table.origin.iloc[self.runs.rows]
        off = self.task.percent_off(self.predicted)
        frame = pd.DataFrame({"app": runs.apps, "file": origin["file"].to_numpy(), "line": origin["line"].to_numpy()})
        results = {"measured": runs.measured, "predicted": runs.measured * (1 + off / 100), "error_pct": off}
        for name in runs.config_columns():
            heading = f"{name} (configuration)" if name in frame or name in results else name
            frame[heading] = runs.table.frame[name].to_numpy()[runs.rows]
        frame = frame.assign(**results)
        if runs.simulated:
            frame["data_origin"] = "simulated"
        return frame


def score_runs(runner: Runner, runs: Runs, settings: ModelSettings) -> Score:
    """The score with each group held out in turn. All the work that its verdict needs is done on the runner."""
    if not unconfirmed(runs):
        return _score_once(runner, runs, settings)
    score = _score_once(runner.stage(0, 2), runs, settings)
    second = runner.stage(1, 2, errors=dict(zip(score.app_names, score.per_app.tolist(), strict=True)))
    return replace(score, checked=_second_look(second, score))


def _second_look(runner: Runner, score: Score) -> Verdict:
    """The score's verdict. A win stands only if it holds without the unconfirmed columns too."""
    runs, verdict = score.runs, judge_runs(score.runs, score)
    if verdict.code != "better":
        return verdict
    names = [column.name for column in unconfirmed(runs)]
    if names:
        confirmed = without_columns(runs, names)
        if why_no_score(confirmed):
            return resting_on(verdict, names, None)
        without = _score_once(runner, confirmed, score.settings)
        if judge_runs(confirmed, without).code != "better":
            return resting_on(verdict, names, without.error_pct)
    return verdict


def _score_once(runner: Runner, runs: Runs, settings: ModelSettings) -> Score:
    blend = Blend(effective_members(runs, settings))
    return _score(cross_validate(score_task(runs), blend, runner, application_folds(runs)), runs, settings)


def score_all(runner: Runner, runs: Runs, candidates: Sequence[ModelSettings]) -> list[Score]:
    task, folds = score_task(runs), application_folds(runs)
    found = cross_validate_all(
        runner, [Experiment(task, Blend(effective_members(runs, one)), folds) for one in candidates]
    )
    return [_score(held_out, runs, one) for held_out, one in zip(found, candidates, strict=True)]


def is_quick(runner: Runner, runs: Runs, settings: ModelSettings) -> bool:
    """Whether a score is cached, or will take about a second at most."""
    return runner.is_quick(_experiment(runs, settings).fits())


def seconds_to_score(runner: Runner, runs: Runs, settings: ModelSettings) -> float:
    """The estimate for the folds that are not cached."""
    return runner.seconds_left(_experiment(runs, settings).fits())


def _experiment(runs: Runs, settings: ModelSettings) -> Experiment[BlendResult]:
    return Experiment(score_task(runs), Blend(effective_members(runs, settings)), application_folds(runs))


def _score(found: CrossValidated[BlendResult], runs: Runs, settings: ModelSettings) -> Score:
    return Score(found.task, found.predicted, found.scored, found.folds, found.results, runs, settings)


def effective_members(runs: Runs, settings: ModelSettings, *, weighed: bool = True) -> list[Member]:
    """Two settings with the same members give the same predictions on these runs."""
    names = tuple(feature.name for feature in runs.features)
    return members_of(settings, has_gaps=runs.has_gaps, names=names, sign=runs.target.sign, weighed=weighed)


def judge_runs(runs: Runs, model: HeldOut) -> Verdict:
    """The verdict on any held-out predictions for these runs, against the baselines on the same rows."""
    rivals = baselines(runs).by_name
    subject = Subject(
        quantity=runs.target.quantity,
        has_counters=not runs.is_config.all(),
        units=runs.evidence,
        why_invalid=why_invalid(runs) if runs.invalid else None,
        why_flattered=runs.settings.why_not_held_out or runs.twins.caveat,
    )
    return judge(model, rivals, subject)


def why_invalid(runs: Runs) -> str:
    reasons = []
    if runs.impossible_kept:
        rows = len({fault.row for fault in runs.impossible})
        reasons.append(f"{rows:,} of {len(runs.y):,} runs hold values that no machine can produce")
    if leaks := [giveaway.column for giveaway in runs.giveaways if giveaway.reaches_model]:
        reasons.append(f"the model is given {listing(leaks)}, which reveals the answer")
    return f"Do not believe any score on this table: {', and '.join(reasons)}."


@dataclass(frozen=True)
class Provisional:
    """A score's error on the folds that have finished so far. It is never tested, and gives no verdict."""

    error_pct: float
    constant_pct: float  # on the same applications
    finished: int
    applications: int

    @property
    def extent(self) -> str:
        if self.finished < self.applications:
            return f"on {self.finished:,} of {self.applications:,} applications so far"
        return f"on all {self.applications:,} applications"

    @property
    def sentence(self) -> str:
        rest = "waits for the rest" if self.finished < self.applications else "is being checked"
        return (
            f"The model is {percent(self.error_pct)} off {self.extent}, and a constant guess is "
            f"{percent(self.constant_pct)} off on the same. The verdict {rest}."
        )


def provisional(runs: Runs, errors: Mapping[str, float]) -> Provisional:
    """From a score's `Progress.errors`, which must not be empty."""
    constant = baselines(runs).median
    of_constant = dict(zip(constant.app_names, constant.per_app, strict=True))
    return Provisional(fmean(errors.values()), fmean(of_constant[app] for app in errors), len(errors), len(of_constant))
