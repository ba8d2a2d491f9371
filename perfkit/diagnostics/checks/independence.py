"""V5: are the applications independent?"""

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.sparse.csgraph import connected_components

from perfkit.arrays import Floats, Mask
from perfkit.diagnostics.checks.finding import Advice, Case, Check, Finding, Remedy, leaving_out
from perfkit.diagnostics.checks.profiles import distances
from perfkit.engine.task import FEWEST_APPS
from perfkit.runs import Runs
from perfkit.runs.build import remembered
from perfkit.runs.copies import evidence_of_app
from perfkit.runs.notes import places
from perfkit.tables.columns.words import words
from perfkit.wording import count, listing

TWINS = 0.08  # of the typical distance between applications
NAMESAKES = 0.3  # likewise, for applications with related names
FEWEST_FEATURES = 3  # on fewer, unrelated applications land close together by chance


def run(case: Case) -> Finding:
    return _find(case.runs)


@remembered
def _find(runs: Runs) -> Finding:
    if len(runs.app_names) < 2:
        return Finding("not_applicable", "There is only one application.")
    copies = pd.DataFrame(np.column_stack([runs.x, runs.y, runs.measured])).duplicated().to_numpy()
    if not runs.features:  # equal targets alone do not make a copy
        copies = np.zeros_like(copies)
    families = _families(runs)
    values = {"duplicate_rows": copies.sum(), "families": [list(members) for members in families]}
    sentences, remedies, advice, details = [], [], [], {}
    if families:
        groups = listing((" + ".join(members) for members in families), 2)
        sentences.append(f"Near-twins help predict each other, which flatters the score: {groups}.")
        if len(runs.group_names) - sum(len(members) - 1 for members in families) >= FEWEST_APPS:
            together = replace(runs.settings, families=(*runs.settings.families, *families))
            remedies.append(
                Remedy(f"Hold {'this family' if len(families) == 1 else 'these families'} out together", together)
            )
        apps = tuple(app for members in families for app in members)
        advice.append(
            Advice("Hold near-twins out together", f"Each is scored with a twin in training: {groups}.", apps)
        )
    if copies.any():
        rows = runs.rows[copies].tolist()
        sentences.append(
            f"{count(len(rows), 'row')} {'repeats' if len(rows) == 1 else 'repeat'} an earlier one exactly."
        )
        details["Duplicate rows"] = places(runs, rows)
        remedies += leaving_out(runs, rows, "duplicate")
        advice.append(Advice(f"Remove {count(len(rows), 'duplicate row')}", sentences[-1], tuple(runs.apps[copies])))
    if not sentences:
        held = " that are not already held out together" if runs.settings.families else ""
        return Finding("ok", f"No duplicate rows, and no near-twin applications{held}.", values)
    evidence = pd.DataFrame({"family of near-twins": [", ".join(members) for members in families]})
    return Finding(
        "warning",
        " ".join(sentences),
        values,
        evidence,
        details=details,
        remedies=tuple(remedies),
        advice=tuple(advice),
    )


def _families(runs: Runs) -> list[tuple[str, ...]]:
    apart = distances(runs)
    if apart is None:
        return []
    group, evidence = runs.group_of_app, evidence_of_app(runs)
    linked = evidence[:, None] == evidence
    if (~runs.is_config).sum() >= FEWEST_FEATURES and len(runs.app_names) >= 3:
        linked |= (apart < TWINS) | _namesakes(runs.app_names, apart)
    linked &= group[:, None] != group
    family = connected_components(linked, directed=False)[1]
    names = np.array(runs.app_names, dtype=object)
    found = [tuple(names[family == number]) for number in np.flatnonzero(np.bincount(family) > 1)]
    return sorted(found, key=len, reverse=True)


def _namesakes(apps: list[str], apart: Floats) -> Mask:
    """Pairs with related names, if the counters are close too or the names differ only in a closing number."""
    parts = [words(app).split() or [app] for app in apps]
    same_stem = _few_share([" ".join(name[:-1] or name) for name in parts])
    same_start = _few_share([" ".join(name[:2]) for name in parts])
    numbered = np.array([len(name) > 1 and name[-1][0].isdigit() for name in parts])
    nearest = apart.argmin(axis=1) == np.arange(len(apps))[:, None]
    only_each_other = nearest & nearest.T & (same_stem.sum(axis=1) == 2)
    close = (same_stem | same_start) & (apart < NAMESAKES)
    related: Mask = close | (same_stem & (only_each_other | np.outer(numbered, numbered)))
    return related


def _few_share(keys: list[str]) -> Mask:
    """Pairs with the same key, unless so many have it that it must be a suite's name."""
    codes = pd.factorize(pd.Series(keys))[0]
    shared: Mask = (codes[:, None] == codes) & (np.bincount(codes)[codes] <= max(2, len(keys) / 4))
    return shared


CHECK = Check(
    "V5",
    "Independence",
    "Are the applications independent?",
    "Each application is summed up by the medians of its log counter features. Two are *near-twins* when they lie "
    f"within {TWINS:.0%} of the typical distance between applications, when their names are related and they lie "
    f"within {NAMESAKES:.0%} or are each other's nearest, or when their names differ only in a closing number. A "
    "family that is held out together counts once in every test. *Copies*, whose target and features all have the "
    "same medians, count once in the verdict in any case.",
    run,
)
