"""What the library holds. Times are seconds since 1970, and settings are the JSON text that the app exports."""

import io
import json
import secrets
import sqlite3
import time
import zipfile
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import PurePosixPath
from typing import TYPE_CHECKING, Literal, Self

from perfkit.errors import PerfkitError
from perfkit.wording import count, encodable, listing

if TYPE_CHECKING:
    from perfkit.tables.table import Source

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
    """A tally such as "2 data sets, 1 sweep and 3 analyses"."""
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
    transferred_from: str | None = field(default=None, kw_only=True)  # its first owner, if it has had another


@dataclass(frozen=True)
class Dataset(DatasetInfo):
    sources: tuple["Source", ...]

    def original(self) -> "Source":
        """The file as it was uploaded, or a zip archive where there were several."""
        from perfkit.tables.table import Source  # brings in pandas, which a backup has no use for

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
    transferred_from: str | None = None


def _to_json(item: object, keys: tuple[str, ...]) -> str:
    """The keys are the stored format. A new one needs a migration that gives it to the rows already stored."""
    return json.dumps({key: getattr(item, key) for key in keys}, allow_nan=False)


# The queries and checks that the parts of a store share. Each runs inside its caller's transaction.


UPLOAD_DAYS = 7  # an upload that is neither saved nor opened for this long is deleted
TOUCH_EVERY_S = 3600  # how often a use is written down
BIN_DAYS = 30
MAX_NAME = 120
MAX_NOTES = 10_000

INFO = "SELECT id, name, owner, sha256, size, saved, settings, shape, kind, previous, transferred_from FROM datasets"
# Takes the values of `viewer`.
MAY_OPEN = "deleted IS NULL AND (saved IS NOT NULL OR (owner IN (?, ?) AND used >= ?))"
ANALYSES = """SELECT a.id, a.name, a.owner, a.saved, d.id AS dataset_id, d.name AS dataset_name, a.sha256, a.settings,
    a.notes, a.scores, a.resolved, a.version, a.transferred_from
    FROM analyses a LEFT JOIN datasets d ON d.id = a.dataset_id AND d.deleted IS NULL WHERE a.deleted IS NULL"""
_ITEMS = """SELECT * FROM (
    SELECT id, kind, name, owner, size, saved, deleted FROM datasets WHERE saved IS NOT NULL
    UNION ALL SELECT id, 'analysis', name, owner, 0, saved, deleted FROM analyses)"""


class Conflict(PerfkitError):
    """An item changed after its editor read it."""


def viewer(user: str) -> tuple[str, str, float]:
    return user, EVERYONE, upload_expiry()


def items(db: sqlite3.Connection, condition: str = "TRUE", *values: object) -> list[Item]:
    """Saved things of every kind, those in the bin included, newest first."""
    return [Item(**row) for row in db.execute(f"{_ITEMS} WHERE {condition} ORDER BY saved DESC", values)]


def item(db: sqlite3.Connection, item_id: str, *, in_bin: bool = False) -> Item:
    found = items(db, "id = ? AND (deleted IS NOT NULL) = ?", encodable(item_id), in_bin)
    if not found:
        raise PerfkitError(
            f"That item is no longer in the {'bin' if in_bin else 'library'}.", "Reload the page to see what is."
        )
    return found[0]


def table(of: Item) -> str:
    return "analyses" if of.kind == "analysis" else "datasets"


def require_owner(of: Item | DatasetInfo, user: str) -> None:
    if of.owner != user:
        raise PerfkitError(
            f"Only {of.owner} can change or delete {of.name}.", "Ask them or an admin, or save an analysis of your own."
        )


def new_id() -> str:
    return secrets.token_hex(16)


def upload_expiry() -> float:
    return time.time() - UPLOAD_DAYS * 86400


def visible(db: sqlite3.Connection, dataset_id: str, user: str) -> DatasetInfo:
    """The upload or saved file with this id. Raises PerfkitError unless `user` may open it."""
    row = db.execute(f"{INFO} WHERE id = ? AND {MAY_OPEN}", (encodable(dataset_id), *viewer(user))).fetchone()
    if row is None:
        # One message for every reason, so that it does not tell a stranger which ids exist.
        raise PerfkitError(
            "This link leads to no data set that you can open. It may have been deleted, or be an upload that "
            f"was never saved: those are private, and expire after {UPLOAD_DAYS} days without use.",
            "Upload the runs again, or ask their owner to save them in the Library or restore them from its bin.",
        )
    return to_info(row)


def parts(db: sqlite3.Connection, info: DatasetInfo) -> list[tuple[str, int]]:
    row = db.execute("SELECT parts FROM datasets WHERE id = ?", (info.id,)).fetchone()
    return [(name, size) for name, size in json.loads(row["parts"])]


def content_files(db: sqlite3.Connection) -> list[sqlite3.Row]:
    """The id, name, owner, saved and sha256 for each upload's files, and again for each of its parsed tables."""
    query = "SELECT id, name, owner, saved, sha256 FROM datasets"
    if db.execute("SELECT 1 FROM sqlite_master WHERE name = 'tables'").fetchone():  # a backup never migrates
        query += " UNION ALL SELECT id, name, owner, saved, t.sha256 FROM datasets JOIN tables t ON id = dataset_id"
    return db.execute(query).fetchall()


def to_info(row: sqlite3.Row) -> DatasetInfo:
    shape = Shape(**json.loads(row["shape"])) if row["shape"] else None
    return DatasetInfo(**{**row, "shape": shape})


def to_analysis(row: sqlite3.Row) -> SavedAnalysis:
    values = dict(row)
    values["scores"] = SavedScores.from_json(row["scores"], values.pop("resolved"))
    return SavedAnalysis(**values)


def checked_name(text: str) -> str:
    name = " ".join(encodable(text).split())
    if not name:
        raise PerfkitError("The name is empty.", "Type a name that your colleagues will recognise.")
    if len(name) > MAX_NAME:
        raise PerfkitError(f"The name has {len(name):,} characters.", f"Shorten it to {MAX_NAME}.")
    return name


def checked_notes(text: str) -> str:
    if len(text) > MAX_NOTES:
        raise PerfkitError(f"The notes have {len(text):,} characters.", f"Shorten them to {MAX_NOTES:,}.")
    return encodable(text).strip()
