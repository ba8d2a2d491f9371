"""Bytes to text, whatever saved them."""

import re
from collections.abc import Callable

from charset_normalizer import CharsetMatch, from_bytes

from perfkit.errors import PerfkitError

# The likeliest first. A table has too few words for more code pages: "µs" would become Japanese.
ENCODINGS = ["utf_8", "cp1252", "cp1251", "utf_16", "utf_16_le", "utf_16_be", "utf_32"]
# The detector's default limit on odd characters rules out valid names, such as Chinese among numbers.
_MOST_CHAOS = 3.0
_SAMPLE = 65_536
# From a file's name and bytes to its text, and its encoding in words unless that is UTF-8.
Decoder = Callable[[str, bytes], tuple[str, str]]
FORMATS = (
    "Give a table (CSV, TSV, JSON, xlsx, xls, ods or Parquet) or the output of perf stat, LIKWID, PAPI, CrayPat, "
    "Caliper, Nsight Compute, EAR or sacct."
)


def detect(name: str, data: bytes) -> tuple[str, str]:
    """The text, and its encoding unless that is UTF-8."""
    # A file may quote another's "charset=", so what it declares is not believed.
    matches = from_bytes(data, threshold=_MOST_CHAOS, cp_isolation=ENCODINGS, preemptive_behaviour=False)
    match = min(matches, key=_rank, default=None)
    if match is None:
        raise not_text(name, data)
    return str(match), "" if match.encoding == "utf_8" else match.encoding


def decode(name: str, data: bytes, decoder: Decoder = detect) -> tuple[str, list[str]]:
    """The text, with plain newlines, and a note if its encoding was not UTF-8."""
    text, encoding = decoder(name, data)
    text = text.rstrip("\0\x1a").replace("\ufeff", "")
    sample = text[:_SAMPLE]
    if len(re.findall(r"[\0-\x07\x0e-\x1a\x1c-\x1e\ufffd]", sample)) > 2 + len(sample) / 100:
        raise not_text(name, data)
    text = text.replace("\0", "")  # padding from fixed-width exports
    if "\r" in text:
        text = text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n")
    if "\x1b" in text:
        text = re.sub(r"\x1b\[[\d;]*[A-Za-z]", "", text)  # terminal colours
    if not text or text.isspace():
        raise PerfkitError(f"{name} is empty.", "Check that the job wrote its output, and give that file.")
    if not encoding:
        return text, []
    return text, [f"The text was read as {encoding}. If names look wrong, save the file as UTF-8 with a BOM."]


def _rank(match: CharsetMatch) -> tuple[bool, int, int]:
    """Valid UTF-8 is never an accident. Otherwise the likeliest encoding wins, unless its reading is mostly garbled."""
    return match.encoding != "utf_8", round(match.chaos), ENCODINGS.index(match.encoding)


def not_text(name: str, data: bytes) -> PerfkitError:
    if data.startswith(b"PERFILE"):
        return PerfkitError(
            f"{name} is a binary file that perf recorded.", "Run `perf stat` rather than `perf record`."
        )
    return PerfkitError(
        f"{name} is a binary file, or text in an encoding that perfkit does not read.",
        f"{FORMATS} Save text as UTF-8.",
    )
