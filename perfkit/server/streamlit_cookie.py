"""Read Streamlit's sign-in cookie outside a script, for which it has no public call.

This is perfkit's only use of a private part of Streamlit. tests/server/test_streamlit_cookie.py reads what the
installed release writes, so run it before allowing a newer one.
"""

import json
from collections.abc import Mapping

from streamlit.web.server.starlette.starlette_server_config import USER_COOKIE_NAME
from streamlit.web.server.starlette.starlette_websocket import _get_signed_cookie_with_chunks


def claims(cookies: Mapping[str, str]) -> dict[str, object]:
    """What st.user would hold. Empty unless this server signed the cookie."""
    cookie = _get_signed_cookie_with_chunks(dict(cookies), USER_COOKIE_NAME)
    try:
        return dict(json.loads(cookie or "{}"))
    except ValueError:  # a cookie in several parts, of which some are stale
        return {}


def is_cleared(written: Mapping[str, str]) -> bool:
    """Whether the cookies that an answer sets take the sign-in away."""
    return written.get(USER_COOKIE_NAME) == ""
