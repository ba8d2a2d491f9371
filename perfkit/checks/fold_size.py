"""H4: are the folds large and even enough?"""

from dataclasses import replace

import numpy as np

from perfkit.checks.finding import Advice, Case, Check, Finding, Remedy
from perfkit.evaluation.folds import FEWEST_APPS, MOST_FOLDS, application_folds, fold_sizes, why_no_score
from perfkit.wording import count

WEIGHTS_PER_RUN = 150 / 32
FEWEST_TO_TELL = 5  # applications: with four, the smallest p-value is 1/16
UNEVEN = 10


def run(case: Case) -> Finding:
    runs, settings = case.runs, case.settings
    apps = len(runs.group_names)
    needed = FEWEST_TO_TELL - apps
    more = Advice(
        f"Measure at least {count(needed, 'more application')}",
        f"With {apps}, no result can be told from luck.",
        urgent=True,
    )
    if problem := why_no_score(runs):
        held = np.bincount(runs.group_codes)[runs.group_of_app]
        values = {"train_rows": dict(zip(runs.app_names, len(runs.y) - held, strict=True))}
        return Finding(
            "problem" if apps < FEWEST_APPS else "not_applicable", str(problem), values, advice=(more,) * (needed > 0)
        )

    folds = application_folds(runs)
    sizes = fold_sizes(runs, folds)
    fewest, tests = int(sizes["training runs"].min()), sizes["test runs"]
    inputs = len(runs.features) + settings.indicators * int(np.isnan(runs.x).any(axis=0).sum())
    weights, budget = (inputs + 2) * settings.hidden + 1, int(WEIGHTS_PER_RUN * fewest)
    too_big = settings.uses_net and weights > budget
    summary = f"Each of the {len(folds)} folds trains on {_span(fewest, sizes['training runs'].max())} runs."
    if settings.uses_net:
        summary += f" The net has {weights:,} weights, {'over' if too_big else 'within'} the budget of {budget:,}."
    notes = []
    if needed > 0:
        summary += f" {apps} {runs.evidence} are too few for any verdict but “cannot tell”."
    if uneven := tests.max() > UNEVEN * tests.min():
        summary += f" Held-out folds are uneven, from {tests.min():,} to {tests.max():,} runs."
    if apps > MOST_FOLDS:
        notes.append(f"With {apps:,} applications, whole applications are held out in {len(folds)} groups.")
    distinct = len(np.unique(runs.app_codes * (runs.configuration_id.max() + 1) + runs.configuration_id))
    if distinct < len(runs.y) and runs.is_config.any():
        notes.append(
            f"The {len(runs.y):,} runs cover {distinct:,} distinct pairs of application and configuration. The rest "
            "are repeats, which add rows but little information."
        )
    fitting = max(1, (budget - 1) // (inputs + 2))
    smaller = Remedy(f"Use {count(fitting, 'hidden unit')}", replace(settings, hidden=min(fitting, settings.hidden)))
    shrink = too_big and fitting < settings.hidden
    pressing = shrink and weights > 1.5 * budget  # the budget is only a rule of thumb
    train_rows = {app: len(fold.train) for fold in folds for app in dict.fromkeys(runs.apps[fold.test])}
    return Finding(
        "warning" if too_big or uneven or needed > 0 else "ok",
        summary,
        {"train_rows": train_rows, "weights": weights if settings.uses_net else None, "budget": budget},
        sizes,
        tuple(notes),
        remedies=(smaller,) * shrink,
        advice=(more,) * (needed > 0)
        + (Advice(smaller.label, f"{weights:,} weights are too many for {fewest:,} training runs."),) * pressing,
    )


def _span(low: int, high: int) -> str:
    return f"{low:,}" if low == high else f"{low:,} to {high:,}"


CHECK = Check(
    "H4",
    "Fold size",
    "Are the folds large and even enough?",
    "A *fold* holds out one application and trains on the rest. The net's weights are set against a rule of thumb of "
    "150 for every 32 training runs. This warns when they exceed it, when one held-out fold is over 10 times another, "
    "or with fewer than 5 applications. The learning curve refits the model on random subsets of the training "
    "applications; with more than 6 applications it holds out 6 groups of them, so it ends a little short of the "
    "headline.",
    run,
)
