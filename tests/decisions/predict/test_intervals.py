import numpy as np
import pytest

from benchmarks.coverage import nested
from perfkit import fit
from perfkit.engine.compute import Runner
from perfkit.engine.intervals import apps_needed, half_widths, highest_coverage
from perfkit.models.settings import ModelSettings
from perfkit.runs import DataSettings
from perfkit.runs.examples import simulate
from perfkit.settings import Settings

RIDGE = Settings(model=ModelSettings(model="ridge"))


def test_with_one_run_each_it_is_the_usual_conformal_rank():
    widths = half_widths(np.array([3.0, -1, 2, -9, 5, 4, -7, 6, 8]), np.arange(9))
    assert len(widths) == 90
    assert [widths[level - 1] for level in (50, 51, 80, 81, 90)] == [5, 6, 8, 9, 9]


def test_more_runs_of_one_application_are_no_more_evidence():
    misses, groups = np.array([0.1, 0.2, 0.3, 0.4]), np.arange(4)
    assert half_widths(misses.repeat([3000, 1, 7, 1]), groups.repeat([3000, 1, 7, 1])) == half_widths(misses, groups)


@pytest.mark.parametrize("coverage", range(1, 100))
def test_the_applications_needed_are_the_fewest_that_will_do(coverage):
    assert highest_coverage(apps_needed(coverage) - 1) < coverage <= highest_coverage(apps_needed(coverage))


@pytest.mark.parametrize("apps", [4, 9, 30])
def test_coverage_holds_when_the_errors_of_an_application_move_together(apps):
    random, inside = np.random.default_rng(0), []
    for _ in range(1500):
        groups = np.arange(apps + 1).repeat(random.integers(1, 30, apps + 1))
        misses = random.standard_t(3, apps + 1)[groups] + random.normal(0, 0.3, len(groups))
        width = half_widths(misses[groups < apps], groups[groups < apps])[79]
        inside.append(np.mean(np.abs(misses[groups == apps]) <= width))
    assert 0.78 <= np.mean(inside) <= 0.8 + 2 / (apps + 1)


def test_too_few_applications_get_the_coverage_that_they_support(new):
    result = fit(simulate(3), RIDGE).predict(new)
    assert set(result.frame["coverage_pct"]) == {75}
    assert "for 75%, not 80%" in " ".join(result.notes)
    assert "3 applications can support a coverage of up to 75%; 80% takes 4." in result.notes


def test_a_family_is_one_piece_of_evidence():
    card = fit(simulate(), Settings(data=DataSettings(families=(("ocean", "fourier"),)), model=RIDGE.model)).card
    assert card.support.startswith("4 application groups can support a coverage of up to 80%")


def test_in_the_benchmark_an_application_never_reaches_its_own_interval():
    frame = simulate()
    slowed = frame.copy()
    slowed.loc[frame["app"] == "ocean", frame.columns.str.match("wall_|runtime")] *= 3
    before, after = (nested(table, RIDGE, Runner()) for table in (frame, slowed))
    same = (before[["predicted", "low", "high"]] == after[["predicted", "low", "high"]]).all(axis=1)
    assert same.tolist() == (frame["app"] == "ocean").tolist()
