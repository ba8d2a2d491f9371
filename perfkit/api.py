"""The public functions. Each takes runs, and the same choices as the command line.

`data` is a data frame, or the path of a file or folder of any kind that perfkit reads, or a list of paths.
`settings` is what the app exports, and keyword options change single values of it: `preset`, or any field of
ReadOptions, DataSettings or ModelSettings. Bad input raises PerfkitError.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from perfkit.analysis import comparison, diagnosis
from perfkit.analysis.scored import ScoreReport
from perfkit.compute import Runner
from perfkit.evaluation.score import score_runs
from perfkit.intake.files.sources import Data, Location
from perfkit.loading import load
from perfkit.predict.model import Model, fit_runs
from perfkit.runs import Runs
from perfkit.settings import Settings

__all__ = ["Model", "Settings", "compare", "diagnose", "fit", "score"]


@contextmanager
def _job(data: Data, settings: Settings, jobs: int, options: dict[str, Any]) -> Iterator[tuple[Runner, Runs, Settings]]:
    settings = settings.with_options(**options)
    runs = load(data, settings).runs
    with Runner(jobs) as runner:
        yield runner, runs, settings


def score(data: Data, settings: Settings = Settings(), *, jobs: int = 1, **options: Any) -> ScoreReport:
    """Hold out each application in turn, and predict it from the others."""
    with _job(data, settings, jobs, options) as (runner, runs, settings):
        return ScoreReport(score_runs(runner, runs, settings.model))


def diagnose(data: Data, settings: Settings = Settings(), *, jobs: int = 1, **options: Any) -> diagnosis.Diagnosis:
    """Run every check, and give the verdict and the next steps."""
    with _job(data, settings, jobs, options) as (runner, runs, settings):
        return diagnosis.diagnose(runner, runs, settings.model)


def compare(data: Data, settings: Settings = Settings(), *, jobs: int = 1, **options: Any) -> comparison.Comparison:
    """Compare the toggles and the model families on the same folds."""
    with _job(data, settings, jobs, options) as (runner, runs, settings):
        return comparison.compare(runner, runs, settings.model)


def fit(
    data: Data, settings: Settings = Settings(), *, jobs: int = 1, resume: Location | None = None, **options: Any
) -> Model:
    """Measure the held-out error, then fit on every application.

    With `resume`, progress is kept in that folder, and the same call goes on from there if this one is killed.
    """
    with _job(data, settings, jobs, options) as (runner, runs, settings):
        return fit_runs(runs, settings, runner, Path(resume) if resume else None)
