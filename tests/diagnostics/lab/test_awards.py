from dataclasses import replace
from types import SimpleNamespace

import numpy as np

from perfkit.diagnostics.lab.solvers import Measures, give_awards
from tests.made_up import clean, runs_of


def awards(apps=12, **changes):
    """Three solvers that are alike but for the changes, each of which multiplies one solver's measures."""
    runs = runs_of(clean(apps))
    values, solvers = np.linspace(5, 15, apps), {}
    for name in "abc":
        change = dict(changes.get(name, {}))
        errors = SimpleNamespace(per_app=values * change.pop("error", 1))
        plain = Measures(name, errors, errors, values, 1, 25, np.linspace(1, 2, 25), np.arange(1.0, 26), 1.0, 100)
        solvers[name] = replace(plain, **{key: getattr(plain, key) * factor for key, factor in change.items()})
    return {purpose: (award.best, *award.level_with) for purpose, award in give_awards(runs, solvers).items()}


def test_each_purpose_goes_to_the_solver_that_earns_it():
    found = awards(a={"iteration_ms": 0.5, "spread": 0.5}, b={"state_bytes": 0.5, "final_loss": 0.9}, c={"error": 0.7})
    assert found == {"overall": ("c",), "speed": ("a",), "memory": ("b",), "convergence": ("b",), "stability": ("a",)}


def test_equal_solvers_and_small_gaps_are_ties():
    assert set(awards().values()) == {("a", "b", "c")}
    found = awards(b={"iteration_ms": 0.95, "final_loss": 0.995})
    assert found["speed"] == found["convergence"] == ("b", "a", "c")


def test_four_applications_cannot_tell_errors_apart_but_a_fast_and_far_worse_solver_does_not_win():
    assert awards(4, a={"iteration_ms": 0.1}, c={"error": 0.5})["overall"] == ("c", "a", "b")


def test_among_errors_that_cannot_be_told_apart_the_fastest_wins():
    noise = 1 + 0.2 * (-1) ** np.arange(12)
    assert awards(a={"error": noise}, b={"iteration_ms": 0.5})["overall"][0] == "b"


def test_a_solver_that_diverges_more_wins_neither_stability_nor_overall():
    found = awards(a={"error": 0.1, "spread": 0.1, "diverged": 2, "final_loss": np.inf, "to_common": np.inf})
    assert found["overall"] == found["stability"] == found["speed"] == found["convergence"] == ("b", "c")
