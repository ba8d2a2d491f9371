import numpy as np
import pytest
from scipy.sparse import csr_array
from sklearn.ensemble import ExtraTreesRegressor

from perfkit.decisions.forecasting import method, tree_stack
from perfkit.decisions.forecasting.curves import median_of_known
from perfkit.decisions.forecasting.method import _typical, middle, middle_with_slopes, neighbour_weights

GROUPS = np.repeat(np.arange(6), 2)
X = np.append(np.linspace(0, 1, 12), 1.2)[:, None]
CURVES = X[:12] * [0.0, 0.3, 0.6]


def weights(blends):
    return neighbour_weights(X, CURVES, GROUPS, 30, blends, lambda: None)


def test_no_case_is_the_neighbour_of_its_own_group_even_in_a_blend():
    found = weights(blends=3).toarray()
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


def test_one_neighbour_that_gains_tenfold_does_not_outvote_nine_that_do_not():
    curves = np.log([[1.0]] * 9 + [[0.1]])
    assert middle(csr_array(np.full((1, 10), 0.1)), curves).item() == 0


def test_among_neighbours_that_spread_over_decades_the_lowest_have_the_least_percentage_error():
    curves = np.log([[1.0], [10.0], [100.0], [1000.0], [10000.0]])
    assert middle(csr_array(np.full((1, 5), 0.2)), curves).item() == 0


def test_a_wide_spread_among_all_cases_lets_a_low_neighbour_pull_even_where_the_rest_agree():
    curves = np.log([[0.01], [1.0], [100.0], [10000.0]])
    assert middle(csr_array([[0.1, 0.9, 0, 0]]), curves).item() == pytest.approx(np.log(0.01))


def test_a_row_s_middle_does_not_depend_on_the_rows_that_it_is_worked_out_with(monkeypatch):
    found = weights(blends=3)
    together = middle_with_slopes(found, X, CURVES, GROUPS), middle(found, CURVES)
    monkeypatch.setattr(method, "TILE", 1)
    np.testing.assert_allclose(middle_with_slopes(found, X, CURVES, GROUPS), together[0], atol=1e-12)
    np.testing.assert_allclose(np.vstack([middle(found[[row]], CURVES) for row in range(13)]), together[1], atol=1e-12)


@pytest.mark.parametrize("blends", [0, 3])
def test_the_last_digits_of_the_curves_do_not_choose_the_neighbours(blends):
    """Those digits differ between processors."""
    random = np.random.default_rng(0)
    x, curves = random.normal(size=(13, 6)), random.normal(size=(12, 8))
    nudged = np.nextafter(curves, random.choice([-np.inf, np.inf], curves.shape))
    first, second = (neighbour_weights(x, one, GROUPS, 60, blends, lambda: None) for one in (curves, nudged))
    np.testing.assert_array_equal(first.toarray(), second.toarray())


def test_a_row_s_neighbours_do_not_depend_on_other_new_rows_or_on_how_nodes_are_stacked(monkeypatch):
    random = np.random.default_rng(0)
    x, curves, groups = random.normal(size=(70, 6)), random.normal(size=(40, 8)), np.arange(40)
    together = neighbour_weights(x, curves, groups, 20, 3, lambda: None).toarray()
    monkeypatch.setattr(tree_stack, "TILE", 1)  # one node at a time
    alone = neighbour_weights(x[:41], curves, groups, 20, 3, lambda: None).toarray()
    np.testing.assert_allclose(alone, together[:41], atol=1e-15)


def test_stacked_trees_predict_as_scikit_learn_s_do():
    random, trees = np.random.default_rng(0), 300
    x, new = random.normal(size=(60, 4)), random.normal(size=(30, 4))
    y = np.column_stack([x[:, 0] * x[:, 1], x[:, 2]])
    stack = tree_stack.TreeStack(np.tile(x, (trees, 1)), np.tile(y, (trees, 1)), np.full(trees, len(x)))
    leaves = stack.leaves(new, np.tile(np.arange(30), trees), np.repeat(np.arange(trees), 30), lambda: None)
    assert (stack.size[leaves] == 1).all()
    ours = y[stack.rows[stack.start[leaves]] % len(x)].reshape(trees, 30, 2).mean(axis=0)
    theirs, reseeded = (ExtraTreesRegressor(trees, random_state=seed).fit(x, y).predict(new) for seed in (0, 1))
    assert np.abs(ours - theirs).mean() < 1.3 * np.abs(reseeded - theirs).mean()


def test_among_many_equal_cases_each_has_a_few_neighbours_and_none_of_its_own_group():
    groups = np.arange(1200) // 2
    found = neighbour_weights(np.ones((1200, 1)), np.zeros((1200, 2)), groups, 10, 3, lambda: None).tocoo()
    assert found.nnz <= 100 * 1200
    assert (groups[found.row] != groups[found.col]).all()
    np.testing.assert_allclose(found.sum(axis=1), 1)


@pytest.mark.parametrize("cases", [8, 12, 15, 30])
def test_cases_with_equal_features_and_different_curves_are_all_neighbours(cases):
    """A cut that parts nothing must gain exactly nothing, or its node would be split for ever."""
    curves = np.random.default_rng(0).normal(size=(cases, 4))
    found = neighbour_weights(np.ones((cases + 1, 1)), curves, np.arange(cases), 100, 0, lambda: None).toarray()
    np.testing.assert_allclose(found[-1], 1 / cases, rtol=0.1)


def test_a_training_case_s_typical_curve_is_the_median_of_the_other_groups():
    random = np.random.default_rng(0)
    truth = np.where(random.random((15, 40)) < 0.7, np.nan, random.integers(0, 6, (15, 40)))
    groups = random.permutation(np.arange(15) % 4)
    expected = [*(median_of_known(truth[groups != group]) for group in groups), median_of_known(truth)]
    np.testing.assert_array_equal(_typical(truth, groups, 1), expected)
