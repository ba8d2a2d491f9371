"""The evidence chart of each check. Pages and the report draw the same ones."""

from collections.abc import Callable, Sequence

import pandas as pd

from perfkit.charts.basic import bars, curve, dots, grid, intervals
from perfkit.charts.runs import ERROR, MOST_APPS, by_application
from perfkit.charts.theme import Chart
from perfkit.checks import Finding
from perfkit.checks.missing import FILL, SHARES
from perfkit.checks.skew import HEAVY
from perfkit.evaluation.baselines import noise
from perfkit.evaluation.effects import Effect
from perfkit.evaluation.learning_curve import LearningCurve
from perfkit.runs import Runs

MOST_FEATURES = 15
MOST_CELLS = 900

Titled = tuple[str, Chart]


def _target(finding: Finding, runs: Runs) -> Titled:
    return "The target in each run", by_application(runs, 10**runs.y, runs.target.name)


def _skew(finding: Finding, runs: Runs) -> Titled:
    worst = finding.evidence.head(MOST_FEATURES)
    series = {"after log1p": worst["skew after log1p"].to_numpy(), "as measured": worst["skew"].to_numpy()}
    title = "Skew of each feature" if len(worst) == len(finding.evidence) else f"The {len(worst)} most skewed features"
    return title, dots(worst["feature"].tolist(), series, "skew (0 is symmetric)", marker=(HEAVY, "heavy tail"))


def _missing(finding: Finding, runs: Runs) -> Titled | None:
    shares = finding.details[SHARES]
    if not finding.values["missing"]:
        worst = finding.evidence.dropna(subset=FILL).nlargest(MOST_FEATURES, FILL)
        title = "How far off the filled-in value would be, if a counter were missing"
        return (
            (title, bars(worst["counter"].tolist(), worst[FILL].to_numpy(), FILL, suffix="%")) if len(worst) else None
        )
    columns = shares.mean().nlargest(MOST_FEATURES).index
    rows = shares.mean(axis=1).nlargest(MOST_CELLS // len(columns)).index
    shown = shares.loc[shares.index.isin(rows), shares.columns.isin(columns)]
    part = (
        ""
        if shown.shape == shares.shape
        else f" ({len(rows)} of {len(shares)} applications, {len(columns)} of {shares.shape[1]} counters)"
    )
    return SHARES + part, grid(shown, "missing")


def _folds(finding: Finding, runs: Runs) -> Titled:
    sizes = finding.evidence.head(MOST_APPS)
    series = {"training runs": sizes["training runs"].to_numpy(), "held-out runs": sizes["test runs"].to_numpy()}
    return "Runs on each side of each fold", dots(sizes["held out"].tolist(), series, "runs")


def _protocol(finding: Finding, runs: Runs) -> Titled:
    folds = finding.evidence.sort_values("held-out error (%)", ascending=False)
    series = {"held out": folds["held-out error (%)"].to_numpy(), "training": folds["training error (%)"].to_numpy()}
    return "Training against held-out error in each fold", dots(folds["held out"].tolist(), series, "error (%)")


def _agreement(finding: Finding, runs: Runs) -> Titled | None:
    found = noise(runs)
    return (
        (f"Spread of {found.source}", by_application(runs, found.spread_pct.round(2), "spread (%)")) if found else None
    )


def _reach(finding: Finding, runs: Runs) -> Titled:
    worst = finding.evidence.nlargest(MOST_FEATURES, "features out of range")
    far = list(finding.values["far_outside"])
    drawn = bars(
        worst["application"].tolist(), worst["features out of range"].to_numpy(), "features", highlight=far or None
    )
    return f"Features outside the training range, of {len(runs.features)}", drawn


CHARTS: dict[str, Callable[[Finding, Runs], Titled | None]] = {
    "H1": _target,
    "H2": _skew,
    "H3": _missing,
    "H4": _folds,
    "H5": _protocol,
    "V4": _agreement,
    "V6": _reach,
}


def evidence_chart(finding: Finding, runs: Runs) -> Titled | None:
    if finding.code not in CHARTS or (finding.evidence.empty and finding.code != "V4"):
        return None
    return CHARTS[finding.code](finding, runs)


def learning_curve(growth: LearningCurve) -> Chart:
    return curve(list(growth.curve), list(growth.curve.values()), "training applications", ERROR)


def effect_intervals(effects: Sequence[Effect]) -> Chart:
    frame = pd.DataFrame(
        [(e.switch.title, e.test.change, e.test.low, e.test.high, e.label) for e in effects],
        columns=["label", "value", "low", "high", "series"],
    )
    apps = effects[0].on.runs.app_names
    each = pd.concat(
        pd.DataFrame({"label": e.switch.title, "app": apps, "value": e.on.per_app - e.off.per_app}).head(2 * MOST_APPS)
        for e in effects
    )
    return intervals(frame, each, "change in error (points); each tick is an application")
