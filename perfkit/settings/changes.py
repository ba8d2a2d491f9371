"""What the user has changed about how a table is read and used, each with the settings that undo it."""

from collections.abc import Iterator
from dataclasses import dataclass, fields, replace
from typing import Any

from perfkit.intake import ReadOptions
from perfkit.runs import DataSettings
from perfkit.settings.settings import Settings
from perfkit.wording import count, listing

MOST_ALONE = 4  # columns that were given one role; more are listed, and undone, together
READING = {
    "pattern": "Path pattern",
    "pivot": "Long table's names and values",
    "fold_by": "Rows folded by",
    "sheet": "Workbook sheet",
    "decimal": "Decimal mark",
}
TITLES = {
    "target": "Target",
    "peak_ghz": "Peak clock in GHz",
    "divisor": "Divisor",
    "time_unit": "Unit of the wall time",
}


@dataclass(frozen=True)
class Change:
    option: str  # the setting's name
    words: str
    undone: Settings


def changes_in(settings: Settings) -> list[Change]:
    return [*reading_changes(settings), *_data_changes(settings)]


def reset(settings: Settings) -> Settings:
    """Everything about the table is guessed again. The model stays."""
    return Settings(model=settings.model)


def with_reading(settings: Settings, **options: Any) -> Settings:
    """Rows are numbered afresh when the table is read another way, so those excluded by number are put back."""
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
        return Change(option, words, replace(settings, data=replace(data, **{option: before})))

    for role in dict.fromkeys(role for _, role in data.roles):
        names = [name for name, given in data.roles if given == role]
        for batch in [names] if len(names) > MOST_ALONE else [[name] for name in names]:
            others = tuple(pair for pair in data.roles if pair[0] not in batch)
            yield change("roles", f"Role of {listing(batch, 3)}: {role.replace('_', ' ')}", others)
    for app in data.exclude_apps:
        others_out = tuple(other for other in data.exclude_apps if other != app)
        yield change("exclude_apps", f"Application left out: {app}", others_out)
    if rows := data.exclude_rows:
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
        return "on" if value else "off"
    return f"“{value}”" if isinstance(value, str) else str(value)
