import pytest

from perfkit.example import example_source
from perfkit.intake import read
from perfkit.runs import build_runs


@pytest.fixture(scope="session")
def runs():
    return build_runs(read([example_source()]))
