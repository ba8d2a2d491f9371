"""Tables and sentences as LaTeX, in which no text is ever a command."""

import pandas as pd

from perfkit.wording import cell

_ESCAPES = str.maketrans(
    {sign: f"\\{sign}" for sign in "&%$#_{}"}
    | {sign: f"{{{sign}}}" for sign in "[]*"}  # at the start of a row, the \\ before them would take them for options
    | dict.fromkeys([*map(chr, range(32)), "\x7f"], " ")
    | {
        "\\": r"\textbackslash{}",
        "^": r"\textasciicircum{}",
        "~": r"\textasciitilde{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "×": r"$\times$",
        "−": "$-$",
        "→": r"$\rightarrow$",
        "≥": r"$\geq$",
        "≤": r"$\leq$",
        "μ": r"$\mu$",
    }
)
WIDEST_CELL = 40  # characters; a column with longer text wraps


def escaped(text: str) -> str:
    return text.translate(_ESCAPES).replace("--", "-{}-")


def table(frame: pd.DataFrame, caption: str) -> str:
    """A float with the rules of the booktabs package."""
    rows = [[str(name) for name in frame.columns]]
    rows += [[cell(value) for value in row] for row in frame.itertuples(index=False)]
    lines = [" & ".join(map(escaped, row)) + r" \\" for row in rows]
    columns = "".join(_alignment(values) for _, values in frame.items())
    opening = [r"\begin{table}", r"\centering", rf"\caption{{{escaped(caption)}}}", rf"\begin{{tabular}}{{{columns}}}"]
    closing = [r"\bottomrule", r"\end{tabular}", r"\end{table}"]
    return "\n".join([*opening, r"\toprule", lines[0], r"\midrule", *lines[1:], *closing]) + "\n"


def _alignment(values: "pd.Series[float]") -> str:
    if values.dtype.kind in "fiu":
        return "r"
    if any(len(cell(value)) > WIDEST_CELL for value in values):
        return r"p{0.35\linewidth}"
    return "l"
