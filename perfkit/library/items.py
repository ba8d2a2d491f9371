"""What the library holds. Times are seconds since 1970, and settings are the JSON text that the app exports."""

import io
import json
import zipfile
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import TYPE_CHECKING, Literal, Self

from perfkit.wording import count, listing

if TYPE_CHECKING:
    from perfkit.intake.table import Source

EVERYONE = "*"  # owns the files given to the launcher, which every user may open
LOCAL_USER = "local"  # everyone, where there is no sign-in

FileKind = Literal["runs", "sweep", "model", "forecaster"]
Kind = FileKind | Literal["analysis"]
NOUNS: dict[Kind, str] = {
    "runs": "data set",
    "analysis": "analysis",
    "sweep": "sweep",
    "model": "model file",
    "forecaster": "forecaster",
}
PLURALS: dict[Kind, str] = {"analysis": "analyses"}


def in_words(counts: Mapping[Kind, int]) -> str:
    """Such as "2 data sets, 1 sweep and 3 analyses"."""
    said = [count(counts[kind], noun, PLURALS.get(kind)) for kind, noun in NOUNS.items() if counts.get(kind)]
    return listing(said) or "no items"


@dataclass(frozen=True)
class Item:
    """What saved things of every kind have in common."""

    id: str
    kind: Kind
    name: str
    owner: str
    size: int  # of its files; an analysis has none
    saved: float
    deleted: float | None  # when it went into the bin


@dataclass(frozen=True)
class Shape:
    """Enough to describe runs in a list without reading them."""

    rows: int
    apps: int
    simulated: bool

    def to_json(self) -> str:
        return _to_json(self, ("rows", "apps", "simulated"))


@dataclass(frozen=True)
class DatasetInfo:
    id: str
    name: str
    owner: str
    sha256: str  # of the files' contents, end to end
    size: int
    saved: float | None  # None while it is a private upload
    settings: str | None  # for kinds other than runs, the parameters of its page's address as a JSON object
    shape: Shape | None
    kind: FileKind  # "runs" for every private upload
    previous: str | None  # the id of the version that it was made from


@dataclass(frozen=True)
class Dataset(DatasetInfo):
    sources: tuple["Source", ...]

    def original(self) -> "Source":
        """The file as it was uploaded, or a zip archive where there were several."""
        from perfkit.intake.table import Source  # brings in pandas, which a backup has no use for

        if len(self.sources) == 1:
            return Source(PurePosixPath(self.sources[0].name).name, self.sources[0].data)
        packed = io.BytesIO()
        with zipfile.ZipFile(packed, "w") as archive:
            taken: set[str] = set()
            for number, source in enumerate(self.sources):
                # No name may lead out of the folder that the archive is unpacked in.
                parts = source.name.replace("\\", "/").split("/")
                name = "/".join(part for part in parts if part not in ("", ".", "..")) or "file"
                while name in taken:
                    name = f"{number}/{name}"
                taken.add(name)
                archive.writestr(zipfile.ZipInfo(name), source.data, zipfile.ZIP_DEFLATED)
        return Source("runs.zip", packed.getvalue())


@dataclass(frozen=True)
class Resolved:
    """What the settings came to on the data, guesses included. The settings' own `roles` are only the user's word."""

    roles: dict[str, str]  # of every column
    features: list[str]
    kept_rows: str  # a digest of the numbers of the rows in use

    def to_json(self) -> str:
        return _to_json(self, ("roles", "features", "kept_rows"))


@dataclass(frozen=True)
class SavedScores:
    """Held-out errors in per cent, as they stood when an analysis was saved."""

    target: str
    rows: int
    verdict: str
    error_pct: float
    baseline_error_pct: float
    per_app: dict[str, float]
    held_out_as: dict[str, str]  # each application's family, or its own name
    simulated: bool
    resolved: Resolved | None = None  # release 1 did not record it

    @property
    def shape(self) -> Shape:
        return Shape(self.rows, len(self.per_app), self.simulated)

    def to_json(self) -> str:
        """Without `resolved`, which has a column of its own."""
        errors = ("error_pct", "baseline_error_pct", "per_app")
        return _to_json(self, ("target", "rows", "verdict", *errors, "held_out_as", "simulated"))

    @classmethod
    def from_json(cls, text: str, resolved: str | None = None) -> Self:
        return cls(**json.loads(text), resolved=Resolved(**json.loads(resolved)) if resolved else None)


@dataclass(frozen=True)
class SavedAnalysis:
    id: str
    name: str
    owner: str
    saved: float
    dataset_id: str | None  # None while the data set is in the bin or gone: notes and scores outlive it
    dataset_name: str | None
    sha256: str  # of the data set
    settings: str
    notes: str
    scores: SavedScores
    version: str  # of the perfkit that scored it


def _to_json(item: object, keys: tuple[str, ...]) -> str:
    """The keys are the stored format. A new one needs a migration that gives it to the rows already stored."""
    return json.dumps({key: getattr(item, key) for key in keys}, allow_nan=False)
