import numpy as np
import pytest

from perfkit.runs import DataSettings, Role
from perfkit.storage.release1_roles import roles_in_release_1
from tests.made_up import clean, runs_of

# As release 1 gave them.
FAULTY = {"kernelTime": Role.METRIC, "MeanPower[W]": Role.METRIC, "bytes_per_s": Role.METRIC, "seed": Role.METRIC}


@pytest.fixture(scope="module")
def runs():
    frame = clean(4)
    return runs_of(frame.assign(**dict.fromkeys(FAULTY, np.random.default_rng(0).uniform(1, 9, len(frame)))))


def test_only_the_corrected_roles_differ(runs):
    old = roles_in_release_1(runs.table, DataSettings())
    assert list(old) == list(runs.table.frame.columns)
    assert {column.name: old[column.name] for column in runs.data.columns if column.role != old[column.name]} == FAULTY


def test_a_chosen_role_stands_and_moves_the_guess(runs):
    old = roles_in_release_1(runs.table, DataSettings(roles=(("kernel time", Role.WALL_TIME),)))
    assert (old["kernelTime"], old["runtime_s"]) == (Role.WALL_TIME, Role.OUTCOME)
