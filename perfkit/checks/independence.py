"""V5: are the applications independent?"""

import re
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.sparse.csgraph import connected_components

from perfkit.arrays import Floats
from perfkit.checks.finding import Advice, Case, Check, Finding, Remedy
from perfkit.checks.profiles import distances
from perfkit.runs import Runs
from perfkit.runs.build import remembered
from perfkit.runs.notes import places
from perfkit.scoring.folds import FEWEST_APPS
from perfkit.wording import count, listing

TWINS = 0.08  # of the typical distance between applications
NAMESAKES = 0.3
FEWEST_FEATURES = 3  # on fewer, unrelated applications land close together by chance


def run(case: Case) -> Finding:
    return _find(case.runs)


@remembered
def _find(runs: Runs) -> Finding:
    if len(runs.app_names) < 2:
        return Finding("not_applicable", "There is only one application.")
    copies = pd.DataFrame(np.column_stack([runs.x, runs.y, runs.measured])).duplicated().to_numpy()
    copies = copies & bool(runs.features)
    families = _families(runs)
    values = {"duplicate_rows": copies.sum(), "families": [list(members) for members in families]}
    sentences, remedies, advice, details = [], [], [], {}
    if families:
        groups = listing((" + ".join(members) for members in families), 3)
        sentences.append(f"Near-twins help predict each other, which flatters the score: {groups}.")
        if len(runs.group_names) - sum(len(members) - 1 for members in families) >= FEWEST_APPS:
            together = replace(runs.settings, families=(*runs.settings.families, *families))
            remedies.append(
                Remedy(f"Hold {'this family' if len(families) == 1 else 'these families'} out together", together)
            )
        apps = tuple(app for members in families for app in members)
        advice.append(
            Advice(f"Hold near-twins out together: {groups}", "Each is scored with its twin in training.", apps)
        )
    if copies.any():
        rows = runs.rows[copies].tolist()
        sentences.append(
            f"{count(len(rows), 'row')} {'repeats' if len(rows) == 1 else 'repeat'} an earlier one exactly."
        )
        details["Duplicate rows"] = places(runs, rows)
        if len(rows) <= 500:
            excluded = tuple(sorted({*runs.settings.exclude_rows, *(row + 1 for row in rows)}))
            remedies.append(
                Remedy(f"Leave out {count(len(rows), 'duplicate')}", replace(runs.settings, exclude_rows=excluded))
            )
        advice.append(Advice(f"Remove {count(len(rows), 'duplicate row')}", sentences[-1], tuple(runs.apps[copies])))
    if not sentences:
        held = " that are not already held out together" if runs.settings.families else ""
        return Finding("ok", f"No duplicate rows, and no near-twin applications{held}.", values)
    evidence = pd.DataFrame([(len(m), ", ".join(m)) for m in families], columns=["applications", "family"])
    return Finding("warning", " ".join(sentences), values, evidence, (), details, tuple(remedies), tuple(advice))


def _families(runs: Runs) -> list[tuple[str, ...]]:
    apart = distances(runs)
    if apart is None or (~runs.is_config).sum() < FEWEST_FEATURES or len(runs.app_names) < 3:
        return []
    group = runs.group_codes[np.unique(runs.app_codes, return_index=True)[1]]
    linked = ((apart < TWINS) | _namesakes(runs.app_names, apart)) & (group[:, None] != group)
    family = connected_components(linked, directed=False)[1]
    names = np.array(runs.app_names, dtype=object)
    return [tuple(names[family == number]) for number in np.flatnonzero(np.bincount(family) > 1)]


def _namesakes(apps: list[str], apart: Floats) -> np.typing.NDArray[np.bool_]:
    """Names that differ only in their last part, if the counters are close too: a suite's prefix is not enough."""
    stems = pd.Series([re.sub(r"[\W_]+[^\W_]*$", "", app.lower()) for app in apps])
    codes = pd.factorize(stems)[0]
    small = np.bincount(codes)[codes] <= max(2, len(apps) / 4)
    nearest = apart.argmin(axis=1) == np.arange(len(apps))[:, None]
    only_two = np.bincount(codes)[codes] == 2
    close: np.typing.NDArray[np.bool_] = (apart < NAMESAKES) | (nearest & nearest.T & only_two)
    return (codes[:, None] == codes) & small & close


CHECK = Check(
    "V5",
    "Independence",
    "Are the applications independent?",
    "Each application is summed up by the medians of its log counter features. Two are *near-twins* when they lie "
    "within 8% of the typical distance between applications, or when their names differ only in the last part and they "
    "lie within 30% or are each other's nearest. A family that is held out together counts once in every test.",
    run,
)
