"""Put text on a page. Anything that may hold a user's own words goes through here, never through Markdown."""

import re
from collections.abc import Sequence
from html import escape
from typing import Literal

import streamlit as st

from perfkit.errors import PerfkitError
from perfkit.tables.columns.plain import with_unit
from perfkit.web.server import resources
from perfkit.wording import without_options

Tone = Literal["good", "warn", "bad", "plain", "info", "predicted"]
Badge = tuple[str, Tone]

BADGES: dict[str, Badge] = {
    "ok": ("✓ ok", "good"),
    "warning": ("! warning", "warn"),
    "problem": ("✕ problem", "bad"),
    "not_applicable": ("– does not apply", "plain"),
    "waiting": ("needs the score", "plain"),
    "provisional": ("provisional", "info"),
    "better": ("better", "good"),
    "unconfirmed": ("cannot tell until confirmed", "warn"),
    "worse": ("worse", "bad"),
    "invalid": ("invalid data", "bad"),
    "open target": ("scored above", "info"),
    "measured": ("measured", "info"),
    "predicted": ("predicted", "predicted"),
    "pending": ("under way", "plain"),
    "unanswered": ("no answer yet", "plain"),
    "helps": ("helps", "good"),
    "hurts": ("hurts", "bad"),
    "cannot tell": ("cannot tell", "plain"),
    "no effect": ("no effect", "plain"),
    "simulated": ("simulated data", "info"),
}


def _paragraph(kind: str, words: str, badge: str | None) -> None:
    mark = '<span class="pk-badge pk-{1}">{0}</span>'.format(*BADGES[badge]) if badge else ""
    st.html(f'<p class="pk-{kind}">{mark}{escape(words)}</p>')


def lead(words: str, badge: str | None = None) -> None:
    """The computed sentence that a page opens with. `badge` is a key of BADGES."""
    _paragraph("lead", words, badge)


def body(words: str, badge: str | None = None) -> None:
    _paragraph("text", words, badge)


def small(words: str, badge: str | None = None) -> None:
    _paragraph("small", words, badge)


def name(words: str, badge: str | None = None) -> None:
    _paragraph("name", words, badge)


def labelled(label: str, words: str) -> None:
    st.html(f'<p class="pk-labelled"><b>{escape(label)}</b><span>{escape(words)}</span></p>')


def term(word: str, meaning: str) -> None:
    st.html(f'<p class="pk-small"><b>{escape(word)}:</b> {escape(meaning)}</p>')


def callout(title: str, *paragraphs: str, tone: Tone = "info") -> None:
    rest = "".join(f"<p>{escape(words)}</p>" for words in paragraphs)
    role = ' role="alert"' if tone == "bad" else ""
    st.html(f'<div class="pk-callout pk-{tone}"{role}><strong>{escape(title)}</strong>{rest}</div>')


def error(problem: PerfkitError) -> None:
    resources.log_error("error shown", problem)
    callout(problem.cause, without_options(problem.remedy), tone="bad")


def code(words: str) -> str:
    """A user's words for a widget's label, which is always Markdown."""
    fence = "`" * (1 + max(map(len, re.findall("`+", words)), default=0))
    return f"{fence} {' '.join(words.split())} {fence}"


def setting(column: str) -> str:
    """A column for a widget's label: "clock (MHz)". A name that could be read as Markdown is set as code."""
    words = with_unit(column)
    return words if re.fullmatch(r"[A-Za-z][A-Za-z0-9 ()]*", words) else code(words)


def numbered(items: list[tuple[str, str]]) -> None:
    """A list of (heading, detail)."""
    rows = "".join(f"<li><b>{escape(head)}</b><br><span>{escape(detail)}</span></li>" for head, detail in items)
    st.html(f'<ol class="pk-list">{rows}</ol>')


def bullets(sentences: Sequence[str]) -> None:
    st.html('<ul class="pk-list">' + "".join(f"<li>{escape(words)}</li>" for words in sentences) + "</ul>")
