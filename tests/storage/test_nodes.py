"""Two nodes on a file system whose locks are local. The mount table and the host name stand in for them."""

import errno
import os
import sqlite3

import pytest

from perfkit.errors import PerfkitError
from perfkit.storage import Store, nodes
from perfkit.storage.database import explained
from tests.storage.samples import saved


@pytest.fixture
def mount(tmp_path, monkeypatch):
    def mounted(kind_and_options):
        (tmp_path / "mounts").write_text(f"a / ext4 rw 0 0\nb {tmp_path}/my\\040home {kind_and_options} 0 0\n")
        monkeypatch.setattr(nodes, "MOUNTS", tmp_path / "mounts")
        return tmp_path / "my home" / "store"

    monkeypatch.setattr(nodes, "_renewed", {})
    return mounted


@pytest.mark.parametrize(
    ("line", "is_local"),
    [
        ("lustre rw,localflock", True),
        ("lustre rw,flock", False),
        ("nfs rw,nolock,local_lock=all", True),
        ("nfs4 rw,local_lock=none", False),
        ("beegfs rw", True),
    ],
)
def test_the_mount_says_how_far_locks_reach(mount, line, is_local):
    assert nodes.locks_are_local(mount(line)) is is_local


def test_a_second_node_waits_until_the_first_has_gone(mount, monkeypatch):
    def on(node):
        monkeypatch.setattr("socket.gethostname", lambda: node)
        nodes._renewed.clear()
        return Store(folder)

    folder = mount("lustre rw,localflock")
    saved(on("login1.example.org"))
    with pytest.raises(PerfkitError, match=r"perfkit on login1\.example\.org is using"):
        on("login2")
    assert len(on("login1.example.org").datasets()) == 1
    nodes.release(folder)
    on("login2")
    (crashed,) = (folder / nodes.FOLDER).iterdir()
    os.utime(crashed, (0, 0))
    assert len(on("login1.example.org").datasets()) == 1


def test_a_used_up_quota_is_called_full(tmp_path, monkeypatch):
    def over_quota(descriptor):
        raise OSError(errno.EDQUOT, "Disk quota exceeded")

    failure = sqlite3.OperationalError("disk I/O error")
    failure.sqlite_errorcode = sqlite3.SQLITE_IOERR_WRITE
    monkeypatch.setattr(os, "fsync", over_quota)
    with pytest.raises(PerfkitError, match="is full"), explained(tmp_path):
        raise failure
