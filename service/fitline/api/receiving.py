"""Receiving a body: small ones in memory, large ones in a scratch folder."""

import zlib
from asyncio import get_running_loop
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from typing import IO

from starlette.requests import ClientDisconnect, Request

from ..errors import FitlineError
from ..limits import MIB
from ..runtime.scratch import scratch_folder, scratch_space
from ..tables import WINDOW_BITS, Upload, format_of
from .service import service_of

IN_MEMORY = MIB
_WRITTEN = 4 * MIB  # at a time, as each hand-over to a thread makes the upload wait
_TEXT = ("json", "jsonl", "csv")


def header(request: Request, name: bytes) -> str:
    value: bytes = request.scope["fitline.headers"].get(name, b"")
    return value.decode("latin-1")


class Body:
    """Read its `start`, which is all of it if it is `complete`. Then `spool` it for a worker."""

    def __init__(self, request: Request) -> None:
        self._request = request
        self._settings = service_of(request).settings
        self._headers: dict[bytes, bytes] = request.scope["fitline.headers"]
        self._declared = int(self._headers.get(b"content-length", 0))
        self._received = 0
        self._limit = "max_upload_bytes"
        self._encoding = ""  # of `start` and the rest
        self.content_type: str = self._headers.get(b"content-type", b"").decode("latin-1")
        self.start = b""
        self.complete = False

    def expect_json(self) -> None:
        """Hold the body to the limit on a JSON document."""
        if self._settings.max_json_bytes < self._settings.max_upload_bytes:
            self._limit = "max_json_bytes"

    async def read_start(self) -> "Body":
        if b"content-encoding" in self._headers:
            self._encoding = _checked_encoding(header(self._request, b"content-encoding"))
        self.start = b"".join(await self._read(IN_MEMORY))
        if self._encoding and self.complete:
            self._decompress_if_small()
        return self

    @property
    def is_whole(self) -> bool:
        """Whether `start` is the whole body, with any compression undone."""
        return self.complete and not self._encoding

    @property
    def _is_large(self) -> bool:
        return max(self._declared, self._received) > IN_MEMORY

    @property
    def is_form(self) -> bool:
        return self.content_type[:10].lower() == "multipart/"

    @property
    def is_json(self) -> bool:
        if self._encoding or self.is_form:
            return False
        return format_of(self.start, self.content_type) == "json"

    @property
    def is_small_text(self) -> bool:
        """Only then does its size bound its table's: a packed file may hold any number of rows."""
        if not self.is_whole or b"\0" in self.start:  # a packed file in a form has such a byte
            return False
        return format_of(self.start, self.content_type) in _TEXT

    @asynccontextmanager
    async def spool(self, on_disk: bool) -> AsyncIterator[Upload]:
        """Receive the rest. Only a whole body can be kept off the disk."""
        if self.is_whole and not on_disk:
            yield Upload(self.start, self.content_type)
            return
        if self.is_json:
            self.expect_json()
        async with scratch_folder() as scratch:
            with scratch_space(), (scratch / "body").open("wb") as file:
                await self._write(file)
            yield Upload(scratch / "body", self.content_type, scratch, self._encoding)

    def _decompress_if_small(self) -> None:
        """A worker takes anything else, and reports any damage."""
        most = min(IN_MEMORY, self._settings.max_unpacked_bytes, self._settings.max_json_bytes)
        decompressor = zlib.decompressobj(WINDOW_BITS[self._encoding])
        with suppress(zlib.error):
            content = decompressor.decompress(self.start, most)
            if decompressor.eof and not decompressor.unused_data:
                self.start, self._encoding = content, ""

    async def _write(self, file: IO[bytes]) -> None:
        """In a thread, as a busy disk makes a writer wait, and while the next block arrives."""
        chunks, self.start = [self.start], b""
        while chunks:
            writing = get_running_loop().run_in_executor(None, file.writelines, chunks)
            try:
                chunks = await self._read(_WRITTEN)
            finally:
                await writing

    async def _read(self, size: int) -> list[bytes]:
        """The next `size` bytes or a little more, or else the rest."""
        chunks: list[bytes] = []
        enough = self._received + size
        limit = getattr(self._settings, self._limit)
        while self._declared <= limit and self._received <= limit:
            if self.complete or self._received > enough:
                return chunks
            if self._received and self._is_large:
                await service_of(self._request).take_turn()
            message = await self._request.receive()
            if message["type"] == "http.disconnect":
                raise ClientDisconnect
            if "fitline.stalled" in self._request.scope:
                seconds = self._settings.upload_timeout
                detail = f"The body stalled for {seconds:g} s (upload_timeout)."
                raise FitlineError("upload_stalled", detail)
            chunks.append(message.get("body", b""))
            self._received += len(chunks[-1])
            self.complete = not message.get("more_body")
        hint = "Send it in parts" if "upload" in self._limit else "Send it as CSV or Parquet"
        detail = f"The body is over {limit:,} bytes ({self._limit}). {hint}, or raise the limit."
        raise FitlineError("too_large", detail, limit=self._limit)


def _checked_encoding(value: str) -> str:
    encoding = value.lower().removeprefix("x-")  # x-gzip is an old name of gzip
    if encoding in ("", "identity"):
        return ""
    if encoding not in WINDOW_BITS:
        detail = "Of the values of Content-Encoding, gzip and deflate are read. Use one, or none."
        raise FitlineError("unsupported_encoding", detail)
    return encoding
