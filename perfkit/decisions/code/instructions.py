"""Text into functions of tokens: LLVM IR with its control and data flow, PTX, and plain lists of instructions.

A token is an operation and its type, such as `fadd.double` or `ld.global.f32`. Each reader raises ValueError, with the
line, for text that it cannot read.
"""

import re
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache

LONGEST_TOKEN = 60


@dataclass(frozen=True)
class Function:
    """Every sequence has an item for each instruction. Only LLVM IR has more than tokens."""

    name: str
    tokens: Sequence[str]
    lines: Sequence[str] = ()  # as LLVM prints them, the first of a block after its label
    successors: Sequence[Sequence[int]] = ()  # control flow: the instructions that may run next
    # Data flow: the instruction that gives each operand. Arguments and constants are numbered after the instructions.
    operands: Sequence[Sequence[int]] = ()
    expressions: Sequence[int] = ()  # the first instruction with the same expression, or -1 if it is no expression


# LLVM IR

_NAME = r'(?:"[^"]*"|[-\w.$]+)'
_DEFINITION = re.compile(rf"^define [^@\n]*@({_NAME})[^\n]*\{{\n(.*?)^\}}$", re.M | re.S)
_LABEL = re.compile(rf"({_NAME}):")
_INSTRUCTION = re.compile(rf"(?:(%{_NAME}) = )?(?:(?:must|no)?tail )?(\w+) ?(.*)")
_ANNOTATION = re.compile(r", align \d+|, ![\w.]+ !\d+| #\d+")
_TARGET = re.compile(rf"label %({_NAME})")
_VALUE = re.compile(
    rf"[%@]{_NAME}|(?<![\w.])-?\d[\w.+-]*(?![\w.]| x )|\b(?:true|false|null|undef|poison|zeroinitializer)\b"
)
_FLAG = re.compile(r"\b(?:nsw|nuw|nusw|exact|inbounds|disjoint|nneg|samesign) ")
_TYPE = re.compile(r"\b(?:i\d+|half|bfloat|float|double|x86_fp80|fp128|ptr|void)\b")
_INTRINSIC = re.compile(r"@llvm\.(?:nvvm\.|amdgcn\.)?([a-z]+\d?)")
_NO_EXPRESSION = re.compile(r"(call|invoke|callbr|phi|alloca|freeze|landingpad|\w+pad|catchswitch|va_arg|atom|cmpx)")
_COMMUTATIVE = re.compile(r"(f?add|f?mul|and|or|xor|[if]cmp\.[ou]?(eq|ne))\.")


def ir_functions(module: str) -> list[Function]:
    """The functions that a module defines. It must be as LLVM prints it, which gives every instruction one form."""
    return [_ir_function(name.strip('"'), body) for name, body in _DEFINITION.findall(module)]


def _ir_function(name: str, body: str) -> Function:
    statements, starts = _statements(body)
    parts = [_parts(statement) for statement in statements]
    values = {result: place for place, (result, _, _) in enumerate(parts) if result}
    others: dict[str, int] = {}
    label_at = {place: label for label, place in starts.items()}
    first_with: dict[tuple[object, ...], int] = {}
    tokens, lines, successors, operands, expressions = [], [], [], [], []
    for place, (result, opcode, rest) in enumerate(parts):
        token = _ir_token(opcode, rest)
        used = []
        for value in _VALUE.findall(_TARGET.sub("", rest)):
            if value in values:
                used.append(values[value])
            else:
                used.append(others.setdefault(value, len(parts) + len(others)))
        following = [place + 1]
        if place + 1 in label_at or place + 1 == len(parts):
            following = sorted({starts[label] for label in _TARGET.findall(rest) if label in starts})
        expression = -1
        if result and not _NO_EXPRESSION.match(opcode) and not rest.startswith(("volatile", "atomic")):
            in_order = sorted(used) if _COMMUTATIVE.match(token) else used
            expression = first_with.setdefault((opcode, _VALUE.sub("_", _FLAG.sub("", rest)), *in_order), place)
        tokens.append(token)
        lines.append(f"{label_at[place]}:  {statements[place]}" if place in label_at else statements[place])
        successors.append(following)
        operands.append(used)
        expressions.append(expression)
    return Function(name, tokens, lines, successors, operands, expressions)


def _statements(body: str) -> tuple[list[str], dict[str, int]]:
    """Each instruction on one line, and the place of each label's first. Debugging records are left out."""
    statements: list[str] = []
    starts = {}
    for line in _ANNOTATION.sub("", body).split("\n"):
        label = _LABEL.match(line)
        text = line.strip()
        if label:
            starts[label[1]] = len(statements)
        elif not text or text.startswith(("#dbg_", ";")):
            continue
        elif line.startswith(("   ", "  ]")):  # the cases of a switch, or the labels of an invoke
            statements[-1] += f" {text}"
        else:
            statements.append(text)
    return statements, starts


def _parts(statement: str) -> tuple[str | None, str, str]:
    """The name of the result, the opcode and the rest."""
    found = _INSTRUCTION.match(statement)
    if found is None:
        raise ValueError(f"“{statement[:60]}” is not an instruction")
    return found[1], found[2], found[3]


def _ir_token(opcode: str, rest: str) -> str:
    words = [opcode]
    intrinsic = _INTRINSIC.search(rest)
    if opcode == "call" and intrinsic:
        words = [intrinsic[1]]
    if opcode in ("icmp", "fcmp"):
        words += re.findall(r"\b(?:[osu]?(?:eq|ne|[gl][te])|ord|uno)\b", rest)[:1]
    if opcode in ("load", "store") and "addrspace(3)" in rest:  # on NVIDIA's and AMD's GPUs
        words.append("shared")
    types = _TYPE.findall(rest)
    words += types[:1]
    if " to " in rest and opcode not in ("call", "invoke"):
        words += types[-1:]
    return sys.intern(".".join(words)[:LONGEST_TOKEN])


# PTX and lists

_MNEMONIC = re.compile(r"(?:@!?%?[\w$]+\s+)?([A-Za-z]\w*(?:\.[\w:]+)*)(?:\s|;|$)")
_PTX_TYPE = re.compile(r"[subf]\d+(x2)?|bf16(x2)?|pred")
_SPACES = ("global", "shared", "local", "const", "param")
_PTX_NOISE = re.compile(r'"[^"\n]*"|//[^\n]*|/\*.*?(?:\*/|\Z)|^[ \t]*(?:\.loc\b|\.file\b|#)[^\n]*', re.M | re.S)
_PTX_HEAD = re.compile(r"\.(?:entry|func)\s+(?:\([^()]*\)\s*)?([\w$%]+)[^{;]*([{;]|\Z)")
_PTX_LEAD = re.compile(r"(?:[\s{}]|[\w$%]+\s*:(?!:))*")  # braces and labels before a statement


@lru_cache(maxsize=4096)
def _token(mnemonic: str) -> str:
    """The operation, its memory and its last type: `ld.global.nc.v2.f32` is `ld.global.f32`."""
    operation, *modifiers = mnemonic.lower().split(".")
    spaces = [word for word in (one.partition(":")[0] for one in modifiers) if word in _SPACES]
    types = [word for word in modifiers if _PTX_TYPE.fullmatch(word)]
    return ".".join([operation, *spaces[:1], *types[-1:]])[:LONGEST_TOKEN]


def listed_function(name: str, text: str) -> Function:
    """One instruction a line, with or without operands. Empty lines and comments are passed over."""
    tokens = []
    for number, line in enumerate(text.splitlines(), 1):
        statement = line.strip()
        if statement and not statement.startswith(("#", "//", ";")):
            found = _MNEMONIC.match(statement)
            if found is None:
                raise ValueError(f"line {number}: “{statement[:60]}” is not an instruction")
            tokens.append(_token(found[1]))
    return Function(name, tokens)


def ptx_functions(text: str) -> list[Function]:
    """The kernels and device functions that have a body."""
    text = _PTX_NOISE.sub(lambda noise: "\n" * noise[0].count("\n"), "\n".join(text.splitlines()))
    functions = []
    end = 0
    for head in _PTX_HEAD.finditer(text):
        if head[2] != ";":
            if head.start() < end:
                raise ValueError(f"line {_line(text, head.start())}: a function begins inside another")
            end = _closing_brace(text, head.end())
            functions.append(Function(head[1], list(_ptx_tokens(text, head.end(), end))))
    return functions


def _closing_brace(text: str, start: int) -> int:
    depth = 1
    for brace in re.compile("[{}]").finditer(text, start):
        depth += 1 if brace[0] == "{" else -1
        if not depth:
            return brace.start()
    raise ValueError(f"line {_line(text, start)}: the function that begins here has no end")


def _ptx_tokens(text: str, start: int, end: int) -> Iterator[str]:
    statements = text[start:end].split(";")
    for number, statement in enumerate(statements, 1):
        lead = _PTX_LEAD.match(statement)
        skipped = lead.end() if lead else 0
        words = statement[skipped:]
        if words and not words.startswith("."):
            found = _MNEMONIC.match(words)
            if found is None or number == len(statements):  # the last has no semicolon
                quoted = words.partition("\n")[0][:60]
                raise ValueError(f"line {_line(text, start + skipped)}: “{quoted}” is not an instruction")
            yield _token(found[1])
        start += len(statement) + 1


def _line(text: str, place: int) -> int:
    return text.count("\n", 0, place) + 1
