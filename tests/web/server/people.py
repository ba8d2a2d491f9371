"""A sign-in file with only the keys of release 1, and the claims of those who sign in."""

import secrets
import time

from perfkit.web.server.instance import SignIn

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
    return {"is_logged_in": True, "sub": email, "email": email, "iat": issued, "nonce": secrets.token_hex(8), **claims}
