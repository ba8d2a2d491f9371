"""Data frames, taken with their own types. The index is not read."""

from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from perfkit.errors import PerfkitError
from perfkit.intake import limits
from perfkit.intake.parts import Cells, File, Sheet, cells_of
from perfkit.intake.tables.sheets import typed_sheet
from perfkit.wording import encodable

FIRST_LINE = 2  # rows are numbered as in the frame's CSV, below a header


def read(file: File, frame: pd.DataFrame) -> Sheet:
    if frame.columns.empty:
        raise PerfkitError(f"The {file.name} is empty.", "Give a row for each run, and a column for each measurement.")
    limits.check_shape(file.name, *frame.shape)
    header = [_text(name) for name in frame.columns]
    columns = [_cells(values) for _, values in frame.items()]
    sheet = typed_sheet(file, header, columns, np.arange(len(frame)) + FIRST_LINE)
    sheet.verbatim = True
    return sheet


def _cells(values: "pd.Series[Any]") -> Cells:
    if values.dtype.kind == "m":
        values = values.dt.total_seconds()
    missing = values.isna().to_numpy()
    if values.dtype.kind == "f":
        return pa.array(values.to_numpy(np.float64, na_value=np.nan), mask=missing)
    if values.dtype.kind in "iu":
        return pa.array(values.to_numpy(f"{values.dtype.kind}8", na_value=0), mask=missing)
    return cells_of([None if gap else _text(value) for value, gap in zip(values.tolist(), missing, strict=True)])


def _text(value: object) -> str:
    if isinstance(value, float) and value.is_integer() and abs(value) < 1e20:
        return str(int(value))  # a size of 16 is the same level whether pandas holds it as 16 or as 16.0
    return encodable(str(value))
