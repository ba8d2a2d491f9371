import os
import sys

import pytest

from perfkit.web.server.guard import Rules
from perfkit.web.server.secret import announcement, secret_of
from tests.web.server.test_guard import CLOSED, ask

read_afresh = secret_of.__wrapped__


def test_the_secret_is_private_and_lasts_until_others_could_have_read_it(tmp_path):
    first = read_afresh(tmp_path)
    assert (first.file.stat().st_mode & 0o777, read_afresh(tmp_path)) == (0o600, first)
    first.file.chmod(0o644)
    assert read_afresh(tmp_path) != first
    first.file.write_text("")
    assert not read_afresh(tmp_path).matches("")


@pytest.mark.parametrize("path", ["/", "/scores", "/auth/login", *CLOSED])
def test_every_address_needs_this_folders_cookie(tmp_path, path):
    ours, theirs = read_afresh(tmp_path / "ours"), read_afresh(tmp_path / "theirs")
    cookies = [secret.cookie("/").partition(";")[0] for secret in (ours, theirs)] + [""]
    assert [ask(Rules(secret=ours), path, cookie=cookie)[0] for cookie in cookies] == [302, 403, 403]


def test_the_secret_is_swapped_for_a_cookie_and_leaves_the_address(tmp_path):
    secret = read_afresh(tmp_path)
    status, headers = ask(Rules(secret=secret), "/scores", query=f"data=a&token={secret.text}&fixed=1&fixed=2")
    assert (status, headers["location"]) == (303, "/scores?data=a&fixed=1&fixed=2")
    assert secret.text not in headers["set-cookie"]
    assert ask(Rules(secret=secret), "/", query="token=%C3%A9")[0] == 403


def test_the_announcement_keeps_the_secret_from_logs_and_gives_the_tunnel(tmp_path, monkeypatch):
    secret = read_afresh(tmp_path)
    monkeypatch.setenv("SSH_CONNECTION", "192.0.2.1 1 192.0.2.2 22")
    monkeypatch.setattr("socket.getfqdn", lambda: "login3")
    with (tmp_path / "nohup.out").open("w") as output, monkeypatch.context() as patch:
        patch.setattr(sys, "stderr", output)
        os.fchmod(output.fileno(), 0o644)
        words = announcement("http://127.0.0.1:8502", 8502, secret)
        assert f"perfkit is at http://127.0.0.1:8502/?token={secret.text}\n" in words
        assert "ssh -N -L 8502:127.0.0.1:8502 " in words
        assert words.endswith("@login3")
        status = os.fstat(output.fileno())
        assert status.st_mode & 0o777 == 0o600
        patch.setenv("JOURNAL_STREAM", f"{status.st_dev}:{status.st_ino}")
        assert secret.text not in announcement("http://127.0.0.1:8502", 8502, secret)
