from contextlib import suppress

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from perfkit import PerfkitError
from perfkit.runs.formulas.language import FormulaError, parse, parse_all, quoted

NUMBERS = pd.DataFrame({"a": [4.0, 0.0, np.nan], "cpu/cycles:u": [2.0, 0.0, 1.0], "class": 3.0, "größe": 5.0})


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("x = a / (2 * `cpu/cycles:u`)", [1, np.nan, np.nan]),
        ("x=-a**2+1e1", [-6, 10, np.nan]),
        ("x = log2(a) + max(class, größe)", [7, np.nan, np.nan]),
        ("x = a + 9**9**9**9", [np.nan] * 3),
    ],
)
def test_arithmetic_is_missing_where_it_has_no_answer(text, expected):
    np.testing.assert_array_equal(parse(text).values(NUMBERS), expected)


@pytest.mark.parametrize(
    ("text", "marked"),
    [
        ("x = größe ^ 2", "^"),
        ("x = größe + ln(a)", "ln"),
        ("x = a + a.real", "a.real"),
        ("x = a // 2", "a // 2"),
        ("x = a[0]", "["),
        ("x = open('f')", "'"),
        ("x = 1 + max(a)", "max"),
        ("x = a * / 2", "/"),
        ("x = 2 * (a + 1", "("),
        ("x = a + `b", "`"),
        ("x = a * 2j", "2j"),
        ("x = 1 + 2", "1 + 2"),
        ("a / b", "a / b"),
    ],
)
def test_a_mistake_is_shown_where_it_is(text, marked):
    with pytest.raises(FormulaError) as caught:
        parse(text)
    assert text[caught.value.start : caught.value.end] == marked


@pytest.mark.parametrize(
    ("texts", "words"),
    [
        (["x = " + "a+" * 300 + "a"], "too long"),
        (["x = " + "-" * 480 + "a"], "too deeply"),
        (["x = " + "(" * 240 + "a" + ")" * 240], "character"),
        (["x = a * " + "9" * 400], "too large"),
        ([f"x{n} = a" for n in range(101)], "at most 100"),
        (["x = a", "x = b"], "earlier formula"),
    ],
)
def test_limits(texts, words):
    with pytest.raises(PerfkitError, match=words):
        parse_all(tuple(texts))


@given(st.text(min_size=1, max_size=30))
def test_any_column_can_be_named(column):
    assert parse("x = 2 * a").renamed({"a": column}).columns == (column,)
    assert parse(f"x = log({quoted(column)})").columns == (column,)


@given(st.text("ab1.e+-*/(), `_=", max_size=20))
def test_any_text_is_a_formula_or_a_clear_error(text):
    with suppress(FormulaError):
        assert parse(f"x = {text}").columns
