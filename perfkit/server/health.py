"""A health address that opens the store. Streamlit's own says only that the server is up."""

import asyncio

from starlette.responses import PlainTextResponse

from perfkit.errors import PerfkitError
from perfkit.library.database import require_sound
from perfkit.log import LOG
from perfkit.server import resources

PATH = "/health"


async def answer() -> PlainTextResponse:
    """Anyone may ask, so the cause of a failure goes only to the log."""
    try:
        await asyncio.to_thread(lambda: require_sound(resources.store().folder))
    except PerfkitError as problem:
        LOG.error("health check failed reason=%r", problem.cause)
        return PlainTextResponse("The library cannot be opened.", 503, {"cache-control": "no-store"})
    return PlainTextResponse("ok", headers={"cache-control": "no-store"})
