import pytest

from tests.web.driver import App, serving


@pytest.fixture
def app(tmp_path):
    """A new visitor on the first page of a server whose store, in `tmp_path / "store"`, is empty."""
    with serving(tmp_path / "store"):
        yield App("/")
