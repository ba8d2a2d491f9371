"""A chart as a file: SVG, PNG, PDF, or the numbers that it draws."""

import json
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import altair as alt
import pandas as pd
import vl_convert
from altair.utils.display import HTMLRenderer

from perfkit.errors import PerfkitError
from perfkit.suffixes import HTML, JSON, PDF, PNG, SVG, check_suffix
from perfkit.views.charts.theme import FILE_WIDTH, GUIDE, Chart

# vl-convert measures labels in its own font, and the reader's browser may draw them in one that is a sixth wider.
PADDING = {"left": 55, "top": 5, "right": 15, "bottom": 5}
LEGEND_GAP = 36
PNG_SCALE = 2
# vl-convert's JavaScript engine reserves 64 GB of addresses, which it never fills, and kills the process if it cannot.
ADDRESS_SPACE_GB = 80
SAVED_AS = {"svg": SVG, "png": PNG, "pdf": PDF, "html": HTML, "json": JSON}
AXES = ("x", "y")
UNNAMED = ("value", "x", "y")  # fields that only their axis explains


@dataclass(frozen=True, eq=False)
class Figure:
    chart: Chart
    simulated: bool = False  # a file leaves its page behind, so it must say so itself

    def svg(self) -> bytes:
        return vl_convert.vegalite_to_svg(self._specification(), allowed_base_urls=[]).encode()

    def png(self) -> bytes:
        return vl_convert.vegalite_to_png(self._specification(), scale=PNG_SCALE, allowed_base_urls=[])

    def pdf(self) -> bytes:
        return vl_convert.vegalite_to_pdf(self._specification(), allowed_base_urls=[])

    def data(self) -> pd.DataFrame:
        """The marks' values, under their axes' titles. Where layers draw different tables, `layer` tells them apart."""
        specification = self.chart.to_dict()
        titles: dict[str, str] = {}
        for layer in _layers(specification):
            for axis in (layer.get("encoding", {}).get(name, {}) for name in AXES):
                if axis.get("field") in UNNAMED and isinstance(axis.get("title"), str):
                    titles.setdefault(axis["field"], axis["title"].removesuffix(", log scale"))
        guides = [layer["data"]["name"] for layer in _layers(specification) if layer.get("name") == GUIDE]
        tables = [pd.DataFrame(rows) for name, rows in specification.get("datasets", {}).items() if name not in guides]
        if len(tables) > 1:
            tables = [table.assign(layer=number) for number, table in enumerate(tables, 1)]
        frame = pd.concat(tables, ignore_index=True).drop(columns="colour", errors="ignore")
        for field, title in titles.items():
            if title not in frame:
                frame = frame.rename(columns={field: title})
        return frame.assign(data_origin="simulated") if self.simulated else frame

    def _specification(self) -> dict[str, Any]:
        specification: dict[str, Any] = self.chart.properties(width=FILE_WIDTH, padding=PADDING).to_dict()
        specification["config"]["legend"]["columnPadding"] = LEGEND_GAP
        if self.simulated:
            specification["title"] = {
                "text": "simulated data",
                "anchor": "end",
                "fontWeight": "normal",
                "color": "grey",
            }
        return specification


class _ScriptSafe(json.JSONEncoder):
    def encode(self, o: Any) -> str:
        return super().encode(o).replace("<", "\\u003c")


class _SavesSafely:
    """Altair writes a name that holds </script> into HTML as it is, and lets its image engine kill Python."""

    def save(self, fp: Any, format: str | None = None, *arguments: Any, **options: Any) -> None:
        kind = format or Path(str(fp)).suffix.removeprefix(".").lower()
        if isinstance(fp, str | Path):
            check_suffix(Path(fp), *([SAVED_AS[kind]] if kind in SAVED_AS else SAVED_AS.values()))
            format = kind or None
        if (kind in ("svg", "png", "pdf") or options.get("inline")) and (reason := why_no_images()):
            raise PerfkitError(f"The chart cannot be saved here: {reason}", "Or save it as .html or .json.")
        super().save(fp, format, *arguments, **_escaping(options))  # type: ignore[misc]

    def to_html(self, *arguments: Any, **options: Any) -> Any:
        return super().to_html(*arguments, **_escaping(options))  # type: ignore[misc]

    def _repr_mimebundle_(self, *arguments: Any, **options: Any) -> Any:
        """In a notebook, an image, as Altair's own HTML needs the internet. A renderer that the user chose is kept."""
        if alt.renderers.active != "default":
            if isinstance(renderer := alt.renderers.get(), HTMLRenderer):
                return renderer(self.to_dict(), **_escaping({}))  # type: ignore[attr-defined]
            return super()._repr_mimebundle_(*arguments, **options)  # type: ignore[misc]
        if reason := why_no_images():
            return {"text/plain": f"There are no charts here: {reason}"}
        specification = self.to_dict() | {"padding": PADDING}  # type: ignore[attr-defined]
        png = vl_convert.vegalite_to_png(specification, scale=PNG_SCALE, allowed_base_urls=[])
        width = int.from_bytes(png[16:20]) // PNG_SCALE  # from the image's header
        return {"image/png": png}, {"image/png": {"width": width}}


class _Chart(_SavesSafely, alt.Chart):
    pass


class _LayerChart(_SavesSafely, alt.LayerChart):
    pass


def _escaping(options: dict[str, Any]) -> dict[str, Any]:
    return options | {"json_kwds": {**(options.get("json_kwds") or {}), "cls": _ScriptSafe}}


def for_python(chart: Chart) -> Chart:
    """The same Altair chart, with a `save` that is safe for any names and under any limit."""
    copy = chart.copy(deep=False)
    object.__setattr__(copy, "__class__", _LayerChart if isinstance(chart, alt.LayerChart) else _Chart)
    return copy


def _layers(specification: dict[str, Any]) -> Iterator[dict[str, Any]]:
    yield specification
    for layer in specification.get("layer", ()):
        yield from _layers(layer)


def why_no_images() -> str | None:
    """The cause and the remedy, as a clause, if this process cannot draw."""
    if sys.platform == "win32":
        return None
    import resource

    limit, _ = resource.getrlimit(resource.RLIMIT_AS)
    if limit == resource.RLIM_INFINITY or limit >= ADDRESS_SPACE_GB * 2**30:
        return None
    return (
        f"drawing them needs {ADDRESS_SPACE_GB} GB of address space, though little memory, and `ulimit -v` allows "
        f"{limit / 2**30:.3g} GB here. Run `ulimit -v unlimited` first, or use a machine without that limit, such as a "
        "compute node."
    )
