"""The rows of Slurm's sacct: --parsable2, --parsable, any --delimiter, or its aligned columns."""

import re
from collections.abc import Collection, Iterator, Sequence

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv as arrow_csv

from perfkit.arrays import Floats, Ints
from perfkit.errors import PerfkitError
from perfkit.tables.collectors.common import UNFINISHED, number
from perfkit.tables.columns import meaning
from perfkit.tables.parts import File
from perfkit.wording import listing

Record = dict[str, str]  # a row, by sacct's field names in lower case

_COMMAND = "Run sacct --parsable2 --format=JobID,JobName,State,Elapsed,NCPUS,NNodes,TotalCPU and keep the header."
_STATE = f"COMPLETED|{UNFINISHED}"
# Aligned columns end any text that does not fit with a +.
_JOB_ID = r"\d+(?:_\d*|_\[[^\]]*\]?|\+\d*)?(?:\.[\w+.-]+|\+)?"
_DURATION = r"(?:\d+-)?\d+:\d\d(?::\d\d)?(?:[.,]\d+)?|[\d:.-]+\+|INVALID|"
_CLOCK = r"^(?:(?P<d>\d{1,6})-)?(?:(?P<h>\d{1,9}):)?(?P<m>\d{1,9}):(?P<s>[0-5]\d(?:\.\d+)?)$"
_GROUPED = "[1-9]\\d{0,2}(?:[,. '\u00a0\u202f]\\d{3})+"
_SHAPES = {"state": rf"(?:{_STATE}).*|", "jobid": _JOB_ID, "jobidraw": _JOB_ID, "exitcode": r"\d+:\d+|"}
_SHAPES |= dict.fromkeys(["elapsed", "totalcpu", "cputime"], _DURATION)
_SHAPES |= dict.fromkeys(["ncpus", "alloccpus", "nnodes", "elapsedraw"], rf"[\d.,]*(?:[KM]|E\+?\d+)?|{_GROUPED}")
_FREE_TEXT = ("jobname", "comment", "submitline", "admincomment", "systemcomment", "workdir", "constraints", "extra")
_FIELD = re.compile(
    r"(?:ave|max|min|req|alloc|tres|consumed|job|elapsed|cputime|timelimit|n(?:cpus|nodes|tasks))\w*|state|user|group"
    r"|(?:total|user|system)cpu|account|partition|exitcode|start|end|submit|eligible|nodelist|qos|cluster|priority|"
    + "|".join(_FREE_TEXT)
)
_ANY_FIELD = re.compile(
    rf"{_FIELD.pattern}|suspended|flags|reason|layout|[ug]id|mcslabel|container|failednode|licenses|restarts|blockid"
    r"|(?:reserv|resv|planned|wckey|assoc|dbindex|derivedexit|qos|std(?:in|out|err)|sluid|segment)\w*"
)
_MULTIPLES = {"K": 1, "M": 2, "G": 3, "T": 4, "P": 5}
# Each quantity's fields, the best first.
ELAPSED = ("elapsedraw", "elapsed")
CPUS = ("ncpus", "alloccpus")
NODES = ("nnodes", "allocnodes")
ENERGY = ("consumedenergyraw", "consumedenergy")
_ONLY_FOR_JOBS = ("partition", "user")  # empty in the rows of steps
_SLURMS_STEPS = ("batch", "extern", "interactive", "interacti+")
CUT_STEP = "on line "  # stands for the number of a step that was cut off
_SEPARATOR = "\x1f"
_SECONDS = "seconds of elapsed"  # a column of the records, which `amounts` adds back
_LONGEST = 1 << 30  # as the end of a slice


def read_records(file: File, wanted: Collection[str]) -> pd.DataFrame | None:
    """sacct's rows as text, indexed by line, or None if the file is not sacct's. A step has a point in its `jobid`.

    The columns are `jobid`, the name, the elapsed time and those of the wanted fields that the file has.
    Read times and counts with `amounts`.
    """
    head = file.text[:20_000].replace("\u00a0", " ").split("\n")[:20]
    has_steps = re.search(r"\d\.(batch|extern)\b", "\n".join(head))
    for at, line in enumerate(head):
        if has_steps and re.search(r"[|,;\t]", line):  # surely sacct's, even if JobID has become Job Id
            line = line.replace(" ", "")
        layout = _layout(line, _FIELD)
        if not layout:
            ruled = bool(re.fullmatch(r"-+( -+)+ *", "".join(head[at + 1 : at + 2])))
            layout = _layout(line, _ANY_FIELD, ruled)
        if layout:
            return _records(file, at + 1, *layout, {"jobid", "jobidraw", "jobname", *ELAPSED, *wanted})
    first = next((line for line in head if line.strip()), "")
    if re.match(rf"{_JOB_ID}\|", first) and re.search(rf"\|(?:{_STATE})", first):
        raise PerfkitError(
            f"{file.name} is sacct output with no header, so its columns cannot be told apart.", _COMMAND
        )
    return None


def _layout(line: str, names: re.Pattern[str], ruled: bool = False) -> tuple[str, list[str]] | None:
    """The separator and the field names, if this is sacct's header and not a table that someone has added to."""
    line = line.replace('"', "").strip()
    found = re.match(r"[A-Za-z]+(\W+)", line) if "jobid" in line.lower() else None
    if not found:
        return None
    separator = found[1].strip(" ")
    fields = [name.strip().lower() for name in line.split(separator or None)]
    known = [bool(names.fullmatch(name)) for name in fields if name]
    has_counts = any(meaning(field).accumulates for field in fields)
    enough = all(known) or ((separator == "|" or ruled) and sum(known) > 0.7 * len(known) and not has_counts)
    return (separator, fields) if enough and {"jobid", "jobidraw"} & set(fields) else None


def _records(file: File, header: int, separator: str, fields: list[str], wanted: set[str]) -> pd.DataFrame:
    if not set(ELAPSED) & set(fields):
        raise PerfkitError(f"{file.name} is sacct output with no Elapsed column.", _COMMAND)
    if not separator:
        text, mark, wanted = "\n".join(_aligned(file, header, fields)), _SEPARATOR, wanted | set(_ONLY_FOR_JOBS)
    elif len(separator) > 1 or not separator.isascii():
        text, mark = file.text.replace(separator, _SEPARATOR), _SEPARATOR
    else:
        text, mark = file.text, separator
    records, uneven = _split(file, text, header, mark, fields, wanted)
    mended, unfit = _mend(uneven, mark, separator, fields)
    if mended:
        more = pd.DataFrame.from_dict(mended, orient="index", dtype="str")[records.columns]
        records = pd.concat([records, more]).sort_index()
    if "jobid" not in records:
        records["jobid"] = records["jobidraw"]
    fits = records["jobid"].str.isdecimal().to_numpy(bool, copy=True)
    fits[~fits] = records["jobid"][~fits].str.fullmatch(_JOB_ID)
    if "elapsed" in records:
        records["elapsed"], records[_SECONDS] = _with_seconds_apart(records["elapsed"])
    for name in (_SHAPES.keys() - {"jobid", "jobidraw"}) & set(records):
        if name in (*ELAPSED, *CPUS, *NODES):  # a long log repeats them, and each is then checked and parsed once
            records[name] = _as_categories(records[name])
            values = pd.Series(records[name].cat.categories)
        else:
            values = pd.Series(records[name].unique())
        misfits = values[~values.str.fullmatch(_SHAPES[name], case=False)]
        if len(misfits):
            fits &= ~records[name].isin(misfits).to_numpy()
    if not fits.all():
        # Blank lines, rules and the header again are no loss.
        odd = records["jobid"][~fits]
        unfit = sorted([*unfit, *odd.index[odd.str.contains(r"\d")]])
        records = records[fits]
    if unfit and records.empty:
        raise PerfkitError(
            f"{file.name} is sacct output, but line {unfit[0]} and the others do not fit its header.",
            f"Give the file as sacct wrote it, since a spreadsheet changes ids and times. {_COMMAND}",
        )
    if unfit:
        file.note_loss(f"Lines that do not fit the header were left out: {listing(unfit)}.")
    return _with_cut_ids_told_apart(file, records)


def _with_seconds_apart(times: "pd.Series[str]") -> tuple["pd.Series[str]", Ints]:
    """1:02:03 as 1:02:00 and 3, since a long log has far fewer distinct minutes. Any other text stays, with 0."""
    texts = pa.table({"texts": times})["texts"].cast(pa.large_binary())
    endings = pa.array([b":%02d" % second for second in range(60)], texts.type)
    seconds = pc.index_in(pc.binary_slice(texts, -3, _LONGEST), endings)
    minutes = pc.binary_replace_slice(texts, -2, _LONGEST, b"00")
    if seconds.null_count:
        minutes = pc.if_else(seconds.is_valid(), minutes, texts)
    return minutes.cast(pa.large_string()).to_pandas().set_axis(times.index), seconds.fill_null(0).to_numpy()


def _as_categories(texts: "pd.Series[str]") -> pd.Categorical:
    encoded = pa.table({"texts": texts})["texts"].dictionary_encode().combine_chunks()
    return pd.Categorical.from_codes(encoded.indices.to_numpy(), encoded.dictionary.to_pandas(), validate=False)


def _aligned(file: File, header: int, fields: list[str]) -> Iterator[str]:
    """Every line with separators in place of its padding. A number that is too wide pushes the rest along."""
    lines = file.text.replace("\u00a0", " ").split("\n")
    ruler = next((line for line in lines[header:] if line.strip()), "")
    widths = [len(dashes) for dashes in re.findall(r"-+", ruler)]
    if len(widths) != len(fields):
        raise PerfkitError(f"{file.name} is sacct output whose columns cannot be told apart.", _COMMAND)
    indent = ruler.index("-")
    for line in lines:
        padded = line.encode()  # sacct pads by bytes
        cells, start = [], indent
        for width in widths:
            end = padded.find(b" ", start + width)
            if end < 0:
                end = len(padded)
            cells.append(padded[start:end])
            start = end + 1
        yield _SEPARATOR.encode().join(cells).decode(errors="replace")


def _split(
    file: File, text: str, header: int, mark: str, fields: list[str], wanted: set[str]
) -> tuple[pd.DataFrame, dict[int, str]]:
    """The lines that have a cell for each field, and the others by their numbers. Arrow does it, as logs are long."""
    uneven = {}

    def set_aside(row: arrow_csv.InvalidRow) -> str:
        uneven[row.number] = row.text
        return "skip"

    kept = {str(at): name for name, at in {name: at for at, name in enumerate(fields)}.items() if name in wanted}
    data = file.data  # a long log is not copied where its bytes are the text already
    if text is not file.text or len(text) != len(data) or not data.isascii():
        data = text.encode()
    try:
        cells = arrow_csv.read_csv(
            pa.BufferReader(data),
            arrow_csv.ReadOptions(
                column_names=list(map(str, range(len(fields)))), skip_rows=header, use_threads=False, block_size=1 << 22
            ),
            arrow_csv.ParseOptions(
                delimiter=mark, quote_char=False, ignore_empty_lines=False, invalid_row_handler=set_aside
            ),
            arrow_csv.ConvertOptions(
                column_types=dict.fromkeys(kept, pa.large_string()), include_columns=list(kept), check_utf8=False
            ),
        )
    except pa.ArrowInvalid:
        raise no_jobs(file) from None
    records: pd.DataFrame = cells.rename_columns(list(kept.values())).to_pandas()
    del cells, data
    records.index = pd.RangeIndex(header + 1, header + 1 + len(records) + len(uneven)).difference(list(uneven))
    has_spaces, has_quotes = " " in text, '"' in text
    for name in records:
        if has_spaces:
            records[name] = records[name].str.strip()
        if has_quotes:
            records[name] = records[name].str.replace(r'^"([^"]*)"$', r"\1", regex=True)
    return records, uneven


def no_jobs(file: File) -> PerfkitError:
    return PerfkitError(f"{file.name} is sacct output with no jobs in it.", f"Check the job ids and dates. {_COMMAND}")


def _mend(uneven: dict[int, str], mark: str, separator: str, fields: list[str]) -> tuple[dict[int, Record], list[int]]:
    """The records with a separator or a newline in a name or a comment, and the lines that make no record."""
    key = next(index for index, name in enumerate(fields) if name in ("jobid", "jobidraw"))
    rows: list[tuple[int, list[str]]] = []
    for line, text in uneven.items():
        cells = [re.sub(r'^"([^"]*)"$', r"\1", cell.strip()) for cell in text.split(mark)]
        starts = len(cells) > max(key, 1) and re.fullmatch(_JOB_ID, cells[key])
        if rows and not starts and len(rows[-1][1]) < len(fields):
            rows[-1][1][-1:] = [f"{rows[-1][1][-1]} {cells[0]}", *cells[1:]]
        elif starts or (key and len(cells) > 1):
            rows.append((line, cells))
    records = {line: record for line, cells in rows if (record := _fit(fields, cells, separator))}
    return records, [line for line, _ in rows if line not in records]


def _fit(fields: list[str], cells: list[str], separator: str) -> dict[str, str] | None:
    """Nothing is quoted, so spare separators go to the free-text field that leaves the others looking right."""
    spare = len(cells) - len(fields)
    if spare < 0:
        return None
    for at in [index for index, name in enumerate(fields) if name in _FREE_TEXT] if spare else [0]:
        joined = [*cells[:at], separator.join(cells[at : at + spare + 1]), *cells[at + spare + 1 :]]
        record = dict(zip(fields, joined, strict=True))
        if all(re.fullmatch(shape, record[name], re.IGNORECASE) for name, shape in _SHAPES.items() if name in record):
            return record
    return None


def _with_cut_ids_told_apart(file: File, records: pd.DataFrame) -> pd.DataFrame:
    """`52000001_10+` may be a job or a step. A job gets an id of its own, and a step that of the job above it."""
    cut: list[int] = np.flatnonzero(records["jobid"].str.endswith("+").to_numpy(bool)).tolist()
    if not cut:
        return records
    ids = records["jobid"].tolist()
    names = [*records.get("jobname", [""] * len(ids)), ""]
    telling = next((records[name].tolist() for name in _ONLY_FOR_JOBS if name in records), None)
    doubtful = [ids[row] for row in cut if "." not in ids[row]]
    for row in cut:
        job, point, step = ids[row].partition(".")
        if not point:
            if telling:
                is_job = bool(telling[row])
            elif names[row] in _SLURMS_STEPS:
                is_job = False
            else:  # Slurm's own steps come straight after their job, and the numbered ones after those
                is_job = row == 0 or "." not in ids[row - 1] or names[row + 1] in _SLURMS_STEPS
            if is_job:
                ids[row] = f"{job} (line {records.index[row]})"
                continue
            job = ids[max(row - 1, 0)].partition(".")[0]
        if names[row] in _SLURMS_STEPS:
            step = names[row]
        elif not step[:1].isalpha():
            step = f"{CUT_STEP}{records.index[row]}"
        ids[row] = f"{job}.{step}"
    if doubtful:
        file.notes.append(
            f"sacct cut the job id {listing(dict.fromkeys(doubtful))} short, so jobs were told from their steps by the "
            "rows around them, and no run can be joined to them. Run sacct --parsable2 for whole ids."
        )
    return records.assign(jobid=pd.Series(ids, records.index, "str"))


def amounts(records: pd.DataFrame, fields: Sequence[str]) -> Floats:
    """For each row, the first of these fields that has a value, in seconds, joules or units. NaN where none has."""
    values = np.full(len(records), np.nan)
    for name in fields:
        if name in records:
            texts = records[name].astype("category").cat
            own = _parsed(name, texts.categories)[texts.codes.to_numpy()]
            if name == "elapsed":
                own += records[_SECONDS].to_numpy()
            np.copyto(values, own, where=np.isnan(values))
    return values


def _parsed(field: str, texts: pd.Index) -> Floats:
    if field in ("elapsed", "totalcpu"):
        found = pc.extract_regex(pa.array(texts.str.replace(",", ".")), _CLOCK)
        parts = (pc.struct_field(found, [at]) for at in range(4))
        days, hours, minutes, seconds = (np.asarray(pc.utf8_lpad(part, 1, "0").cast(pa.float64())) for part in parts)
        return np.asarray(days * 86400 + hours * 3600 + minutes * 60 + seconds).round(6)
    if field in ENERGY:
        return np.array([_amount(text, 1000) for text in texts.tolist()])
    return np.array([_amount(text, 1024) for text in texts.tolist()]).round()


def _amount(text: str, kilo: int) -> float:
    if re.fullmatch(_GROUPED, text):  # an amount with no K or M is whole, so these marks are not decimal
        return number(re.sub(r"\D", "", text))
    if text[-1:] in _MULTIPLES:
        return number(text[:-1]) * float(kilo ** _MULTIPLES[text[-1]])
    return number(text)
