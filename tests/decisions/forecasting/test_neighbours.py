import numpy as np
import pytest

from perfkit.decisions.forecasting.method import middle, middle_with_slopes, neighbour_weights

GROUPS = np.repeat(np.arange(6), 2)
X = np.append(np.linspace(0, 1, 12), 1.2)[:, None]
CURVES = X[:12] * [0.0, 0.3, 0.6]


def weights(blends):
    return neighbour_weights(X, CURVES, GROUPS, 30, blends, lambda: None)


def test_no_case_is_the_neighbour_of_its_own_group_even_in_a_blend():
    found = weights(blends=3)
    assert not found[:12][GROUPS[:, None] == GROUPS].any()
    np.testing.assert_allclose(found.sum(axis=1), 1)


def test_an_inner_forecast_s_slopes_do_not_see_its_own_group():
    found, changed = weights(blends=3), CURVES.copy()
    changed[GROUPS == 2] += 5
    before, after = (middle_with_slopes(found, X, curves, GROUPS) for curves in (CURVES, changed))
    np.testing.assert_allclose(after[4:6], before[4:6], atol=1e-12)


def test_slopes_follow_a_code_beyond_those_seen_where_neighbours_alone_cannot():
    found = weights(blends=3)
    assert middle(found, CURVES)[-1, -1] <= 0.6 < middle_with_slopes(found, X, CURVES, GROUPS)[-1, -1] <= 0.72


@pytest.mark.parametrize("blends", [0, 3])
def test_the_last_digits_of_the_curves_do_not_choose_the_neighbours(blends):
    """Those digits differ between processors."""
    random = np.random.default_rng(0)
    x, curves = random.normal(size=(13, 6)), random.normal(size=(12, 8))
    nudged = np.nextafter(curves, random.choice([-np.inf, np.inf], curves.shape))
    first, second = (neighbour_weights(x, one, GROUPS, 60, blends, lambda: None) for one in (curves, nudged))
    np.testing.assert_array_equal(first, second)
