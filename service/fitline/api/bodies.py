"""Receiving a body: small ones in memory, large ones in a scratch folder."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from starlette.requests import ClientDisconnect, Request

from ..errors import FitlineError
from ..limits import MIB
from ..tables import Upload
from ..usecases.scratch import scratch_folder, scratch_space
from .service import service_of

IN_MEMORY = MIB


def header(request: Request, name: bytes) -> str:
    value: bytes = request.scope["fitline.headers"].get(name, b"")
    return value.decode("latin-1")


class Body:
    """Read its `start`; if that is not all of it, `spool` the rest."""

    def __init__(self, request: Request) -> None:
        self._request, self._settings = request, service_of(request).settings
        self.content_type, self.start = header(request, b"content-type"), b""
        self.complete, self._size, self._limit = False, 0, "max_upload_bytes"
        self._declared = int(header(request, b"content-length") or 0)

    async def read_start(self) -> "Body":
        self._check(self._declared)
        chunks = []
        while not self.complete and self._size <= IN_MEMORY:
            chunks.append(await self._next())
        self.start = b"".join(chunks)
        return self

    @property
    def is_json(self) -> bool:
        return self.start[:64].lstrip()[:1] in (b"{", b"[")

    async def read_all(self) -> bytes:
        """For a body that is only ever JSON, with or without tensors after it."""
        self._limit = "max_json_bytes"
        chunks = [(await self.read_start()).start]
        while not self.complete:
            chunks.append(await self._next())
        return b"".join(chunks)

    @asynccontextmanager
    async def spool(self) -> AsyncIterator[Upload]:
        if self.complete:
            yield Upload(self.start, self.content_type)
            return
        if self.content_type.startswith("application/json") and self._is_one_document():
            self._limit = "max_json_bytes"
            self._check(self._declared)
        async with scratch_folder() as scratch:
            with scratch_space(), (scratch / "body").open("wb") as file:
                file.write(self.start)
                while not self.complete:
                    file.write(await self._next())
            yield Upload(scratch / "body", self.content_type, scratch)

    def _is_one_document(self) -> bool:
        """And not JSON Lines, which may be as long as any file."""
        return self.is_json and b"}\n{" not in self.start and b"}\r\n{" not in self.start

    async def _next(self) -> bytes:
        try:
            async with asyncio.timeout(self._settings.upload_timeout):
                message = await self._request.receive()
        except TimeoutError:
            detail = f"No data came for {self._settings.upload_timeout:g} s (upload_timeout)."
            raise FitlineError("upload_stalled", detail) from None
        if message["type"] == "http.disconnect":
            raise ClientDisconnect
        chunk: bytes = message.get("body", b"")
        self.complete, self._size = not message.get("more_body"), self._size + len(chunk)
        self._check(self._size)
        return chunk

    def _check(self, size: int) -> None:
        if size > (limit := getattr(self._settings, self._limit)):
            hint = "Send it in parts" if "upload" in self._limit else "Send it as CSV or Parquet"
            detail = f"The body is over the limit of {limit} bytes ({self._limit}). {hint}."
            raise FitlineError("too_large", detail)
