"""Long names stay distinguishable on an axis."""

import re
from html import unescape
from itertools import permutations

import numpy as np
import pytest

from perfkit.views.charts import theme
from perfkit.views.charts.basic import bars
from perfkit.views.charts.files import Figure
from perfkit.views.charts.runs import by_application
from perfkit.views.charts.theme import shortened
from tests.made_up import clean, runs_of

EVENTS = [f"FP_ARITH_INST_RETIRED_{width}B_PACKED_{kind}" for width in (256, 512) for kind in ("DOUBLE", "SINGLE")]


def drawn_labels(names):
    svg = Figure(bars(names, range(len(names)), "value"), False).svg().decode()
    axis = next(part for part in svg.split("role-axis-label")[1:] if "…" in part.split("</g>")[0])
    return [unescape(label) for label in re.findall(r">([^<]+)</text>", axis.split("</g>")[0])]


def test_what_tells_events_apart_is_drawn():
    labels = drawn_labels([*(f"{event} per instruction" for event in EVENTS), "threads"])
    assert labels[-1] == "threads"
    for event, label in zip(EVENTS, labels, strict=False):
        *_, width, _, kind = event.split("_")
        assert all(word in label for word in (width, kind, "per instruction")), label


def test_ratios_of_events_are_drawn_apart():
    names = [f"{above} / {below}" for above, below in permutations(EVENTS, 2)]
    assert len(set(drawn_labels(names))) == len(names)


def test_short_names_are_left_alone():
    assert shortened(["L2 misses per instruction", "threads"], 270) == {}


def test_a_long_name_stays_text():
    names = [f"\"'] + datum.x \\ </script> A_VERY_LONG_NAME_OF_AN_EVENT_NUMBER_{number}" for number in (1, 2)]
    assert [label[:3] + label[-1] for label in drawn_labels(names)] == ["\"']1", "\"']2"]


def test_a_thinned_chart_of_runs_keeps_the_extremes_that_the_text_names():
    runs = runs_of(clean(20))
    values = np.random.default_rng(0).normal(size=len(runs.y))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(theme, "MOST_MARKS", 20)
        drawn = by_application(runs, values, "value", most=20).data["value"]
    assert len(drawn) <= 22
    assert (drawn.min(), drawn.max()) == (values.min(), values.max())
