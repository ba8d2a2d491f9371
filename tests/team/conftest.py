import pytest

from perfkit.example import example_source
from tests.servers import chromium


@pytest.fixture(scope="module")
def browser():
    with chromium() as launched:
        yield launched


@pytest.fixture
def runs_file(tmp_path):
    (tmp_path / "june-runs.csv").write_bytes(example_source().data)
    return tmp_path / "june-runs.csv"
