import pytest

from perfkit.runs import build_runs
from perfkit.runs.examples import example_source
from perfkit.tables.reading import read


@pytest.fixture(scope="session")
def runs():
    return build_runs(read([example_source()]))
