import pytest

from perfkit import fit
from perfkit.decisions.predict.model import NEW_APPLICATIONS
from perfkit.runs.examples import simulate


@pytest.fixture(scope="session")
def model():
    """The default blend, fitted on the example."""
    return fit(simulate())


@pytest.fixture
def new():
    return simulate(NEW_APPLICATIONS, seed=1)
