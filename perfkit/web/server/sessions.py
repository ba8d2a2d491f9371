"""Whether a sign-in still counts. Streamlit's cookie only says that one happened, and is good for 30 days."""

import hashlib
import json
import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path
from typing import Any

from streamlit.web.server.starlette.starlette_server_config import USER_COOKIE_NAME
from streamlit.web.server.starlette.starlette_websocket import _get_signed_cookie_with_chunks

from perfkit.errors import PerfkitError
from perfkit.files import staged, sync_folder
from perfkit.log import LOG
from perfkit.storage import people
from perfkit.storage.files import make_private
from perfkit.web.server.instance import MAX_SESSION_HOURS, SignIn, read_deny_list

Claims = Mapping[str, Any]  # what the provider said, as st.user holds it
KEEP_S = (MAX_SESSION_HOURS + 24) * 3600  # longer than any sign-in can last


class Refusal(StrEnum):
    NOT_SIGNED_IN = "not_signed_in"
    SIGNED_OUT = "signed_out"
    EXPIRED = "expired"
    NO_EMAIL = "no_email"
    UNVERIFIED = "unverified"
    NOT_ALLOWED = "not_allowed"
    DENIED = "denied"
    DENY_LIST_UNREADABLE = "deny_list_unreadable"


@dataclass(frozen=True)
class Visitor:
    address: str  # empty if the provider gave none
    refusal: Refusal | None
    owner: str = ""  # the name under which they own items. Empty if they are refused


class Sessions:
    """The sign-in file's rules, and the sign-ins that count: a file for each, which holds its owner's name.

    A backup leaves the files out, so a restore ends every session and revives none.
    """

    def __init__(self, rules: SignIn, data_dir: Path) -> None:
        self.rules = rules
        self._data_dir, self._folder = data_dir, data_dir / "sessions"
        self._unwritten: dict[str, str | None] = {}  # what a full or read-only disk would not take
        make_private(self._folder)

    def begin(self, claims: Claims) -> None:
        """Record a sign-in that the provider has just confirmed. Only an admitted one claims a name in the library."""
        address, owner = _address_in(claims), ""
        if self._refusal(claims, address, owner) is None:
            owner, before = people.owner_name(self._data_dir, str(claims["iss"]), str(claims["sub"]), address)
            if before and before != owner:  # their other browsers sign in again, with the new address
                for name in {*self._unwritten, *(file.name for file in self._folder.glob("*"))}:
                    if self._owner(name) == before:
                        self._record(name, None)
        self._record(_name_of(claims), owner)

    def visitor(self, claims: Claims) -> Visitor:
        address, owner = _address_in(claims), self._owner(_name_of(claims))
        refusal = self._refusal(claims, address, owner)
        if refusal:
            return Visitor(address, refusal)
        if not owner:  # refused when they signed in, and allowed since
            return Visitor(address, Refusal.SIGNED_OUT)
        return Visitor(address, None, owner)

    def _refusal(self, claims: Claims, address: str, owner: str | None) -> Refusal | None:
        if claims.get("is_logged_in") is not True:
            return Refusal.NOT_SIGNED_IN
        if owner is None:
            return Refusal.SIGNED_OUT
        issued = claims.get("iat")
        if not isinstance(issued, int | float) or time.time() - issued > self.rules.session_hours * 3600:
            return Refusal.EXPIRED
        if not address:
            return Refusal.NO_EMAIL
        # Some providers send email_verified nowhere. One that does is believed, whether as a boolean or as text.
        if str(claims.get("email_verified", True)).lower() != "true":
            return Refusal.UNVERIFIED
        return self.why_not_allowed(address)

    def why_not_allowed(self, address: str) -> Refusal | None:
        """What the lists have against an address."""
        if not _is_listed(address, self.rules.allow):
            return Refusal.NOT_ALLOWED
        try:
            if self.rules.deny_file and _is_listed(address, read_deny_list(self.rules.deny_file)):
                return Refusal.DENIED
        except PerfkitError:  # a list that goes missing must not let its people back in
            return Refusal.DENY_LIST_UNREADABLE
        return None

    def end(self, claims: Claims) -> None:
        """Refuse this sign-in from now on, in every tab and from every copy of its cookie."""
        self._record(_name_of(claims), None)

    def sweep(self) -> None:
        """Forget the sign-ins that have expired anyway."""
        for file in self._folder.glob("*"):
            with suppress(FileNotFoundError):
                if time.time() - file.stat().st_mtime > KEEP_S:
                    file.unlink()

    def _owner(self, name: str) -> str | None:
        """None for a sign-in that has ended, or that this data folder never saw."""
        if name in self._unwritten:
            return self._unwritten[name]
        try:
            return (self._folder / name).read_text("utf-8")
        except OSError:
            return None

    def _record(self, name: str, owner: str | None) -> None:
        try:
            self._folder.mkdir(mode=0o700, exist_ok=True)
            if owner is None:
                (self._folder / name).unlink(missing_ok=True)
            else:
                with staged(self._folder, owner.encode(), mode=0o600) as partial:
                    partial.replace(self._folder / name)
            sync_folder(self._folder)
            self._unwritten.pop(name, None)
        except OSError as error:
            self._unwritten[name] = owner
            LOG.error("A restart will undo a sign-in or -out: %s cannot be written: %s.", self._folder, error.strerror)


def _address_in(claims: Claims) -> str:
    email = claims.get("email")
    if not isinstance(email, str):
        return ""
    # Lower-casing can turn a letter from outside ASCII into somebody else's address.
    return email.lower() if email.isascii() else email


def log_refusal(visitor: Visitor) -> None:
    if visitor.refusal is not Refusal.NOT_SIGNED_IN:
        LOG.warning("refused user=%r reason=%s", visitor.address, visitor.refusal)


def _name_of(claims: Claims) -> str:
    """The nonce is new for each sign-in, so the same person's other browsers have other names."""
    identity = [claims.get(key) for key in ("iss", "sub", "iat", "nonce")]
    return hashlib.sha256(json.dumps(identity).encode()).hexdigest()


def _is_listed(address: str, entries: frozenset[str]) -> bool:
    """By the whole address, or by its domain. A domain excludes its subdomains."""
    local, _, domain = address.partition("@")
    is_plain = bool(address.isascii() and " " not in address and local and domain and "@" not in domain)
    return is_plain and (address in entries or domain in entries)


# Read Streamlit's sign-in cookie outside a script, for which it has no public call.
#
# This and provider.ask_userinfo_too use private parts of Streamlit, so run `make test-team` and
# tests/web/server/test_streamlit_cookie.py before allowing a newer release.


def claims(cookies: Mapping[str, str]) -> dict[str, object]:
    """What st.user would hold. Empty unless this server signed the cookie."""
    cookie = _get_signed_cookie_with_chunks(dict(cookies), USER_COOKIE_NAME)
    try:
        return dict(json.loads(cookie or "{}"))
    except ValueError:  # a cookie in several parts, of which some are stale
        return {}


def is_cleared(written: Mapping[str, str]) -> bool:
    """Whether the cookies that an answer sets take the sign-in away."""
    return written.get(USER_COOKIE_NAME) == ""
