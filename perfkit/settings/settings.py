"""Every choice behind a result, as one JSON document that the app exports and `--settings` reads."""

import json
from dataclasses import asdict, dataclass, replace
from typing import Any

from perfkit.errors import PerfkitError
from perfkit.formats.typed_json import load_typed, strict_json
from perfkit.intake import ReadOptions
from perfkit.models.own import registry
from perfkit.models.settings import ModelSettings, preset_of
from perfkit.recipes import Recipe, recipe_of
from perfkit.runs import DataSettings
from perfkit.settings.own_features import refuse_functions, texts_and_functions
from perfkit.settings.upgrade import FORMAT, MARK, UNSTATED, Document, upgrade
from perfkit.wording import listing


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
        family = options.get("model", model.model)
        if not isinstance(family, str):
            family = options["model"] = registry.register(family)
        model = model.with_model(family)
        if (preset := options.pop("preset", None)) is not None:
            model = preset_of(preset, model.recipe)
        document = asdict(self.without_functions()) | {"model": asdict(model)}
        del document["data"]["functions"]
        functions = self.data.functions
        if "formulas" in options:
            options["formulas"], functions = texts_and_functions(options["formulas"])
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
        return replace(settings, data=replace(settings.data, functions=functions))

    def without_functions(self) -> "Settings":
        return replace(self, data=replace(self.data, functions=()))

    def to_document(self) -> Document:
        """The stored form. With the recipe and every value written, a change of defaults cannot change the numbers."""
        refuse_functions(self.data, "a settings file, a link or a run folder")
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
