"""A centre's job log, from sacct or EAR, as the time that each job took and the nodes that it held."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from perfkit.errors import PerfkitError
from perfkit.tables.collectors import ear
from perfkit.tables.collectors.sacct_records import CPUS, ELAPSED, NODES, amounts, no_jobs, read_records
from perfkit.tables.files.sources import unpack
from perfkit.tables.parts import File
from perfkit.tables.reading import read
from perfkit.tables.table import MAX_BYTES, ReadOptions, Source, Table


def read_job_log(source: Source, encoding: str | None = None) -> pd.DataFrame | None:
    """A row for each use of some nodes, or None if the file is neither sacct's nor EAR's.

    The columns are `name`, `seconds`, `nodes`, `cores`, `start` and `end`, with NaN or NaT for what the log lacks.
    `attrs["notes"]` lists the repairs. Every attempt, size and part of a job is a row, however it ended.
    """
    files = [source]
    if len(source.data) <= MAX_BYTES:  # a log may be longer than any table of runs, and is then plain text
        files = unpack(files).files
    try:
        file = File(files[0].name, files[0].data, encoding=encoding)
        is_text = len(files) == 1 and source.frame is None and bool(file.text)
    except (IndexError, PerfkitError):
        is_text = False  # `read` knows a workbook, and names any fault
    if is_text:
        wanted = ["start", "submit", *CPUS, *NODES]
        records = read_records(file, wanted)
        if records is not None and "start" not in records:  # otherwise the end follows, and is not worth reading
            records = read_records(file, [*wanted, "end"])
        if records is not None:
            return _of_sacct(file, records)
    return _of_ear(read([source], ReadOptions(encoding=encoding)))


def _of_sacct(file: File, records: pd.DataFrame) -> pd.DataFrame:
    if not records["jobid"].str.isdecimal().all():
        records = records[~records["jobid"].str.contains(".", regex=False)]
    if records.empty:
        raise no_jobs(file)
    log = pd.DataFrame(
        {
            "name": records.get("jobname", ""),
            "seconds": amounts(records, ELAPSED),
            "nodes": amounts(records, NODES),
            "cores": amounts(records, CPUS),
            "start": _moments(records, "start"),
        },
        copy=False,
    )
    if "end" in records:
        log["end"] = _moments(records, "end")
    else:
        log["end"] = log["start"].to_numpy() + log["seconds"].to_numpy().astype("timedelta64[s]")
    never_started = log["start"].isna()
    if never_started.any():
        log.loc[never_started, "start"] = _moments(records[never_started], "submit")
    log.attrs["notes"] = list(dict.fromkeys(file.notes))
    return log.reset_index(drop=True)


def _moments(records: pd.DataFrame, field: str) -> "pd.Series[pd.Timestamp]":
    if field not in records:
        return pd.Series(pd.NaT, records.index, "datetime64[s]")
    blocks = pa.table({field: records[field]})[field].chunks
    moments = pa.chunked_array([_timestamps(block) for block in blocks], pa.timestamp("s"))
    return pd.Series(moments.to_numpy(), records.index, copy=False)


def _timestamps(texts: pa.Array) -> pa.Array:
    """Null for such words as Unknown, and where the site does not keep Slurm's own format."""
    is_whole = pc.equal(pc.binary_length(texts), 19)
    if is_whole.false_count:
        texts = pc.if_else(is_whole, texts, None)
    try:
        return texts.cast(pa.timestamp("s"))
    except pa.ArrowInvalid:
        return pc.strptime(texts, "%Y-%m-%dT%H:%M:%S", "s", error_is_null=True)


def _of_ear(table: Table) -> pd.DataFrame | None:
    own = ear.columns_of(table)
    if not own.keys() >= {"job", "step", "node", "time", "name"}:
        return None
    frame = table.frame
    log = pd.DataFrame(
        {"name": table.labels(own["name"]), "seconds": frame[own["time"]], "nodes": frame.get("nodes", 1.0)}
    )
    log["cores"] = np.nan
    for moment in ("start", "end"):
        log[moment] = pd.Series(pd.NaT, dtype="datetime64[s]")
        if moment in own:
            log[moment] = pd.to_datetime(pd.to_numeric(frame[own[moment]], errors="coerce"), unit="s", errors="coerce")
    log.attrs["notes"] = list(table.notes)
    return log
