"""The contract with Streamlit: perfkit reads the sign-in cookie that the installed release writes."""

import asyncio
import random
from http.cookies import SimpleCookie

import pytest
from starlette.requests import Request
from starlette.responses import Response
from streamlit.web.server.starlette.starlette_auth_routes import _set_auth_cookie

from perfkit.web.server.sessions import claims

ADA = {"is_logged_in": True, "email": "ada@example.org", "name": "Ada Ö"}
IN_MANY_GROUPS = {**ADA, "groups": random.Random(0).randbytes(3600).hex()}


def written_by_streamlit(user):
    response = Response()
    request = Request({"type": "http", "headers": [], "path": "/", "query_string": b""})
    asyncio.run(_set_auth_cookie(response, user, {}, request=request))
    jar = SimpleCookie()
    for header in response.headers.getlist("set-cookie"):
        jar.load(header)
    return {name: morsel.value for name, morsel in jar.items() if morsel.value and name.startswith("_streamlit_user")}


@pytest.mark.parametrize("user", [ADA, IN_MANY_GROUPS], ids=["one cookie", "several"])
def test_what_streamlit_writes_is_read_back(user):
    assert claims(written_by_streamlit(user)) == user


def test_a_cookie_with_a_part_missing_holds_nobody():
    cookies = written_by_streamlit(IN_MANY_GROUPS)
    del cookies["_streamlit_user_1"]
    assert claims(cookies) == {}


def test_a_changed_or_absent_cookie_holds_nobody():
    assert claims({name: "A" + value for name, value in written_by_streamlit(ADA).items()}) == {}
    assert claims({}) == {}
