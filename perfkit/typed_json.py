"""JSON to annotated types, and results to JSON that any parser reads."""

import json
import math
from dataclasses import fields, is_dataclass
from enum import Enum
from types import NoneType, UnionType
from typing import Any, Literal, Union, get_args, get_origin, get_type_hints

import numpy as np

from perfkit.wording import listing


def load_typed(kind: Any, value: Any, place: str) -> Any:
    """Build a value of the annotated type from JSON, or raise a ValueError that names the place."""
    origin, arguments = get_origin(kind), get_args(kind)
    if origin in (Union, UnionType):
        kinds = tuple(one for one in arguments if one is not NoneType)
        if isinstance(value, list):
            kinds = tuple(one for one in kinds if get_origin(one) is tuple) or kinds
        return None if value is None and NoneType in arguments else load_typed(kinds[0], value, place)
    if isinstance(kind, type) and is_dataclass(kind) and isinstance(value, dict):
        if unknown := value.keys() - {field.name for field in fields(kind)}:
            raise ValueError(f"{place} has no setting {listing(sorted(unknown))}")
        hints = get_type_hints(kind)
        return kind(**{name: load_typed(hints[name], item, f"{place}.{name}") for name, item in value.items()})
    if origin is tuple and isinstance(value, list):
        kinds = arguments[:1] * len(value) if arguments[-1] is ... else arguments
        if len(kinds) == len(value):
            return tuple(load_typed(one, item, place) for one, item in zip(kinds, value, strict=True))
    if isinstance(kind, type) and issubclass(kind, Enum) and value in [member.value for member in kind]:
        return kind(value)
    if type(value) is kind or (origin is Literal and value in arguments):
        return value
    if kind is float and type(value) is int and abs(value) < 1e15:
        return float(value)
    raise ValueError(f"{place} cannot be {json.dumps(value, default=str)[:60]}")


def strict_json(value: Any) -> Any:
    """The same data in plain Python types, with None for NaN and infinity."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, dict):
        return strict_document(value)
    if isinstance(value, list | tuple):
        return [strict_json(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value


def strict_document(document: dict[str, Any]) -> dict[str, Any]:
    """`strict_json` for what a result's `to_dict` returns."""
    return {str(key): strict_json(item) for key, item in document.items()}
