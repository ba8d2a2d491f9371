"""How one server is set up. The launcher writes this to the environment, and the app reads it back."""

import ipaddress
import json
import os
import re
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Self

import platformdirs

from perfkit.errors import PerfkitError
from perfkit.wording import is_web_address

DATA_DIR_VARIABLE = "PERFKIT_DATA_DIR"
_VARIABLE = "_PERFKIT_INSTANCE"
CALLBACK = "/oauth2callback"
DEFAULT_SESSION_HOURS = 12
DEFAULT_CACHE_MB = 1000
MAX_SESSION_HOURS = 720  # as long as Streamlit's cookie lasts


def default_data_dir() -> Path:
    return Path(os.environ.get(DATA_DIR_VARIABLE) or platformdirs.user_data_dir("perfkit", appauthor=False))


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower().rstrip(".") == "localhost"


@dataclass(frozen=True)
class Instance:
    jobs: int | None = None
    scheduler: str | None = None
    public_url: str | None = None
    open_to_all: bool = False  # the operator lets everyone in, with neither sign-in nor the secret
    is_announced: bool = False  # the launcher prints the address
    startup_dataset: str | None = None
    startup_settings: str | None = None
    cache_mb: int = DEFAULT_CACHE_MB  # for finished folds on disk; with 0, they are kept only in memory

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
    session_hours: float = DEFAULT_SESSION_HOURS
    deny_file: Path | None = None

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
        return cls(
            public_url=auth["redirect_uri"].removesuffix(CALLBACK),
            allow=_allowed(auth, file),
            admins=_admins(auth, file),
            session_hours=_session_hours(auth, file),
            deny_file=_deny_file(auth, file),
        )


def read_deny_list(file: Path) -> frozenset[str]:
    """Addresses and domains, one a line. Quotes and commas, as when copied from the sign-in file, do no harm."""
    try:
        text = file.read_text("utf-8-sig")
    except (OSError, ValueError) as error:
        raise PerfkitError(
            f"The deny list {file} cannot be read: {error}.",
            "It must be a UTF-8 text file, empty if need be, that the server's user can read.",
        ) from error
    without_comments = re.sub(r"(?m)(^|\s)#.*", " ", text)
    return frozenset(_entry(word.strip("'")) for word in re.findall(r'[^\s,;"<>\[\]]+', without_comments))


def _entry(text: str) -> str:
    return text.strip().lower().removeprefix("@")


def _allowed(auth: Mapping[str, Any], file: str) -> frozenset[str]:
    allow = auth.get("allow")
    if not (isinstance(allow, list) and allow and all(isinstance(item, str) and item.strip("@ ") for item in allow)):
        raise PerfkitError(
            f"{file} does not say who may sign in.",
            'List addresses or domains under [auth], such as: allow = ["example.org", "ada@example.com"]',
        )
    return frozenset(map(_entry, allow))


def _admins(auth: Mapping[str, Any], file: str) -> frozenset[str]:
    admins = auth.get("admins", [])
    if not (isinstance(admins, list) and all(isinstance(item, str) and "@" in item.strip("@ ") for item in admins)):
        raise PerfkitError(
            f"admins in {file} is not a list of whole addresses.", 'Write it as: admins = ["ada@example.org"]'
        )
    return frozenset(map(_entry, admins))


def _session_hours(auth: Mapping[str, Any], file: str) -> float:
    hours = auth.get("session_hours", DEFAULT_SESSION_HOURS)
    if isinstance(hours, bool) or not isinstance(hours, int | float) or not 0 < hours <= MAX_SESSION_HOURS:
        raise PerfkitError(
            f"session_hours in {file} is {hours!r}.", f"Give a number above 0, and at most {MAX_SESSION_HOURS}."
        )
    return hours


def _deny_file(auth: Mapping[str, Any], file: str) -> Path | None:
    remedy = 'List the addresses in a file, one a line, and name it: deny_file = "/etc/perfkit/deny.txt"'
    if "deny" in auth:  # passing over it would let in the very people that it names
        raise PerfkitError(f"{file} sets deny, which perfkit does not read.", remedy)
    name = auth.get("deny_file")
    if name is None:
        return None
    if not isinstance(name, str) or not Path(name).is_absolute():
        raise PerfkitError(f"deny_file in {file} is not a whole path.", remedy)
    read_deny_list(Path(name))  # so that a mistyped path stops the server, not its users
    return Path(name)
