"""Parquet files, taken with their own types."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from perfkit.errors import PerfkitError
from perfkit.intake import limits
from perfkit.intake.parts import Cells, File, Sheet, is_text
from perfkit.intake.table import ReadOptions
from perfkit.intake.tables.sheets import footer_length, text_sheet, typed_sheet
from perfkit.wording import count


def read(file: File, options: ReadOptions) -> Sheet | None:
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
    return table.column_names, [_cells(column) for column in table.columns]


def _size(chunk: Cells) -> int:
    if pa.types.is_dictionary(chunk.type):
        return int(pc.sum(pc.binary_length(chunk.dictionary).take(chunk.indices)).as_py() or 0)
    return len(chunk)


def _cells(column: pa.ChunkedArray) -> Cells:
    if pa.types.is_duration(column.type):
        per_second = {"s": 1.0, "ms": 1e3, "us": 1e6, "ns": 1e9}[column.type.unit]
        column = pc.divide(column.cast(pa.int64()).cast(pa.float64(), safe=False), per_second)
    if pa.types.is_float32(column.type):  # by its shortest decimal, so that 0.1 does not become 0.100000001
        column = column.cast(pa.string()).cast(pa.float64())
    if pa.types.is_integer(column.type) or pa.types.is_float64(column.type):
        return column.combine_chunks()
    return column.cast(pa.string()).combine_chunks()
