"""Shorten long names for an axis, keeping the words that tell them apart."""

import re
from collections import Counter
from collections.abc import Sequence

WORD = re.compile(r"[^\W_]{1,14}")
CAPITAL_PX, OTHER_PX = 9.0, 6.2  # typical widths at the theme's font size


def shortened(names: Sequence[str], room: int) -> dict[str, str]:
    """A short form of each name that is wider than `room` pixels. No two names end up alike."""
    words_of = {name: set(WORD.findall(name)) for name in map(str, names)}
    uses = Counter(word for words in words_of.values() for word in words)
    short: dict[str, str] = {}
    for name, words in words_of.items():
        if _width(name) > room:
            differences = [words - others for others in words_of.values() if words - others]
            text = _shorten(name, room, uses, differences)
            if text != name and text not in short.values() and text not in words_of:
                short[name] = text
    return short


def _shorten(name: str, room: int, uses: Counter[str], differences: list[set[str]]) -> str:
    """Drop the commonest words first, but never the first word, nor the last that differs from some other name."""
    words = list(WORD.finditer(name))
    kept = list(words)
    # Words inside an event's name go before those of the phrase around it, such as "per instruction".
    for word in sorted(words[1:], key=lambda word: (name[word.start() - 1] == " ", -uses[word[0]])):
        if _width(_joined(name, words, kept)) <= room:
            break
        rest = [other for other in kept if other is not word]
        left = {other[0] for other in rest}
        if all(difference & left for difference in differences):
            kept = rest
    return _joined(name, words, kept)


def _joined(name: str, words: list[re.Match[str]], kept: list[re.Match[str]]) -> str:
    text, end = "", 0
    for word in words:
        if word in kept:
            between = name[end : word.start()]
            text += between if between.isspace() or not text.endswith("…") else ""
            text += word[0]
        elif not text.endswith("…"):
            text += "…"
        end = word.end()
    return text + name[end:]


def _width(text: str) -> float:
    return sum(CAPITAL_PX if letter.isupper() else OTHER_PX for letter in text)
