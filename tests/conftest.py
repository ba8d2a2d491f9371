import os
from pathlib import Path

import pytest
from hypothesis import settings
from threadpoolctl import threadpool_limits

from perfkit.runs.examples import measured
from tests.mirror import NO_DOWNLOADS, loopback_only

os.environ.update(NO_DOWNLOADS)  # for every command and server that a test starts, too
measured._fetch = loopback_only(measured._fetch)
settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def one_blas_thread():
    with threadpool_limits(1):
        yield


@pytest.fixture(scope="session")
def data():
    """The folder of measured data, which is not part of the project."""
    named = os.environ.get("PERFKIT_DATA")
    folder = Path(named) if named else Path(__file__).resolve().parents[2] / "shared" / "data"
    if not folder.is_dir():
        if named:
            pytest.fail(f"PERFKIT_DATA names {folder}, which does not exist")
        pytest.skip("no measured data: set PERFKIT_DATA to its folder")
    return folder
