"""Answering a request from a worker, when its work stores nothing."""

import asyncio
from collections.abc import Coroutine
from contextlib import AsyncExitStack
from pathlib import Path
from typing import Any, TypeVar

from starlette.requests import ClientDisconnect, Request
from starlette.responses import FileResponse, Response
from starlette.types import Receive, Scope, Send

from ..runtime.context import Post
from ..runtime.pool import Pool
from ..runtime.rendering import Rendered, Replying, render
from ..runtime.scratch import scratch_folder
from .messages import query_of
from .receiving import Body
from .service import service_of

A = TypeVar("A")
R = TypeVar("R")


async def offload(request: Request, pool: Pool, task: Replying[A], argument: A) -> Response:
    """For a request with no body."""
    async with AsyncExitStack() as held:
        held.enter_context(pool.place())
        scratch = None
        if pool is not service_of(request).light:
            scratch = await held.enter_async_context(scratch_folder())
        rendered = await _unless_abandoned(request, pool.run(render, task, argument, scratch))
        return _response(rendered, held)


async def offload_table(request: Request, pool: Pool, task: Replying[Post], body: Body) -> Response:
    """For a request whose body has been started. Unless it is light, it waits on disk."""
    async with AsyncExitStack() as held:
        held.enter_context(pool.place())
        on_disk = pool is not service_of(request).light
        upload = await held.enter_async_context(body.spool(on_disk))
        work = pool.run(render, task, Post(query_of(request), upload), upload.scratch)
        return _response(await _unless_abandoned(request, work), held)


async def _unless_abandoned(request: Request, work: Coroutine[Any, Any, R]) -> R:
    """The work's result. If the client leaves first, the work is cancelled."""
    working = asyncio.create_task(work)
    leaving = asyncio.create_task(_until_client_leaves(request))
    try:
        await asyncio.wait([working, leaving], return_when=asyncio.FIRST_COMPLETED)
    finally:
        leaving.cancel()
        if working.cancel():
            await asyncio.wait([working])
    if working.cancelled():
        raise ClientDisconnect
    return working.result()


async def _until_client_leaves(request: Request) -> None:
    while (await request.receive())["type"] != "http.disconnect":
        pass


def _response(rendered: Rendered, held: AsyncExitStack) -> Response:
    if isinstance(rendered.body, Path):
        return _ScratchFile(rendered.body, rendered, held.pop_all())
    return Response(rendered.body, 200, rendered.headers, rendered.media)


class _ScratchFile(FileResponse):
    """A reply in a scratch folder, which goes once the reply is sent or the client has left."""

    chunk_size = 2**20

    def __init__(self, path: Path, rendered: Rendered, held: AsyncExitStack) -> None:
        super().__init__(path, 200, rendered.headers, rendered.media)
        self._held = held

    def set_stat_headers(self, stat_result: Any) -> None:
        """The file lasts for one reply, so its date and tag must not reach any cache."""
        self.headers["content-length"] = str(stat_result.st_size)
        del self.headers["accept-ranges"]

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async with self._held:
            await super().__call__({**scope, "headers": []}, receive, send)  # so, no Range
