"""One node at a time, where a network file system keeps each node's locks to itself. SQLite cannot notice that.

Each process that uses such a folder keeps a file fresh in `nodes/`, and gives way to a fresh file of another node.
"""

import atexit
import os
import re
import socket
import threading
import time
from contextlib import suppress
from functools import cache
from pathlib import Path

from perfkit.errors import PerfkitError

MOUNTS = Path("/proc/self/mounts")
FOLDER = "nodes"
RENEW_S = 15
LAPSE_S = 120  # well over the minute for which NFS may show an old time
LOCAL_OPTIONS = {"localflock", "nolock", "local_lock=all", "local_lock=posix", "nobrl"}
LOCAL_TYPES = ("beegfs", "fuse.")  # their mounts do not say how far a lock reaches

_renewed: dict[Path, float] = {}  # by folder


class HeldElsewhere(PerfkitError):
    """Another node is using the folder."""


@cache
def locks_are_local(folder: Path) -> bool:
    """Whether other nodes may mount this folder and yet not see its locks."""
    if not MOUNTS.exists():
        return False
    real, depth, is_local = folder.resolve(), -1, False
    for line in os.fsdecode(MOUNTS.read_bytes()).splitlines():
        _, place, kind, options, *_ = line.split(" ")
        mount = Path(re.sub(r"\\([0-7]{3})", lambda code: chr(int(code[1], 8)), place))
        if real.is_relative_to(mount) and len(mount.parts) >= depth:
            depth = len(mount.parts)
            is_local = kind.startswith(LOCAL_TYPES) or not LOCAL_OPTIONS.isdisjoint(options.split(","))
    return is_local


def hold(folder: Path) -> None:
    """Keep other nodes out for as long as this process lives. Raises HeldElsewhere if one of them came first.

    Readers need it too: to them, another node's journal looks like a crash's, and they would roll it back.
    """
    if not locks_are_local(folder) or time.time() - _renewed.get(folder, 0) < 2 * RENEW_S:
        return
    is_new = folder not in _renewed
    _renew(folder)
    if is_new:
        atexit.register(release, folder)
        threading.Thread(target=_keep_renewing, args=(folder,), name="perfkit node", daemon=True).start()


def release(folder: Path) -> None:
    _renewed.pop(folder, None)
    with suppress(OSError):
        _own_file(folder).unlink()


def _own_file(folder: Path) -> Path:
    return folder / FOLDER / f"{socket.gethostname()}.{os.getpid()}"


def _renew(folder: Path) -> None:
    """Each node writes before it looks, so of two that start together at least one sees the other."""
    own = _own_file(folder)
    own.parent.mkdir(mode=0o700, exist_ok=True)
    own.touch(mode=0o600)
    now = own.stat().st_mtime  # by the file server's clock, as the others' times are
    for file in own.parent.iterdir():
        with suppress(FileNotFoundError):
            if now - file.stat().st_mtime > LAPSE_S:
                file.unlink()
            elif file.stem != own.stem:
                release(folder)
                raise HeldElsewhere(
                    f"perfkit on {file.stem} is using {folder}, whose file locks hold on one node only.",
                    f"Work on {file.stem}, stop perfkit there, or give another folder with --data-dir. "
                    f"After a crash, the folder is free again within {LAPSE_S // 60} minutes.",
                )
    _renewed[folder] = time.time()


def _keep_renewing(folder: Path) -> None:
    time.sleep(RENEW_S)
    while folder in _renewed:
        with suppress(OSError, HeldElsewhere):  # the next transaction says so
            _renew(folder)
        time.sleep(RENEW_S)
