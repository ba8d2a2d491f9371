"""Files in, one table out."""

import hashlib
import io
from collections.abc import Sequence

import pandas as pd

from perfkit.intake.sources import unpack
from perfkit.intake.table import ReadOptions, Source, Table


def read(sources: Sequence[Source], options: ReadOptions = ReadOptions()) -> Table:  # noqa: B008
    """Read clean comma- or tab-separated files into one table."""
    files = unpack(sources).files
    frames = [pd.read_csv(io.BytesIO(f.data), sep="\t" if b"\t" in f.data[:500] else ",") for f in files]
    origin = pd.DataFrame(
        [(file.name, row + 2) for file, frame in zip(files, frames, strict=True) for row in range(len(frame))],
        columns=["file", "line"],
    )
    frame = pd.concat(frames, ignore_index=True)
    frame = frame.loc[:, ~frame.columns.str.startswith("Unnamed: ")]
    frame = frame.astype(dict.fromkeys(frame.select_dtypes("number").columns, "float64"))
    digest = hashlib.sha256(b"".join(file.data for file in files)).hexdigest()
    return Table(frame, origin, digest, files[0].name if len(files) == 1 else f"{len(files)} files")
