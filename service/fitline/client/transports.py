"""The two ways for a client to wait: on an event loop, or by blocking its thread."""

import asyncio
import time
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import asynccontextmanager
from typing import Any, TypeVar

import httpx

from .bodies import Body, Progress

T = TypeVar("T")


class AsyncTransport:
    def __init__(self, proxy: str | None, **settings: Any) -> None:
        self._http = httpx.AsyncClient(transport=httpx.AsyncHTTPTransport(proxy=proxy), **settings)

    @asynccontextmanager
    async def stream(self, method: str, path: str, **parts: Any) -> AsyncIterator[httpx.Response]:
        async with self._http.stream(method, path, **parts) as response:
            yield response

    async def upload(self, body: Body, progress: Progress | None) -> AsyncIterator[bytes]:
        """The file is read in a thread, and `progress` is called on the loop."""
        loop = asyncio.get_running_loop()

        def report(stage: str, share: float) -> None:
            if progress:
                loop.call_soon_threadsafe(progress, stage, share)

        chunks = body.chunks(report)
        while chunk := await asyncio.to_thread(next, chunks, b""):
            yield chunk

    def download(self, response: httpx.Response) -> AsyncIterator[bytes]:
        return response.aiter_bytes()

    async def read(self, response: httpx.Response) -> None:
        await response.aread()

    async def compute(self, work: Callable[[], T]) -> T:
        return await asyncio.to_thread(work)

    async def sleep(self, seconds: float) -> None:
        await asyncio.sleep(seconds)

    async def close(self) -> None:
        await self._http.aclose()


class BlockingTransport:
    """Its coroutines never suspend, so whatever awaits only them needs no event loop."""

    def __init__(self, proxy: str | None, **settings: Any) -> None:
        self._http = httpx.Client(transport=httpx.HTTPTransport(proxy=proxy), **settings)

    @asynccontextmanager
    async def stream(self, method: str, path: str, **parts: Any) -> AsyncIterator[httpx.Response]:
        with self._http.stream(method, path, **parts) as response:
            yield response

    def upload(self, body: Body, progress: Progress | None) -> Iterator[bytes]:
        return body.chunks(progress)

    async def download(self, response: httpx.Response) -> AsyncIterator[bytes]:
        for piece in response.iter_bytes():
            yield piece

    async def read(self, response: httpx.Response) -> None:
        response.read()

    async def compute(self, work: Callable[[], T]) -> T:
        return work()

    async def sleep(self, seconds: float) -> None:
        time.sleep(seconds)

    async def close(self) -> None:
        self._http.close()


Transport = AsyncTransport | BlockingTransport
