from contextlib import ExitStack

import pytest

from perfkit.runs.examples import example_source
from tests.servers import chromium
from tests.team.instance import Team


@pytest.fixture(scope="module")
def browser():
    with chromium() as launched:
        yield launched


@pytest.fixture(scope="module")
def team(tmp_path_factory):
    with ExitStack() as running:
        yield Team(tmp_path_factory.mktemp("team"), running)


@pytest.fixture
def runs_file(tmp_path):
    (tmp_path / "june-runs.csv").write_bytes(example_source().data)
    return tmp_path / "june-runs.csv"
