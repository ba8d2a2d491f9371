"""H2: do a few extreme runs decide the fit?"""

from dataclasses import replace

import numpy as np
import pandas as pd

from perfkit.diagnostics.checks.finding import MOST_FEATURES, Advice, Case, Check, Dots, Finding, Remedy
from perfkit.diagnostics.checks.profiles import logged
from perfkit.models.preprocess import signed_log1p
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
            "rescaled": pd.DataFrame(logged(x)).skew(),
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
    left = after if settings.log1p else before
    notes = [f"The most skewed is {worst['feature']}, at {worst['skew']:.1f}; beyond ±{HEAVY:g} is a heavy tail."]
    if rescaled < after:
        notes.append(f"Plain log1p hardly changes values far below 1. Rescaling first would leave {rescaled}.")
    if len(worse := frame[frame["after"].abs() > frame["skew"].abs() + WORSE]):
        notes.append(f"By stretching the low end, log1p adds to the skew of {listing(worse['feature'], 3)}.")
    if len(negative := frame[frame["lowest"] <= -1]):
        notes.append(f"log1p is undefined for values in {listing(negative['feature'], 3)}, so it is mirrored below 0.")
    remedies, advice = [], []
    if rescaled < left:
        label = "Rescale and log1p the features"
        advice.append(Advice(label, f"Heavy-tailed features would go from {left} to {rescaled}."))
        if not rescaled:  # a fix must clear the warning; the page's toggles are there for a partial gain
            remedies.append(Remedy(label, replace(settings, log1p=True, rescale=True)))
    return Finding(
        "warning" if left else "ok",
        _summary(len(frame), before, after, rescaled, settings.log1p),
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


def _summary(features: int, before: int, after: int, rescaled: int, log1p: bool) -> str:
    """The finding's sentence, from the heavy tails without log1p, with it, and with it after rescaling."""
    inputs = f"of the model's {count(features, 'input')}"
    if not before and not (log1p and after):
        return f"In none {inputs} do a few runs lie so far from the rest that they would decide the fit."
    if not before:
        return f"Taking logarithms (log1p) does harm here: in {after} {inputs}, it puts a few runs far from the rest."
    outliers = f"In {before} {inputs}, a few runs lie far enough from the rest to decide the fit"
    if not after:
        effect = "pulls them back in" if log1p else "would pull them back in, but is off"
    elif rescaled < after:
        effect = f"{'leaves' if log1p else 'would leave'} {after}, or {rescaled or 'none'} if they are rescaled first"
    elif after < before:
        effect = f"cuts that to {after}" if log1p else f"would cut that to {after}, but is off"
    else:
        effect = f"still leaves {after}" if log1p else f"would still leave {after}"
    return f"{outliers}; taking logarithms (log1p) {effect}."


def _plot(frame: pd.DataFrame) -> Dots:
    worst = frame.head(MOST_FEATURES)
    series = {"after log1p": worst["after"].round(2).to_numpy(), "as measured": worst["skew"].round(2).to_numpy()}
    title = "Skew of each feature" if len(worst) == len(frame) else f"The {len(worst)} most skewed features"
    return Dots(title, "skew (0 is symmetric)", worst["feature"].tolist(), series, marker=(HEAVY, "heavy tail"))


CHECK = Check(
    "H2",
    "Feature skew",
    "Do a few extreme runs decide the fit?",
    f"*Skew* measures how lopsided a feature is: 0 is symmetric, and beyond ±{HEAVY:g} a few runs lie so far out that "
    "they decide the fit. It is the signed, bias-corrected sample skewness. *max / min* is the largest value over the "
    f"smallest positive one. This warns while any feature reaches the model with a skew beyond ±{HEAVY:g}.",
    run,
    page="h2",
    terms=("feature", "skew", "log1p", "rescale"),
)
