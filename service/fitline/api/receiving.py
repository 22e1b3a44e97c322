"""Receiving a body: small ones in memory, large ones in a scratch folder."""

from asyncio import get_running_loop
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import IO

from starlette.requests import ClientDisconnect, Request

from ..errors import FitlineError
from ..limits import MIB
from ..runtime.scratch import scratch_folder, scratch_space
from ..tables import Upload, format_of
from .service import service_of

IN_MEMORY = MIB
_WRITTEN = 4 * MIB  # at a time, as each hand-over to a thread makes the upload wait
_TEXT = ("json", "jsonl", "csv")


def header(request: Request, name: bytes) -> str:
    value: bytes = request.scope["fitline.headers"].get(name, b"")
    return value.decode("latin-1")


class Body:
    """Read its `start`; if that is not all of it, `spool` the rest."""

    def __init__(self, request: Request) -> None:
        self._request, self._settings = request, service_of(request).settings
        self.start, self.complete = b"", False
        self._size = 0
        self._declared = int(request.scope["fitline.headers"].get(b"content-length", 0))
        self._limit = "max_upload_bytes"

    async def read_start(self) -> "Body":
        self.start = b"".join(await self._read())
        return self

    @property
    def content_type(self) -> str:
        return header(self._request, b"content-type")

    @property
    def format(self) -> str:
        return format_of(self.start, self.content_type)

    async def read_all(self) -> bytes:
        """For a body that is only ever JSON, with or without tensors after it."""
        self._expect_json()
        blocks = [(await self.read_start()).start]
        while not self.complete:
            blocks += await self._read()
        return b"".join(blocks)

    @asynccontextmanager
    async def spool(self) -> AsyncIterator[Upload]:
        """A packed body gets a folder even if it is small: its table and its reply may be huge."""
        if header(self._request, b"content-encoding").lower() not in ("", "identity", "gzip"):
            detail = "Of the values of Content-Encoding, only gzip is read. Use it, or none."
            raise FitlineError("unsupported_encoding", detail)
        format = self.format
        # A form's file may be packed, and then it has a zero byte.
        if self.complete and format in _TEXT and b"\0" not in self.start:
            yield Upload(self.start, self.content_type)
            return
        if format == "json":
            self._expect_json()
        async with scratch_folder() as scratch:
            with scratch_space(), (scratch / "body").open("wb") as file:
                await self._write(file)
            yield Upload(scratch / "body", self.content_type, scratch)

    async def _write(self, file: IO[bytes]) -> None:
        """In a thread, as a busy disk makes a writer wait, and while the next block arrives."""
        chunks = [self.start]
        while chunks:
            writing = get_running_loop().run_in_executor(None, file.writelines, chunks)
            try:
                chunks = await self._read(_WRITTEN)
            finally:
                await writing

    def _expect_json(self) -> None:
        if self._settings.max_json_bytes < self._settings.max_upload_bytes:
            self._limit = "max_json_bytes"

    async def _read(self, size: int = IN_MEMORY) -> list[bytes]:
        """The next `size` bytes or a little more, or else the rest."""
        chunks, enough = list[bytes](), self._size + size
        limit = getattr(self._settings, self._limit)
        while self._declared <= limit and self._size <= limit:
            if self.complete or self._size > enough:
                return chunks
            message = await self._request.receive()
            if message["type"] == "http.disconnect":
                raise ClientDisconnect
            if "fitline.stalled" in self._request.scope:
                detail = (
                    f"The body stalled for {self._settings.upload_timeout:g} s (upload_timeout)."
                )
                raise FitlineError("upload_stalled", detail)
            chunks.append(chunk := message.get("body", b""))
            self.complete, self._size = not message.get("more_body"), self._size + len(chunk)
        hint = "Send it in parts" if "upload" in self._limit else "Send it as CSV or Parquet"
        detail = f"The body is over {limit:,} bytes ({self._limit}). {hint}, or raise the limit."
        raise FitlineError("too_large", detail, limit=self._limit)
