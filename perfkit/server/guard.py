"""ASGI middleware for what the app's script never sees: uploads, downloads, metrics and the socket itself."""

import re
from dataclasses import dataclass
from urllib.parse import quote, unquote, urlsplit

from google.protobuf.message import DecodeError  # type: ignore[import-untyped]
from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from streamlit.proto.BackMsg_pb2 import BackMsg

from perfkit.server import resources, streamlit_cookie
from perfkit.server.instance import CALLBACK, SignIn, is_loopback

# All that the sign-in page needs. Whatever is not listed is closed, including routes that Streamlit adds later.
PAGE = re.compile(r"(/[\w-]*)?", re.ASCII)  # an empty HTML shell, the same for every page
PUBLIC = re.compile(
    r"/static/(\w[\w.~-]*/)*\w[\w.~-]*|/favicon\.\w+|/manifest\.json|/auth/(login|logout)"
    r"|(/[\w-]+)?/_stcore/(health|host-config)|/_stcore/stream",
    re.ASCII,
)
LINK_COOKIE = "perfkit_link"
LINK_SECONDS = 3600
MAX_LINK = 3500  # browsers drop a cookie of 4 kB


@dataclass(frozen=True)
class Rules:
    prefix: str = ""  # "" or "/perfkit"
    public_url: str | None = None
    sign_in: SignIn | None = None
    open_to_all: bool = False


def configured_rules() -> Rules:
    sign_in, instance = resources.sign_in(), resources.instance()
    public_url = sign_in.public_url if sign_in else instance.public_url
    return Rules(resources.path_prefix(), public_url, sign_in, instance.open_to_all)


class Guard:
    def __init__(self, app: ASGIApp, rules: Rules | None = None) -> None:
        self._app = app
        self._rules = rules or configured_rules()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            return await self._app(scope, receive, send)
        request, sign_in = HTTPConnection(scope), self._rules.sign_in
        refusal = self._wrong_address(request)
        if refusal is None and sign_in is not None:
            path = scope["path"].removeprefix(self._rules.prefix)
            if path == CALLBACK:
                send = self._returning_to_link(request, send)
            elif not sign_in.admit(streamlit_cookie.claims(request.cookies)):
                if not _open_to_strangers(scope.get("method", "GET"), path):
                    refusal = "Sign in first."
                elif scope["type"] == "websocket":
                    receive = _reruns_only(receive)
                elif PAGE.fullmatch(path):
                    send = self._remembering_link(request, path, send)
        if refusal is None:
            await self._app(scope, receive, send)
        elif scope["type"] == "websocket":
            await send({"type": "websocket.close", "code": 1008})
        else:
            await PlainTextResponse(refusal, 403)(scope, receive, send)

    def _wrong_address(self, request: HTTPConnection) -> str | None:
        rules = self._rules
        public = urlsplit(rules.public_url or "")
        host = request.headers.get("host", "")
        # Refused here, because Streamlit would ask the internet for this machine's address before refusing.
        origin = request.headers.get("origin")
        if origin is not None and origin.partition("://")[2] not in (host, public.netloc or host):
            return "Requests from other sites are refused."
        if rules.sign_in is not None or rules.open_to_all:
            return None
        if not is_loopback((request.scope.get("server") or [""])[0]):
            return "This server has no sign-in. Start it with perfkit serve --sign-in FILE, or with --no-sign-in."
        # A page on another site can point its own name at 127.0.0.1, and would then read everything.
        if not is_loopback(re.sub(r":\d+$", "", host).strip("[]")):
            return "This server answers to localhost only. Behind a proxy, start it with --sign-in or --no-sign-in."
        return None

    def _remembering_link(self, request: HTTPConnection, path: str, send: Send) -> Send:
        """st.login comes back to the front page, so note where the visitor was going."""
        link = quote(f"{path}?{request.scope['query_string'].decode('latin-1')}".rstrip("?"), safe="")
        if len(link) > MAX_LINK:
            return _with_headers(send, self._link_cookie("", 0))
        return _with_headers(send, self._link_cookie(link, LINK_SECONDS))

    def _returning_to_link(self, request: HTTPConnection, send: Send) -> Send:
        path, mark, query = unquote(request.cookies.get(LINK_COOKIE, "")).partition("?")
        if not PAGE.fullmatch(path):  # a cookie is the visitor's to write, and must not lead off this site
            return send
        location = self._rules.prefix + (path or "/") + mark + quote(query, safe="%&=+,:/")
        return _with_headers(send, self._link_cookie("", 0), location)

    def _link_cookie(self, value: str, seconds: int) -> str:
        return f"{LINK_COOKIE}={value}; Max-Age={seconds}; Path={self._rules.prefix or '/'}; HttpOnly; SameSite=Lax"


def _open_to_strangers(method: str, path: str) -> bool:
    return method in ("GET", "HEAD") and bool(PAGE.fullmatch(path) or PUBLIC.fullmatch(path))


def _with_headers(send: Send, cookie: str, location: str | None = None) -> Send:
    async def amended(message: Message) -> None:
        if message["type"] == "http.response.start":
            headers = MutableHeaders(scope=message)
            headers.append("set-cookie", cookie)
            if location and "location" in headers:
                headers["location"] = location
        await send(message)

    return amended


def _reruns_only(receive: Receive) -> Receive:
    """A stranger may run the sign-in page, but not, say, clear everyone's caches."""

    async def filtered() -> Message:
        while True:
            message = await receive()
            if message["type"] != "websocket.receive":
                return message
            try:
                if BackMsg.FromString(message.get("bytes") or b"").WhichOneof("type") == "rerun_script":
                    return message
            except DecodeError:
                continue

    return filtered
