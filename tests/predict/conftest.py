import pytest

from perfkit import fit
from perfkit.example import simulate
from perfkit.predict.demo import NEW_APPLICATIONS


@pytest.fixture(scope="session")
def model():
    """The default blend, fitted on the example."""
    return fit(simulate())


@pytest.fixture
def new():
    return simulate(NEW_APPLICATIONS, seed=1)
