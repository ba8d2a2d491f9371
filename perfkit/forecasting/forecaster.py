"""A forecaster that can be saved, and used on new applications later."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from perfkit.compute import Runner
from perfkit.errors import PerfkitError
from perfkit.forecasting import stored
from perfkit.forecasting.curves import Curves
from perfkit.forecasting.grid import Grid
from perfkit.forecasting.new_cases import read_new_cases
from perfkit.forecasting.new_forecasts import NewForecasts, forecast_cases
from perfkit.forecasting.scoring import ForecastScore
from perfkit.formats.files import write_atomically
from perfkit.intake import ReadOptions, Source, Table
from perfkit.intake.files.sources import Data, Location, sources_of
from perfkit.loading import table_notes, warn_of_lost_rows
from perfkit.predict.archive import read_file
from perfkit.predict.intervals import USUAL_COVERAGE, require_coverage
from perfkit.predict.new_runs import read_as_before
from perfkit.results import Glance, Result


@dataclass(frozen=True, eq=False, repr=False)
class Forecaster(Result):
    """It keeps the training curves and learns from them when asked, so a new run may be at any known configuration."""

    curves: Curves
    origin: int  # that it was scored from
    summary: str  # of that score
    minimise: str | None = None  # what it picks by, unless told otherwise
    max_slowdown: float | None = None

    @classmethod
    def of(cls, score: ForecastScore, minimise: str | None = None, max_slowdown: float | None = None) -> Self:
        return cls(score.curves, score.origin, score.summary, minimise, max_slowdown)

    @property
    def grid(self) -> Grid:
        return self.curves.grid

    @property
    def objectives(self) -> list[str]:
        return self.curves.objectives

    @property
    def notes(self) -> list[str]:
        return ["The training data is simulated."] if self.curves.simulated else []

    def glance(self) -> Glance:
        return Glance(self.summary, notes=self.notes)

    def read(self, sources: Sequence[Source], options: ReadOptions = ReadOptions()) -> Table:
        """Read files as the training files were read, as far as that applies."""
        return read_as_before(self.curves.settings.read, sources, options)

    def predict(
        self,
        data: Data | Table,
        coverage: int = USUAL_COVERAGE,
        *,
        at: Sequence[Mapping[str, object]] = (),
        minimise: str | None = None,
        max_slowdown: float | None = None,
        runner: Runner | None = None,
    ) -> NewForecasts:
        """Forecast each application in `data` from its measured runs, at every known configuration and those `at`."""
        require_coverage(coverage)
        if minimise is None:
            minimise, max_slowdown = self.minimise, self.max_slowdown if max_slowdown is None else max_slowdown
        require_goal(self.curves, minimise, max_slowdown)
        asked, notes = [self.grid.parse(one) for one in at], self.notes
        if isinstance(data, Table):  # from a command or a page, which shows its repairs
            table = data
        else:
            table = self.read(sources_of(data))
            warn_of_lost_rows(table, None, stacklevel=2)
            notes += table_notes(table)
        new = read_new_cases(self.curves, table)
        cases, remarks = forecast_cases(runner or Runner(), self.curves, self.origin, new, int(coverage), asked)
        return NewForecasts(cases, [*notes, *new.notes, *remarks], minimise, max_slowdown)

    def to_bytes(self) -> bytes:
        return stored.encode(self.curves, self.origin, self.summary, self.minimise, self.max_slowdown)

    def save(self, path: Location) -> None:
        """The same data and settings give the same bytes."""
        write_atomically(Path(path), self.to_bytes())

    @classmethod
    def from_bytes(cls, content: bytes, name: str = "The file") -> Self:
        curves, document = stored.decode(content, name)
        return cls(curves, document.origin, document.summary, document.minimise, document.max_slowdown)

    @classmethod
    def load(cls, path: Location) -> Self:
        """Nothing in the file is run or unpickled."""
        return cls.from_bytes(read_file(Path(path)), str(path))


def require_goal(curves: Curves, minimise: str | None, max_slowdown: float | None) -> None:
    """Refuse, before any work, a pick that cannot be made."""
    if minimise is not None:
        curves.goal(minimise, max_slowdown)
    elif max_slowdown is not None:
        raise PerfkitError(
            "A slowdown limit applies to picks, and no objective was given.",
            "Say what to minimise, such as --minimise energy.",
            option="minimise",
        )
