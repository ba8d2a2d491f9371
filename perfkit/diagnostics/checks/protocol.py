"""H5: was the net trained properly?"""

from collections import Counter
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from perfkit.arrays import Floats
from perfkit.diagnostics.checks.finding import Advice, Case, Check, Dots, Finding, Remedy, Status
from perfkit.diagnostics.checks.own_net import protocol_notes, stops_early
from perfkit.engine.score import Score, baselines, effective_members
from perfkit.engine.task import why_no_score
from perfkit.models.members import net_of, own_of
from perfkit.wording import count, listing, percent, span

STOPS = {
    "converged": "converged",
    "no_improvement": "stopped improving",
    "early_stopping": "stopped early",
    "max_iter": "reached the limit",
    "diverged": "diverged",
}
UNDER_TRAINED = 0.6  # training error, as a share of a constant's held-out error
UNSTABLE = 1.5  # worst random seed over the best
ENOUGH_SEEDS = 5  # with this many averaged, the spread between them no longer matters
MORE_SEEDS = 10
OVERFITTED = 3  # held-out error over training error
LOSES = 1.1  # held-out error over a constant's


def run(case: Case) -> Finding:
    score, settings = case.score, case.settings
    if score is None:
        return Finding("not_applicable", f"Nothing was trained. {why_no_score(case.runs) or ''}".strip())
    training, constant = float(score.training_pct.mean()), baselines(case.runs).median.error_pct
    gap = f"{percent(training)} off on runs that it learnt from, and {percent(score.error_pct)} off on new applications"
    values: dict[str, Any] = {"training_error_pct": training, "error_pct": score.error_pct}
    evidence = _by_fold(score)
    model = effective_members(case.runs, settings)
    net, own = net_of(model), own_of(model)
    own_notes = protocol_notes(own, case.runs.has_gaps) if own else []
    iterations = [number for members in score.results for number in members[0].iterations]
    if net:
        solver, limit, subject = net.net.solver, net.net.max_iter, net.net.solver
    elif own and own.solver and iterations:
        solver, limit, subject = own.solver, own.own.net.max_iter, f"In {settings.title}, {own.solver}"
        values |= {"early_stopping": stops_early(own), "max_iter": limit}
    else:
        why = f"The family “{settings.title}” has no step-by-step training to go wrong"
        if own:
            why = f"Solver and iterations do not apply: there is no single MLPRegressor in {settings.title}"
        return Finding("not_applicable", f"{why}; it is {gap}.", values, evidence, tuple(own_notes), plot=_plot(score))

    stops = Counter(reason for members in score.results for reason in members[0].stop_reasons)
    seeds = [errors.error_pct for errors in score.by_seed()]
    notes = [
        f"{subject} ran {span(min(iterations), max(iterations))} of {limit:,} iterations.",
        f"Of {count(len(iterations), 'net')}, {listing(f'{n:,} {STOPS[why]}' for why, n in stops.items())}.",
        *own_notes,
    ]
    status: Status = "warning"
    remedy = Remedy("Train with lbfgs", replace(settings, solver="lbfgs")) if solver != "lbfgs" else None
    seed_range = f"from {percent(min(seeds))} to {percent(max(seeds))}"
    if stops["diverged"]:
        status = "problem"
        summary = (
            f"Training with {solver} broke down: {stops['diverged']:,} of {count(len(iterations), 'net')} diverged, "
            "moving ever further from the runs instead of closer."
        )
    elif score.net_training_pct > UNDER_TRAINED * constant and solver != "lbfgs":
        summary = (
            f"The net looks under-trained: it is {percent(score.net_training_pct)} off even on runs that it has seen, "
            f"while a constant guess is {percent(constant)} off on new ones."
        )
    elif own and stops["max_iter"] > len(iterations) / 2:
        summary = f"Training was cut short: most nets were still learning at their limit of {limit:,} steps (max_iter)."
    elif max(seeds) > UNSTABLE * min(seeds) and settings.seeds < ENOUGH_SEEDS:
        summary = f"The result depends on luck: with the net's random start, the error runs {seed_range}."
        remedy = Remedy(f"Average {MORE_SEEDS} nets", replace(settings, seeds=MORE_SEEDS))
    elif score.error_pct > max(OVERFITTED * training, LOSES * constant):
        summary = f"What the model learns does not carry over: it is {gap}, where a constant guess does better."
        remedy = None if settings.clip else Remedy("Clip to the training range", replace(settings, clip=True))
    else:
        status, summary, remedy = "ok", f"Training shows no fault: the model is {gap}.", None
    if len(seeds) > 1:
        notes.append(f"From one random seed to another, the error runs {seed_range}.")
    return Finding(
        status,
        summary,
        values | {"solver": solver, "iterations": [min(iterations), max(iterations)], "stopped": dict(stops)},
        evidence,
        tuple(notes),
        remedies=(remedy,) if remedy else (),
        advice=(Advice(remedy.label, summary),) if remedy else (),
        plot=_plot(score),
    )


def _held_out_pct(score: Score) -> Floats:
    """One error for each fold."""
    off = [score.task.percent_off(score.predicted[fold.test], fold.test) for fold in score.folds]
    return np.array([np.abs(errors).mean() for errors in off])


def _plot(score: Score) -> Dots:
    held_out = _held_out_pct(score)
    worst_first = np.argsort(-held_out, kind="stable")
    series = {"held out": held_out[worst_first], "training": score.training_pct[worst_first]}
    names = [score.folds[index].name for index in worst_first]
    return Dots("Training against held-out error in each fold, worst first", "error (%)", names, series)


def _by_fold(score: Score) -> pd.DataFrame:
    rows = []
    for fold, members, training, held_out in zip(
        score.folds, score.results, score.training_pct, _held_out_pct(score), strict=True
    ):
        row = {"held out": fold.name, "training error (%)": training, "held-out error (%)": held_out}
        if iterations := members[0].iterations:
            stops = Counter(members[0].stop_reasons).items()
            row["fewest iterations"], row["most iterations"] = min(iterations), max(iterations)
            row["why the nets stopped"] = ", ".join(f"{number} {STOPS[why]}" for why, number in stops)
        rows.append(row)
    return pd.DataFrame(rows)


CHECK = Check(
    "H5",
    "Training protocol",
    "Was the net trained properly?",
    "The *solver* is the method that adjusts the net's weights. adam and sgd take small steps and give up after 10 "
    "passes over the runs without progress, which on a small table can be long before the net fits. lbfgs uses the "
    f"curvature of the loss, and suits small tables. This warns when the training error is over {UNDER_TRAINED:.0%} of "
    f"a constant's, when the random seed changes the error by {UNSTABLE - 1:.0%}, or when a model that fits its "
    "training runs loses to a constant. Early stopping sets whole training applications aside, never single rows.",
    run,
    needs_score=True,
    page="h5",
    terms=("solver", "fold", "constant guess", "early stopping", "L2", "random seed", "clip"),
)
