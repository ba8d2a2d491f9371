"""The options that commands share. Each decorator hands its command one finished object."""

import functools
from collections.abc import Callable, Sequence
from dataclasses import fields, replace
from pathlib import Path
from typing import Any

import click

from perfkit.cli.output import terminal_engine
from perfkit.errors import PerfkitError
from perfkit.evaluation.engine import Engine
from perfkit.intake import ReadOptions
from perfkit.models.net import SOLVERS
from perfkit.models.settings import FAMILIES, PRESETS, ModelSettings
from perfkit.runs import DataSettings, Role
from perfkit.settings import Settings
from perfkit.wording import listing

Command = Callable[..., Any]
Decorator = Callable[[Command], Command]

files_argument = click.argument("files", metavar="FILE...", nargs=-1, required=True, type=click.Path(path_type=Path))
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")


_READ = [
    click.option("--pattern", metavar="PATTERN", help="What paths mean, such as '{machine}/{app}_{pass}.txt'."),
    click.option("--pivot", metavar="METRIC,VALUE", help="The two columns of a long table, or 'none'."),
    click.option("--fold-by", metavar="A,B", help="Fold samples or threads that agree on these columns into one run."),
    click.option("--sheet", metavar="NAME", help="The sheet of a workbook."),
    click.option("--decimal", type=click.Choice([".", ","]), help="The decimal mark, where a file leaves it open."),
]
_DATA = [
    click.option(
        "--settings",
        "settings_file",
        type=click.Path(exists=True, dir_okay=False, path_type=Path),
        help="Start from settings that the app exported.",
    ),
    click.option("--app-column", metavar="COLUMN", help="The column that names the application."),
    click.option("--time-column", metavar="COLUMN", help="The column of wall times."),
    click.option("--cycles-column", metavar="COLUMN", help="The column of cycle counts."),
    click.option("--ignore", metavar="COLUMN", multiple=True, help="Leave a column out. Repeatable."),
    click.option("--role", metavar="COLUMN=ROLE", multiple=True, help="Give a column any other role. Repeatable."),
    click.option("--target", metavar="eta|cpi|COLUMN", help="What to predict.  [default: the first that can be]"),
    click.option("--peak-ghz", type=float, help="The peak clock for eta.  [default: the clock column, or 2.25]"),
    click.option("--divisor", type=click.Choice(["one", "cores"]), help="'cores' if counts are summed over cores."),
    click.option("--exclude-app", metavar="NAME", multiple=True, help="Leave an application out. Repeatable."),
    click.option("--exclude-row", metavar="N", type=int, multiple=True, help="Leave the Nth run out. Repeatable."),
    click.option("--family", metavar="A,B", multiple=True, help="Hold these applications out together. Repeatable."),
]
_MODEL = [
    click.option("--preset", type=click.Choice(list(PRESETS)), help="[default: recommended]"),
    click.option("--model", type=click.Choice(list(FAMILIES)), help="The model family."),
    click.option("--log1p/--no-log1p", default=None, help="Take log1p of the features."),
    click.option("--indicators/--no-indicators", default=None, help="Flag missing counters."),
    click.option("--solver", type=click.Choice(list(SOLVERS)), help="How the net is trained."),
    click.option("--seeds", type=int, metavar="N", help="Average this many nets."),
    click.option("--hidden", type=int, metavar="N", help="Hidden units of the net."),
    click.option("--l2", type=float, help="The net's penalty on large weights."),
    click.option("--early-stopping/--no-early-stopping", default=None, help="Stop on applications set aside."),
    click.option("--standardise/--no-standardise", default=None, help="Standardise the target."),
    click.option("--rescale/--no-rescale", default=None, help="Scale features by their medians before log1p."),
    click.option("--clip/--no-clip", default=None, help="Clip new runs' features to the training range."),
]
_WORK = [
    click.option("--jobs", type=click.IntRange(1), metavar="N", help="Worker processes.  [default: up to 4]"),
    click.option("--scheduler", metavar="ADDRESS", help="Send the folds to this Dask scheduler."),
]


def _gather(options: Sequence[Decorator], name: str, build: Callable[[dict[str, Any]], Any]) -> Decorator:
    """Add options to a command, and pass it `name` in their place. `build` pops the values that it uses."""

    def decorate(command: Command) -> Command:
        @functools.wraps(command)
        def wrapper(**values: Any) -> Any:
            built = build(values)
            return command(**values, **{name: built})

        decorated: Command = wrapper
        for option in reversed(options):
            decorated = option(decorated)
        return decorated

    return decorate


def comma_list(text: str) -> tuple[str, ...]:
    return tuple(name.strip() for name in text.split(",") if name.strip())


def _given(values: dict[str, Any], *names: str) -> dict[str, Any]:
    return {name: value for name in names if (value := values.pop(name, None)) is not None}


def _read(values: dict[str, Any], start: ReadOptions = ReadOptions()) -> ReadOptions:
    given = _given(values, "pattern", "pivot", "fold_by", "sheet", "decimal")
    given |= {name: comma_list(given[name]) for name in ("pivot", "fold_by") if name in given}
    if given.get("pivot") == ("none",):
        given["pivot"] = ()
    return replace(start, **given)


def _data(values: dict[str, Any], start: DataSettings) -> DataSettings:
    roles = dict.fromkeys(values.pop("ignore"), Role.IGNORED)
    for text in values.pop("role"):
        column, _, role = text.rpartition("=")
        if role not in list(Role) or not column:
            raise PerfkitError(f"--role {text} is not COLUMN=ROLE.", f"The roles are {listing(Role, 20)}.")
        roles[column] = Role(role)
    named = {"app_column": Role.APPLICATION, "time_column": Role.WALL_TIME, "cycles_column": Role.CYCLES}
    roles |= {column: named[option] for option, column in _given(values, *named).items()}
    return replace(
        start.with_roles(roles),
        exclude_apps=start.exclude_apps + values.pop("exclude_app"),
        exclude_rows=start.exclude_rows + values.pop("exclude_row"),
        families=start.families + tuple(map(comma_list, values.pop("family"))),
        **_given(values, "target", "peak_ghz", "divisor"),
    )


def _settings(values: dict[str, Any]) -> Settings:
    """The file first, then the preset, then single options."""
    file: Path | None = values.pop("settings_file")
    start = Settings.from_json(file.read_bytes(), str(file)) if file else Settings()
    model = PRESETS.get(values.pop("preset", None), start.model)
    model = replace(model, **_given(values, *(field.name for field in fields(ModelSettings))))
    return Settings(_read(values, start.read), _data(values, start.data), model)


def _engine(values: dict[str, Any]) -> Engine:
    return terminal_engine(values.pop("jobs"), values.pop("scheduler"))


read_options = _gather(_READ, "options", _read)  # -> options: ReadOptions
data_options = _gather([*_DATA, *_READ], "settings", _settings)  # -> settings: Settings
settings_options = _gather([*_DATA, *_READ, *_MODEL], "settings", _settings)  # -> settings: Settings
engine_options = _gather(_WORK, "engine", _engine)  # -> engine: Engine
