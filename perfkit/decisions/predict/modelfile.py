"""The model file: `model.json` and one array a file, in a zip. docs/predicting.md describes it.

Files of every earlier format must go on opening: tests/migrations holds some. A change to what is written, or to
how it is turned into a prediction, needs a new FORMAT. The settings inside state a format of their own."""

import io
import json
import math
import re
import zipfile
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from perfkit.decisions.predict import card as card_document
from perfkit.decisions.predict.archive import MOST_BYTES, Arrays, arrays_of, entries_of, pack, take_format
from perfkit.decisions.predict.card import Card
from perfkit.errors import PerfkitError
from perfkit.migrations.settings import MARK
from perfkit.models.configuration import ConfigurationMedians
from perfkit.models.kinds import FORMS
from perfkit.models.preprocess import Preprocessor, Steps
from perfkit.models.scaling import ScaledFit, Scaling, Shapes
from perfkit.settings import refuse_functions
from perfkit.typed_json import load_typed
from perfkit.version import __version__

FORMAT = 2  # adds calibrations, formulas, nets of several layers, additive costs and weights
MODEL_MARK = "perfkit_model"
DOCUMENT = "model.json"
REFIT = "Copy the file again, or save a new one from the Predict page or with perfkit fit."

PREPROCESSOR: Shapes = {
    "kept": (bool, "features"),
    "unit": (float, "kept"),
    "fill": (float, "kept"),
    "flagged": (bool, "kept"),
    **dict.fromkeys(("low", "high", "mean", "sd"), (float, "inputs")),
}
MEDIANS: Shapes = {"setups": (float, "setups configuration"), "medians": (float, "setups")}
ORDER: Shapes = {"columns": (int, "features")}
_STORED = {float: "<f8", int: "<i4", bool: "|b1"}


@dataclass(frozen=True)
class StoredMember:
    """What a member holds besides its arrays."""

    kind: str
    steps: Steps
    centre: float
    spread: float
    otherwise: float | None  # set where it learnt what the configuration's median leaves over
    interpolates: bool = False
    in_order: bool = False
    weight: float = 1.0
    base: tuple["StoredMember", ...] = ()  # at most one: the member whose remainder it learnt


def encode(card: Card, members: Sequence[ScaledFit]) -> bytes:
    """The bytes of the model file."""
    refuse_functions(card.settings.data, "a model file")
    arrays: Arrays = {}
    stored = [_store(member, str(number), arrays) for number, member in enumerate(members)]
    document = {MODEL_MARK: FORMAT, **card_document.to_document(card), "members": stored}
    return pack(arrays, {DOCUMENT: json.dumps(document, indent=1, allow_nan=False) + "\n"})


def _store(member: ScaledFit, place: str, arrays: Arrays) -> dict[str, Any]:
    """The member's entry in model.json. Its arrays are added to `arrays`."""
    scaling, medians, plain = member.scaling, member.scaling.configuration, member.estimator.to_plain()
    arrays |= _arrays(f"{place}/features", scaling.features, PREPROCESSOR)
    arrays |= _arrays(f"{place}/{plain.NAME}", plain, plain.SHAPES)
    if medians:
        arrays |= _arrays(f"{place}/configuration", medians, MEDIANS)
    if scaling.columns is not None:
        arrays |= _arrays(f"{place}/order", scaling, ORDER)
    return {
        "kind": plain.NAME,
        "steps": scaling.features.steps.stored(),
        "centre": scaling.centre,
        "spread": scaling.spread,
        "otherwise": medians.otherwise if medians else None,
        "interpolates": bool(medians and medians.interpolates),
        "in_order": scaling.columns is not None,
        "weight": member.weight,
        "base": [_store(scaling.base, f"{place}/base", arrays)] if scaling.base else [],
    }


def _arrays(part: str, owner: object, shapes: Shapes) -> Arrays:
    return {f"{part}/{name}": np.asarray(getattr(owner, name), _STORED[of]) for name, (of, _) in shapes.items()}


def decode(content: bytes, source: str) -> tuple[Card, tuple[ScaledFit, ...]]:
    """The card and the members in a model file. Raises PerfkitError, naming `source`, for any other bytes."""
    if len(content) > MOST_BYTES or DOCUMENT.encode() not in content[:100] + content[-100_000:]:
        raise PerfkitError(
            f"{source} is not a perfkit model file.", "Give a file saved from the Predict page or by perfkit fit."
        )
    document: Any = None
    try:
        entries = entries_of(content)
        document = json.loads(entries.get(DOCUMENT, b"null"), parse_float=_finite, parse_constant=_finite)
        take_format(document, MODEL_MARK, FORMAT, source)
        listed: Sequence[StoredMember] = load_typed(tuple[StoredMember, ...], document.pop("members", None), "members")
        if not listed:
            raise ValueError("it has no members")
        if min(entry.weight for entry in listed) < 0 or not any(entry.weight for entry in listed):
            raise ValueError("its members' weights are impossible")
        card, arrays = card_document.from_document(document), arrays_of(entries)
        return card, tuple(_member(card, entry, arrays, str(number)) for number, entry in enumerate(listed))
    except (ValueError, TypeError, RecursionError) as error:
        release = _later_release(document)
        if release:  # which may have a setting or a solver that this one lacks
            raise PerfkitError(f"{source} comes from a newer perfkit ({release}).", "Upgrade perfkit.") from None
        why = "a part of it is missing" if isinstance(error, TypeError) else str(error)[:200]
        raise PerfkitError(f"The model file {source} is damaged: {why}.", REFIT) from None


def _finite(text: str) -> float:
    if not math.isfinite(number := float(text)):
        raise ValueError(f"it holds the number {text[:20]}")
    return number


def _later_release(document: Any) -> str | None:
    """The release that wrote the document, if that is later than this one."""
    try:
        release = str(dict(document["versions"])["perfkit"])[:40]
    except (KeyError, TypeError, ValueError):
        return None
    theirs, ours = ([int(part) for part in re.findall("[0-9]+", text)[:3]] for text in (release, __version__))
    if theirs > ours:
        return release
    return None


def _member(card: Card, entry: StoredMember, arrays: Arrays, place: str) -> ScaledFit:
    if entry.kind not in FORMS:
        raise ValueError(f"it has a member of the unknown kind “{entry.kind}”")
    is_config = np.array([feature.is_config for feature in card.features])
    lengths = {"features": len(is_config), "configuration": int(is_config.sum())}
    features = Preprocessor(entry.steps, **_take(arrays, f"{place}/features", PREPROCESSOR, lengths))
    adds_up = features.kept.sum() == lengths["kept"]
    adds_up &= max(1, lengths["kept"] + features.flagged.sum()) == lengths["inputs"]
    if not (adds_up and (features.sd > 0).all() and (features.unit > 0).all()):
        raise ValueError("its scaling does not fit its features")
    medians = None
    if entry.otherwise is not None:
        stored = _take(arrays, f"{place}/configuration", MEDIANS, lengths)
        medians = ConfigurationMedians(**stored, otherwise=entry.otherwise, interpolates=entry.interpolates)
    form = FORMS[entry.kind]
    estimator = form(**_take(arrays, f"{place}/{entry.kind}", form.SHAPES, lengths))
    if any(lengths[axis] > longest for axis, longest in form.LONGEST.items()):
        raise ValueError(f"{place}/{entry.kind} is too large")
    estimator.check(lengths["inputs"])
    columns = _take(arrays, f"{place}/order", ORDER, lengths)["columns"] if entry.in_order else None
    if columns is not None and not np.array_equal(np.sort(columns), np.arange(len(columns))):
        raise ValueError(f"{place}/order does not list each feature once")
    base = _member(card, entry.base[0], arrays, f"{place}/base") if entry.base else None
    scaling = Scaling(features, is_config, medians, entry.centre, entry.spread, columns, base)
    return ScaledFit(scaling, estimator, weight=entry.weight)


def _take(arrays: Arrays, part: str, shapes: Shapes, lengths: dict[str, int]) -> Arrays:
    """A part's arrays, checked. `lengths` holds the axes met so far, and gains the new ones."""
    taken: Arrays = {}
    for name, (of, axes) in shapes.items():
        values = arrays.get(f"{part}/{name}")
        if values is None or values.dtype != _STORED[of] or not np.isfinite(values).all():
            raise ValueError(f"{part}/{name} is missing or holds the wrong numbers")
        if values.ndim != len(axes.split()) or any(
            lengths.setdefault(axis, length) != length for axis, length in zip(axes.split(), values.shape, strict=True)
        ):
            raise ValueError(f"{part}/{name} has the wrong shape")
        taken[name] = values.astype(of)
    return taken


HEAD = 200  # bytes; the mark is a settings file's first key


def is_settings_file(content: bytes) -> bool:
    return content[:HEAD].lstrip(b"\xef\xbb\xbf \r\n\t").startswith(b"{") and f'"{MARK}"'.encode() in content[:HEAD]


def is_model_file(name: str, content: bytes) -> bool:
    if name.endswith(".perfkit"):
        return True
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            return DOCUMENT in archive.namelist()
    except (zipfile.BadZipFile, ValueError, NotImplementedError):  # the reader of tables says what is wrong with it
        return False
