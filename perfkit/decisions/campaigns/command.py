"""The user's command as shell code that takes a run's values as arguments, and never holds them."""

import re
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from perfkit.errors import PerfkitError
from perfkit.wording import listing

LONGEST_COMMAND = 4000  # characters
EXAMPLE = "./bin/{app} --threads {cores}"

_PLAIN = re.compile(r"[\w.+/,:=@%-]+", re.ASCII)
_PIECES = re.compile(r"\\.|\$\{[^{}]*\}|\{[^{}'\"]*\}|.", re.DOTALL)
# Constructs that may read a value as code, however it was quoted on its way there.
_READS_AGAIN = re.compile(r"\b(?:eval|ssh|trap|let)\b|\s-[a-z]*[ce]\s|\|\s*\w*sh\b|\$\(|\(\(|\[\[|`|<<")
_LAUNCHER = r"(?:[\w./-]*/)?(?:srun|mpirun|mpiexec|aprun)"
_LAUNCHED = re.compile(rf"\s*{_LAUNCHER}\s+(?:(?:-np?|--np|--ntasks)[= ]*(?P<ranks>\d+|\{{[^{{}}]+\}})\s+)?(?=[^\s-])")
_ANY_LAUNCHER = re.compile(rf"(?:^|[;&|(\n])\s*(?:(?:\w+=\S*|env|exec|time)\s+)*{_LAUNCHER}(?:\s|$)")


@dataclass(frozen=True)
class Command:
    code: str  # with ${1}, ${2} and so on
    fields: tuple[str, ...]  # what those stand for
    is_mpi: bool = False  # it began with mpirun or srun, which `code` lacks
    ranks: str = ""  # what followed the launcher's -n: a number or a {field}

    def uses(self, name: str) -> bool:
        return name in self.fields or self.ranks == f"{{{name}}}"

    def shown(self, arguments: Sequence[str]) -> str:
        """The command with its values filled in, for people to read."""
        values = {str(number): value for number, value in enumerate(arguments, 1)}
        pieces = r"""'"\$\{(\d+)\}"'|"\$\{(\d+)\}"|\$\{(\d+)\}"""

        def filled(found: re.Match[str]) -> str:
            value = values.get(found[1] or found[2] or found[3], found[0])
            return shlex.quote(value) if found[2] else value

        return re.sub(pieces, filled, self.code)


def parse_command(template: str, values: Mapping[str, Sequence[str]]) -> Command:
    """The command without its MPI launcher. `values` has each possible field, with all that it will stand for."""
    if not template.strip() or len(template) > LONGEST_COMMAND or "\0" in template:
        cause = f"The command must be text of 1 to {LONGEST_COMMAND:,} characters."
        raise PerfkitError(cause, f"Write it like {EXAMPLE}.", option="command")
    launched, ranks = _LAUNCHED.match(template), ""
    if launched:
        template, ranks = template[launched.end() :], launched["ranks"] or ""
    if _ANY_LAUNCHER.search(template):
        raise PerfkitError(
            "perfkit starts the ranks itself, so that each is counted, and cannot use this MPI launcher.",
            "Begin the command with “mpirun -n {ranks}”. Give other options as variables, such as SLURM_MPI_TYPE.",
            option="command",
        )
    if ranks.startswith("{") and ranks[1:-1] not in values:
        raise _no_setting(ranks, values)
    code, quote = "", ""
    fields: list[str] = []
    for piece in _PIECES.findall(template):
        name = piece[1:-1] if piece.startswith("{") else ""
        if name in values:
            if name not in fields:
                fields.append(name)
            argument = f"${{{fields.index(name) + 1}}}"
            code += {"": f'"{argument}"', '"': argument, "'": f"'\"{argument}\"'"}[quote]
            continue
        if name.isidentifier():
            raise _no_setting(piece, values)
        if piece in ("'", '"') and quote in ("", piece):
            quote = "" if quote else piece
        elif piece == "\\'" and quote == "'":  # a backslash escapes nothing there
            quote = ""
        code += piece
    if quote:
        raise PerfkitError(f"The command has a {quote} without its partner.", "Close the quotation.", option="command")
    if _READS_AGAIN.search(template):
        _require_plain([value for name in fields for value in values[name]])
    return Command(code, tuple(fields), bool(launched), ranks)


def _no_setting(piece: str, values: Mapping[str, Sequence[str]]) -> PerfkitError:
    known = listing((f"{{{field}}}" for field in values), 20)
    remedy = f"It may use {known}. Braces that are your program's own need a space inside."
    return PerfkitError(f"The command has {piece}, which is no setting.", remedy, option="command")


def _require_plain(values: list[str]) -> None:
    if odd := [value for value in values if not _PLAIN.fullmatch(value)]:
        raise PerfkitError(
            f"The command may hand its text to another shell or interpreter, which could run “{odd[0][:60]}” as code.",
            "Move that part into a script of your own, and pass the values to it as arguments.",
            option="command",
        )
