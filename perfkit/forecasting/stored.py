"""The forecaster file: `forecaster.json` and the training curves, in a zip. docs/forecasting.md describes it.

Files of every earlier format must go on opening, so a change to what is written needs a new FORMAT.
"""

import json
from dataclasses import asdict, dataclass

import numpy as np

from perfkit.errors import PerfkitError
from perfkit.forecasting.curves import Curves
from perfkit.forecasting.grid import Grid, Level
from perfkit.forecasting.layout import Layout
from perfkit.forecasting.quantities import LABELS, learnt_quantities, with_derived
from perfkit.forecasting.reading import MOST_CASES, MOST_CONFIGURATIONS
from perfkit.formats.typed_json import load_typed
from perfkit.predict.archive import MOST_BYTES, Arrays, arrays_of, entries_of, pack, take_format
from perfkit.settings import Settings

FORMAT = 1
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


def is_forecaster(start: bytes) -> bool:
    """From a file's first bytes: its first entry is its JSON document, which is not compressed."""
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
        document: Document = load_typed(Document, fields, "forecaster")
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
    grid = Grid(document.columns, document.numeric, tuple(map(tuple, configurations)), document.fixed)
    logs = {name: arrays[name].astype(float) for name in LABELS if name in arrays}
    groups, readings = arrays["groups"].astype(np.intp), arrays["readings"].astype(float)
    shape = (len(document.cases), len(grid))
    if not (0 < shape[0] <= MOST_CASES and len(grid.places) == shape[1] <= MOST_CONFIGURATIONS):
        raise ValueError("it has too many or too few curves")
    if len(grid.columns) != len(grid.numeric) or not dict(document.layout.roles).keys() >= set(grid.columns):
        raise ValueError("its settings do not match its columns")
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
        document.name, grid, document.layout, cases, apps, groups, logs, readings, settings, document.simulated
    )
    if document.origin not in curves.origins:
        raise ValueError("its origin is not one of its configurations")
    return curves
