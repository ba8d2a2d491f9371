"""Every choice behind a result, as one JSON document that the app exports and `--settings` reads."""

import json
from dataclasses import asdict, dataclass, fields, is_dataclass
from enum import Enum
from types import NoneType, UnionType
from typing import Any, Literal, Union, get_args, get_origin, get_type_hints

from perfkit.errors import PerfkitError
from perfkit.intake import ReadOptions
from perfkit.models.settings import PRESETS, ModelSettings
from perfkit.runs import DataSettings
from perfkit.wording import listing, strict_json

FORMAT = 1
MARK = "perfkit_settings"


@dataclass(frozen=True)
class Settings:
    """How files are read, how the table becomes runs, and what is fitted."""

    read: ReadOptions = ReadOptions()
    data: DataSettings = DataSettings()
    model: ModelSettings = ModelSettings()

    def with_options(self, **options: Any) -> "Settings":
        """Change single values, named as the fields of the three parts. A `preset` is applied before the others."""
        document = asdict(self)
        if (preset := options.pop("preset", None)) is not None:
            if preset not in PRESETS:
                raise PerfkitError(f"There is no preset “{preset}”.", f"Choose from {listing(PRESETS)}.")
            document["model"] = asdict(PRESETS[preset])
        if isinstance(roles := options.get("roles"), dict):
            options["roles"] = self.data.with_roles(roles).roles
        for name, value in options.items():
            part = next((part for part in document.values() if name in part), None)
            if part is None:
                known = [name for part in document.values() for name in part]
                raise PerfkitError(f"There is no option “{name}”.", f"Choose from preset, {listing(known, 40)}.")
            part[name] = value
        try:
            settings: Settings = load_typed(Settings, strict_json(document), "settings")
        except ValueError as error:
            raise PerfkitError(
                f"The option {error}.", "Give a value of the right kind, such as a list of names."
            ) from None
        return settings

    def to_json(self) -> str:
        """Every value is written, so that a later change of defaults cannot change the numbers."""
        return json.dumps({MARK: FORMAT, **asdict(self)}, indent=2, ensure_ascii=False) + "\n"

    def to_link(self) -> str:
        """The reading and data settings that are not left to be guessed, for a URL. `from_json` reads it."""
        plain = asdict(Settings())
        changed = {
            part: {name: value for name, value in asdict(self)[part].items() if value != plain[part][name]}
            for part in ("read", "data")
        }
        changed = {part: values for part, values in changed.items() if values}
        return json.dumps({MARK: FORMAT, **changed}, separators=(",", ":"), ensure_ascii=False) if changed else ""

    @classmethod
    def from_json(cls, text: str | bytes, source: str = "The settings file") -> "Settings":
        remedy = "Export the settings from the Overview page again, or correct the file."
        try:
            document = json.loads(text.removeprefix("\ufeff") if isinstance(text, str) else text)
        except (ValueError, RecursionError) as error:
            raise PerfkitError(f"{source} is not valid JSON ({error}).", remedy) from None
        if not isinstance(document, dict) or not isinstance(version := document.pop(MARK, None), int):
            raise PerfkitError(f"{source} does not hold perfkit settings: it has no “{MARK}” key.", remedy)
        if version > FORMAT:
            raise PerfkitError(f"{source} comes from a newer perfkit (format {version}).", "Upgrade perfkit.")
        try:
            settings: Settings = load_typed(cls, document, "settings")
        except ValueError as error:
            raise PerfkitError(f"{source}: {error}.", remedy) from None
        return settings


def load_typed(kind: Any, value: Any, place: str) -> Any:
    """Build a value of the annotated type from JSON, or raise a ValueError that names the place."""
    origin, arguments = get_origin(kind), get_args(kind)
    if origin in (Union, UnionType):
        return None if value is None else load_typed(next(a for a in arguments if a is not NoneType), value, place)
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
