"""The leave-one-app-out score of some settings on a table's runs."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from statistics import fmean

import numpy as np
import pandas as pd

from perfkit.engine.compute import Runner
from perfkit.engine.cross_validation import Evaluation, Experiment, evaluate, evaluate_all
from perfkit.engine.task import Fold, HeldOutPredictions, Samples, application_folds, why_no_score
from perfkit.engine.verdict import Baseline, Subject, Verdict, judge, resting_on
from perfkit.models.kinds.constants import ConfigurationMedian, Mean, Median
from perfkit.models.member import Member
from perfkit.models.members import members_of
from perfkit.models.settings import ModelSettings
from perfkit.runs import Runs
from perfkit.runs.build import remembered
from perfkit.runs.copies import copies, evidence_of_app
from perfkit.runs.notes import unconfirmed, without_columns
from perfkit.wording import listing, percent

# Runs as scoring sees them: one sample for each run.


@remembered
def samples_of(runs: Runs) -> Samples:
    return Samples(
        x=runs.x,
        y=runs.y,
        is_config=runs.is_config,
        apps=runs.app_codes,
        app_names=runs.app_names,
        groups=runs.group_codes,
        sign=runs.target.sign,
    )


# What a model has to beat: models that use no counters, on the same folds.


@dataclass(frozen=True)
class Baselines:
    """Predictions that use no counters, each from the fold's training applications alone."""

    median: HeldOutPredictions
    mean: HeldOutPredictions
    configuration: HeldOutPredictions | None  # None where applications share no configurations


def evaluate_baselines(runner: Runner, samples: Samples, folds: Sequence[Fold]) -> Baselines:
    config = samples.is_config
    without_counters = replace(samples, x=samples.x[:, config], is_config=config[config])
    models: list[Member] = [Median(), Mean(), ConfigurationMedian()]
    found = evaluate_all(runner, [Experiment(without_counters, [model], folds) for model in models])
    median, mean, configured = (HeldOutPredictions(samples, one.predicted, one.scored) for one in found)
    differs = not np.allclose(configured.predicted, median.predicted, equal_nan=True)
    return Baselines(median, mean, configured if differs else None)


@remembered
def baselines(runs: Runs) -> Baselines:
    """With each application held out in turn. They are quick enough to work out on the spot."""
    return evaluate_baselines(Runner(), samples_of(runs), application_folds(runs))


@dataclass(frozen=True, eq=False)
class Score(Evaluation):
    """An evaluation that knows the runs and the settings behind it."""

    runs: Runs
    settings: ModelSettings
    second_look: Verdict | None = None  # set where a better verdict did not stand up to `_second_look`

    @cached_property
    def verdict(self) -> Verdict:
        return self.second_look or judge_runs(self.runs, self)

    def predictions(self) -> pd.DataFrame:
        """One row for each run, in the user's units."""
        runs, origin = self.runs, self.runs.table.origin.iloc[self.runs.rows]
        off = self.samples.percent_off(self.predicted)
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
    if not unconfirmed(runs) and not copies(runs):
        return _score_once(runner, runs, settings)
    score = _score_once(runner.stage(0, 2), runs, settings)
    if score.verdict.code != "better":
        return score
    second = runner.stage(1, 2, errors=dict(zip(score.app_names, score.per_app.tolist(), strict=True)))
    return replace(score, second_look=_second_look(second, score))


def _second_look(runner: Runner, score: Score) -> Verdict | None:
    """Score again without what may have flattered a better verdict. None if it holds."""
    runs, verdict = score.runs, score.verdict
    if copies(runs):
        evidence = evidence_of_app(runs)[runs.app_codes]
        runs = replace(runs, groups=evidence.astype(str).astype(object))
        apart = _score_once(runner, runs, score.settings)
        if apart.verdict.code != "better":
            caveat = (
                f"But copies helped predict each other ({_copies_named(score.runs)}): held out together, the error is "
                f"{percent(apart.error_pct)}, and the model is not shown to be better."
            )
            return replace(verdict, code="cannot_tell", caveats=(caveat,))
    if names := [column.name for column in unconfirmed(runs)]:
        confirmed = without_columns(runs, names)
        if why_no_score(confirmed):
            return resting_on(verdict, names, None)
        without = _score_once(runner, confirmed, score.settings)
        if without.verdict.code != "better":
            return resting_on(verdict, names, without.error_pct)
    return None


def _score_once(runner: Runner, runs: Runs, settings: ModelSettings) -> Score:
    folds = application_folds(runs)
    return _score(evaluate(runner, samples_of(runs), effective_members(runs, settings), folds), runs, settings)


def score_all(runner: Runner, runs: Runs, candidates: Sequence[ModelSettings]) -> list[Score]:
    folds = application_folds(runs)
    experiments = [Experiment(samples_of(runs), effective_members(runs, one), folds) for one in candidates]
    found = evaluate_all(runner, experiments)
    return [_score(evaluation, runs, one) for evaluation, one in zip(found, candidates, strict=True)]


def is_quick(runner: Runner, runs: Runs, settings: ModelSettings) -> bool:
    """Whether a score is cached, or will take about a second at most."""
    return runner.is_quick(_experiment(runs, settings).tasks())


def seconds_to_score(runner: Runner, runs: Runs, settings: ModelSettings) -> float:
    """The estimate for the folds that are not cached."""
    return runner.seconds_left(_experiment(runs, settings).tasks())


def _experiment(runs: Runs, settings: ModelSettings) -> Experiment:
    return Experiment(samples_of(runs), effective_members(runs, settings), application_folds(runs))


def _score(found: Evaluation, runs: Runs, settings: ModelSettings) -> Score:
    return Score(found.samples, found.predicted, found.scored, found.folds, found.results, runs, settings)


def effective_members(runs: Runs, settings: ModelSettings) -> list[Member]:
    """Two settings with the same members give the same predictions on these runs."""
    names = tuple(feature.name for feature in runs.features)
    return members_of(settings, has_gaps=runs.has_gaps, names=names, sign=runs.target.sign)


def judge_runs(runs: Runs, model: HeldOutPredictions) -> Verdict:
    """The verdict on any held-out predictions for these runs, against the baselines on the same rows."""
    known = baselines(runs)
    constants = [
        Baseline("training median", "a constant guess", known.median),
        Baseline("training mean", "the training mean", known.mean),
    ]
    configuration = None
    if known.configuration:
        phrase = "other applications' median at the same configuration"
        configuration = Baseline("per-configuration median", phrase, known.configuration)
    subject = Subject(
        quantity=runs.target.quantity,
        has_counters=not runs.is_config.all(),
        units=runs.evidence,
        why_invalid=why_invalid(runs) if runs.invalid else None,
    )
    if not copies(runs):
        return judge(model, constants, configuration, subject)
    samples = replace(model.samples, groups=evidence_of_app(runs)[runs.app_codes])
    counted_once = HeldOutPredictions(samples, model.predicted, model.scored)
    verdict = judge(counted_once, constants, configuration, replace(subject, units="independent applications"))
    return replace(verdict, caveats=(*verdict.caveats, f"Copies count once: {_copies_named(runs)}."))


def _copies_named(runs: Runs) -> str:
    return listing((" = ".join(names) for names in copies(runs)), 3)


def why_invalid(runs: Runs) -> str:
    reasons = []
    if runs.impossible_kept:
        rows = len({fault.row for fault in runs.impossible})
        reasons.append(f"{rows:,} of {len(runs.y):,} runs hold values that no machine can produce")
    if leaks := [giveaway.column for giveaway in runs.giveaways if giveaway.reaches_model]:
        reasons.append(f"the model is given {listing(leaks)}, which gives the target away")
    return f"Do not believe any score on this table: {', and '.join(reasons)}."


# A score's error on the folds that have finished so far. It is never tested, and gives no verdict.


@dataclass(frozen=True)
class Provisional:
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
