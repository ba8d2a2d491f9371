"""Find the columns that a formula names in a table."""

from perfkit.columns.lookup import find
from perfkit.errors import PerfkitError
from perfkit.runs.formulas.language import Formula, FormulaError, Name, quoted
from perfkit.runs.measurements import Measurements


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
