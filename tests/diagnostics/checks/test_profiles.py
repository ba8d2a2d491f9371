import numpy as np
import pytest
from sklearn.metrics.pairwise import nan_euclidean_distances

from perfkit.diagnostics.checks.profiles import apart_where_known


def test_distances_with_gaps_are_scikit_learns():
    random = np.random.default_rng(0)
    x = np.where(random.random((12, 4)) < 0.4, np.nan, random.normal(size=(12, 4)))
    expected = np.nan_to_num(nan_euclidean_distances(x), nan=np.inf)
    assert np.isinf(expected).any()
    assert apart_where_known(x) == pytest.approx(expected, abs=1e-7)
