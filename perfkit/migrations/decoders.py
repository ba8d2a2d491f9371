"""How releases 1 and 2 turned bytes into text. Frozen: never mend these, and never use them for new input.

Stored settings name columns and applications as these decoded them, rightly or not. Each returns the text, and its
encoding in words unless that is UTF-8.
"""

import codecs
import re

from charset_normalizer import from_bytes

from perfkit.tables.files.text import not_text

_MARKS = [
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
]
_SAMPLE = 65_536


def release_1(name: str, data: bytes) -> tuple[str, str]:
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


def release_2(name: str, data: bytes) -> tuple[str, str]:
    encodings = ["utf_8", "cp1252", "cp1251", "utf_16", "utf_16_le", "utf_16_be", "utf_32"]
    matches = from_bytes(data, threshold=3.0, cp_isolation=encodings, preemptive_behaviour=False)
    if not matches:
        raise not_text(name, data)
    best = min(matches, key=lambda one: (one.encoding != "utf_8", round(one.chaos), encodings.index(one.encoding)))
    if best.encoding == "utf_8":
        return str(best), ""
    return str(best), best.encoding
