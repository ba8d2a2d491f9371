"""What a name's suffix promises. An output is what its suffix says, or is refused before any work is done."""

from dataclasses import dataclass
from pathlib import Path

from perfkit.errors import PerfkitError


@dataclass(frozen=True)
class Format:
    words: str
    suffixes: tuple[str, ...]  # all that are true of it, the usual one first


CSV = Format("a CSV file", (".csv", ".txt"))
TSV = Format("a table with tabs", (".tsv", ".txt"))
JOB_LOG = Format("a job log as sacct prints it", (".txt", ".psv"))
HTML = Format("an HTML page", (".html", ".htm", ".txt"))
PDF = Format("a PDF", (".pdf",))
SVG = Format("an SVG image", (".svg", ".xml", ".txt"))
PNG = Format("a PNG image", (".png",))
JSON = Format("JSON", (".json", ".txt"))
TOML = Format("a TOML file", (".toml", ".txt"))
SCRIPT = Format("a Python script", (".py", ".txt"))
NOTEBOOK = Format("a notebook", (".ipynb",))
ZIP = Format("a zip archive", (".zip",))
MODEL = Format("a model file", (".perfkit", ".zip", ".npz"))
FORECASTER = Format("a forecaster", (".forecaster", ".perfkit", ".zip", ".npz"))

# Any other ending claims no format, as in /dev/stdout, tmp.Xa3, runs.out or results.2024.
CLAIMS = frozenset(
    f".{suffix}"
    for kind in (
        "csv tsv psv xls xlsx xlsm xlsb ods parquet pq feather arrow orc avro h5 hdf5 hdf nc db sqlite sqlite3 sql",
        "txt json jsonl ndjson toml yaml yml xml ini html htm xhtml md rst tex rtf doc docx odt ppt pptx odp epub",
        "pdf ps eps svg png jpg jpeg gif tif tiff bmp webp",
        "py ipynb r rmd qmd jl js lua sh bash sbatch slurm",
        "zip gz tgz bz2 tbz2 xz txz zst lz4 tar 7z rar",
        "perfkit forecaster npy npz pkl pickle joblib onnx pt pth safetensors keras pmml mat rds rdata dta sav",
    )
    for suffix in kind.split()
)


def check_suffix(path: Path, *formats: Format) -> None:
    """Raise PerfkitError if the name claims a format that is none of those which can be written."""
    suffix = path.suffix.lower()
    if suffix in CLAIMS and not any(suffix in one.suffixes for one in formats):
        written = " or ".join(one.words for one in formats)
        names = " or ".join(_stem(path) + one.suffixes[0] for one in formats)
        raise PerfkitError(f"{path} would not be a {suffix} file: this writes {written}.", f"Name it {names}.")


def check_folder_name(path: Path) -> None:
    """Raise PerfkitError if a folder that is yet to be made is named like a file."""
    suffix = path.suffix.lower()
    if suffix in CLAIMS and not path.exists():
        raise PerfkitError(f"{path} would not be a {suffix} file: this writes a folder.", f"Name it {_stem(path)}.")


def split_name(name: str) -> tuple[str, str]:
    """A file's name, and the suffixes that end it: runs.v2.tar.gz gives runs.v2 and .tar.gz."""
    stem = Path(name).stem
    while Path(stem).suffix.lower() in CLAIMS:
        stem = Path(stem).stem
    return stem, name[len(stem) :]


def _stem(path: Path) -> str:
    return str(path.with_name(split_name(path.name)[0]))
