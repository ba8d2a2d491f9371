"""Each tab holds one WebSocket, whose cookie Streamlit reads only once, when it opens."""

import asyncio
import json
from collections.abc import Mapping
from contextlib import suppress

from google.protobuf.message import DecodeError  # type: ignore[import-untyped]
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from streamlit.proto.AuthRedirect_pb2 import AuthRedirect
from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg

from perfkit.web.server.sessions import Claims, Refusal, Sessions, Visitor, log_refusal

LOOK_EVERY_S = 1.0
LONGEST_SIGNAL = 2000  # bytes; tables and charts need not be parsed to see that they are no redirect and no run's end
RESUME_KEY = "resume-tab"  # starts the key of the hidden box in widgets/resume.py
MOST_REDRAW_S = 60
REFUSAL_HEADER = "x-perfkit-refusal"


async def serve_stranger(app: ASGIApp, visitor: Visitor, scope: Scope, receive: Receive, send: Send) -> None:
    """A stranger may run the sign-in page, but not, say, clear everyone's caches."""

    async def reruns_only() -> Message:
        while True:
            message = await receive()
            if message["type"] != "websocket.receive":
                return message
            with suppress(DecodeError):
                if BackMsg.FromString(message.get("bytes") or b"").WhichOneof("type") == "rerun_script":
                    return message

    # Given the cookie, Streamlit would resume the tab's old session, whose buttons still work.
    dropped = (b"cookie", REFUSAL_HEADER.encode())
    headers = [(name, value) for name, value in scope["headers"] if name not in dropped]
    headers.append((REFUSAL_HEADER.encode(), json.dumps([visitor.address, visitor.refusal]).encode()))
    await app({**scope, "headers": headers}, reruns_only, send)


def stranger(headers: Mapping[str, str]) -> Visitor:
    """Whom `serve_stranger` turned away, and why, for the sign-in page to say."""
    if REFUSAL_HEADER not in headers:
        return Visitor("", Refusal.NOT_SIGNED_IN)
    address, refusal = json.loads(headers[REFUSAL_HEADER])
    return Visitor(address, Refusal(refusal))


class WatchedSocket:
    """A signed-in tab's socket. When its sign-in ends, nothing more is taken from it and the tab is reloaded."""

    def __init__(self, sessions: Sessions, claims: Claims, receive: Receive, send: Send) -> None:
        self._sessions = sessions
        self._claims = claims
        self._receive = receive
        self._send = send
        self._is_leaving = False
        self._is_closed = False

    async def receive(self) -> Message:
        incoming = asyncio.ensure_future(self._receive())
        try:
            while True:
                await asyncio.wait([incoming], timeout=LOOK_EVERY_S)
                if incoming.done() and incoming.result()["type"] != "websocket.receive":
                    return incoming.result()
                visitor = self._sessions.visitor(self._claims)
                if visitor.refusal is not None:
                    await self._close(visitor)
                    return {"type": "websocket.disconnect", "code": 1008}
                if incoming.done():
                    return incoming.result()
        finally:
            incoming.cancel()

    async def send(self, message: Message) -> None:
        if self._is_closed:
            return
        content = message.get("bytes") or b""
        if len(content) < LONGEST_SIGNAL and ForwardMsg.FromString(content).HasField("auth_redirect"):
            self._is_leaving = True
        await self._send(message)

    async def _close(self, visitor: Visitor) -> None:
        self._is_closed = True
        with suppress(OSError):  # the browser has gone already
            if not self._is_leaving:  # a reload would stop the tab that signs out from reaching the provider
                log_refusal(visitor)
                reload = ForwardMsg(auth_redirect=AuthRedirect(url=""))  # the empty address is the page's own
                await self._send({"type": "websocket.send", "bytes": reload.SerializeToString()})
            await self._send({"type": "websocket.close", "code": 1008})


class ResumedSocket:
    """A tab's socket. If the tab was open before, its page is drawn once before its first action is passed on.

    Streamlit calls a widget's callback only in a session that has drawn that widget, so the action would be lost.
    """

    def __init__(self, receive: Receive, send: Send) -> None:
        self._receive = receive
        self._send = send
        self._is_new = True
        self._held: Message | None = None
        self._redrawn = asyncio.Event()

    async def receive(self) -> Message:
        if self._held:
            with suppress(TimeoutError):
                await asyncio.wait_for(self._redrawn.wait(), MOST_REDRAW_S)
            held, self._held = self._held, None
            return held
        message = await self._receive()
        if self._is_new and message.get("bytes"):
            with suppress(DecodeError):  # Streamlit answers that
                return self._redraw_first(message)
        return message

    async def send(self, message: Message) -> None:
        await self._send(message)
        content = message.get("bytes") or b""
        if self._held and len(content) < LONGEST_SIGNAL:
            sent = ForwardMsg.FromString(content)
            if sent.HasField("script_finished") and sent.script_finished == ForwardMsg.FINISHED_SUCCESSFULLY:
                self._redrawn.set()

    def _redraw_first(self, message: Message) -> Message:
        """The message, or in its place a request for the same page with nothing chosen, typed or pressed."""
        asked = BackMsg.FromString(message["bytes"])
        if not asked.HasField("rerun_script"):
            return message
        self._is_new = False
        widgets = asked.rerun_script.widget_states.widgets
        box = [widget for widget in widgets if RESUME_KEY in widget.id]
        if not box:
            return message
        self._held = message
        redraw = BackMsg(rerun_script=asked.rerun_script)
        for name in ("widget_states", "fragment_id", "is_auto_rerun"):
            redraw.rerun_script.ClearField(name)
        redraw.rerun_script.widget_states.widgets.extend(box)
        return {**message, "bytes": redraw.SerializeToString()}
