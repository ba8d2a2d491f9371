import time

import pytest

from perfkit.storage import Store


@pytest.fixture
def store(tmp_path):
    return Store(tmp_path / "store")


@pytest.fixture
def wait_days(monkeypatch):
    now = [time.time()]
    monkeypatch.setattr(time, "time", lambda: now[0])
    return lambda days: now.__setitem__(0, now[0] + days * 86400)
