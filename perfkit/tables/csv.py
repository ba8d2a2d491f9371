"""The one CSV writer. What it writes is safe to open in a spreadsheet, and reads back unchanged."""

import re

import numpy as np
import pandas as pd

# Text that already starts with apostrophes gets one more, so that removing one is always right.
_FORMULA = r"'*[=+\-@\t\r]"
NEUTRALISED = f"'{_FORMULA}"


def csv_bytes(frame: pd.DataFrame) -> bytes:
    """The frame as UTF-8 CSV, without its index. Missing cells are empty."""
    header = ",".join(_cell(str(name)) for name in frame.columns)
    lines = [header]
    block = 20_000  # rows at a time, as a Python string per cell is large
    for start in range(0, len(frame), block):
        columns = [_cells(values) for _, values in frame.iloc[start : start + block].items()]
        lines.append("\n".join(",".join(row) or '""' for row in zip(*columns, strict=True)))
    return ("\n".join(lines) + "\n").encode("utf-8", errors="replace")


def as_written(text: str) -> str:
    """What another program finds in the cell of this text."""
    return "'" + text if re.match(_FORMULA, text) else text


def _cells(values: "pd.Series[float]") -> list[str]:
    if values.dtype == np.float64:
        return [_number(value) for value in values.tolist()]
    return ["" if gap else _cell(value) for value, gap in zip(values.tolist(), values.isna().tolist(), strict=True)]


def _number(value: float) -> str:
    if value != value:
        return ""
    return str(int(value)) if value.is_integer() and abs(value) < 1e20 else repr(value)


def _cell(value: object) -> str:
    if isinstance(value, float | np.floating):
        return _number(float(value))
    if isinstance(value, int | np.integer):
        return str(value)
    text = as_written(str(value))
    # Semicolons and tabs are quoted too: a spreadsheet that splits on them must not find a formula after one.
    return '"' + text.replace('"', '""') + '"' if re.search(r'[",;\t\r\n]|^#', text) else text
