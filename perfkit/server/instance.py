"""How one server is set up. The launcher writes this to the environment, and the app reads it back."""

import ipaddress
import json
import os
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Self
from urllib.parse import urlsplit

import platformdirs

from perfkit.errors import PerfkitError

DATA_DIR_VARIABLE = "PERFKIT_DATA_DIR"
_VARIABLE = "_PERFKIT_INSTANCE"
CALLBACK = "/oauth2callback"


def default_data_dir() -> Path:
    return Path(os.environ.get(DATA_DIR_VARIABLE) or platformdirs.user_data_dir("perfkit", appauthor=False))


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower().rstrip(".") == "localhost"


def is_web_address(text: str) -> bool:
    try:
        parts = urlsplit(text)
        return parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:
        return False


@dataclass(frozen=True)
class Instance:
    jobs: int | None = None
    scheduler: str | None = None
    public_url: str | None = None
    open_to_all: bool = False  # the operator has accepted visitors from other machines with no sign-in
    startup_dataset: str | None = None
    startup_settings: str | None = None

    def export(self) -> None:
        os.environ[_VARIABLE] = json.dumps(asdict(self))

    @classmethod
    def from_environment(cls) -> Self:
        return cls(**json.loads(os.environ.get(_VARIABLE, "{}")))


@dataclass(frozen=True)
class SignIn:
    """Who may come in, from the [auth] table of a Streamlit secrets file."""

    public_url: str
    allow: frozenset[str]  # addresses and domains, in lower case
    admins: frozenset[str] = frozenset()  # whole addresses, in lower case

    @classmethod
    def from_secrets(cls, auth: Any, file: str) -> Self:
        remedy = "Complete its [auth] table as the deployment guide shows."
        if not isinstance(auth, Mapping):
            raise PerfkitError(f"{file} has no [auth] table.", remedy)
        for key in ("redirect_uri", "cookie_secret", "client_id", "client_secret", "server_metadata_url"):
            if not isinstance(auth.get(key), str) or not auth[key]:
                raise PerfkitError(f"{file} does not set {key}.", remedy)
        if len(auth["cookie_secret"]) < 32:
            raise PerfkitError(
                f"The cookie_secret in {file} is short enough to guess, which would let anyone sign in.",
                "Use at least 32 random characters, such as the output of: openssl rand -hex 32",
            )
        if not (is_web_address(auth["redirect_uri"]) and auth["redirect_uri"].endswith(CALLBACK)):
            raise PerfkitError(
                f"The redirect_uri in {file} is {auth['redirect_uri']}.",
                f"It must be the address that users open, followed by {CALLBACK}.",
            )
        allow = auth.get("allow")
        if not (
            isinstance(allow, list) and allow and all(isinstance(item, str) and item.strip("@ ") for item in allow)
        ):
            raise PerfkitError(
                f"{file} does not say who may sign in.",
                'List addresses or domains under [auth], such as: allow = ["example.org", "ada@example.com"]',
            )
        entries = frozenset(item.strip().lower().removeprefix("@") for item in allow)
        admins = auth.get("admins", [])
        if not (isinstance(admins, list) and all(isinstance(item, str) and "@" in item.strip("@ ") for item in admins)):
            raise PerfkitError(
                f"admins in {file} is not a list of whole addresses.", 'Write it as: admins = ["ada@example.org"]'
            )
        public_url = auth["redirect_uri"].removesuffix(CALLBACK)
        return cls(public_url, entries, frozenset(item.strip().lower() for item in admins))

    def admit(self, claims: Mapping[str, Any]) -> str | None:
        """The address of a signed-in user on the allow-list, otherwise None. A domain excludes its subdomains."""
        email = claims.get("email")
        # Some providers never send email_verified. One that does is believed, whether as a boolean or as text.
        verified = str(claims.get("email_verified", True)).lower() == "true"
        # Lower-casing can turn a letter from outside ASCII into somebody else's address.
        if not (claims.get("is_logged_in") is True and verified and isinstance(email, str) and email.isascii()):
            return None
        email = email.lower()
        local, _, domain = email.partition("@")
        return email if local and domain and "@" not in domain and self.allow & {email, domain} else None
