"""The user's command template as shell code that takes a run's values as arguments, and never holds them."""

import re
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


@dataclass(frozen=True)
class Command:
    code: str  # with ${1}, ${2} and so on
    fields: tuple[str, ...]  # what those stand for


def parse_command(template: str, values: Mapping[str, Sequence[str]]) -> Command:
    """`values` has each field that may be used, with all that it will stand for."""
    if not template.strip() or len(template) > LONGEST_COMMAND or "\0" in template:
        cause = f"The command must be text of 1 to {LONGEST_COMMAND:,} characters."
        raise PerfkitError(cause, f"Write it like {EXAMPLE}.", option="command")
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
            known = listing((f"{{{field}}}" for field in values), 20)
            cause = f"The command has {piece}, which is no setting."
            raise PerfkitError(cause, f"It may use {known}.", option="command")
        if piece in ("'", '"') and quote in ("", piece):
            quote = "" if quote else piece
        elif piece == "\\'" and quote == "'":  # a backslash escapes nothing there
            quote = ""
        code += piece
    if quote:
        raise PerfkitError(f"The command has a {quote} without its partner.", "Close the quotation.", option="command")
    if _READS_AGAIN.search(template):
        _require_plain([value for name in fields for value in values[name]])
    return Command(code, tuple(fields))


def _require_plain(values: list[str]) -> None:
    if odd := [value for value in values if not _PLAIN.fullmatch(value)]:
        raise PerfkitError(
            f"The command may hand its text to another shell or interpreter, which could run “{odd[0][:60]}” as code.",
            "Move that part into a script of your own, and pass the values to it as arguments.",
            option="command",
        )


def shell_word(text: str) -> str:
    """Text as one word of bash, on one line of printable ASCII, whatever it holds."""
    if "\0" in text:
        cause = f"The name {text[:60]!r} holds a null character, which no command can be given."
        raise PerfkitError(cause, "Correct it in the table, or exclude its runs.")
    if _PLAIN.fullmatch(text):
        return text
    if text.isascii() and text.isprintable() and "'" not in text:
        return f"'{text}'"
    data = text.encode(errors="replace")
    return "$'" + "".join(chr(b) if 32 <= b < 127 and chr(b) not in "'\\" else f"\\x{b:02x}" for b in data) + "'"
