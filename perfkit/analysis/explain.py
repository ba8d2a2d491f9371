"""Why one application was missed."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from perfkit.checks.reach import reaches
from perfkit.evaluation.score import Score
from perfkit.wording import count, listing, percent


@dataclass(frozen=True, eq=False)
class Explanation:
    sentences: tuple[str, ...]
    features: pd.DataFrame  # furthest out of range first


def explain(score: Score, app: str) -> Explanation:
    runs, reach = score.runs, reaches(score.runs)[app]
    own = runs.apps == app
    off = score.samples.percent_off(score.predicted)[own]
    sentences = [
        f"{app} is {percent(float(np.abs(off).mean()))} off; the prediction of {runs.target.quantity} is too high in "
        f"{int((off > 0).sum()):,} of its {count(len(off), 'run')}."
    ]
    features = pd.DataFrame(
        {
            "feature": [feature.name for feature in runs.features],
            "its median": reach.median,
            "training lowest": reach.low,
            "training highest": reach.high,
            "runs out of range (%)": 100 * reach.outside,
            "runs filled in (%)": 100 * reach.filled,
        }
    ).iloc[np.lexsort((-reach.filled, -reach.outside, -reach.beyond))]
    outside = features.loc[features["runs out of range (%)"] > 0, "feature"]
    filled = features.loc[features["runs filled in (%)"] > 0, "feature"]
    sentences.append(
        f"It leaves the training range in {listing(outside, 3)}."
        if len(outside)
        else "It is within the training range."
    )
    if len(filled):
        sentences.append(f"Missing counters were filled in for {listing(filled, 3)}.")
    if reach.nearest:
        theirs, mine = (np.median(10 ** runs.y[rows]) for rows in (runs.apps == reach.nearest, own))
        sentences.append(
            f"By its counters it is most like {reach.nearest}, whose median {runs.target.name} is {theirs:.3g} against "
            f"its own {mine:.3g}."
        )
    return Explanation(tuple(sentences), features)
