import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from perfkit.decisions.predict.archive import arrays_of, entries_of, pack

SAVED = entries_of(pack({"a": np.arange(6.0).reshape(2, 3)}))["a.npy"]


@pytest.mark.parametrize("values", [np.array(3), np.zeros((0, 2), np.float32), np.array([True]), np.eye(2, 3).T])
def test_arrays_come_back_as_they_were(values):
    np.testing.assert_array_equal(arrays_of(entries_of(pack({"a": values})))["a"], values, strict=True)


@given(st.integers(0, 80), st.sampled_from([b"", b"(", b"'", b"-", b"L", b"9", b"O", b"\xff", b"\n", b"\\", b"[]"]))
def test_a_damaged_header_is_a_value_error_or_changes_no_size(place, damage):
    try:
        arrays = arrays_of({"a.npy": SAVED[:place] + damage + SAVED[place + len(damage) :]})
    except ValueError:
        return
    assert arrays["a"].nbytes == 48
