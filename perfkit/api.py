"""The public functions. Each takes runs, and the same choices as the command line.

`data` is a data frame, or the path of a file or folder of any kind that perfkit reads, or a list of paths.
`settings` is what the app exports, and keyword options change single values of it: `recipe`, `preset`, or any
field of ReadOptions, DataSettings or ModelSettings. Bad input raises PerfkitError. Each result lists the repairs to its
data in `.notes`, and a repair that loses rows also warns.
"""

from pathlib import Path
from typing import Any

from perfkit.analysis import comparison, diagnosis
from perfkit.analysis.scored import ScoreReport
from perfkit.compute import Runner
from perfkit.evaluation.score import score_runs
from perfkit.intake.files.sources import Data, Location
from perfkit.loading import load, warn_of_lost_rows
from perfkit.predict.model import Model, fit_runs, starting_settings
from perfkit.runs import Runs
from perfkit.settings import Settings

__all__ = ["Model", "Settings", "compare", "diagnose", "fit", "score"]


def _load(data: Data, settings: Settings) -> Runs:
    loaded = load(data, settings)
    warn_of_lost_rows(loaded.table, loaded.runs, stacklevel=3)  # the line that called the public function
    return loaded.runs


def score(data: Data, settings: Settings = Settings(), *, jobs: int = 1, **options: Any) -> ScoreReport:
    """Hold out each application in turn, and predict it from the others."""
    settings = settings.with_options(**options)
    with Runner(jobs) as runner:
        return ScoreReport(score_runs(runner, _load(data, settings), settings.model))


def diagnose(data: Data, settings: Settings = Settings(), *, jobs: int = 1, **options: Any) -> diagnosis.Diagnosis:
    """Run every check, and give the verdict and the next steps."""
    settings = settings.with_options(**options)
    with Runner(jobs) as runner:
        return diagnosis.diagnose(runner, _load(data, settings), settings.model)


def compare(data: Data, settings: Settings = Settings(), *, jobs: int = 1, **options: Any) -> comparison.Comparison:
    """Compare the toggles and the model families on the same folds."""
    settings = settings.with_options(**options)
    with Runner(jobs) as runner:
        return comparison.compare(runner, _load(data, settings), settings.model)


def fit(
    data: Data, settings: Settings | None = None, *, jobs: int = 1, resume: Location | None = None, **options: Any
) -> Model:
    """Measure the held-out error, then fit on every application.

    With `resume`, progress is kept in that folder, and the same call goes on from there if this one is killed.
    """
    folder = Path(resume) if resume else None
    settings = (settings or starting_settings(folder)).with_options(**options)
    with Runner(jobs) as runner:
        return fit_runs(_load(data, settings), settings, runner, folder)
