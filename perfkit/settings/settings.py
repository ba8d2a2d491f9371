"""Every choice behind a result, as one JSON document that the app exports and `--settings` reads."""

import json
from dataclasses import asdict, dataclass, fields, is_dataclass
from enum import Enum
from types import NoneType, UnionType
from typing import Any, Literal, Union, get_args, get_origin, get_type_hints

from perfkit.errors import PerfkitError
from perfkit.intake import ReadOptions
from perfkit.models.settings import ModelSettings, preset_of
from perfkit.recipes import Recipe, recipe_of
from perfkit.runs import DataSettings
from perfkit.settings.upgrade import FORMAT, MARK, UNSTATED, Document, upgrade
from perfkit.wording import listing, strict_json


@dataclass(frozen=True)
class Settings:
    """How files are read, how the table becomes runs, and what is fitted."""

    read: ReadOptions = ReadOptions()
    data: DataSettings = DataSettings()
    model: ModelSettings = ModelSettings()

    @property
    def recipe(self) -> Recipe:
        return recipe_of(self.model.recipe)

    def with_options(self, **options: Any) -> "Settings":
        """Change single values, named as the fields of the three parts: first the `recipe`, then a `preset`."""
        model = self.model
        if (recipe := options.pop("recipe", None)) is not None:
            model = model.under_recipe(recipe)
        if (preset := options.pop("preset", None)) is not None:
            model = preset_of(preset, model.recipe)
        document = asdict(self) | {"model": asdict(model)}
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

    def to_document(self) -> Document:
        """The stored form. With the recipe and every value written, a change of defaults cannot change the numbers."""
        stored_names = UNSTATED | {"model": self.recipe.presets["recommended"]}
        document: Document = {MARK: FORMAT, "recipe": self.model.recipe}
        for part, names in stored_names.items():
            document[part] = strict_json({name: getattr(getattr(self, part), name) for name in names})
        return document

    def flat(self) -> Document:
        """The stored values by name alone, for comparing two settings."""
        document = self.to_document()
        return {"recipe": document["recipe"], **document["model"], **document["data"], **document["read"]}

    def to_json(self) -> str:
        return json.dumps(self.to_document(), indent=2, ensure_ascii=False) + "\n"

    def to_link(self) -> str:
        """The reading and data settings that are not left to be guessed, for a URL. `from_json` reads it."""
        document, stated = self.to_document(), {}
        for part, unstated in UNSTATED.items():
            if values := {name: value for name, value in document[part].items() if value != unstated[name]}:
                stated[part] = values
        return json.dumps({MARK: FORMAT, **stated}, separators=(",", ":"), ensure_ascii=False) if stated else ""

    @classmethod
    def from_document(cls, stored: object) -> "Settings":
        """Read the stored form, of any format. A value of the wrong kind raises a ValueError that names its place."""
        if not isinstance(stored, dict):
            raise ValueError("settings must hold names and values")
        document = upgrade(stored)
        document["model"]["recipe"] = document.pop("recipe")
        settings: Settings = load_typed(cls, document, "settings")
        return settings

    @classmethod
    def from_json(cls, text: str | bytes, source: str = "The settings file") -> "Settings":
        remedy = "Export the settings from the Overview page again, or correct the file."
        try:
            document = json.loads(text.removeprefix("\ufeff") if isinstance(text, str) else text)
        except (ValueError, RecursionError) as error:
            raise PerfkitError(f"{source} is not valid JSON ({error}).", remedy) from None
        if not isinstance(document, dict) or not isinstance(version := document.get(MARK), int):
            raise PerfkitError(f"{source} does not hold perfkit settings: it has no “{MARK}” key.", remedy)
        if version > FORMAT:
            raise PerfkitError(f"{source} comes from a newer perfkit (format {version}).", "Upgrade perfkit.")
        try:
            return cls.from_document(document)
        except ValueError as error:
            raise PerfkitError(f"{source}: {error}.", remedy) from None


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
