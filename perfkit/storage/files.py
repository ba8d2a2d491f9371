"""The other half of a store: files named by the SHA-256 of their content, which never change once written."""

import errno
import hashlib
import os
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from perfkit.errors import PerfkitError
from perfkit.files import PARTIAL, staged, sync_folder

RESERVE_BYTES = 4 << 20  # uploads leave this free, so that the database can still record a deletion
STALE_S = 3600  # a partial file this old was left by a crash
FOLDS = "cache"  # the folder of finished folds: a file for each data set, whose name starts with its SHA-256


class Files:
    def __init__(self, store: Path) -> None:
        self.folder = store / "files"

    @contextmanager
    def staged(self, content: bytes) -> Iterator[Path]:
        """Do the slow part of a write under a temporary name, for `keep` to finish."""
        if shutil.disk_usage(self.folder).free < len(content) + RESERVE_BYTES:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        with staged(self.folder, content, mode=0o600) as partial:
            yield partial

    def keep(self, partial: Path, sha256: str) -> None:
        partial.replace(self.folder / sha256)
        sync_folder(self.folder)

    def read(self, sha256: str) -> bytes | None:
        """The content, or None if it is missing or no longer matches its name."""
        try:
            content = (self.folder / sha256).read_bytes()
        except FileNotFoundError:
            return None
        return content if hashlib.sha256(content).hexdigest() == sha256 else None

    def remove_all_but(self, wanted: set[str]) -> None:
        for path in self.folder.glob("[0-9a-f]" * 64):
            if path.name not in wanted:
                path.unlink()
        for path in self.folder.with_name(FOLDS).glob("[0-9a-f]" * 64 + ".*"):
            if path.name[:64] not in wanted:
                path.unlink(missing_ok=True)
        for path in self.folder.glob("*" + "[0-9a-f]" * 32 + PARTIAL):
            try:
                if time.time() - path.stat().st_mtime > STALE_S:
                    path.unlink()
            except FileNotFoundError:
                continue  # its writer has just given up


def make_private(*paths: Path) -> None:
    """Close these files, and these folders with their files, to other users. Earlier releases left some open."""
    for path in paths:
        with suppress(OSError):  # it may be absent, or on a read-only disk
            for one in [*path.glob("*"), path]:
                mode = one.stat().st_mode
                if mode & 0o077:
                    one.chmod(mode & 0o700)


def damaged(name: str) -> PerfkitError:
    return PerfkitError(
        f"The stored copy of {name} is missing or damaged.",
        "Upload the same files again to repair it, or restore a backup.",
    )
