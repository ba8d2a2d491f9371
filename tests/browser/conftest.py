import pytest

from tests.browser.driver import App
from tests.servers import chromium, serve


@pytest.fixture(scope="session")
def url(tmp_path_factory):
    with serve("--jobs", "1", data_dir=tmp_path_factory.mktemp("store")) as address:
        yield address


@pytest.fixture(scope="module")
def browser():
    with chromium() as launched:
        yield launched


@pytest.fixture
def app(browser, url):
    """The app in a new browser profile. No request may leave the machine, and no page may crash."""
    with App.opened(browser, url) as driven:
        yield driven
        assert driven.outside_requests == []
        driven.assert_no_crash()
