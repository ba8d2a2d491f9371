"""The guard alone, in front of an app that answers everything. tests/team has it in front of the real one."""

import asyncio
import atexit
import json
from tempfile import TemporaryDirectory
from urllib.parse import quote

import pytest
from starlette.responses import RedirectResponse
from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from streamlit.web.server.server_util import get_cookie_secret
from streamlit.web.server.starlette.starlette_app_utils import create_signed_value

from perfkit.web.server.guard import Guard, Rules
from tests.web.server.people import SIGN_IN, sessions_in, signed_in

FOLDER = TemporaryDirectory()
atexit.register(FOLDER.cleanup)
TEAM = Rules("/perfkit", SIGN_IN.public_url, sessions_in(FOLDER.name))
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
    claims = json.dumps(signed_in(email))
    TEAM.sessions.begin(json.loads(claims))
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


def test_signing_out_ends_the_old_cookie():
    rules = TEAM
    laptop, desktop = cookie("ada@example.org"), cookie("ada@example.org")
    ask(rules, "/perfkit/auth/logout", cookie=laptop)
    assert [ask(rules, "/perfkit/media/a.csv", cookie=one)[0] for one in (laptop, desktop)] == [403, 302]


def test_an_open_socket_takes_nothing_after_sign_out_and_reloads_its_tab():
    rules = TEAM
    ada, passed, sent = cookie("ada@example.org"), [], []

    async def receive():
        return {"type": "websocket.receive", "bytes": BackMsg(rerun_script={}).SerializeToString()}

    async def send(message):
        sent.append(message)

    async def app(scope, receive, send):
        passed.append((await receive())["type"])
        await asyncio.to_thread(ask, rules, "/perfkit/auth/logout", cookie=ada)
        passed.append((await receive())["type"])

    scope = {"type": "websocket", "path": "/perfkit/_stcore/stream", "headers": [(b"cookie", ada.encode())]}
    asyncio.run(Guard(app, rules)(scope, receive, send))
    assert passed == ["websocket.receive", "websocket.disconnect"]
    assert ForwardMsg.FromString(sent[0]["bytes"]).HasField("auth_redirect")
    assert sent[1]["type"] == "websocket.close"

    async def reconnected(scope, receive, send):
        passed.append(dict(scope["headers"]))

    asyncio.run(Guard(reconnected, rules)(scope, receive, send))
    assert b"cookie" not in passed[-1]


@pytest.mark.parametrize(("query", "status"), [("error=access_denied", 403), ("code=stale&state=x", 400), ("", 302)])
def test_only_a_failed_return_from_the_provider_is_a_problem(query, status):
    assert ask(TEAM, "/perfkit/oauth2callback", query=query)[0] == status
