"""Tables that bring their own types: data frames and Parquet files."""

from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from perfkit.errors import PerfkitError
from perfkit.tables import table as limits
from perfkit.tables.formats.sheets import footer_length, text_sheet, typed_sheet
from perfkit.tables.parts import Cells, File, Sheet, cells_of, is_text
from perfkit.tables.table import ReadOptions
from perfkit.wording import count, encodable

FIRST_LINE = 2  # rows are numbered as in the frame's CSV, below a header


def read_frame(file: File, frame: pd.DataFrame) -> Sheet:
    """A data frame's columns, with their own types. Its index is not read."""
    if frame.columns.empty:
        raise PerfkitError(f"The {file.name} is empty.", "Give a row for each run, and a column for each measurement.")
    limits.check_shape(file.name, *frame.shape)
    header = [_text(name) for name in frame.columns]
    columns = [_frame_cells(values) for _, values in frame.items()]
    sheet = typed_sheet(file, header, columns, np.arange(len(frame)) + FIRST_LINE)
    sheet.verbatim = True
    return sheet


def _frame_cells(values: "pd.Series[Any]") -> Cells:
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


def read_parquet(file: File, options: ReadOptions) -> Sheet | None:
    if not file.data.startswith(b"PAR1") or b"\0" not in file.data[:2000]:
        return None
    try:
        header, columns = _load(file)
    except (pa.ArrowException, OSError, ValueError) as error:
        raise PerfkitError(f"{file.name} is a damaged Parquet file.", "Write or copy it again.") from error
    if not columns:
        raise PerfkitError(f"{file.name} has no column of numbers or text.", "Write one value in each cell.")
    lines = np.zeros(len(columns[0]), dtype=np.int64)
    if all(map(is_text, columns)):  # a text table that was packed as it stood, so it needs the same repairs
        return text_sheet(file, header, columns, lines)
    sheet = typed_sheet(file, header, columns, lines)
    sheet.footer_rows = footer_length(list(sheet.columns.values()), np.arange(len(sheet.lines)))
    if sheet.footer_rows:
        file.notes.append(f"Kept {count(sheet.footer_rows, 'row')} at the end that may be totals. Exclude any that is.")
    return sheet


def _load(file: File) -> tuple[list[str], list[Cells]]:
    import pyarrow.parquet as pq

    layout = pq.ParquetFile(pa.BufferReader(file.data))
    meta = layout.metadata
    limits.check_shape(file.name, meta.num_rows, meta.num_columns)
    stored = sum(meta.row_group(group).total_byte_size for group in range(meta.num_row_groups))
    limits.check_bytes(file.name, stored, "is, once unpacked,")
    flat = [field.name for field in layout.schema_arrow if not pa.types.is_nested(field.type)]
    if len(flat) < len(layout.schema_arrow):
        file.notes.append("Columns of lists or records were left out.")
    # Text is kept as a dictionary until it has been measured: one long value can be repeated a million times.
    table = pq.ParquetFile(pa.BufferReader(file.data), read_dictionary=flat).read(flat, use_threads=False)
    table.validate(full=True)
    limits.check_bytes(
        file.name, sum(_size(chunk) for column in table.columns for chunk in column.chunks), "is, once unpacked,"
    )
    return table.column_names, [_parquet_cells(column) for column in table.columns]


def _size(chunk: Cells) -> int:
    if pa.types.is_dictionary(chunk.type):
        return int(pc.sum(pc.binary_length(chunk.dictionary).take(chunk.indices)).as_py() or 0)
    return len(chunk)


def _parquet_cells(column: pa.ChunkedArray) -> Cells:
    if pa.types.is_duration(column.type):
        per_second = {"s": 1.0, "ms": 1e3, "us": 1e6, "ns": 1e9}[column.type.unit]
        column = pc.divide(column.cast(pa.int64()).cast(pa.float64(), safe=False), per_second)
    if pa.types.is_float32(column.type):  # by its shortest decimal, so that 0.1 does not become 0.100000001
        column = column.cast(pa.string()).cast(pa.float64())
    if pa.types.is_integer(column.type) or pa.types.is_float64(column.type):
        return column.combine_chunks()
    return column.cast(pa.string()).combine_chunks()
