"""Score, diagnose, compare and fit."""

from pathlib import Path
from typing import Unpack

from perfkit.analysis import comparison, diagnosis
from perfkit.analysis.scored import ScoreReport
from perfkit.api.options import Options, runs_of
from perfkit.compute import Runner
from perfkit.evaluation.score import score_runs
from perfkit.intake.files.sources import Data, Location
from perfkit.predict.model import Model, fit_runs, starting_settings
from perfkit.settings import Settings


def score(data: Data, settings: Settings = Settings(), *, jobs: int = 1, **options: Unpack[Options]) -> ScoreReport:
    """Hold out each application in turn, and predict it from the others.

    Args:
        data: A data frame, the path of a file or folder of any kind that perfkit reads, or a list of paths.
        settings: What the app exports, read with `Settings.from_json`.
        jobs: The number of processes to work in.
        **options: Single settings to change, such as `target`, `roles`, `preset`, `model` or `log1p`.

    Returns:
        The score, with `error_pct`, `baseline_error_pct`, `verdict`, `per_app()`, `predictions()`, `chart()` and
        `to_dict()`. Its `notes` list the repairs to the data, and a repair that loses rows also warns.

    Raises:
        PerfkitError: The input cannot be used. It names the cause and the remedy.

    Example:
        >>> result = perfkit.score("runs.csv", model="ridge")
        >>> result.per_app().columns.tolist()
        ['app', 'rows', 'error_pct', 'baseline_error_pct']
    """
    settings = settings.with_options(**options)
    with Runner(jobs) as runner:
        return ScoreReport(score_runs(runner, runs_of(data, settings), settings.model))


def diagnose(
    data: Data, settings: Settings = Settings(), *, jobs: int = 1, **options: Unpack[Options]
) -> diagnosis.Diagnosis:
    """Run every check, and give the verdict and the next steps. The arguments are those of `score`.

    Returns:
        The diagnosis, with `findings`, `verdict`, `next_steps()`, `notes`, `chart()` and `to_dict()`.

    Example:
        >>> result = perfkit.diagnose("runs.csv", model="ridge", log1p=False)
        >>> [finding.code for finding in result.findings][:5]
        ['H1', 'H2', 'H3', 'H4', 'H5']
    """
    settings = settings.with_options(**options)
    with Runner(jobs) as runner:
        return diagnosis.diagnose(runner, runs_of(data, settings), settings.model)


def compare(
    data: Data, settings: Settings = Settings(), *, jobs: int = 1, **options: Unpack[Options]
) -> comparison.Comparison:
    """Compare the toggles and the model families on the same folds. The arguments are those of `score`.

    Returns:
        The comparison, with `effects`, `notes`, `chart()` and `to_dict()`.

    Example:
        >>> result = perfkit.compare("runs.csv", seeds=1)
        >>> [effect["setting"] for effect in result.to_dict()["effects"]]
        ['log1p', 'indicators', 'solver']
    """
    settings = settings.with_options(**options)
    with Runner(jobs) as runner:
        return comparison.compare(runner, runs_of(data, settings), settings.model)


def fit(
    data: Data,
    settings: Settings | None = None,
    *,
    jobs: int = 1,
    resume: Location | None = None,
    **options: Unpack[Options],
) -> Model:
    """Measure the held-out error, then fit on every application. The other arguments are those of `score`.

    Args:
        resume: A folder to keep progress in. If this call is killed, the same call goes on from there.

    Returns:
        The model, with `predict()`, `save()`, `notes` and `chart()`.

    Example:
        >>> model = perfkit.fit("runs.csv", model="ridge")
        >>> model.save("model.perfkit")
        >>> predictions = perfkit.Model.load("model.perfkit").predict("runs.csv")
    """
    folder = Path(resume) if resume else None
    settings = (settings or starting_settings(folder)).with_options(**options)
    with Runner(jobs) as runner:
        return fit_runs(runs_of(data, settings), settings, runner, folder)
