"""Whether a sign-in still counts. Streamlit's cookie only says that one happened, and is good for 30 days."""

import hashlib
import json
import time
from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path
from typing import Any

from streamlit.web.server.starlette.starlette_server_config import USER_COOKIE_NAME
from streamlit.web.server.starlette.starlette_websocket import _get_signed_cookie_with_chunks

from perfkit.errors import PerfkitError
from perfkit.files import sync_folder
from perfkit.log import LOG
from perfkit.web.server.instance import MAX_SESSION_HOURS, SignIn, read_deny_list

Claims = Mapping[str, Any]  # the provider's ID token, as st.user holds it
KEEP_ENDED_S = (MAX_SESSION_HOURS + 24) * 3600  # longer than any sign-in can last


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


class Sessions:
    """The sign-in file's rules, and the sign-ins that were ended: an empty file for each, in `folder`."""

    def __init__(self, rules: SignIn, folder: Path) -> None:
        self.rules = rules
        self._folder = folder
        self._ended = {file.name for file in folder.glob("*")}

    def visitor(self, claims: Claims) -> Visitor:
        email = claims.get("email")
        if not isinstance(email, str):
            email = ""
        # Lower-casing can turn a letter from outside ASCII into somebody else's address.
        address = email.lower() if email.isascii() else email
        return Visitor(address, self._refusal(claims, address))

    def _refusal(self, claims: Claims, address: str) -> Refusal | None:
        if claims.get("is_logged_in") is not True:
            return Refusal.NOT_SIGNED_IN
        if _name_of(claims) in self._ended:
            return Refusal.SIGNED_OUT
        issued = claims.get("iat")
        if not isinstance(issued, int | float) or time.time() - issued > self.rules.session_hours * 3600:
            return Refusal.EXPIRED
        if not address:
            return Refusal.NO_EMAIL
        # Some providers never send email_verified. One that does is believed, whether as a boolean or as text.
        if str(claims.get("email_verified", True)).lower() != "true":
            return Refusal.UNVERIFIED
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
        name = _name_of(claims)
        self._ended.add(name)
        try:
            self._folder.mkdir(exist_ok=True)
            (self._folder / name).touch()
            sync_folder(self._folder)
        except OSError as error:
            LOG.error("A sign-out will not outlast a restart: %s cannot be written: %s.", self._folder, error.strerror)

    def sweep(self) -> None:
        """Forget the ended sign-ins that have expired anyway."""
        for file in self._folder.glob("*"):
            if time.time() - file.stat().st_mtime > KEEP_ENDED_S:
                file.unlink()
                self._ended.discard(file.name)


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
    is_plain = bool(address.isascii() and local and domain and "@" not in domain)
    return is_plain and (address in entries or domain in entries)


# Read Streamlit's sign-in cookie outside a script, for which it has no public call.
#
# This is perfkit's only use of a private part of Streamlit. tests/server/test_streamlit_cookie.py reads what the
# installed release writes, so run it before allowing a newer one.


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
