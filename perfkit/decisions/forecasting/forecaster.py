"""A forecaster that can be saved and used on new applications later, and its file.

The file is a zip of `forecaster.json` and the training curves. Files of every earlier format must go on opening, so a
change to what is written needs a new FORMAT.
"""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Self

import numpy as np

from perfkit.decisions.forecasting.curves import LABELS, Curves, Layout, learnt_quantities, with_derived
from perfkit.decisions.forecasting.grid import Grid, Level, Tied
from perfkit.decisions.forecasting.new_forecasts import NewForecasts, forecast_cases, read_new_cases
from perfkit.decisions.forecasting.reading import MOST_CASES, MOST_CONFIGURATIONS
from perfkit.decisions.forecasting.scoring import ForecastScore
from perfkit.decisions.predict.archive import MOST_BYTES, Arrays, arrays_of, entries_of, pack, read_file, take_format
from perfkit.decisions.predict.new_runs import read_as_before
from perfkit.engine.compute import Runner
from perfkit.engine.intervals import USUAL_COVERAGE, require_coverage
from perfkit.errors import PerfkitError
from perfkit.files import write_atomically
from perfkit.loading import table_notes, warn_of_lost_rows
from perfkit.results import ChartSpec, Result, Section
from perfkit.settings import Settings
from perfkit.suffixes import FORECASTER, check_suffix
from perfkit.tables.files.sources import Data, Location, sources_of
from perfkit.tables.table import ReadOptions, Source, Table
from perfkit.typed_json import load_typed

FORMAT = 2
BEFORE_FORMAT_2 = {"hold": [], "widens": False, "tied": []}
MARK = "perfkit_forecaster"
DOCUMENT = "forecaster.json"
SAVE_AGAIN = "Save one from the Forecast page, or with perfkit forecast --save."
LARGEST_LOG = 200.0


@dataclass(frozen=True)
class Document:
    name: str
    simulated: bool
    summary: str
    origin: int
    minimise: str | None
    max_slowdown: float | None
    columns: tuple[str, ...]
    numeric: tuple[bool, ...]
    configurations: tuple[tuple[str, ...], ...]
    fixed: tuple[tuple[str, str], ...]
    layout: Layout
    cases: tuple[str, ...]
    apps: tuple[str, ...]
    hold: tuple[str, ...]
    widens: bool
    tied: tuple[Tied, ...]


def is_forecaster(start: bytes) -> bool:
    """Whether a file that starts so is a forecaster. Its first entry is its JSON document, not compressed."""
    return start.startswith(b"PK") and f'"{MARK}"'.encode() in start[:200]


def encode(curves: Curves, origin: int, summary: str, minimise: str | None, max_slowdown: float | None) -> bytes:
    grid = curves.grid
    document = Document(
        name=curves.name,
        simulated=curves.simulated,
        summary=summary,
        origin=origin,
        minimise=minimise,
        max_slowdown=max_slowdown,
        columns=grid.columns,
        numeric=grid.numeric,
        configurations=tuple(tuple(map(str, one)) for one in grid.configurations),
        fixed=grid.fixed,
        layout=curves.layout,
        cases=curves.cases,
        apps=curves.apps,
        hold=curves.hold,
        widens=curves.widens,
        tied=grid.tied,
    )
    text = json.dumps({MARK: FORMAT, **asdict(document), "settings": curves.settings.to_document()}, indent=1)
    arrays: Arrays = {"groups": curves.groups.astype("<i4"), "readings": curves.readings.astype("<f8")}
    return pack(arrays | {name: logs.astype("<f8") for name, logs in curves.logs.items()}, {DOCUMENT: text + "\n"})


def decode(content: bytes, source: str) -> tuple[Curves, Document]:
    if len(content) > MOST_BYTES or not is_forecaster(content):
        raise PerfkitError(f"{source} is not a perfkit forecaster.", SAVE_AGAIN)
    try:
        entries = entries_of(content)
        fields = json.loads(entries.get(DOCUMENT, b"null"))
        take_format(fields, MARK, FORMAT, source)
        settings = Settings.from_document(fields.pop("settings", None))
        document: Document = load_typed(Document, BEFORE_FORMAT_2 | fields, "forecaster")
        return _curves(document, arrays_of(entries), settings), document
    except (ValueError, TypeError, KeyError, RecursionError) as error:
        why = str(error)[:200] if isinstance(error, ValueError) else "a part of it is missing"
        raise PerfkitError(f"The forecaster {source} is damaged: {why}.", f"Copy it again. {SAVE_AGAIN}") from None


def _curves(document: Document, arrays: Arrays, settings: Settings) -> Curves:
    def level(text: str, numeric: bool) -> Level:
        return float(text) if numeric else text

    configurations = [
        [level(*pair) for pair in zip(one, document.numeric, strict=True)] for one in document.configurations
    ]
    grid = Grid(document.columns, document.numeric, tuple(map(tuple, configurations)), document.fixed, document.tied)
    logs = {name: arrays[name].astype(float) for name in LABELS if name in arrays}
    groups, readings = arrays["groups"].astype(np.intp), arrays["readings"].astype(float)
    shape = (len(document.cases), len(grid))
    if not (0 < shape[0] <= MOST_CASES and len(grid.places) == shape[1] <= MOST_CONFIGURATIONS):
        raise ValueError("it has too many or too few curves")
    if len(grid.columns) != len(grid.numeric) or not dict(document.layout.roles).keys() >= set(grid.names):
        raise ValueError("its settings do not match its columns")
    grid.frame()  # raises if a tied setting follows no column, or its levels are not the numbers that they should be
    if not logs or any(one.shape != shape or (np.abs(one) > LARGEST_LOG).any() for one in logs.values()):
        raise ValueError("its curves hold the wrong numbers")
    if logs.keys() - with_derived({name: logs[name] for name in learnt_quantities(logs)}, np.zeros(1)).keys():
        raise ValueError("its quantities do not go together")
    if groups.shape != shape[:1] or len(document.apps) != shape[0]:
        raise ValueError("its applications do not match its curves")
    if readings.shape != (*shape, len(document.layout.counters)) or (np.abs(readings) > 1e30).any():
        raise ValueError("its counters hold the wrong numbers")
    cases, apps = document.cases, document.apps
    curves = Curves(
        document.name,
        grid,
        document.layout,
        cases,
        apps,
        groups,
        logs,
        readings,
        settings,
        simulated=document.simulated,
        hold=document.hold,
        widens=document.widens,
    )
    if document.origin not in curves.origins:
        raise ValueError("its origin is not one of its configurations")
    return curves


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
        """Twins are always together here: held apart, they would make a new application's intervals too narrow."""
        summary = " ".join(filter(None, [score.summary, score.curves.twins.caveat]))
        return cls(score.curves.with_twins_together(), score.origin, summary, minimise, max_slowdown)

    @property
    def grid(self) -> Grid:
        return self.curves.grid

    @property
    def objectives(self) -> list[str]:
        return self.curves.objectives

    @property
    def notes(self) -> list[str]:
        return ["The training data is simulated."] if self.curves.simulated else []

    def sections(self) -> Iterator[Section]:
        chart = ChartSpec("The forecast, beside its baselines", "forecaster_errors", self)
        yield Section(text=self.summary, charts=[chart], simulated=self.curves.simulated)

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
        hold: Sequence[str] = (),
        runner: Runner | None = None,
    ) -> NewForecasts:
        """Forecast each application in `data` from its measured runs, at every known configuration and those `at`."""
        require_coverage(coverage)
        self.curves.require_origin(self.origin)
        if minimise is None:
            minimise, max_slowdown = self.minimise, self.max_slowdown if max_slowdown is None else max_slowdown
        require_goal(self.curves, minimise, max_slowdown)
        asked, notes = [self.grid.parse_some(one) for one in at], self.notes
        if isinstance(data, Table):  # from a command or a page, which shows its repairs
            table = data
        else:
            table = self.read(sources_of(data))
            warn_of_lost_rows(table, None, stacklevel=2)
            notes += table_notes(table)
        new = read_new_cases(self.curves, table)
        cases, remarks = forecast_cases(
            runner or Runner(), self.curves.holding(hold), self.origin, new, int(coverage), asked
        )
        return NewForecasts(cases, [*notes, *new.notes, *remarks], minimise, max_slowdown)

    def to_bytes(self) -> bytes:
        self.curves.require_origin(self.origin)
        return encode(self.curves, self.origin, self.summary, self.minimise, self.max_slowdown)

    def save(self, path: Location) -> None:
        """The same data and settings give the same bytes."""
        check_suffix(Path(path), FORECASTER)
        write_atomically(Path(path), self.to_bytes())

    @classmethod
    def from_bytes(cls, content: bytes, name: str = "The file") -> Self:
        curves, document = decode(content, name)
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
