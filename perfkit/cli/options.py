"""The options that commands share. Each decorator hands its command one finished object."""

import functools
import math
import sys
from collections.abc import Callable, Sequence
from dataclasses import fields
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any, get_args

import click

from perfkit import loading
from perfkit.cli.outputs import Command, earlier_output
from perfkit.cli.printing import note_each, progress_shower, show_reading
from perfkit.errors import PerfkitError
from perfkit.models.net import SOLVERS, types
from perfkit.models.own import estimator
from perfkit.models.settings import MODEL_TITLES, PRESETS, ModelSettings
from perfkit.runs import DataSettings, Role, Runs
from perfkit.runs.notes import formula_notes, run_notes
from perfkit.runs.settings import TimeUnit, TwinsChoice
from perfkit.settings import Settings
from perfkit.tables.files.sources import read_paths
from perfkit.tables.table import ReadOptions, Source, Table
from perfkit.wording import listing

if TYPE_CHECKING:
    from perfkit.engine.compute import Runner

Decorator = Callable[[Command], Command]

ESTIMATOR_HINT = "For the variable pipeline in mine.py, in this folder, give --estimator mine:pipeline."


def import_estimator(label: str) -> Any:
    """The estimator that MODULE:NAME names. This is the only place where perfkit imports a user's code.

    NAME is an estimator, or a class or function that gives one when it is called with no arguments.
    """
    module_name, _, name = label.partition(":")
    module_name = module_name.removesuffix(".py")
    if not all(part.isidentifier() for part in (*module_name.split("."), name)):
        raise PerfkitError(f"--estimator {label} is not MODULE:NAME.", ESTIMATOR_HINT)
    here = str(Path.cwd())
    if here not in sys.path:
        sys.path.append(here)  # last, so that no file here hides a library. Workers inherit the path.
    try:
        found = getattr(import_module(module_name), name)
        is_maker = isinstance(found, type) or (callable(found) and not hasattr(found, "fit"))
        return found() if is_maker else found
    except Exception as error:  # the user's code can raise anything
        raise PerfkitError(
            f"--estimator {label} cannot be loaded. {type(error).__name__}: {error}.", ESTIMATOR_HINT
        ) from error


def read_files(files: Sequence[Path]) -> tuple[Source, ...]:
    return read_paths(files, ignore=earlier_output())


def load_table(files: Sequence[Path], settings: Settings) -> Table:
    """The files as one table. Prints what was repaired or skipped."""
    table = loading.load_table(read_files(files), settings, show_reading)
    note_repairs(table)
    return table


def load_runs(files: Sequence[Path], settings: Settings) -> Runs:
    """The files as runs. Prints the table's repairs first, as they may be why it makes no runs."""
    runs = loading.load_runs(load_table(files, settings), settings)
    note_each([*run_notes(runs), *formula_notes(runs)])
    return runs


def note_repairs(table: Table) -> None:
    note_each(table.notes)
    note_each(loading.skipped_notes(table), prefix="")


def read_settings(file: Path) -> Settings:
    return Settings.from_json(file.read_bytes(), str(file))


class FiniteFloat(click.types.FloatParamType):
    """Python reads "nan" and "inf" as numbers, but settings are JSON, which has neither."""

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> float:
        number: float = super().convert(value, param, ctx)
        if not math.isfinite(number):
            self.fail(f"{value} is not a finite number.", param, ctx)
        return number


files_argument = click.argument("files", metavar="FILE...", nargs=-1, required=True, type=click.Path(path_type=Path))


_READ = [
    click.option("--pattern", metavar="PATTERN", help="What paths mean, such as '{machine}/{app}_{pass}.txt'."),
    click.option("--pivot", metavar="METRIC,VALUE", help="The two columns of a long table, or 'none'."),
    click.option("--machine-columns", metavar="A,B", help="Columns that each hold one machine's times, or 'none'."),
    click.option("--fold-by", metavar="A,B", help="Fold samples or threads that agree on these columns into one run."),
    click.option("--sheet", metavar="NAME", help="The sheet of a workbook."),
    click.option("--decimal", type=click.Choice([".", ","]), help="The decimal mark, where a file leaves it open."),
    click.option("--encoding", metavar="NAME", help="The encoding of text files, such as cp1253 or shift_jis."),
]
twins_option = click.option(
    "--twins", type=click.Choice(get_args(TwinsChoice)), help="How copies and twins are held out.  [default: together]"
)
_DATA = [
    click.option(
        "--settings",
        "settings_file",
        type=click.Path(exists=True, dir_okay=False, path_type=Path),
        help="Start from settings that the app exported.",
    ),
    click.option("--app-column", metavar="COLUMN", help="The column that names the application."),
    click.option("--time-column", metavar="COLUMN", help="The column of wall times."),
    click.option("--time-unit", type=click.Choice(get_args(TimeUnit)), help="Its unit.  [default: as named, or s]"),
    click.option("--cycles-column", metavar="COLUMN", help="The column of cycle counts."),
    click.option("--ignore", metavar="COLUMN", multiple=True, help="Leave a column out. Repeatable."),
    click.option("--role", metavar="COLUMN=ROLE", multiple=True, help="Give a column any other role. Repeatable."),
    click.option(
        "--target",
        metavar="eta|cpi|COLUMN",
        help="What to predict; eta is clock efficiency.  [default: the first that can be]",
    ),
    click.option("--peak-ghz", type=FiniteFloat(), help="For clock efficiency.  [default: the clock column, or 2.25]"),
    click.option("--divisor", type=click.Choice(["one", "cores"]), help="'cores' if counts are summed over cores."),
    click.option("--exclude-app", metavar="NAME", multiple=True, help="Leave an application out. Repeatable."),
    click.option("--exclude-row", metavar="N", type=int, multiple=True, help="Leave the Nth run out. Repeatable."),
    click.option("--family", metavar="A,B", multiple=True, help="Hold these applications out together. Repeatable."),
    twins_option,
    click.option("--keep-failed", is_flag=True, default=None, help="Use runs whose exit code or status is a failure."),
    click.option("--formula", metavar="NAME=FORMULA", multiple=True, help="A feature of your own. Repeatable."),
    click.option("--only-formulas", is_flag=True, default=None, help="Drop the built-in features."),
]
_MODEL = [
    click.option("--preset", type=click.Choice(list(PRESETS)), help="[default: recommended]"),
    click.option("--model", type=click.Choice(list(MODEL_TITLES)), help="The model family."),
    click.option("--estimator", metavar="MODULE:NAME", multiple=True, help="Your scikit-learn regressor. Repeatable."),
    click.option("--log1p/--no-log1p", default=None, help="Take log1p of the features."),
    click.option("--indicators/--no-indicators", default=None, help="Flag missing counters."),
    click.option("--solver", type=click.Choice(list(SOLVERS)), help="How the net is trained."),
    click.option("--seeds", type=int, metavar="N", help="Average this many nets."),
    click.option("--hidden", type=types.read, metavar="N[,N...]", help="Hidden units of the net, for each layer."),
    click.option("--l2", type=FiniteFloat(), help="The net's penalty on large weights."),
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
    """Pop these values, and keep those that the user gave."""
    popped = {name: values.pop(name, None) for name in names}
    return {name: value for name, value in popped.items() if value is not None}


def _read_keywords(values: dict[str, Any]) -> dict[str, Any]:
    keywords = _given(values, "pattern", "pivot", "machine_columns", "fold_by", "sheet", "decimal", "encoding")
    for name in ("pivot", "machine_columns", "fold_by"):
        if name in keywords:
            keywords[name] = comma_list(keywords[name])
    for name in ("pivot", "machine_columns"):
        if keywords.get(name) == ("none",):
            keywords[name] = ()
    return keywords


def _data_keywords(values: dict[str, Any], start: DataSettings) -> dict[str, Any]:
    """The data options as Python keywords. A repeatable one adds to the list in the settings file."""
    return {
        "roles": _roles(values),
        "exclude_apps": start.exclude_apps + values.pop("exclude_app"),
        "exclude_rows": start.exclude_rows + values.pop("exclude_row"),
        "families": start.families + tuple(comma_list(family) for family in values.pop("family")),
        "formulas": start.formulas + values.pop("formula"),
        **_given(values, "target", "only_formulas", "peak_ghz", "divisor", "time_unit", "twins", "keep_failed"),
    }


def _roles(values: dict[str, Any]) -> dict[str, Role]:
    roles = dict.fromkeys(values.pop("ignore"), Role.IGNORED)
    for text in values.pop("role"):
        column, _, role = text.rpartition("=")
        if role not in list(Role) or not column:
            raise PerfkitError(f"--role {text} is not COLUMN=ROLE.", f"The roles are {listing(Role, 20)}.")
        roles[column] = Role(role)
    role_of = {"app_column": Role.APPLICATION, "time_column": Role.WALL_TIME, "cycles_column": Role.CYCLES}
    for option, column in _given(values, *role_of).items():
        roles[column] = role_of[option]
    return roles


def _read_options(values: dict[str, Any]) -> ReadOptions:
    return Settings().with_options(**_read_keywords(values)).read


def _settings(values: dict[str, Any]) -> Settings:
    """The options become the Python API's keywords, and `Settings.with_options` merges them for both."""
    file: Path | None = values.pop("settings_file")
    start = read_settings(file) if file else Settings()
    model_keywords = _given(values, "preset", *(field.name for field in fields(ModelSettings)))
    estimators = {label: import_estimator(label) for label in values.pop("estimator", ())}
    names = click.get_current_context().with_resource(estimator.offering(estimators))
    if names and start.model.model not in names:
        model_keywords.setdefault("model", names[0])
    return start.with_options(**_read_keywords(values), **_data_keywords(values, start.data), **model_keywords)


def _runner(values: dict[str, Any]) -> "Runner":
    from perfkit.engine.compute import (
        Runner,
        default_jobs,  # a command with no runner needs no worker processes
    )

    runner = Runner(values.pop("jobs") or default_jobs(), values.pop("scheduler"))
    click.get_current_context().call_on_close(runner.close)
    show = progress_shower()
    return runner.reporting(lambda progress: show(progress.done))


read_options = _gather(_READ, "options", _read_options)  # -> options: ReadOptions
data_options = _gather([*_DATA, *_READ], "settings", _settings)  # -> settings: Settings
settings_options = _gather([*_DATA, *_READ, *_MODEL], "settings", _settings)  # -> settings: Settings
runner_options = _gather(_WORK, "runner", _runner)  # -> runner: Runner
