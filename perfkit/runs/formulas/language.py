"""Read and work out `name = arithmetic on columns`.

Formulas arrive in links and model files, so Python only parses them. The tree is walked here, and is never run."""

import ast
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import pandas as pd

from perfkit.arrays import Floats
from perfkit.errors import PerfkitError
from perfkit.runs.measurements import Measurements
from perfkit.tables.columns.words import find
from perfkit.wording import listing

MOST_FORMULAS = 100
MOST_CHARACTERS = 500
MOST_DEPTH = 40
LARGEST = 1e30  # a larger result is missing: the trees work in single precision

OPERATORS: dict[type, np.ufunc] = {
    ast.Add: np.add,
    ast.Sub: np.subtract,
    ast.Mult: np.multiply,
    ast.Div: np.divide,
    ast.Pow: np.power,
    ast.USub: np.negative,
    ast.UAdd: np.positive,
}
FUNCTIONS: dict[str, np.ufunc] = {
    "log": np.log,
    "log2": np.log2,
    "log10": np.log10,
    "log1p": np.log1p,
    "exp": np.exp,
    "sqrt": np.sqrt,
    "abs": np.absolute,
    "min": np.minimum,
    "max": np.maximum,
}
ALLOWED = (
    f"Use columns, numbers, + - * / **, brackets and the functions {', '.join(FUNCTIONS)}. "
    "Put a column name with spaces or signs between backticks: `cache-misses`."
)

_WORD = r"[^\W\d]\w*"
_NAME = re.compile(rf"`(?:[^`]|``)+`|(?<![\w.]){_WORD}")  # inside backticks, two stand for one
_STRAY = re.compile(r"[^A-Za-z0-9_ .,()+*/-]")


class FormulaError(PerfkitError):
    """A mistake at `text[start:end]`."""

    def __init__(self, problem: str, remedy: str, text: str, start: int, end: int) -> None:
        shown = text if len(text) <= 80 else f"{text[:80]}…"
        super().__init__(f"In the formula “{shown}”, at character {start + 1}: {problem}", remedy, option="formulas")
        self.problem, self.text, self.start, self.end = problem, text, start, max(end, start + 1)

    @property
    def marked(self) -> str:
        """The formula, with the mistake underlined on a second line."""
        return f"{self.text[: MOST_CHARACTERS + 1]}\n{' ' * self.start}{'^' * (self.end - self.start)}"


@dataclass(frozen=True)
class Name:
    """A column or a function, and where the text has it."""

    name: str
    start: int
    end: int


@dataclass(frozen=True)
class _Step:
    function: np.ufunc
    arguments: tuple["_Step | Name | float", ...]


@dataclass(frozen=True)
class Formula:
    text: str
    name: str
    start: int  # of what follows the "="
    tree: _Step | Name | float
    mentions: tuple[Name, ...]  # of columns, from left to right
    calls: tuple[Name, ...]

    @property
    def expression(self) -> str:
        return self.text[self.start :]

    @property
    def columns(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(mention.name for mention in self.mentions))

    def values(self, numbers: pd.DataFrame) -> Floats:
        """A value for each row. It is missing where a column is, and where the arithmetic has no answer."""
        with np.errstate(all="ignore"):
            return usable(_work_out(self.tree, numbers))

    def renamed(self, names: Mapping[str, str]) -> "Formula":
        return parse(self.text[: self.start] + self.rewritten(lambda column: quoted(names[column])))

    def rewritten(self, column: Callable[[str], str], function: Callable[[str], str] = str) -> str:
        """The expression, with other text in place of each column and each function's name."""
        pieces, done = [], self.start
        for one in sorted(self.mentions + self.calls, key=lambda one: one.start):
            pieces += [self.text[done : one.start], function(one.name) if one in self.calls else column(one.name)]
            done = one.end
        return "".join(pieces) + self.text[done:]


def usable(values: Floats) -> Floats:
    return np.where(np.abs(values) <= LARGEST, values, np.nan)


def quoted(column: str) -> str:
    """A column's name as a formula has to spell it."""
    return column if re.fullmatch(_WORD, column) else "`" + column.replace("`", "``") + "`"


def parse_all(texts: tuple[str, ...]) -> list[Formula]:
    if len(texts) > MOST_FORMULAS:
        raise PerfkitError(f"There are {len(texts):,} formulas.", f"Give at most {MOST_FORMULAS}.", option="formulas")
    formulas: dict[str, Formula] = {}
    for text in texts:
        formula = parse(text)
        if formula.name in formulas:
            raise FormulaError("an earlier formula has this name.", "Rename one.", text, 0, text.index("="))
        formulas[formula.name] = formula
    return list(formulas.values())


@lru_cache(maxsize=4 * MOST_FORMULAS)
def parse(text: str) -> Formula:
    """The formula in this text. Raises FormulaError unless it is a name, "=", and arithmetic on a column or more."""
    if len(text) > MOST_CHARACTERS:
        remedy = f"Keep a formula to {MOST_CHARACTERS} characters."
        raise FormulaError("it is too long.", remedy, text, MOST_CHARACTERS, MOST_CHARACTERS)
    name, equals, expression = text.partition("=")
    if not (equals and name.strip() and expression.strip() and name.strip().isprintable()):
        remedy = "Write it like: ipc = instructions / cycles"
        raise FormulaError("it needs a name, “=” and what to work out.", remedy, text, 0, len(text))
    reader = _Reader(text.rstrip(), len(text) - len(expression.lstrip()))
    tree = reader.read()
    if not reader.mentions:
        remedy = "A number alone is the same in every run. Use a column."
        raise FormulaError("it uses no column.", remedy, text, reader.start, len(text))
    return Formula(reader.text, name.strip(), reader.start, tree, tuple(reader.mentions), tuple(reader.calls))


class _Reader:
    def __init__(self, text: str, start: int) -> None:
        self.text, self.start = text, start
        self.mentions: list[Name] = []
        self.calls: list[Name] = []

    def read(self) -> _Step | Name | float:
        # Python sees each name as underscores of the same length. So any column can be named, and places are kept.
        masked = _NAME.sub(lambda found: "_" * len(found[0]), self.text[self.start :]).replace("\t", " ")
        if stray := _STRAY.search(masked):
            problem = "this backtick has no partner." if stray[0] == "`" else f"“{stray[0]}” is not allowed."
            raise self._error(problem, *stray.span())
        try:
            tree = ast.parse(masked, mode="eval").body
        except SyntaxError as error:
            place = error.offset - 1 if error.offset else len(masked)
            unpaired = masked.count("(") != masked.count(")")
            problem = "the brackets do not pair up." if unpaired else "a sign or a value is missing or out of place."
            raise self._error(problem, place, place) from None
        return self._node(tree, 1)

    def _node(self, node: ast.expr, depth: int) -> _Step | Name | float:
        start, end = node.col_offset, node.end_col_offset or 0
        if depth > MOST_DEPTH:
            raise self._error("it is nested too deeply.", start, end, f"Keep to {MOST_DEPTH} levels.")
        match node:
            case ast.Constant(value=int() | float() as number):
                if number > LARGEST:
                    raise self._error("this number is too large.", start, end, f"Keep below {LARGEST:g}.")
                return float(number)
            case ast.Name():
                self.mentions.append(self._name(node))
                return self.mentions[-1]
            case ast.BinOp() if type(node.op) in OPERATORS:
                function, arguments = OPERATORS[type(node.op)], [node.left, node.right]
            case ast.UnaryOp() if type(node.op) in OPERATORS:
                function, arguments = OPERATORS[type(node.op)], [node.operand]
            case ast.Call(func=ast.Name() as called, keywords=[]):
                function, arguments = self._function(called, len(node.args)), node.args
            case _:
                raise self._error("this is not arithmetic on columns.", start, end)
        return _Step(function, tuple(self._node(argument, depth + 1) for argument in arguments))

    def _function(self, node: ast.Name, given: int) -> np.ufunc:
        called, span = self._name(node), (node.col_offset, node.end_col_offset or 0)
        if called.name not in FUNCTIONS:
            raise self._error(f"there is no function “{called.name}”.", *span, f"Use {listing(FUNCTIONS, 20)}.")
        function = FUNCTIONS[called.name]
        if given != function.nin:
            remedy = f"Write {called.name}(a)." if function.nin == 1 else f"Write {called.name}(a, b)."
            raise self._error(f"{called.name} is given the wrong number of values.", *span, remedy)
        self.calls.append(called)
        return function

    def _name(self, node: ast.Name) -> Name:
        start, end = self.start + node.col_offset, self.start + (node.end_col_offset or 0)
        written = self.text[start:end]
        if not _NAME.fullmatch(written):
            raise self._error("a sign is missing between these names.", start - self.start, end - self.start)
        return Name(written[1:-1].replace("``", "`") if written.startswith("`") else written, start, end)

    def _error(self, problem: str, start: int, end: int, remedy: str = ALLOWED) -> FormulaError:
        return FormulaError(problem, remedy, self.text, self.start + start, self.start + end)


def _work_out(node: _Step | Name | float, numbers: pd.DataFrame) -> Floats:
    if isinstance(node, Name):
        return numbers[node.name].to_numpy(float)
    if isinstance(node, float):
        return np.array(node)
    result: Floats = node.function(*(_work_out(argument, numbers) for argument in node.arguments))
    return result


def bound(formula: Formula, data: Measurements) -> Formula:
    """The formula with its columns spelt as in the table. Raises FormulaError at one that is absent or holds text."""
    return formula.renamed({mention.name: _column(formula, mention, data) for mention in formula.mentions})


def _column(formula: Formula, mention: Name, data: Measurements) -> str:
    place = (formula.text, mention.start, mention.end)
    try:
        column = find(mention.name, data.table.frame.columns, "column", data.table.name)
    except PerfkitError as error:
        unquoted = [name for name in data.numbers.columns if formula.text.startswith(name, mention.start)]
        longest = max(unquoted, key=len, default="")
        needs_backticks = len(longest) > len(mention.name)
        remedy = f"Put the whole name between backticks: {quoted(longest)}." if needs_backticks else error.remedy
        raise FormulaError(error.cause, remedy, *place) from None
    if column not in data.numbers:
        raise FormulaError(f"“{column}” holds text.", "Use columns of numbers.", *place)
    return column
