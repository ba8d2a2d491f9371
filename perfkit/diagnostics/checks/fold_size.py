"""H4: are there enough runs to learn from, in folds of like size?"""

from dataclasses import replace
from itertools import pairwise

import numpy as np

from perfkit.diagnostics.checks.finding import Advice, Case, Check, Dots, Finding, Remedy
from perfkit.diagnostics.checks.own_net import layers_of, layers_phrase
from perfkit.diagnostics.learning_curve import BLOCKS
from perfkit.engine.task import FEWEST_APPS, MOST_FOLDS, application_folds, fold_sizes, why_no_score
from perfkit.models.members import members_of, net_of
from perfkit.models.net.types import weight_count
from perfkit.models.settings import ModelSettings
from perfkit.runs import Runs
from perfkit.wording import count, span

BUDGET_WEIGHTS, BUDGET_RUNS = 150, 32  # a rule of thumb: this many weights for that many training runs
LEEWAY = 1.1  # since it is only a rule of thumb
FAR_OVER_BUDGET = 1.5  # only beyond this is a smaller net among the next steps
FEWEST_TO_TELL = 5  # applications: with four, the smallest p-value is 1/16
UNEVEN = 10  # the largest held-out fold over the smallest


def run(case: Case) -> Finding:
    runs, settings = case.runs, case.settings
    apps = len(runs.group_names)
    advice = _more_applications(apps)
    if problem := why_no_score(runs):
        held_out = np.bincount(runs.group_codes)[runs.group_of_app]
        values = {"train_rows": dict(zip(runs.app_names, len(runs.y) - held_out, strict=True))}
        return Finding(
            "problem" if apps < FEWEST_APPS else "not_applicable", str(problem), values, advice=tuple(advice)
        )

    folds = application_folds(runs)
    training = [len(fold.train) for fold in folds]
    testing = [len(fold.test) for fold in folds]
    inputs = len(runs.features)
    if settings.indicators:
        inputs += int(np.isnan(runs.x).any(axis=0).sum())
    weights_per_unit = inputs + 2  # its bias, and its weight in the output
    weights = weight_count(inputs, settings.hidden)
    net_runs = _runs_of_net(settings, min(training))
    budget = BUDGET_WEIGHTS * net_runs // BUDGET_RUNS
    own_layers = layers_of(runs, settings)
    if own_layers:
        weights = sum((fan_in + 1) * units for fan_in, units in pairwise(own_layers))
    has_net = settings.uses_net or bool(own_layers)
    too_big = has_net and weights > LEEWAY * budget
    too_few = apps < FEWEST_TO_TELL
    uneven = max(testing) > UNEVEN * min(testing)

    size = _size(case, min(training), weights if has_net else None, budget)
    sentences = []  # the gravest comes first, and is the summary
    if too_few:
        sentences.append(f"{apps} {runs.evidence} are too few to tell a good model from a lucky one.")
    if too_big:
        sentences.append(size)
    if uneven:
        sentences.append(
            f"The applications are measured unevenly, from {min(testing):,} to {max(testing):,} runs in each round of "
            "the test, so some errors rest on far less evidence than others."
        )
    if not too_big:
        sentences.append(size)
    summary, *notes = sentences
    notes.append(f"Each of the {len(folds)} folds trains on {span(min(training), max(training))} runs.")
    if own_layers:
        notes.append(f"The net in {settings.title} has {layers_phrase(own_layers)}.")

    remedies = []
    too_many = f"{weights:,} weights are too many for {net_runs:,} training runs."
    affordable_units = max(1, (budget - 1) // weights_per_unit)
    if own_layers:
        if weights > FAR_OVER_BUDGET * budget:
            units = max(1, (budget - 1) // (own_layers[0] + 2))
            advice.append(Advice(f"Try hidden_layer_sizes=({units},) in your MLPRegressor", too_many))
    elif too_big and weight_count(inputs, affordable_units) < weights:
        smaller = Remedy(f"Use {count(affordable_units, 'hidden unit')}", replace(settings, hidden=affordable_units))
        remedies.append(smaller)
        if weights > FAR_OVER_BUDGET * budget:
            advice.append(Advice(smaller.label, too_many))

    train_rows = {app: len(fold.train) for fold in folds for app in dict.fromkeys(runs.apps[fold.test])}
    series = {"held-out runs": np.array(testing), "training runs": np.array(training)}
    return Finding(
        "warning" if too_big or uneven or too_few else "ok",
        summary,
        {"train_rows": train_rows, "weights": weights if has_net else None, "budget": budget},
        fold_sizes(runs, folds),
        (*notes, *_notes(runs, len(folds))),
        remedies=tuple(remedies),
        advice=tuple(advice),
        plot=Dots("Runs on each side of each fold", "runs", [fold.name for fold in folds], series),
    )


def _runs_of_net(settings: ModelSettings, available: int) -> int:
    """The number of runs that the net learns from. In a blend, that is a sample of a large table."""
    net = net_of(members_of(settings)) if settings.uses_net else None
    return net.preparation.rows(available) if net else available


def _size(case: Case, fewest_runs: int, weights: int | None, budget: int) -> str:
    """A sentence on the size of the folds. `weights` is None for a model with no net."""
    rows = count(fewest_runs, "run")
    if weights is None and case.settings.is_own:
        return f"The budget of weights does not apply: there is no single MLPRegressor in {case.settings.title}."
    if weights is None:
        return f"Each round of the test leaves at least {rows} to learn from, and this model has no net to size."
    net_runs = _runs_of_net(case.settings, fewest_runs)
    source = f"a sample of {net_runs:,} runs" if net_runs < fewest_runs else f"as few as {rows}"
    learning = f"The net must learn {weights:,} numbers (its weights) from {source}"
    if weights <= budget:
        return f"{learning}, which is enough: they support about {budget:,}."
    if weights <= LEEWAY * budget:
        return f"{learning}: more than the {budget:,} that they support, but by too little to matter."
    return f"{learning}, which support about {budget:,}, so it can memorise the runs and miss the pattern."


def _more_applications(apps: int) -> list[Advice]:
    if apps >= FEWEST_TO_TELL:
        return []
    action = f"Measure at least {count(FEWEST_TO_TELL - apps, 'more application')}"
    return [Advice(action, f"With {apps}, no result can be told from luck.", urgent=True)]


def _notes(runs: Runs, folds: int) -> tuple[str, ...]:
    notes = []
    apps = len(runs.group_names)
    if apps > MOST_FOLDS:
        notes.append(f"With {apps:,} applications, whole applications are held out in {folds} groups.")
    distinct = len(set(zip(runs.app_codes.tolist(), runs.configuration_id.tolist(), strict=True)))
    if distinct < len(runs.y) and runs.is_config.any():
        notes.append(
            f"The {len(runs.y):,} runs cover {distinct:,} distinct pairs of application and configuration. The rest "
            "are repeats, which add rows but little information."
        )
    return tuple(notes)


CHECK = Check(
    "H4",
    "Fold size",
    "Are there enough runs to learn from?",
    "A *fold* holds out one application and trains on the rest. The net's weights are set against a rule of thumb of "
    f"{BUDGET_WEIGHTS} for every {BUDGET_RUNS} runs that it learns from, which in the blend are a sample of a large "
    f"table. This warns when the weights exceed it, when one held-out fold is over {UNEVEN} times another, or with "
    f"fewer than {FEWEST_TO_TELL} applications. The learning curve refits the "
    f"model on random subsets of the training applications; with more than {BLOCKS} applications it holds out "
    f"{BLOCKS} groups of them, so it ends a little short of the headline.",
    run,
    page="h4",
    terms=("fold", "net", "weights", "hidden units"),
)
