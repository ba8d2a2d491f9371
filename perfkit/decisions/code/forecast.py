"""How a kernel's time and power follow the settings, from its code alone: the held-out score, ratios and a pick."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from perfkit.arrays import Floats, Ints, Mask
from perfkit.decisions.code import INSTALL, is_installed
from perfkit.decisions.code.corpus import Corpus
from perfkit.decisions.code.learners import LOSS, CodeFit, CodeLearner, Programs, SequenceLstm, ShareTrees, error_of
from perfkit.decisions.forecasting.curves import LABELS, Curves, cost_ratios, median_of_known, with_derived
from perfkit.decisions.forecasting.reading import read_curves
from perfkit.decisions.forecasting.report import settings_in
from perfkit.decisions.forecasting.task import MEAN_CURVE, TYPICAL_CURVE
from perfkit.decisions.picks import RISK, PickScore, best_fixed, pick
from perfkit.engine.compute import Runner
from perfkit.engine.cross_validation import Experiment, cross_validate_all, fit_for_new, held_out_baselines
from perfkit.engine.task import FEWEST_APPS, Fold, HeldOut, Task, blocks, holding_out
from perfkit.engine.verdict import Subject, Verdict, judge
from perfkit.errors import PerfkitError
from perfkit.results import ERROR_AXIS, ChartSpec, Result, Section
from perfkit.runs.costs import Objective
from perfkit.settings import Settings
from perfkit.tables.table import Table
from perfkit.wording import count, listing, percent

LEARNERS = {"shares": "instruction shares", "lstm": "LSTM"}
MOST_FOLDS = 30  # with more groups, blocks of whole groups are held out
MOST_PROGRAMS = 2000

Ratios = dict[str, Floats]  # by quantity: logs of ratios to the origin, shape (rows, configurations)


@dataclass(frozen=True, eq=False)
class Question:
    """The applications that have both code and a run at the origin, as one task of the engine."""

    curves: Curves
    origin: int
    programs: Programs
    cases: Ints  # of the curves; one for each row of the task
    task: Task
    twins: tuple[tuple[str, ...], ...]  # programs with much the same mix

    @cached_property
    def quantities(self) -> list[str]:
        return list(self.curves.ratios(self.origin))

    @cached_property
    def learners(self) -> dict[str, CodeLearner]:
        learners: dict[str, CodeLearner] = {"shares": ShareTrees(len(self.quantities))}
        if is_installed("torch"):
            learners["lstm"] = SequenceLstm(len(self.quantities), self.programs)
        return learners

    @property
    def folds(self) -> list[Fold]:
        if self.task.groups.max() < MOST_FOLDS:
            return self.task.folds
        block = blocks(self.task.groups, MOST_FOLDS)
        return [holding_out(f"group {number + 1}", block == number) for number in range(MOST_FOLDS)]

    def by_quantity(self, outputs: Floats) -> Ratios:
        return dict(zip(self.quantities, np.split(outputs, len(self.quantities), axis=1), strict=True))

    def in_full(self, ratios: Ratios) -> Ratios:
        """With the origin, which the task leaves out, and with energy and core-hours."""
        placed = {name: np.insert(values, self.origin, 0.0, axis=1) for name, values in ratios.items()}
        return with_derived(placed, self.curves.core_ratios(self.origin))


def ask(curves: Curves, corpus: Corpus, origin: int) -> Question:
    """Join the code to the applications by name. Raises PerfkitError if too few have both."""
    curves.require_origin(origin)
    if len(corpus.programs) > MOST_PROGRAMS:
        raise PerfkitError(
            f"The code has {len(corpus.programs):,} programs, and a forecast's limit is {MOST_PROGRAMS:,}.",
            "Put each application's files in one folder.",
        )
    programs = Programs.of(corpus)
    ratios = [np.delete(values, origin, axis=1) for values in curves.ratios(origin).values()]
    numbers = pd.Index(programs.names).get_indexer(pd.Index(curves.apps))
    cases = np.flatnonzero((numbers >= 0) & np.all([np.isfinite(one).any(axis=1) for one in ratios], axis=0))
    apps, used = pd.factorize(numbers[cases])
    names = [programs.names[number] for number in used]
    groups, alike = curves.groups[cases], programs.twins(used)
    twins = [np.flatnonzero(alike == label) for label in np.flatnonzero(np.bincount(alike) > 1)]
    if curves.settings.data.twins == "together":
        for members in twins:
            joined = groups[np.isin(apps, members)]
            groups[np.isin(groups, joined)] = joined[0]
    groups = pd.factorize(groups)[0]
    if len(set(groups)) < FEWEST_APPS:
        raise PerfkitError(
            f"A forecast from code needs {FEWEST_APPS} applications with both runs and code, and with twins counted "
            f"once there are {len(set(groups))}. {curves.name} has {listing(dict.fromkeys(curves.apps), 3)}; the code "
            f"has {listing(programs.names, 3)}.",
            "Name each program's folder or file after its application, or add other applications.",
        )
    x = programs.features[numbers[cases]]
    y = np.hstack(ratios)[cases]
    task = Task(x, y, np.zeros(x.shape[1], bool), apps, names, groups, LOSS, (TYPICAL_CURVE, MEAN_CURVE))
    return Question(curves, origin, programs, cases, task, tuple(tuple(names[one] for one in set_) for set_ in twins))


@dataclass(frozen=True, eq=False)
class Chosen:
    """Each quantity's forecast by the learner that did best among the training applications."""

    learners: dict[str, str]  # by quantity
    ratios: Ratios
    margin: Floats  # (configurations,): what all but the RISK of training applications' log times stayed within


def choose(question: Question, training: Ints, fits: Mapping[str, CodeFit]) -> Chosen:
    groups, truth = question.task.groups[training], question.by_quantity(question.task.y[training])
    inner = {name: question.by_quantity(fit.inner) for name, fit in fits.items()}
    learners, ratios, misses = {}, {}, {}
    for quantity, measured in truth.items():
        errors = {name: error_of(inner[name][quantity], measured, groups) for name in fits}
        best = learners[quantity] = min(errors, key=errors.__getitem__)
        ratios[quantity] = question.by_quantity(fits[best].tempered)[quantity]
        misses[quantity] = measured - inner[best][quantity]
    margin = np.zeros(len(question.curves.grid))
    if "runtime" in misses:
        by_group = pd.DataFrame(misses["runtime"]).groupby(groups).mean()
        upper = by_group.quantile(1 - RISK, interpolation="higher").clip(lower=0).fillna(np.inf)
        margin = np.insert(upper.to_numpy(), question.origin, 0.0)
    return Chosen(learners, ratios, margin)


@dataclass(frozen=True, eq=False, repr=False)
class CodeForecast(Result):
    question: Question
    held_out: dict[str, Floats]  # the task's outputs by learner and by baseline, and under "forecast" those chosen
    margins: Floats  # (rows, configurations), from each row's fold
    folds: Sequence[Fold]
    final: Chosen  # on all the applications, for the new programs
    new: list[str]
    objective: Objective | None
    max_slowdown: float | None
    notes: tuple[str, ...]

    def score(self, quantity: str, method: str = "forecast") -> HeldOut:
        question = self.question
        task = replace(question.task, y=question.by_quantity(question.task.y)[quantity])
        predicted = question.by_quantity(self.held_out[method])[quantity]
        return HeldOut(task, predicted, np.isfinite(LOSS.per_row(predicted, task.y)))

    def errors(self, quantity: str) -> dict[str, float]:
        """The held-out error in per cent of the forecast, of each learner and of the typical curve."""
        methods = [name for name in self.held_out if name != MEAN_CURVE.name]
        return {name: self.score(quantity, name).error_pct for name in methods}

    def verdict(self, quantity: str) -> Verdict:
        rivals = {one.name: self.score(quantity, one.name) for one in self.question.task.baselines}
        subject = Subject(LABELS[quantity], False, against="the typical curve", given="only its code")
        twins = replace(self.question.curves.twins, sets=self.question.twins + self.question.curves.twins.sets)
        if twins.sets and self.question.curves.settings.data.twins == "apart":
            subject = replace(subject, why_flattered=replace(twins, split=True).caveat)
        return judge(self.score(quantity), rivals, subject)

    def _cost_and_time(self, ratios: Ratios) -> tuple[Floats, Floats]:
        """The picker's arrays. A table with no time has no limit, so ones stand in."""
        assert self.objective is not None
        cost = np.exp(cost_ratios(self.objective, ratios))
        return cost, np.exp(ratios.get("runtime", np.zeros_like(cost)))

    def _pick(self, ratios: Ratios, margin: Floats, allowed: Mask | bool = True) -> Ints:
        origin = self.question.origin
        cost, time = self._cost_and_time(self.question.in_full(ratios))
        return pick(cost, time, origin, self.max_slowdown, margin, self.question.curves.choosable(origin) & allowed)

    @cached_property
    def picks(self) -> dict[str, float]:
        """What picks from code really saved on held-out applications. Empty if there is nothing to pick by."""
        if self.objective is None:
            return {}
        question, origin, groups = self.question, self.question.origin, self.question.task.groups
        cost, time = self._cost_and_time({name: logs[question.cases] for name, logs in question.curves.logs.items()})
        free = question.curves.choosable(origin)
        measured = np.isfinite(cost + time) & free
        picked = self._pick(question.by_quantity(self.held_out["forecast"]), self.margins, measured)
        fixed = np.full(len(cost), origin)
        for fold in self.folds:
            seen = fold.train
            fixed[fold.test] = best_fixed(cost[seen], time[seen], origin, self.max_slowdown, RISK, free, groups[seen])
        default = np.full(len(cost), origin)
        fixed = np.where(measured[np.arange(len(cost)), fixed], fixed, default)
        score = PickScore(cost, time, default, picked, fixed, self.max_slowdown, free, groups)
        ours, one_for_all = score.outcome(picked), score.outcome(fixed)
        return {
            "saving_pct": ours.saving_pct,
            "over_limit_pct": ours.over_limit_pct,
            "fixed_saving_pct": one_for_all.saving_pct,
            "oracle_saving_pct": score.outcome(score.oracle).saving_pct,
        }

    @cached_property
    def frame(self) -> pd.DataFrame:
        """A row for each program, quantity and configuration, with ratios to the origin.

        A program that was run has the forecast of the fold that held it out, and what was measured.
        """
        question = self.question
        held_out = question.by_quantity(self.held_out["forecast"])
        ratios = {name: np.vstack([self.final.ratios[name], values]) for name, values in held_out.items()}
        margins = np.vstack([np.tile(self.final.margin, (len(self.new), 1)), self.margins])
        picked = np.full(len(margins), -1)
        if self.objective:
            picked = self._pick(ratios, margins)

        def after_new(known: Floats, of_new: Floats | float) -> Ratios:
            new = np.broadcast_to(of_new, (len(self.new), known.shape[1]))
            return question.in_full(question.by_quantity(np.vstack([new, known])))

        typical = after_new(self.held_out[TYPICAL_CURVE.name], median_of_known(question.task.y))
        measured = after_new(question.task.y, np.nan)
        names, grid = [*self.new, *(question.curves.cases[case] for case in question.cases)], question.curves.grid
        rows, places = np.divmod(np.arange(len(names) * len(grid)), len(grid))
        settings = grid.frame().iloc[places].reset_index(drop=True)
        parts = []
        for quantity, values in question.in_full(ratios).items():
            figures = {"predicted": values, "typical": typical[quantity], "measured": measured[quantity]}
            part = pd.DataFrame({name: np.exp(logs).ravel() for name, logs in figures.items()})
            part.loc[rows < len(self.new), "measured"] = np.nan
            labels = pd.DataFrame({"app": np.array(names, object)[rows], "quantity": quantity})
            taken = settings.rename(columns={name: f"{name} (setting)" for name in (*labels, *part, "pick")})
            parts.append(pd.concat([labels, taken, part.assign(pick=places == picked[rows])], axis=1))
        return pd.concat(parts, ignore_index=True)

    def pick_of(self, app: str) -> dict[str, Any]:
        """The program's picked configuration, and the forecast ratio of each quantity there."""
        rows = self.frame[self.frame["pick"] & (self.frame["app"] == app)]
        if rows.empty:
            return {"app": app}
        grid = self.question.curves.grid
        ratios = {f"{name}_ratio": ratio for name, ratio in zip(rows["quantity"], rows["predicted"], strict=True)}
        return {"app": app, "configuration": grid.settings(rows.index[0] % len(grid)), **ratios}

    def advice(self, app: str) -> str:
        picked, grid, origin = self.pick_of(app), self.question.curves.grid, self.question.origin
        if self.objective is None:
            return ""
        place = grid.find(picked["configuration"])
        if place == origin:
            within = "" if self.max_slowdown is None else f" safely within a {self.max_slowdown:g}% slowdown"
            why = f"Nothing is forecast to take less {self.objective.label}{within}."
            return f"{app}: stay at {grid.in_words(origin)}. {why}"
        changes = []
        for quantity, label in LABELS.items():
            ratio = picked.get(f"{quantity}_ratio")
            if ratio is not None:
                changes.append(f"{percent(100 * abs(ratio - 1))} {'more' if ratio > 1 else 'less'} {label}")
        return (
            f"{app}: run at {grid.in_words(place)}, for a forecast {listing(changes)} than at {grid.in_words(origin)}."
        )

    def _picks_sentence(self) -> str:
        if self.objective is None:
            return ""
        saved = {name: percent(value) for name, value in self.picks.items()}
        late = ""
        if self.max_slowdown is not None:
            late = f", and broke the {self.max_slowdown:g}% limit for {saved['over_limit_pct']} of them"
        return (
            f"On held-out applications, picks for least {self.objective.label} really saved {saved['saving_pct']}"
            f"{late}. One fixed configuration saved {saved['fixed_saving_pct']}, and hindsight "
            f"{saved['oracle_saving_pct']}."
        )

    def sections(self) -> Iterator[Section]:
        question = self.question
        verdicts = {quantity: self.verdict(quantity) for quantity in question.quantities}
        errors = {quantity: self.errors(quantity) for quantity in question.quantities}
        claims = [
            f"{percent(one['forecast'])} off in {LABELS[name]} (the typical curve: {percent(one['typical_curve'])})"
            for name, one in errors.items()
        ]
        text = f"From its code alone, a new application’s forecast is typically {listing(claims)}."
        unproven = [LABELS[name] for name, verdict in verdicts.items() if verdict.code != "better"]
        if unproven:
            text += f" For {listing(unproven)}, the code is not shown to help."
        basis = f"Ratios are to {question.curves.grid.in_words(question.origin)}."
        yield Section(text=text, notes=[basis], simulated=question.curves.simulated)
        names = {"forecast": "forecast", **LEARNERS, "typical_curve": "typical curve"}
        charts, rows = [], []
        for quantity, figures in errors.items():
            title, labels = f"Error in {LABELS[quantity]}", [names[name] for name in figures]
            values = [round(value, 2) for value in figures.values()]
            charts.append(ChartSpec(title, "bars", labels, values, ERROR_AXIS, highlight=["forecast"], suffix="%"))
            row = {f"{label} (%)": value for label, value in zip(labels, values, strict=True)}
            uses = LEARNERS[self.final.learners[quantity]]
            rows.append(
                {"quantity": LABELS[quantity], **row, "better learner": uses, "verdict": verdicts[quantity].title}
            )
        caveats = [f"{LABELS[name].capitalize()}: {' '.join(one.caveats)}" for name, one in verdicts.items()]
        caveats.append("The forecast is the better learner’s, moved towards the typical curve as far as that paid off.")
        yield Section("Held-out errors", self._picks_sentence(), charts=charts, table=pd.DataFrame(rows), notes=caveats)
        if self.new and self.objective:
            yield Section("Code with no runs", notes=[self.advice(app) for app in self.new[:MOST_FOLDS]])

    def to_dict(self) -> dict[str, Any]:
        question, quantities = self.question, {}
        for quantity in question.quantities:
            score, errors = self.score(quantity), self.errors(quantity)
            typical = self.score(quantity, TYPICAL_CURVE.name).only(score.scored)
            apps = zip(score.app_names, score.per_app.tolist(), typical.per_app.tolist(), strict=True)
            quantities[quantity] = {
                "error_pct": errors["forecast"],
                **{f"{name}_pct": errors.get(name) for name in (*LEARNERS, TYPICAL_CURVE.name)},
                "learner": self.final.learners[quantity],
                "verdict": self.verdict(quantity).code,
                "apps": [{"app": app, "error_pct": ours, "typical_curve_pct": theirs} for app, ours, theirs in apps],
            }
        return {
            "from": question.curves.grid.settings(question.origin),
            "quantities": quantities,
            "picks": self.picks or None,
            "new": [self.pick_of(app) for app in self.new],
            "forecasts": self.frame[self.frame["app"].isin(self.new)].to_dict("records"),
        }


def forecast_from_code(
    runner: Runner,
    curves: Curves,
    corpus: Corpus,
    origin: int,
    minimise: str | None = None,
    max_slowdown: float | None = None,
) -> CodeForecast:
    """Score both learners with each application and its twins held out, and forecast the programs with no runs."""
    objective = None
    if minimise or max_slowdown is not None or curves.objectives:
        objective = curves.goal(minimise or ("energy" if "energy" in curves.objectives else "time"), max_slowdown)
    question = ask(curves, corpus, origin)
    task, learners, folds = question.task, question.learners, question.folds
    scored = cross_validate_all(runner, [Experiment(task, learner, folds) for learner in learners.values()])
    forecast, margins = np.empty(task.y.shape), np.empty((len(task.y), len(curves.grid)))
    for place, fold in enumerate(folds):
        chosen = choose(question, fold.train, {n: one.results[place] for n, one in zip(learners, scored, strict=True)})
        forecast[fold.test], margins[fold.test] = np.hstack(list(chosen.ratios.values())), chosen.margin
    held_out = {"forecast": forecast} | {name: one.predicted for name, one in zip(learners, scored, strict=True)}
    held_out |= {name: one.predicted for name, one in held_out_baselines(task, folds).items()}

    names, has_runs = question.programs.names, set(curves.apps)
    is_new = np.array([name not in has_runs for name in names])
    fits = runner.map([fit_for_new(task, learner, question.programs.features) for learner in learners.values()])
    of_new = {name: replace(fit, tempered=fit.tempered[is_new]) for name, fit in zip(learners, fits, strict=True)}
    final = choose(question, np.arange(len(task.y)), of_new)
    new = [name for name in names if name not in has_runs]
    notes = (*curves.notes, *corpus.notes, *_notes(question, is_new))
    return CodeForecast(question, held_out, margins, folds, final, new, objective, max_slowdown, notes)


def forecast_code(
    runner: Runner,
    table: Table,
    settings: Settings,
    paths: Sequence[Path],
    origin: str | None = None,
    minimise: str | None = None,
    max_slowdown: float | None = None,
    hold: Sequence[str] = (),
) -> CodeForecast:
    """`forecast_from_code`, from a table and the paths of its code."""
    curves = read_curves(table, settings).holding(hold)
    start = curves.usual_origin if origin is None else curves.grid.find(settings_in(origin))
    return forecast_from_code(runner, curves, Corpus.of_paths(paths), start, minimise, max_slowdown)


def _notes(question: Question, is_new: Mask) -> Iterator[str]:
    curves, programs = question.curves, question.programs
    left_out = [app for app in dict.fromkeys(curves.apps) if app not in question.task.app_names]
    if left_out:
        yield (
            f"Left out {count(len(left_out), 'application')} with no code of that name, or no run at "
            f"{curves.grid.in_words(question.origin)}: {listing(left_out)}."
        )
    if question.twins and curves.settings.data.twins == "together":
        sets = replace(curves.twins, sets=question.twins).named
        yield f"Programs with much the same mix of instructions are held out together: {sets}."
    known = set().union(*(part for one in question.task.x[:, -1] for part in programs.stretches[int(one)]))
    strange = []
    for number in np.flatnonzero(is_new):
        tokens = [pair for part in programs.stretches[number] for pair in part.items()]
        if sum(times for token, times in tokens if token in known) <= sum(times for _, times in tokens) / 2:
            strange.append(programs.names[number])
    if strange:
        yield f"Distrust the forecast for {listing(strange)}: no measured program has most of those instructions."
    if "lstm" not in question.learners:
        yield f"Only the shares were tried. For the LSTM too, run {INSTALL}."
