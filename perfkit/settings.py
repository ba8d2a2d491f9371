"""Every choice behind a result, the document and the link that store it, and the way to undo each."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass, fields, replace
from typing import Any

from perfkit.errors import PerfkitError
from perfkit.migrations.settings import FORMAT, MARK, UNSTATED, UNSTATED_MODEL, Document, upgrade
from perfkit.models.net import types
from perfkit.models.own import estimator
from perfkit.models.settings import RECOMMENDED, ModelSettings, preset_of
from perfkit.runs import DataSettings
from perfkit.runs.settings import FeatureFunction, function_name
from perfkit.tables.table import ReadOptions
from perfkit.typed_json import load_typed, strict_json
from perfkit.wording import count, listing


def texts_and_functions(given: object) -> tuple[list[object], tuple[FeatureFunction, ...]]:
    """The formulas and the functions in the `formulas=` option. Only the formulas can be stored.

    `given` is lines of text, a mapping of names to expressions, a function, or a list of texts and functions.
    """
    if given is None:
        return [], ()
    if isinstance(given, str):
        return [*lines_of(given)], ()
    if isinstance(given, Mapping):
        if not all(isinstance(expression, str) for expression in given.values()):
            remedy = "Map each name to a formula's text, or give one function from frame to frame."
            raise PerfkitError("The mapping of formulas holds something other than text.", remedy, option="formulas")
        return [f"{name} = {expression}" for name, expression in given.items()], ()
    items = list(given) if isinstance(given, list | tuple) else [given]
    return [item for item in items if not callable(item)], tuple(item for item in items if callable(item))


def lines_of(text: str) -> list[str]:
    return [line.strip() for line in text.splitlines() if line.strip()]


def refuse_functions(data: DataSettings, where: str) -> None:
    """Raise PerfkitError for features from functions: stored without them, the rest would give other numbers."""
    if data.functions:
        raise PerfkitError(
            f"Features from a Python function ({listing(map(function_name, data.functions))}) cannot go into {where}: "
            "perfkit never stores code.",
            "Write them as formulas, such as formulas=['ipc = instructions / cycles'].",
            option="formulas",
        )


@dataclass(frozen=True)
class Settings:
    """How files are read, how the table becomes runs, and what is fitted. `--settings` reads its JSON form."""

    read: ReadOptions = ReadOptions()
    data: DataSettings = DataSettings()
    model: ModelSettings = ModelSettings()

    def with_options(self, **options: Any) -> "Settings":
        """A copy with single values changed, named as the fields of the three parts. A `preset` applies first."""
        model = self.model
        family = options.get("model", model.model)
        if not isinstance(family, str):
            family = options["model"] = estimator.register(family)
        model = model.with_model(family)
        if (preset := options.pop("preset", None)) is not None:
            model = preset_of(preset)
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
        """The stored form. Every value is written, so that a change of defaults cannot change a choice."""
        refuse_functions(self.data, "a settings file, a link or a run folder")
        stored_names = UNSTATED | {"model": UNSTATED_MODEL}
        document: Document = {MARK: FORMAT}
        for part, names in stored_names.items():
            document[part] = strict_json({name: getattr(getattr(self, part), name) for name in names})
        return document

    def flat(self) -> Document:
        """The stored values by name alone, for comparing two settings."""
        document = self.to_document()
        return {**document["model"], **document["data"], **document["read"]}

    def to_json(self) -> str:
        return json.dumps(self.to_document(), indent=2, ensure_ascii=False) + "\n"

    def to_link(self) -> str:
        """The reading and data settings that are not left to be guessed, for a URL. `from_json` reads it."""
        document, stated = self.to_document(), {}
        for part, unstated in UNSTATED.items():
            values = {name: value for name, value in document[part].items() if value != unstated[name]}
            if values:
                stated[part] = values
        if stated:
            return json.dumps({MARK: FORMAT, **stated}, separators=(",", ":"), ensure_ascii=False)
        return ""

    @classmethod
    def from_document(cls, stored: object) -> "Settings":
        """The settings in a stored document of any format. Raises a ValueError that names a wrong value's place."""
        if not isinstance(stored, dict):
            raise ValueError("settings must hold names and values")
        settings: Settings = load_typed(cls, upgrade(stored), "settings")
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


# Settings as the query parameters of an address, and back. The address bar and the Library's links both use this.
#
# Each model setting is a parameter of its own name. The reading and data settings travel together in `setup`.


DATA, ANALYSIS, SETUP, PRESET = "data", "analysis", "setup", "preset"
MEND = "Copy the whole link again, or take that part out of the address."


def to_query(
    settings: Settings, dataset_id: str, analysis_id: str | None = None, *, short: bool = False
) -> dict[str, str]:
    """The query parameters of an address. With `short`, model values that are the recommended ones are left out."""
    query = {DATA: dataset_id} if dataset_id else {}
    if analysis_id:
        query[ANALYSIS] = analysis_id
    for name, recommended in asdict(RECOMMENDED).items():
        value = getattr(settings.model, name)
        if not short or value != recommended:
            query[name] = _text(value)
    setup = settings.to_link()
    if setup:
        query[SETUP] = setup
    return query


Value = str | bool | int | float


def from_query(query: Mapping[str, str]) -> Settings:
    """The settings in an address. What it leaves out is as recommended. Raises PerfkitError for an impossible value."""
    given = {
        name: _value(name, query[name], type(recommended))
        for name, recommended in asdict(RECOMMENDED).items()
        if query.get(name)
    }
    model = preset_of(query.get(PRESET) or "recommended").changed(given)
    setup = Settings.from_json(query[SETUP], "The link") if query.get(SETUP) else Settings.from_document({})
    return replace(setup, model=model)


def _text(value: Value | types.Hidden) -> str:
    if isinstance(value, tuple):
        return types.as_text(value)
    if isinstance(value, bool):
        return str(value).lower()
    return str(value)


def _value(name: str, text: str, kind: type[Value]) -> Value | types.Hidden:
    try:
        if name == "hidden":
            return types.read(text)
        if kind is bool:
            return {"true": True, "false": False}[text.lower()]
        return kind(text)
    except (KeyError, ValueError):
        raise PerfkitError(f"The link's {name} cannot be “{text[:40]}”.", MEND) from None


# What the user has changed about how a table is read and used, each with the settings that undo it.


MOST_ALONE = 4  # columns that were given one role; more are listed, and undone, together
READING = {
    "pattern": "Path pattern",
    "pivot": "Long table's names and values",
    "fold_by": "Rows folded by",
    "sheet": "Workbook sheet",
    "decimal": "Decimal mark",
    "encoding": "Text encoding",
    "machine_columns": "A time column for each machine",
}
TITLES = {
    "target": "Target",
    "peak_ghz": "Peak clock in GHz",
    "divisor": "Divisor",
    "twins": "Twins held out",
    "keep_failed": "Failed runs kept",
    "time_unit": "Unit of the wall time",
}


@dataclass(frozen=True)
class Change:
    option: str  # the setting's name
    words: str
    undone: Settings


def changes_in(settings: Settings) -> list[Change]:
    """Each reading or data setting that the user has set, with the settings that undo it."""
    return [*reading_changes(settings), *_data_changes(settings)]


def reset(settings: Settings) -> Settings:
    """The same model, with everything about the table left to be guessed again."""
    return Settings(model=settings.model)


def with_reading(settings: Settings, **options: Any) -> Settings:
    """The settings with other reading options, and no excluded rows: another reading numbers rows afresh."""
    return replace(settings, read=replace(settings.read, **options), data=replace(settings.data, exclude_rows=()))


def reading_changes(settings: Settings) -> list[Change]:
    changes = []
    for option in fields(ReadOptions):
        value = getattr(settings.read, option.name)
        if value != option.default:
            words = f"{READING.get(option.name, _title(option.name))}: {_shown(value)}"
            changes.append(Change(option.name, words, with_reading(settings, **{option.name: option.default})))
    return changes


def _data_changes(settings: Settings) -> Iterator[Change]:
    data = settings.data

    def change(option: str, words: str, before: Any) -> Change:
        if option == "formulas":
            return Change(option, words, replace(settings, data=data.with_formulas(before)))
        return Change(option, words, replace(settings, data=replace(data, **{option: before})))

    for role in dict.fromkeys(role for _, role in data.roles):
        names = [name for name, given in data.roles if given == role]
        for batch in [names] if len(names) > MOST_ALONE else [[name] for name in names]:
            others = tuple(pair for pair in data.roles if pair[0] not in batch)
            yield change("roles", f"Role of {listing(batch, 3)}: {role.replace('_', ' ')}", others)
    for app in data.exclude_apps:
        others_out = tuple(other for other in data.exclude_apps if other != app)
        yield change("exclude_apps", f"Application left out: {app}", others_out)
    rows = data.exclude_rows
    if rows:
        yield change("exclude_rows", f"{count(len(rows), 'row')} left out: {listing(rows, 8)}", ())
    for family in data.families:
        rest = tuple(other for other in data.families if other != family)
        yield change("families", f"Held out together: {listing(family)}", rest)
    for option in fields(DataSettings):
        value = getattr(data, option.name)
        if option.name not in ("roles", "exclude_apps", "exclude_rows", "families") and value != option.default:
            yield change(option.name, f"{_title(option.name)}: {_shown(value)}", option.default)


def _title(option: str) -> str:
    return TITLES.get(option, option.replace("_", " ").capitalize())


def _shown(value: object) -> str:
    if isinstance(value, tuple):
        return listing(map(_shown, value)) or "none"
    if isinstance(value, bool):
        if value:
            return "on"
        return "off"
    if isinstance(value, str):
        return f"“{value}”"
    return str(value)
