"""The secret that lets its owner into a server with no sign-in. Loopback alone is open to every user of a machine."""

import getpass
import hmac
import os
import re
import secrets
import socket
import stat
import sys
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from html import escape
from pathlib import Path

from perfkit.files import staged

PARAMETER = "token"
FILE_NAME = "secret"
OPENER = "open.html"
COOKIE_SECONDS = 400 * 86400  # the longest that browsers allow


@dataclass(frozen=True, repr=False)
class Secret:
    text: str
    file: Path

    def address(self, url: str) -> str:
        """The address that lets a browser in."""
        return f"{url}/?{PARAMETER}={self.text}"

    def matches(self, given: str) -> bool:
        return _equal(given.strip(), self.text)

    def cookie(self, path: str) -> str:
        """A Set-Cookie header. Cookies ignore ports, so each data folder's has its own name."""
        name, value = self._cookie()
        return f"{name}={value}; Max-Age={COOKIE_SECONDS}; Path={path}; HttpOnly; SameSite=Lax"

    def is_among(self, cookies: dict[str, str]) -> bool:
        name, value = self._cookie()
        return _equal(cookies.get(name, ""), value)

    def opener(self, url: str) -> str:
        """The address of a private file that leads a browser in. A browser's own arguments show in `ps`."""
        file = self.file.with_name(OPENER)
        page = f'<!doctype html><meta http-equiv="refresh" content="0; url={escape(self.address(url))}">'
        try:
            _write_privately(file, page)
        except OSError:
            return url
        return file.as_uri()

    def _cookie(self) -> tuple[str, str]:
        name, value = (hmac.digest(self.text.encode(), use, "sha256").hex() for use in (b"name", b"value"))
        return f"perfkit_{name[:12]}", value


@cache
def secret_of(data_dir: Path) -> Secret:
    """The folder's secret. One that others could have read or written is replaced."""
    file = data_dir.resolve() / FILE_NAME
    with suppress(OSError, ValueError):
        text = file.read_text("ascii").strip()
        if _is_private(file.stat()) and re.fullmatch("[0-9a-f]{48}", text):
            return Secret(text, file)
    text = secrets.token_hex(24)
    with suppress(OSError):  # on a full or read-only disk, it lasts until the server stops
        file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        _write_privately(file, f"{text}\n")
    return Secret(text, file)


def announcement(url: str, port: int, secret: Secret | None) -> str:
    """The lines for standard error that say how to reach a server that has started."""
    if secret is None:
        return f"perfkit is at {url}"
    if _keep_output_private():
        lines = [f"perfkit is at {secret.address(url)}", "That address lets its holder in, so do not share it."]
    else:
        lines = [f"perfkit is at {url}", f"It asks for the secret in {secret.file}"]
    if "SSH_CONNECTION" in os.environ:
        lines.append(
            f"To reach it, run this on your own computer: ssh -N -L {port}:127.0.0.1:{port} "
            f"{getpass.getuser()}@{socket.getfqdn()}"
        )
    return "\n".join(lines)


def _keep_output_private() -> bool:
    """Whether standard error may be given the secret. A file that it was sent to is first closed to other users."""
    try:
        descriptor = sys.stderr.fileno()
        status = os.fstat(descriptor)
    except OSError:  # it is no file at all
        return True
    if os.environ.get("JOURNAL_STREAM") == f"{status.st_dev}:{status.st_ino}":  # systemd's log
        return False
    if stat.S_ISREG(status.st_mode) and not _is_private(status):
        with suppress(OSError):
            os.fchmod(descriptor, 0o600)
        return _is_private(os.fstat(descriptor))
    return True


def _is_private(status: os.stat_result) -> bool:
    if sys.platform == "win32":  # a user's data folder is private there, and modes mean nothing
        return True
    return status.st_uid == os.geteuid() and not status.st_mode & 0o077


def _write_privately(file: Path, text: str) -> None:
    with staged(file.parent, text.encode(), mode=0o600) as partial:
        partial.replace(file)


def _equal(given: str, right: str) -> bool:
    return hmac.compare_digest(given.encode(errors="replace"), right.encode())
