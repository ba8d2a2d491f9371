"""Bytes to text."""

import codecs
import re
from collections.abc import Callable

from charset_normalizer import from_bytes

from perfkit.errors import PerfkitError
from perfkit.wording import encodable, listing

ENCODINGS = {"utf_8": "", "utf_16": "UTF-16", "cp1252": "Windows-1252"}  # each with its name in a note
# The library's default limit on odd characters rules out valid names, such as Chinese among numbers.
_MOST_CHAOS = 3.0
_SAMPLE = 65_536
_NOT_FOR_FILES = ("idna", "punycode", "unicode-escape", "raw-unicode-escape")  # Python has these as codecs too
_NAME_IT = "name its encoding, such as cp1253 or shift_jis, on the Data page or with --encoding."
# From a file's name and bytes to its text, and its encoding in words unless that is UTF-8.
Decoder = Callable[[str, bytes], tuple[str, str]]
FORMATS = (
    "Give a table (CSV, TSV, JSON, xlsx, xls, ods or Parquet) or the output of perf stat, LIKWID, PAPI, CrayPat, "
    "Caliper, Nsight Compute, rocprofv3, EAR, sacct, ReFrame, Extra-P, hyperfine or Google Benchmark."
)


def detect(name: str, data: bytes) -> tuple[str, str]:
    """The text, and its encoding unless that is UTF-8."""
    # A file may quote another's "charset=", so what it declares is not believed.
    match = from_bytes(data, threshold=_MOST_CHAOS, cp_isolation=list(ENCODINGS), preemptive_behaviour=False).best()
    if (match is None or match.encoding == "cp1252") and _has_utf_8_letters(data):
        return _decode_as("UTF-8", name, data)  # any other reading would garble them, so the stray byte is named
    if match is None:
        raise not_text(name, data)
    return str(match), ENCODINGS[match.encoding]


def _has_utf_8_letters(data: bytes) -> bool:
    valid = data.decode(errors="ignore")
    return not valid.isascii() and not _is_binary(valid)


def _decode_as(encoding: str, name: str, data: bytes) -> tuple[str, str]:
    try:
        codec = codecs.lookup(encoding).name
        if codec in _NOT_FOR_FILES:
            raise LookupError(encoding)
        text = encodable(data.decode(codec))
    except UnicodeDecodeError as error:
        line = data[: error.start].decode(codec, errors="replace").count("\n") + 1
        raise PerfkitError(
            f"{name}, line {line}: the byte 0x{data[error.start]:02X} is not {encoding} text.",
            f"Type that character again and save the file as UTF-8, or {_NAME_IT}",
            option="encoding",
        ) from None
    except (LookupError, ValueError):
        raise PerfkitError(
            f"{encoding} is not a text encoding.", "Give a name such as cp1253, koi8-r or shift_jis.", option="encoding"
        ) from None
    if codec.startswith("utf-8"):
        return text, ""
    return text, encoding


def decode(name: str, data: bytes, decoder: Decoder = detect, encoding: str | None = None) -> tuple[str, list[str]]:
    """The text, with plain newlines, and a note if it was not UTF-8. A named encoding takes the decoder's place."""
    if encoding:
        text, read_as = _decode_as(encoding, name, data)
    else:
        text, read_as = decoder(name, data)
    text = text.rstrip("\0\x1a").replace("\ufeff", "")
    if _is_binary(text):
        raise not_text(name, data)
    if "\0" in text:
        text = text.replace("\0", "")  # padding from fixed-width exports
    if "\r" in text:
        text = text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n")
    if "\x1b" in text:
        text = re.sub(r"\x1b\[[\d;]*[A-Za-z]", "", text)  # terminal colours
    if not text or text.isspace():
        raise PerfkitError(f"{name} is empty.", "Check that the job wrote its output, and give that file.")
    if not read_as:
        return text, []
    return text, [f"The text was read as {read_as}, which gives {_some_names(text)}. If that looks wrong, {_NAME_IT}"]


def _is_binary(text: str) -> bool:
    sample = text[:_SAMPLE]
    return len(re.findall(r"[\0-\x07\x0e-\x1a\x1c-\x1e\ufffd]", sample)) > 2 + len(sample) / 100


def _some_names(text: str) -> str:
    """A few of the words that a wrong encoding would garble, or else the first few."""
    start = 0
    accent = re.search(r"[^\0-\x7f]", text)
    if accent:
        start = max(0, accent.start() - 40)
    words = re.findall(r'[^\s,;|"]{1,40}', text[start : start + _SAMPLE])
    names = [word for word in words if not word.isascii()] or words
    return listing(list(dict.fromkeys(names))[:3])


def not_text(name: str, data: bytes) -> PerfkitError:
    if data.startswith(b"PERFILE"):
        return PerfkitError(
            f"{name} is a binary file that perf recorded.", "Run `perf stat` rather than `perf record`."
        )
    if data.startswith(b"NVR\0"):
        return PerfkitError(
            f"{name} is Nsight Compute's binary report.", "Give the output of `ncu --import REPORT --csv --page raw`."
        )
    return PerfkitError(
        f"{name} is a binary file, or text that is not UTF-8, Windows-1252 or UTF-16 with a byte order mark.",
        f"{FORMATS} If it is text, name its encoding, such as utf-16-le, on the Data page or with --encoding.",
        option="encoding",
    )
