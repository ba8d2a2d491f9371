"""The methods paragraph of a paper, from the runs and the settings that were really used."""

import numpy as np

from perfkit.diagnostics.diagnosis import Diagnosis
from perfkit.engine.paired import LEVEL
from perfkit.engine.score import Score, baselines
from perfkit.engine.task import SMALLEST_CUT
from perfkit.models.defaults import PARTS, TITLES
from perfkit.models.settings import ModelSettings
from perfkit.runs import Runs
from perfkit.runs.notes import run_notes
from perfkit.version import __version__
from perfkit.wording import count, listing, percent

MOST_FEATURES = 12  # that are named


def methods_paragraph(diagnosis: Diagnosis) -> str:
    sentences = _data(diagnosis.runs)
    score = diagnosis.score
    if score:
        sentences += [*_model(score.settings), *_preparation(score), *_protocol(score)]
    sentences.append(f"The verdict was “{diagnosis.verdict.title.lower()}”. {diagnosis.verdict.text}")
    sentences.append(f"The analysis was made with perfkit {__version__}.")
    return " ".join(sentences)


def _data(runs: Runs) -> list[str]:
    target, kind = runs.target, "simulated run" if runs.simulated else "run"
    if target.formula == target.name:
        defined = ""
    else:
        defined = f", defined as {target.formula}"
    sentences = [
        f"We used {count(len(runs.y), kind)} of {count(len(runs.app_names), 'application')}.",
        f"The target was the base-10 logarithm of {target.words}{defined}.",
    ]
    names = [feature.name for feature in runs.features]
    if names:
        sentences.append(f"It was learnt from {count(len(names), 'feature')}: {listing(names, MOST_FEATURES)}.")
    return [*sentences, *run_notes(runs)]


def _model(settings: ModelSettings) -> list[str]:
    if settings.is_own:
        if settings.solvers:
            solver = f", with its net trained by {settings.solver}"
        else:
            solver = ""
        return [f"The model was the scikit-learn estimator {settings.title}{solver}."]
    parts = PARTS[settings.model]
    members = listing((TITLES[part.kind] for part in parts), 9)
    sentences = [f"The model was of the family “{settings.title}”."]
    if len(parts) > 1:
        sentences = [f"The model combined {len(parts)} members: {members}."]
        sentences.append("They were weighted by their errors on blocks held out of the training applications.")
    if settings.uses_net:
        sizes = [int(size) for size in np.atleast_1d(settings.hidden)]
        layers = "one hidden layer" if len(sizes) == 1 else "hidden layers"
        if settings.early_stopping and settings.solver != "lbfgs":
            stopping = " with early stopping"
        else:
            stopping = ""
        sentences.append(
            f"The net had {layers} of {listing(sizes)} units and an L2 penalty of {settings.l2:g}, was trained by "
            f"{settings.solver}{stopping}, and was averaged over {count(settings.seeds, 'random seed')}."
        )
    return sentences


def _preparation(score: Score) -> list[str]:
    settings, steps = score.settings, []
    if settings.log1p:
        steps.append(f"{'divided by a typical value and ' if settings.rescale else ''}transformed with log(1 + x)")
    if score.runs.has_gaps and settings.indicators:
        steps.append("given an indicator where missing")
    if settings.clip:
        steps.append("clipped to the training range")
    sentences = [f"Features were {listing(steps)}."] if steps else []
    if settings.standardise:
        sentences.append("The target was standardised.")
    return sentences


def _protocol(score: Score) -> list[str]:
    runs = score.runs
    if len(runs.group_names) == len(runs.app_names):
        unit = "application"
    else:
        unit = "group of related applications"
    known = baselines(runs)
    if known.configuration:
        others = "the training mean and the per-configuration median"
    else:
        others = "the training mean"
    return [
        f"Each {unit} was held out whole ({count(len(score.folds), 'fold')}), and the model and its preprocessing "
        "were fitted on the others alone.",
        f"The error is the absolute percentage error of {runs.target.quantity}, averaged within each application and "
        f"then over applications. It was {percent(score.error_pct)}, against {percent(known.median.error_pct)} for "
        "the training median.",
        f"The model was compared with that and with {others} by one-sided sign-flip tests over {runs.evidence} at "
        f"the {LEVEL:.0%} level, and a difference under {SMALLEST_CUT:.0%} of a baseline's error did not count.",
    ]
