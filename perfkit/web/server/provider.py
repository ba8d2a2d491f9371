"""The trips to the provider and back. Streamlit makes them, but says nothing of one that fails."""

import asyncio
from html import escape
from http.cookies import SimpleCookie
from typing import Any

from starlette.datastructures import Headers
from starlette.requests import HTTPConnection
from starlette.responses import HTMLResponse, Response
from starlette.types import ASGIApp, Message, Receive
from streamlit.web.server.starlette import starlette_auth_routes

from perfkit.errors import PerfkitError
from perfkit.log import LOG
from perfkit.web.server import sessions as streamlit_cookie
from perfkit.web.server.sessions import Sessions, log_refusal

MAX_QUOTE = 300
MAX_CLAIM = 512  # characters. Longer claims and lists, such as a user's groups, would overfill the cookie
ASK = "If it happens again, ask whoever runs this server"
HINTS = {  # by OAuth error code
    "access_denied": "The sign-in was cancelled, or your account at the provider may not use perfkit.",
    "invalid_request": f'{ASK}: some providers need client_kwargs = {{ prompt = "login" }} in the sign-in file.',
}
# For what must be said before the app may be loaded.
PLAIN_PAGE = """<!doctype html>
<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<title>perfkit</title>
<style>
:root {{ color-scheme: light dark; font: 16px/1.5 system-ui, sans-serif }}
main {{ max-width: 30rem; margin: 15vh auto; padding: 1rem 1.5rem 1.5rem; border: 1px solid #8885; border-radius: 8px }}
h1 {{ font-size: 1.3rem }}
a, button, input {{ display: block; box-sizing: border-box; width: 100%; padding: .5rem; border-radius: 8px;
                   font: inherit }}
a, button {{ border: 0; background: #1c6ea8; color: #fff; text-align: center; text-decoration: none }}
input {{ margin: .25rem 0 .75rem; border: 1px solid #888 }}
code {{ overflow-wrap: anywhere }}
</style>
<main>{}</main>
</html>"""
PROBLEM = """<h1>perfkit could not sign you in</h1>
<p role="alert"><strong>{cause}</strong></p><p>{remedy}</p><a href="{back}">Try again</a>"""


async def leave(app: ASGIApp, request: HTTPConnection, receive: Receive, back: str) -> Response:
    """Send the visitor to the provider. `back` is the page to try again from."""
    answer = await _answer_of(app, request, receive)
    if answer.status_code < 400:
        return answer
    problem = PerfkitError(
        "The sign-in provider did not answer.",
        f"It may be down, so try again in a few minutes. {ASK} to check server_metadata_url in the sign-in file.",
    )
    return _problem_page(problem, 502, answer, back)


async def come_back(app: ASGIApp, request: HTTPConnection, receive: Receive, back: str, sessions: Sessions) -> Response:
    """Take the provider's answer, after a sign-in or a sign-out."""
    answer = await _answer_of(app, request, receive)
    written = _cookies_set(answer.headers)
    old, new = streamlit_cookie.claims(request.cookies), streamlit_cookie.claims(written)
    is_replaced = bool(new) or streamlit_cookie.is_cleared(written)
    if old and is_replaced:
        sessions.end(old)  # or the tabs that it opened would outlast this browser's next sign-out
    query = request.query_params
    if new:
        try:
            await asyncio.to_thread(sessions.begin, new)
        except PerfkitError as failure:
            return _problem_page(failure, 503, answer, back)
        visitor = sessions.visitor(new)
        if visitor.refusal is None:
            LOG.info("signed in user=%r", visitor.owner)
        else:
            log_refusal(visitor)
    elif "error" in query:
        said = f"{query['error']} {query.get('error_description', '')}"[:MAX_QUOTE].strip()
        remedy = HINTS.get(query["error"], f"{ASK} to check how perfkit is registered with the provider.")
        return _problem_page(PerfkitError(f"The provider refused, and said: “{said}”.", remedy), 403, answer, back)
    elif "code" in query and is_replaced:
        problem = PerfkitError(
            "The provider did not confirm the sign-in to this server.",
            f"{ASK} to check the client_secret, the server's clock and UserInfo. The log has the details.",
        )
        return _problem_page(problem, 502, answer, back)
    elif "code" in query and sessions.visitor(old).refusal is not None:
        problem = PerfkitError(
            "This sign-in was used already, or begun in another browser.", "Allow cookies for this site, and try again."
        )
        return _problem_page(problem, 400, answer, back)
    return answer


def ask_userinfo_too() -> None:
    """Have Streamlit's sign-in keep `claims_of` in its cookie. By itself it keeps the ID token, and only that."""
    routes: Any = starlette_auth_routes
    create_client = routes._create_oauth_client

    def completing_client(provider: str) -> tuple[Any, str]:
        client, redirect_uri = create_client(provider)
        exchange = client.authorize_access_token

        async def completed(request: HTTPConnection) -> dict[str, Any]:
            token = await exchange(request)
            return {**token, "userinfo": await claims_of(client, token)}

        client.authorize_access_token = completed
        return client, redirect_uri

    routes._create_oauth_client = completing_client


async def claims_of(client: Any, token: dict[str, Any]) -> dict[str, Any]:
    """The ID token's short claims, with the address from UserInfo unless the token says whether it is verified."""
    claims = dict(token["userinfo"])  # Authlib's name for the ID token's claims
    about_address = ("email", "email_verified")
    if not claims.keys() >= set(about_address) and (await client.load_server_metadata()).get("userinfo_endpoint"):
        more = await client.userinfo(token=token)
        if more.get("sub") != claims["sub"]:
            raise ValueError("UserInfo describes another subject than the ID token does.")
        claims |= {name: more[name] for name in about_address if more.get(name) is not None}
    return {
        name: value for name, value in claims.items() if not isinstance(value, list) and len(str(value)) <= MAX_CLAIM
    }


def sign_out(request: HTTPConnection, sessions: Sessions) -> None:
    """Done before the provider is asked, so that it holds when the provider is down."""
    if claims := streamlit_cookie.claims(request.cookies):
        sessions.end(claims)
        LOG.info("signed out user=%r", sessions.visitor(claims).address)


async def _answer_of(app: ASGIApp, request: HTTPConnection, receive: Receive) -> Response:
    """The status and headers that Streamlit answers with. Unless it failed, that is a redirect with no body."""
    answer = Response()

    async def keep(message: Message) -> None:
        if message["type"] == "http.response.start":
            answer.status_code = message["status"]
            answer.raw_headers = list(message["headers"])

    await app(request.scope, receive, keep)
    return answer


def _cookies_set(headers: Headers) -> dict[str, str]:
    jar = SimpleCookie()
    for header in headers.getlist("set-cookie"):
        jar.load(header)
    return {name: morsel.value for name, morsel in jar.items()}


def _problem_page(problem: PerfkitError, status: int, answer: Response, back: str) -> Response:
    LOG.warning("sign-in failed cause=%r", problem.cause)
    words = {"cause": escape(problem.cause), "remedy": escape(problem.remedy), "back": escape(back)}
    page = HTMLResponse(PLAIN_PAGE.format(PROBLEM.format(**words)), status, {"cache-control": "no-store"})
    for cookie in answer.headers.getlist("set-cookie"):
        page.headers.append("set-cookie", cookie)
    return page
