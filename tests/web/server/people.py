"""A sign-in file with only the keys of release 1, and the claims of those who sign in."""

import secrets
import time

from perfkit.storage import Store
from perfkit.web.server.instance import SignIn
from perfkit.web.server.sessions import Sessions

AUTH = {
    "redirect_uri": "https://hpc.example.org/perfkit/oauth2callback",
    "cookie_secret": "s" * 32,
    "client_id": "id",
    "client_secret": "secret",
    "server_metadata_url": "https://login.example.org/.well-known/openid-configuration",
    "allow": ["Example.org", "@lab.example.net", "guest@example.com"],
}
SIGN_IN = SignIn.from_secrets(AUTH, "sign-in.toml")


def signed_in(email, hours_ago=0, **claims):
    issued = int(time.time() - hours_ago * 3600)
    return {
        "is_logged_in": True,
        "iss": "us",
        "sub": email,
        "email": email,
        "iat": issued,
        "nonce": secrets.token_hex(8),
        **claims,
    }


def sessions_in(folder, *sign_ins, rules=SIGN_IN):
    sessions = Sessions(rules, Store(folder).folder)
    for claims in sign_ins:
        sessions.begin(claims)
    return sessions
