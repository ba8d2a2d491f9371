"""The `perfkit` command."""

import os
from collections.abc import Iterator, Mapping
from importlib import import_module
from typing import Any

import click

from perfkit.cli.commands import COMMANDS, GROUPS
from perfkit.cli.printing import note
from perfkit.errors import PerfkitError
from perfkit.version import __version__


class LazyCommands(Mapping[str, click.Command]):
    """Imports a command when it is looked up, so that none waits for another's libraries."""

    def __getitem__(self, name: str) -> click.Command:
        if name not in COMMANDS:
            raise KeyError(name)
        command: click.Command = getattr(import_module(f"perfkit.cli.commands.{name}"), name)
        return command

    def __iter__(self) -> Iterator[str]:
        return iter(COMMANDS)

    def __len__(self) -> int:
        return len(COMMANDS)


class Perfkit(click.Group):
    """Serves the app when no command is named, and turns bad input into a message and exit status 2."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        first = args[0] if args else "--"
        is_option = first.startswith("-") and first not in ("-h", "--help", "--version")
        if is_option or (first not in COMMANDS and _is_path(first)):
            args = ["serve", *args]
        return super().parse_args(ctx, args)

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        width = max(map(len, COMMANDS))
        for title, group in GROUPS.items():
            with formatter.section(title):
                formatter.write_dl([(name.ljust(width), line) for name, line in group.items()])

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except PerfkitError as error:
            note(f"Error: {error.cause}\n{error.remedy}")
            ctx.exit(2)


def _is_path(word: str) -> bool:
    """Anything else is more likely a misspelt command."""
    return "." in word or "/" in word or os.path.exists(word)  # noqa: PTH110 (Path raises on an overlong name)


@click.group(cls=Perfkit, commands=LazyCommands(), context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="perfkit")
def main() -> None:
    """Turn a table of application runs into answers: what bounds each code, what got slower, which clock saves energy,
    and how far a prediction can be trusted.

    With no command, opens the app.
    """
