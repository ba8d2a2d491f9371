"""ASGI middleware for what the app's script never sees: uploads, downloads, metrics and the socket itself."""

import asyncio
import re
from dataclasses import dataclass
from html import escape
from urllib.parse import quote, unquote, urlencode, urlsplit

from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.responses import HTMLResponse, PlainTextResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from perfkit.errors import PerfkitError
from perfkit.log import LOG
from perfkit.storage.database import require_sound
from perfkit.web.server import provider, resources, sockets
from perfkit.web.server import sessions as streamlit_cookie
from perfkit.web.server.instance import CALLBACK, is_loopback
from perfkit.web.server.secret import PARAMETER, Secret
from perfkit.web.server.sessions import Sessions, log_refusal

PATH = "/health"  # opens the store. Streamlit's own health address says only that the server is up


async def answer_health() -> PlainTextResponse:
    """Anyone may ask, so the cause of a failure goes only to the log."""
    try:
        await asyncio.to_thread(lambda: require_sound(resources.store().folder))
    except PerfkitError as problem:
        LOG.error("health check failed reason=%r", problem.cause)
        return PlainTextResponse("The library cannot be opened.", 503, {"cache-control": "no-store"})
    return PlainTextResponse("ok", headers={"cache-control": "no-store"})


# All that the sign-in page needs. Whatever is not listed is closed, including routes that Streamlit adds later.
PAGE = re.compile(r"(/[\w-]*)?", re.ASCII)  # an empty HTML shell, the same for every page
PUBLIC = re.compile(
    r"/static/(\w[\w.~-]*/)*\w[\w.~-]*|/favicon\.\w+|/manifest\.json"
    r"|(/[\w-]+)?/_stcore/(health|host-config)|/_stcore/stream",
    re.ASCII,
)
LOGIN, LOGOUT = "/auth/login", "/auth/logout"
LINK_COOKIE = "perfkit_link"
LINK_SECONDS = 3600
MAX_LINK = 3500  # browsers drop a cookie of 4 kB
ASK_FOR_SECRET = """<h1>This perfkit is private</h1>{wrong}
<p>If it is yours, open the address that it printed when it started, or paste the secret from
<code>{file}</code>. Only the user who started it can read that file.</p>
<form>{link}<label>Secret <input name="{name}" type="password" autocomplete="off" required autofocus></label>
<button>Open perfkit</button></form>"""


@dataclass(frozen=True)
class Rules:
    prefix: str = ""  # "" or "/perfkit"
    public_url: str | None = None
    sessions: Sessions | None = None  # None where there is no sign-in
    open_to_all: bool = False
    secret: Secret | None = None  # what lets a visitor in otherwise


def configured_rules() -> Rules:
    sessions, instance = resources.sessions(), resources.instance()
    public_url = sessions.rules.public_url if sessions else instance.public_url
    return Rules(resources.path_prefix(), public_url, sessions, instance.open_to_all, resources.secret())


class Guard:
    def __init__(self, app: ASGIApp, rules: Rules | None = None) -> None:
        self._app = app
        self._rules = rules or configured_rules()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            return await self._app(scope, receive, send)
        request, send = HTTPConnection(scope), _unframed(send)
        if scope["type"] == "websocket":
            resumed = sockets.ResumedSocket(receive, send)
            receive, send = resumed.receive, resumed.send
        if refusal := self._wrong_address(request):
            await _refuse(refusal, scope, receive, send)
        elif scope["type"] == "http" and scope["path"] == self._rules.prefix + PATH:
            answer = await answer_health()
            await answer(scope, receive, send)
        elif self._rules.sessions:
            await self._behind_sign_in(self._rules.sessions, request, receive, send)
        elif self._rules.secret:
            await self._behind_secret(self._rules.secret, request, receive, send)
        else:
            await self._app(scope, receive, send)

    async def _behind_secret(self, secret: Secret, request: HTTPConnection, receive: Receive, send: Send) -> None:
        scope = request.scope
        path = scope["path"].removeprefix(self._rules.prefix)
        is_read, is_owner = scope.get("method") in ("GET", "HEAD"), secret.is_among(request.cookies)
        if is_read and PAGE.fullmatch(path) and (PARAMETER in request.query_params or not is_owner):
            await self._take_secret(secret, request, path)(scope, receive, send)
        elif is_owner or (is_read and PUBLIC.fullmatch(path)):
            await self._app(scope, receive, send)
        else:
            await _refuse("This server is private. Open the address that it printed.", scope, receive, send)

    def _take_secret(self, secret: Secret, request: HTTPConnection, path: str) -> Response:
        """The page that asks for the secret, or a redirect that swaps it for a cookie, so that no link holds it."""
        given = request.query_params.get(PARAMETER)
        link = [(name, value) for name, value in request.query_params.multi_items() if name != PARAMETER]
        headers = {"cache-control": "no-store", "referrer-policy": "no-referrer"}
        if secret.matches(given or "") or secret.is_among(request.cookies):
            headers["set-cookie"] = secret.cookie(self._rules.prefix or "/")
            return RedirectResponse(f"{self._rules.prefix}{path or '/'}?{urlencode(link)}".rstrip("?"), 303, headers)
        form = ASK_FOR_SECRET.format(
            wrong='<p role="alert"><strong>That is not its secret.</strong></p>' if given else "",
            file=escape(str(secret.file)),
            link="".join(f'<input type="hidden" name="{escape(key)}" value="{escape(value)}">' for key, value in link),
            name=PARAMETER,
        )
        return HTMLResponse(provider.PLAIN_PAGE.format(form), 403, headers)

    async def _behind_sign_in(self, sessions: Sessions, request: HTTPConnection, receive: Receive, send: Send) -> None:
        scope = request.scope
        path = scope["path"].removeprefix(self._rules.prefix)
        if scope.get("method") in ("GET", "HEAD") and path in (LOGIN, LOGOUT, CALLBACK):
            return await self._with_provider(sessions, path, request, receive, send)
        claims = streamlit_cookie.claims(request.cookies)
        visitor = sessions.visitor(claims)
        if visitor.refusal is None:
            if scope["type"] == "websocket":
                socket = sockets.WatchedSocket(sessions, claims, receive, send)
                receive, send = socket.receive, socket.send
            await self._app(scope, receive, send)
        elif not _open_to_strangers(scope.get("method", "GET"), path):
            log_refusal(visitor)
            await _refuse("Sign in first.", scope, receive, send)
        elif scope["type"] == "websocket":
            log_refusal(visitor)
            await sockets.serve_stranger(self._app, visitor, scope, receive, send)
        elif PAGE.fullmatch(path):
            await self._app(scope, receive, self._remembering_link(request, path, send))
        else:
            await self._app(scope, receive, send)

    async def _with_provider(
        self, sessions: Sessions, path: str, request: HTTPConnection, receive: Receive, send: Send
    ) -> None:
        if path == LOGOUT:
            provider.sign_out(request, sessions)
            return await self._app(request.scope, receive, send)
        link = self._remembered_link(request)
        if path == LOGIN:
            answer = await provider.leave(self._app, request, receive, link)
        else:
            answer = await provider.come_back(self._app, request, receive, link, sessions)
            send = _with_headers(send, self._link_cookie("", 0), link)
        await answer(request.scope, receive, send)

    def _wrong_address(self, request: HTTPConnection) -> str | None:
        rules = self._rules
        public = urlsplit(rules.public_url or "")
        host = request.headers.get("host", "")
        # Refused here, because Streamlit would ask the internet for this machine's address before refusing.
        origin = request.headers.get("origin")
        if origin is not None and origin.partition("://")[2] not in (host, public.netloc or host):
            return "Requests from other sites are refused."
        if rules.sessions is not None or rules.open_to_all:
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

    def _remembered_link(self, request: HTTPConnection) -> str:
        path, mark, query = unquote(request.cookies.get(LINK_COOKIE, "")).partition("?")
        if not PAGE.fullmatch(path):  # a cookie is the visitor's to write, and must not lead off this site
            return self._rules.prefix + "/"
        return self._rules.prefix + (path or "/") + mark + quote(query, safe="%&=+,:/")

    def _link_cookie(self, value: str, seconds: int) -> str:
        return f"{LINK_COOKIE}={value}; Max-Age={seconds}; Path={self._rules.prefix or '/'}; HttpOnly; SameSite=Lax"


def _open_to_strangers(method: str, path: str) -> bool:
    return method in ("GET", "HEAD") and bool(PAGE.fullmatch(path) or PUBLIC.fullmatch(path))


def _unframed(send: Send) -> Send:
    """Other sites may neither show the app in a frame nor learn its links."""

    async def amended(message: Message) -> None:
        if message["type"] == "http.response.start":
            headers = MutableHeaders(scope=message)
            headers.setdefault("x-frame-options", "SAMEORIGIN")
            headers.setdefault("referrer-policy", "same-origin")
        await send(message)

    return amended


def _with_headers(send: Send, cookie: str, location: str | None = None) -> Send:
    async def amended(message: Message) -> None:
        if message["type"] == "http.response.start":
            headers = MutableHeaders(scope=message)
            headers.append("set-cookie", cookie)
            if location and "location" in headers:
                headers["location"] = location
        await send(message)

    return amended


async def _refuse(words: str, scope: Scope, receive: Receive, send: Send) -> None:
    if scope["type"] == "websocket":
        await send({"type": "websocket.close", "code": 1008})
    else:
        await PlainTextResponse(words, 403)(scope, receive, send)
