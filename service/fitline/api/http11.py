"""uvicorn's HTTP/1.1 connection, which would wait for ever on a client and take any head."""

import asyncio
import socket
from contextlib import suppress
from typing import Any, cast

import httptools
import orjson
from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

from ..errors import FitlineError
from ..limits import MIB
from ..settings import Settings
from .problems import PROBLEM, describe

MAX_HEAD = MIB
PROGRESS = 1024  # bytes; a body that only dribbles would hold its place in a queue for ever
SMALL_WRITE = 2**15
LOOKS = 4  # for each timeout; a timer for each request would cost a tenth of a small prediction
_MALFORMED = FitlineError(
    "bad_request",
    "This is not HTTP/1.1, or its URL is over 64 KiB or its headers over 1 MiB. "
    "Long options can go in a JSON body or a form.",
)


class _Outbox:
    """A transport whose small writes wait for the end of the event loop's turn. uvicorn sends a
    reply's head and body apart, and waking the client twice costs as much as a prediction."""

    def __init__(self, transport: asyncio.Transport, loop: asyncio.AbstractEventLoop) -> None:
        self._transport, self._loop, self._held = transport, loop, list[bytes]()
        self.is_closing = transport.is_closing

    def __getattr__(self, name: str) -> Any:
        return getattr(self._transport, name)

    def write(self, data: bytes) -> None:
        self._held.append(data)
        if len(data) > SMALL_WRITE:  # now, so that flow control sees it
            self._flush()
        elif len(self._held) == 1:
            self._loop.call_soon(self._flush)

    def close(self) -> None:
        self._flush()
        self._transport.close()

    def _flush(self) -> None:
        held, self._held = self._held, []
        if held and not self.is_closing():
            self._transport.write(b"".join(held))


class Connection(HttpToolsProtocol):
    _head = 0  # bytes since the last progress
    _quiet = 0  # looks since the last progress
    _body = 0  # bytes of body since then
    _unsent = 0
    _idle_since: float | None = None  # between a reply and the next request

    def __init__(self, settings: Settings, **arguments: Any) -> None:
        super().__init__(**arguments)
        self._interval = settings.upload_timeout / LOOKS

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self.transport = cast(asyncio.Transport, _Outbox(transport, self.loop))
        self._timer = self.loop.call_later(self._interval, self._look)

    def connection_lost(self, exc: Exception | None) -> None:
        self._timer.cancel()
        super().connection_lost(exc)

    def data_received(self, data: bytes) -> None:
        self._idle_since = None
        self._head += len(data)
        try:
            self.parser.feed_data(data)
        except httptools.HttpParserUpgrade as upgrade:
            self._decline_upgrade(data[upgrade.args[0] :])
        except httptools.HttpParserError:
            self._refuse()
        if self._head > MAX_HEAD:
            self._refuse()

    def on_headers_complete(self) -> None:
        self._head = self._quiet = 0
        if not self.parser.should_upgrade():
            super().on_headers_complete()

    def on_body(self, body: bytes) -> None:
        self._head = 0
        if not self.cycle.response_complete:  # the rest of a refused body gets one timeout in all
            self._body += len(body)
            if self._body >= PROGRESS:
                self._body = self._quiet = 0
            super().on_body(body)

    def on_message_complete(self) -> None:
        if not self.parser.should_upgrade():
            super().on_message_complete()

    def on_response_complete(self) -> None:
        """uvicorn would set a keep-alive timer for each reply; `_look` does that job here."""
        if self.pipeline:
            return super().on_response_complete()
        self._idle_since = self.loop.time()
        return self.flow.resume_reading()

    def resume_writing(self) -> None:
        self._quiet = 0
        super().resume_writing()

    def _decline_upgrade(self, rest: bytes) -> None:
        """Java's client offers HTTP/2 by default, and the parser then skips the request's body."""
        if (method := self.parser.get_method()) == b"CONNECT":
            return self._refuse()
        headers = (b"%s: %s" % header for header in self.headers if header[0] != b"upgrade")
        line = b"%s %s HTTP/%s" % (method, self.url, self.parser.get_http_version().encode())
        self.parser = httptools.HttpRequestParser(self)
        return self.data_received(b"\r\n".join([line, *headers, b"", rest]))

    def _refuse(self) -> None:
        if not self.transport.is_closing():
            body = orjson.dumps(describe(_MALFORMED))
            head = f"HTTP/1.1 400 Bad Request\r\ncontent-type: {PROBLEM}\r\nconnection: close\r\n"
            self.transport.write(f"{head}content-length: {len(body)}\r\n\r\n".encode() + body)
            self.transport.close()

    def _look(self) -> None:
        self._timer = self.loop.call_later(self._interval, self._look)
        if self._idle_since and self.loop.time() - self._idle_since > self.timeout_keep_alive:
            self.transport.close()
        self._quiet = self._quiet + 1 if self._awaits_client() else 0
        if self._quiet <= LOOKS:
            return
        cycle, self._quiet = self.cycle, 0
        if cycle and not cycle.response_started and "fitline.stalled" not in cycle.scope:
            cycle.scope["fitline.stalled"] = True  # type: ignore[typeddict-unknown-key]
            cycle.message_event.set()  # whoever reads the body wakes, and answers 408
        else:
            # uvloop ignores an abort while it waits to flush and close.
            with suppress(OSError), self.transport.get_extra_info("socket").dup() as twin:
                twin.shutdown(socket.SHUT_RDWR)
            self.transport.abort()

    def _awaits_client(self) -> bool:
        """To take more of a reply, to send more of a body, or to finish a head."""
        before, self._unsent = self._unsent, self.transport.get_write_buffer_size()
        if self._unsent:
            return self._unsent >= before
        if self.cycle and not self.cycle.response_complete:
            return self.cycle.more_body and not self.flow.read_paused
        return self._idle_since is None
