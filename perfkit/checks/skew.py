"""H2: do heavy tails dominate the loss?"""

from dataclasses import replace

import numpy as np
import pandas as pd

from perfkit.checks.finding import Advice, Case, Check, Finding, Remedy
from perfkit.checks.plots import MOST_FEATURES, Dots
from perfkit.models.preprocess import log_units, signed_log1p
from perfkit.runs import Runs
from perfkit.runs.build import remembered
from perfkit.wording import count, listing

HEAVY = 2.0
WORSE = 0.5  # a rise in skew that is worth a note


@remembered
def _skews(runs: Runs) -> pd.DataFrame:
    measured = [index for index, feature in enumerate(runs.features) if feature.level is None]
    x = runs.x[:, measured]
    raw = pd.DataFrame(x)
    frame = pd.DataFrame(
        {
            "feature": [runs.features[index].name for index in measured],
            "skew": raw.skew(),
            "plain": pd.DataFrame(signed_log1p(x)).skew(),
            "rescaled": pd.DataFrame(signed_log1p(x / log_units(x, rescale=True))).skew(),
            "max / min": raw.max() / raw.where(raw > 0).min(),
            "lowest": raw.min(),
            "formula": [runs.features[index].formula for index in measured],
        }
    )
    return frame.sort_values("skew", key=np.abs, ascending=False, kind="stable", ignore_index=True)


def run(case: Case) -> Finding:
    settings, frame = case.settings, _skews(case.runs).dropna(subset="skew")
    if frame.empty:
        return Finding("not_applicable", "No numeric feature has enough values to measure its skew.", {"skew": {}})
    frame = frame.assign(after=frame["rescaled" if settings.rescale else "plain"])
    before, after, rescaled = (int((frame[name].abs() > HEAVY).sum()) for name in ("skew", "after", "rescaled"))
    worst = frame.iloc[0]
    summary = (
        f"{before} of {count(len(frame), 'feature')} {'has' if before == 1 else 'have'} a heavy tail "
        f"(skew beyond ±{HEAVY:g}). The most skewed is {worst['feature']}, at {worst['skew']:.1f}. "
        + (f"log1p leaves {after or 'none'}." if settings.log1p else f"log1p is off; it would leave {after or 'none'}.")
    )
    left = after if settings.log1p else before
    notes = []
    if rescaled < after:
        notes.append(f"Plain log1p hardly changes values far below 1. Rescaling first would leave {rescaled}.")
    if len(worse := frame[frame["after"].abs() > frame["skew"].abs() + WORSE]):
        notes.append(f"log1p makes {listing(worse['feature'], 3)} more skewed, by stretching the low end.")
    if len(negative := frame[frame["lowest"] <= -1]):
        notes.append(f"log1p is undefined for values in {listing(negative['feature'], 3)}, so it is mirrored below 0.")
    remedies, advice = [], []
    if rescaled < left:
        label = "Rescale and log1p the features"
        remedies.append(Remedy(label, replace(settings, log1p=True, rescale=True)))
        advice.append(Advice(label, f"Heavy-tailed features would go from {left} to {rescaled}."))
    return Finding(
        "warning" if left else "ok",
        summary,
        {
            "skew": dict(zip(frame["feature"], frame["skew"], strict=True)),
            "skew_after": dict(zip(frame["feature"], frame["after"], strict=True)),
            "heavy": before,
            "heavy_after": after,
        },
        frame[["feature", "skew", "after", "max / min", "formula"]]
        .round(2)
        .rename(columns={"after": "skew after log1p"}),
        tuple(notes),
        remedies=tuple(remedies),
        advice=tuple(advice),
        plot=_plot(frame),
    )


def _plot(frame: pd.DataFrame) -> Dots:
    worst = frame.head(MOST_FEATURES)
    series = {"after log1p": worst["after"].round(2).to_numpy(), "as measured": worst["skew"].round(2).to_numpy()}
    title = "Skew of each feature" if len(worst) == len(frame) else f"The {len(worst)} most skewed features"
    return Dots(title, "skew (0 is symmetric)", worst["feature"].tolist(), series, marker=(HEAVY, "heavy tail"))


CHECK = Check(
    "H2",
    "Feature skew",
    "Do heavy tails dominate the loss?",
    f"*Skew* measures how lopsided a feature is: 0 is symmetric, and beyond ±{HEAVY:g} a few runs lie so far out that "
    "they decide the fit. It is the signed, bias-corrected sample skewness. *max / min* is the largest value over the "
    f"smallest positive one. This warns while any feature reaches the model with a skew beyond ±{HEAVY:g}.",
    run,
    page="h2",
)
