"""Bytes to text, whatever saved them."""

import codecs
import re

from charset_normalizer import from_bytes

from perfkit.errors import PerfkitError

_MARKS = [
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
]
_SAMPLE = 65_536
FORMATS = "Give a table (CSV, TSV, xlsx or Parquet) or the output of perf stat, LIKWID, PAPI, CrayPat or sacct."


def decode(name: str, data: bytes) -> tuple[str, list[str]]:
    """The text, with plain newlines, and a note if its encoding was not UTF-8."""
    text, encoding = _decode(data)
    text = text.rstrip("\0\x1a").replace("\ufeff", "")
    sample = text[:_SAMPLE]
    if len(re.findall(r"[\0-\x07\x0e-\x1a\x1c-\x1e\ufffd]", sample)) > 2 + len(sample) / 100:
        remedy = "Run `perf stat` rather than `perf record`." if data.startswith(b"PERFILE") else FORMATS
        raise PerfkitError(f"{name} is a binary file, not text that perfkit can read.", remedy)
    text = text.replace("\0", "")  # padding from fixed-width exports
    if "\r" in text:
        text = text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n")
    if "\x1b" in text:
        text = re.sub(r"\x1b\[[\d;]*[A-Za-z]", "", text)  # terminal colours
    if not text or text.isspace():
        raise PerfkitError(f"{name} is empty.", "Check that the job wrote its output, and give that file.")
    return text, [f"The text was read as {encoding}."] if encoding else []


def _decode(data: bytes) -> tuple[str, str]:
    for mark, encoding in _MARKS:
        if data.startswith(mark):
            return data.decode(encoding, errors="replace"), encoding.upper()
    head = data[:2000]
    for encoding, high, low in (("utf-16-le", head[1::2], head[::2]), ("utf-16-be", head[::2], head[1::2])):
        if high.count(0) > 0.6 * len(high) and low.count(0) < 0.1 * len(low):
            return data.decode(encoding, errors="replace"), "UTF-16"
    try:
        return data.decode("utf-8"), ""
    except UnicodeDecodeError as error:
        sample = data[max(0, error.start - 1000) : error.start + _SAMPLE]
    stretches = re.findall(rb"[\x80-\xff]+", sample)
    if 2 * sum(bool(stretch.decode("utf-8", errors="ignore")) for stretch in stretches) >= len(stretches):
        return data.decode("utf-8", errors="replace"), "UTF-8, with some damaged characters"
    # Lone accents are too little for a detector to go on, and Western Windows is by far their likeliest source.
    if b"\0" not in sample and sum(map(len, stretches)) > 2 * len(stretches):
        lines = b"\n".join(line for line in sample.split(b"\n") if not line.isascii())
        guess = from_bytes(lines, cp_isolation=["cp1251", "cp1253", "cp932", "gb18030", "cp949", "big5"]).best()
        if guess:
            return data.decode(guess.encoding, errors="replace"), f"{guess.encoding} (a guess)"
    return data.decode("cp1252", errors="replace"), "Windows-1252 (a guess)"
