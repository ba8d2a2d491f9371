"""Charts, tables, downloads, the verdict and the folded method, drawn the same way on every page."""

import hashlib
import secrets
from collections.abc import Callable

import pandas as pd
import streamlit as st

from perfkit.results import VerdictText
from perfkit.suffixes import split_name
from perfkit.tables.csv import csv_bytes
from perfkit.views.charts.files import Figure, why_no_images
from perfkit.views.charts.theme import Chart
from perfkit.web.shell import navigation, state
from perfkit.web.widgets import text
from perfkit.wording import file_stem, without_options

MOST_ROWS = 2000
TONES: dict[str, text.Tone] = {"better": "good", "worse": "bad", "cannot_tell": "warn", "invalid_data": "bad"}
PAIRED_TEST = (
    "*Error* is the absolute percentage error on each application in turn, predicted by a model trained on the others, "
    "and averaged over applications. A setting *helps* or *hurts* when a sign-flip test on the applications' own "
    "changes in error passes at 5%, with Holm's correction for the settings that are tested together; otherwise we "
    "*cannot tell*. *p* is the chance of so one-sided a result if the setting made no difference."
)
MIME = {
    "csv": "text/csv",
    "html": "text/html",
    "json": "application/json",
    "pdf": "application/pdf",
    "svg": "image/svg+xml",
    "png": "image/png",
    "zip": "application/zip",
}
_CHARTS_DRAWN = "charts_drawn"


def begin() -> None:
    """Start a run. Charts are numbered, as two may be alike and their downloads must not be."""
    st.session_state[_CHARTS_DRAWN] = 0


def chart(drawn: Chart, title: str | None = None, *, simulated: bool | None = None) -> None:
    """Draw a chart with its downloads. Say whether it is `simulated` unless it shows the open runs."""
    if title:
        text.name(title)
    if simulated is None:
        view = state.view()
        simulated = bool(view and view.runs and view.runs.simulated)
    number = st.session_state[_CHARTS_DRAWN] = st.session_state.get(_CHARTS_DRAWN, 0) + 1
    with st.container(key=f"chart_with_files_{number}", gap=None):
        st.altair_chart(drawn, width="stretch")
        with st.popover("Save", type="tertiary"):
            _chart_files(Figure(drawn, simulated), file_stem(title or "") or navigation.current_name(), number)


def _chart_files(figure: Figure, stem: str, number: int) -> None:
    files: dict[str, tuple[str, Callable[[], bytes]]] = {}
    reason = why_no_images()
    if reason:
        text.small(f"This server cannot make images: {reason}")
    else:
        files = {"svg": ("As SVG", figure.svg), "png": ("As PNG", figure.png)}
    files["csv"] = ("Its data, as CSV", lambda: csv_bytes(figure.data()))
    # A digest of the chart would slow every repaint. A fresh token keeps downloads apart just as well.
    token = secrets.token_hex(8)
    for extension, (label, content) in files.items():
        download(label, content, f"{stem}.{extension}", made_from=token, key=f"chart_file_{number}_{extension}")


def table(frame: pd.DataFrame) -> None:
    """Draw a table. Whole numbers are shown whole, and others to three or four figures."""
    shown = frame.head(MOST_ROWS)
    formats = {
        str(name): st.column_config.NumberColumn(format=_format(values.dropna()))
        for name, values in shown.items()
        if values.dtype.kind == "f"
    }
    st.dataframe(shown, hide_index=True, column_config=formats, placeholder="")
    if len(frame) > MOST_ROWS:
        text.small(f"The first {MOST_ROWS:,} of {len(frame):,} rows.")


def _format(values: "pd.Series[float]") -> str:
    size = values.abs()
    if size.max() >= 1e15:
        return "%.4g"
    if (values % 1 == 0).all() or size.median() >= 1000:
        return "%,.0f"
    if size.median() >= 3:
        return "%,.1f"
    return "%,.2f" if size.median() >= 0.3 else "%.3g"


def download(
    label: str, content: bytes | Callable[[], bytes], file_name: str, *, made_from: str = "", key: str | None = None
) -> None:
    """Draw a download button. Content that is made on the click must say what it is `made_from`.

    Streamlit can mix up two large downloads of one name and length, so the name carries a digest.
    """
    stem, suffixes = split_name(file_name)
    digest = hashlib.sha256(content if isinstance(content, bytes) else made_from.encode()).hexdigest()[:8]
    mime = MIME.get(suffixes.rpartition(".")[2], "application/octet-stream")
    st.download_button(label, content, f"{stem}-{digest}{suffixes}", mime, key=key, on_click="ignore")


def download_table(label: str, frame: pd.DataFrame, stem: str) -> None:
    digest = str(pd.util.hash_pandas_object(frame).sum()) + repr(list(frame.columns))
    download(label, lambda: csv_bytes(frame), f"{stem}.csv", made_from=digest)


def method(markdown: str, title: str = "How this is worked out") -> None:
    """The project's own words, folded away at the foot of a page."""
    with st.expander(title):
        st.markdown(markdown)


def verdict(result: VerdictText) -> None:
    paragraphs = [result.sentence]
    if result.caveats:
        paragraphs.append(without_options(" ".join(result.caveats)))
    text.callout(result.title, *paragraphs, tone="warn" if result.rests_on else TONES[result.code])
