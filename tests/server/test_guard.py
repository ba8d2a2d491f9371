"""The guard alone, in front of an app that answers everything. tests/team has it in front of the real one."""

import asyncio
import json
from urllib.parse import quote

import pytest
from starlette.responses import RedirectResponse
from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.web.server.server_util import get_cookie_secret
from streamlit.web.server.starlette.starlette_app_utils import create_signed_value

from perfkit.errors import PerfkitError
from perfkit.server.guard import Guard, Rules
from perfkit.server.instance import SignIn

AUTH = {
    "redirect_uri": "https://hpc.example.org/perfkit/oauth2callback",
    "cookie_secret": "s" * 32,
    "client_id": "id",
    "client_secret": "secret",
    "server_metadata_url": "https://login.example.org/.well-known/openid-configuration",
    "allow": ["Example.org", "@lab.example.net", "guest@example.com"],
}
SIGN_IN = SignIn.from_secrets(AUTH, "sign-in.toml")
TEAM = Rules("/perfkit", SIGN_IN.public_url, SIGN_IN)
CLOSED = [
    "/media/abc.csv",
    "/media/abc.csv/_stcore/health",
    "/_stcore/metrics",
    "/_stcore/upload_file/session/file",
    "/static/../media/abc.csv",
    "//media/abc.csv",
    "/app/static/x",
    "/component/x/y",
    "/some/new/route",
]


def cookie(email, secret=None):
    claims = json.dumps({"is_logged_in": True, "email": email})
    return "_streamlit_user=" + create_signed_value(secret or get_cookie_secret(), "_streamlit_user", claims).decode()


def ask(rules, path, method="GET", query="", server="127.0.0.1", **headers):
    """The status and headers of the answer: 302 if the request got through."""
    headers = [(name.encode(), value.encode()) for name, value in {"host": "localhost:8501", **headers}.items()]
    scope = {"type": "http", "method": method, "path": path, "query_string": query.encode(), "headers": headers}
    sent = []

    async def send(message):
        sent.append(message)

    asyncio.run(Guard(RedirectResponse("/perfkit/", 302), rules)({**scope, "server": (server, 8501)}, None, send))
    return sent[0]["status"], {name.decode(): value.decode() for name, value in sent[0]["headers"]}


@pytest.mark.parametrize("path", CLOSED)
def test_only_allowed_users_get_past_the_sign_in_page(path):
    path = "/perfkit" + path
    assert ask(TEAM, path, cookie=cookie("ada@example.org"))[0] == 302
    assert ask(TEAM, path)[0] == 403
    assert ask(TEAM, path, cookie=cookie("eve@example.com"))[0] == 403
    assert ask(TEAM, path, cookie=cookie("ada@example.org", secret="another"))[0] == 403
    assert ask(TEAM, path, cookie="_streamlit_user=\u00e9|junk")[0] == 403


@pytest.mark.parametrize(
    "path", ["", "/", "/scores", "/static/js/index.Ab-1.js", "/scores/_stcore/health", "/auth/login"]
)
def test_what_the_sign_in_page_needs_is_open_for_reading_only(path):
    assert ask(TEAM, "/perfkit" + path)[0] == 302
    assert ask(TEAM, "/perfkit" + path, method="PUT")[0] == 403


def test_a_stranger_can_only_ask_the_socket_for_a_rerun():
    rerun = BackMsg(rerun_script={}).SerializeToString()
    incoming = iter([BackMsg(clear_cache=True).SerializeToString(), b"\xff\xff", rerun])
    passed = []

    async def receive():
        return {"type": "websocket.receive", "bytes": next(incoming)}

    async def app(scope, receive, send):
        passed.append((await receive())["bytes"])

    asyncio.run(
        Guard(app, TEAM)({"type": "websocket", "path": "/perfkit/_stcore/stream", "headers": []}, receive, None)
    )
    assert passed == [rerun]


def test_a_deep_link_survives_signing_in():
    query = "data=abc&target=caf%C3%A9+x&solver=adam"
    remembered = ask(TEAM, "/perfkit/scores", query=query)[1]["set-cookie"].partition(";")[0]
    headers = ask(TEAM, "/perfkit/oauth2callback", cookie=remembered)[1]
    assert headers["location"] == f"/perfkit/scores?{query}"
    assert "Max-Age=0" in headers["set-cookie"]


@pytest.mark.parametrize("link", ["//example.com", "https://example.com", "/\\example.com", "/..", "/a\r\nx: y"])
def test_a_forged_link_cookie_leads_nowhere_else(link):
    headers = ask(TEAM, "/perfkit/oauth2callback", cookie=f"perfkit_link={quote(link, safe='')}")[1]
    assert headers["location"] == "/perfkit/"


def test_without_sign_in_only_this_machine_is_served():
    for host in ("localhost:8501", "127.0.0.1:9000", "[::1]:8501", "localhost"):
        assert ask(Rules(), "/media/x", host=host, origin=f"http://{host}")[0] == 302
    assert ask(Rules(), "/", host="rebound.example.com:8501")[0] == 403
    assert ask(Rules(), "/", server="192.0.2.1")[0] == 403
    assert ask(Rules(open_to_all=True), "/", server="192.0.2.1", host="node7:8501")[0] == 302


def test_other_sites_are_refused():
    assert ask(TEAM, "/perfkit/", origin="https://hpc.example.org")[0] == 302
    for rules in (Rules(), TEAM):
        for origin in ("https://example.com", "http://localhost:9999", "null"):
            assert ask(rules, rules.prefix + "/", origin=origin)[0] == 403


@pytest.mark.parametrize(
    ("claims", "expected"),
    [
        ({"email": "Ada@EXAMPLE.org"}, "ada@example.org"),
        ({"email": "x@lab.example.net", "email_verified": "true"}, "x@lab.example.net"),
        ({"email": "guest@example.com", "email_verified": True}, "guest@example.com"),
        ({"email": "other@example.com"}, None),
        ({"email": "x@sub.example.org"}, None),
        ({"email": "x@notexample.org"}, None),
        ({"email": "x@example.org.example.com"}, None),
        ({"email": "x@guest@example.com"}, None),
        ({"email": "example.org"}, None),
        ({"email": "\u212aim@example.org"}, None),
        ({"email": "ada@example.org", "email_verified": False}, None),
        ({"email": "ada@example.org", "email_verified": "false"}, None),
        ({"email": "ada@example.org", "is_logged_in": False}, None),
        ({}, None),
    ],
)
def test_the_allow_list(claims, expected):
    assert SIGN_IN.admit({"is_logged_in": True, **claims}) == expected


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"allow": []}, "who may sign in"),
        ({"allow": "example.org"}, "who may sign in"),
        ({"cookie_secret": "change me"}, "short enough to guess"),
        ({"client_id": None}, "client_id"),
        ({"redirect_uri": "https://hpc.example.org/perfkit"}, "/oauth2callback"),
    ],
)
def test_faulty_sign_in_settings_are_named(change, words):
    with pytest.raises(PerfkitError, match=words):
        SignIn.from_secrets({**AUTH, **change}, "sign-in.toml")
