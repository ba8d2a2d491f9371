"""Recipe 1's constants, including those that only act on tables larger than the ones whose scores are pinned."""

import numpy as np
import pytest

from perfkit.errors import PerfkitError
from perfkit.models.members import members_of
from perfkit.models.settings import recommended
from perfkit.recipes import FIRST, recipe_of


def test_the_blend_is_what_it_was():
    svr = (3.0, 0.05, 0.25)
    assert [member.key for member in members_of(recommended(1))] == [
        ("net", (True, True, True, True, 10.0, True, False, 1500), (8, "relu", "lbfgs", 1.0, 150, 1e-4), 5, False, 0.2),
        ("trees", (True, True, True, False, 10.0, False, False, 1500), 50, 20, 300),
        ("svr", (True, True, True, True, 10.0, True, False, 1500), *svr),
        ("svr", (True, True, True, True, 10.0, True, True, 1500), *svr),
    ]


def test_the_thresholds_are_what_they_were():
    rules = FIRST.giveaways
    assert (rules.r2, rules.spare_rows, rules.enough_apps, rules.sample) == (0.995, 10, 10, 3000)
    assert (FIRST.most_impossible, FIRST.net.max_iterations, FIRST.net.short_epochs) == (0.2, 20000, 500)


@pytest.mark.parametrize("number", [0, 1000, True, 1.0, "1", [1], None])
def test_only_a_listed_number_names_a_recipe(number):
    assert recipe_of(np.int64(1)) is FIRST
    with pytest.raises(PerfkitError, match="There is no recipe"):
        recipe_of(number)
