"""The one way to write a file. After a kill or a full disk, the path holds the old content or the new, whole."""

import errno
import os
import stat
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from uuid import uuid4

from perfkit.errors import PerfkitError

PARTIAL = ".partial"  # ends the hidden name of a file that is being written


def write_atomically(path: Path, content: bytes) -> None:
    """Replace the file that `path` names or links to, keeping its permissions. A pipe or a device is written to."""
    try:
        if (descriptor := _standard_stream(path)) is not None:
            sys.stdout.flush()
            with open(descriptor, "wb", closefd=False) as stream:
                stream.write(content)
        elif path.exists() and not path.is_file():
            path.write_bytes(content)
        else:
            final = Path(os.path.realpath(path))
            _refuse_read_only(final)
            with staged(final.parent, content, like=final) as partial:
                partial.replace(final)
    except OSError as error:
        raise _unwritable(path, error) from error


def check_writable(path: Path) -> None:
    """Raise now what `write_atomically` would raise only after the work is done. Nothing is changed."""
    try:
        if _standard_stream(path) is not None or (path.exists() and not path.is_file()):
            return
        final = Path(os.path.realpath(path))
        if not final.parent.is_dir():
            raise PerfkitError(f"{path} cannot be written: its folder does not exist.", "Choose another path.")
        _refuse_read_only(final)
        if not os.access(final.parent, os.W_OK):
            raise PerfkitError(f"{path} cannot be written: its folder is read-only.", "Choose another path.")
    except OSError as error:
        raise _unwritable(path, error) from error


@contextmanager
def staged(folder: Path, content: bytes, like: Path | None = None, mode: int = 0o666) -> Iterator[Path]:
    """The content on disk under a hidden name in `folder`, to be renamed. It is removed if it is not.

    If the file `like` exists, its permissions are copied first, so that private content is never readable by others.
    """
    partial = folder / f".{uuid4().hex}{PARTIAL}"
    try:
        with open(partial, "xb", opener=lambda path, flags: os.open(path, flags, mode)) as file:
            if like is not None and like.exists():
                _copy_permissions(like, partial)
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        yield partial
    finally:
        partial.unlink(missing_ok=True)


def sync_folder(folder: Path) -> None:
    """Make a rename survive a power cut. Windows cannot open a folder, and has no need to."""
    if os.name == "posix":
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def same_file(one: Path, other: Path) -> bool:
    """Whether both exist and are one file, through any link or spelling."""
    try:
        return one.samefile(other)
    except OSError:
        return False


def files_under(folder: Path) -> Iterator[Path]:
    """Every file in a folder and its subfolders, in order of name. Hidden files and folders are passed over."""
    for parent, folders, names in os.walk(folder):
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        files = (Path(parent, name) for name in sorted(names) if not name.startswith("."))
        yield from (file for file in files if file.is_file())


def _standard_stream(path: Path) -> int | None:
    """1 for /dev/stdout and 2 for /dev/stderr. Where the shell sent these to a file, replacing it would undo `>>`."""
    for descriptor in (1, 2):
        with suppress(OSError):
            if os.path.samestat(path.stat(), os.fstat(descriptor)):
                return descriptor
    return None


def _refuse_read_only(file: Path) -> None:
    """A rename needs no permission on the file that it replaces, so the system would not refuse."""
    if file.exists() and not os.access(file, os.W_OK):
        raise PermissionError(errno.EACCES, os.strerror(errno.EACCES))


def _copy_permissions(old: Path, new: Path) -> None:
    status = old.stat()
    if os.name == "posix":
        with suppress(OSError):  # only a member of the group may
            os.chown(new, -1, status.st_gid)
        with suppress(OSError):  # only root may
            os.chown(new, status.st_uid, -1)
    with suppress(PermissionError):  # some mounts have one fixed mode
        new.chmod(stat.S_IMODE(status.st_mode))


def _unwritable(path: Path, error: OSError) -> PerfkitError:
    is_full = error.errno in (errno.ENOSPC, errno.EDQUOT)
    remedy = "Free some space, or choose another path." if is_full else "Choose another path."
    return PerfkitError(f"{path} cannot be written: {error.strerror}.", remedy)
