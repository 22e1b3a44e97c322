"""An HTTP/1.1 connection: uvicorn's, with bounds on how long it waits and how much it holds."""

import asyncio
import socket
from collections.abc import Sized
from contextlib import suppress
from typing import Any, cast

import httptools
import orjson
from uvicorn.protocols.http.flow_control import FlowControl
from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

from ..errors import FitlineError
from ..settings import Settings
from .error_responses import PROBLEM, describe

# These bound what a connection holds before its key has been checked.
MAX_URL_BYTES = 2**16  # the parser's own limit
MAX_HEADER_BYTES = 2**16
MAX_HEADERS = 128
SLICE = 4096  # bytes parsed at a time, outside a body
MAX_PIPELINED = 256  # parsed requests that may wait: more than fit in a slice

MIN_PROGRESS = 1024  # bytes; a body that only dribbles would hold its place in a queue for ever
SMALL_WRITE = 2**15
# A timer for each request would cost a tenth of a small prediction, so a connection has one
# timer, which checks for a stall this many times within the timeout.
CHECKS_PER_TIMEOUT = 4
_NOTHING = memoryview(b"")
_MALFORMED = FitlineError(
    "bad_request",
    f"This is not HTTP/1.1, or it has over {MAX_HEADERS} headers, or its URL or its headers are "
    "over 64 KiB. Long options can go in a JSON body or a form.",
)


class _BufferedTransport:
    """A transport whose small writes wait for the end of the event loop's turn. uvicorn sends a
    reply's head and body apart, and waking the client twice costs as much as a prediction."""

    def __init__(self, transport: asyncio.Transport, loop: asyncio.AbstractEventLoop) -> None:
        self._transport = transport
        self._loop = loop
        self._buffer: list[bytes] = []
        self.is_closing = transport.is_closing

    def __getattr__(self, name: str) -> Any:
        return getattr(self._transport, name)

    def write(self, data: bytes) -> None:
        self._buffer.append(data)
        if len(data) > SMALL_WRITE:  # now, so that flow control sees it
            self._flush()
        elif len(self._buffer) == 1:
            self._loop.call_soon(self._flush)

    def close(self) -> None:
        self._flush()
        self._transport.close()

    def _flush(self) -> None:
        buffer, self._buffer = self._buffer, []
        if buffer and not self.is_closing():
            self._transport.write(b"".join(buffer))


class _PipelineFlow(FlowControl):
    """Reads no more from a client while its earlier requests wait to be started."""

    def __init__(self, transport: asyncio.Transport, pipeline: Sized) -> None:
        super().__init__(transport)
        self._pipeline = pipeline

    def resume_reading(self) -> None:
        if self.read_paused and not self._pipeline:
            super().resume_reading()


class Connection(HttpToolsProtocol):
    """An exception in one of the parser's `on_` callbacks ends the parsing as a syntax error."""

    _head_bytes = 0  # received since the end of the last head or piece of body
    _body_bytes = 0  # received since the last progress
    _unsent_bytes = 0  # at the last check
    _stalled_checks = 0  # since the last progress
    _idle_since: float | None = None  # set between a reply and the next request
    _body_received: int | None = None  # None outside a body
    _unparsed = _NOTHING
    _pipeline_full = False

    def __init__(self, settings: Settings, **arguments: Any) -> None:
        super().__init__(**arguments)
        self._check_interval = settings.upload_timeout / CHECKS_PER_TIMEOUT

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self.flow = _PipelineFlow(transport, self.pipeline)
        self.transport = cast(asyncio.Transport, _BufferedTransport(transport, self.loop))
        self._timer = self.loop.call_later(self._check_interval, self._check_for_stall)

    def connection_lost(self, exc: Exception | None) -> None:
        self._timer.cancel()
        super().connection_lost(exc)

    def data_received(self, data: bytes) -> None:
        self._idle_since = None
        if self._pipeline_full:
            return
        if len(data) <= SLICE and not self._unparsed:
            self._parse(data)
            return
        self._unparsed = memoryview(bytes(self._unparsed) + data)
        self._parse_slices()

    def _parse_slices(self) -> None:
        """A parsed request takes a hundred times the memory of a short one's bytes. So a client
        that sends many at once has them parsed a slice at a time, as their turn comes."""
        while self._unparsed and not self.pipeline and not self.transport.is_closing():
            size = SLICE + self._rest_of_body()
            data, self._unparsed = self._unparsed[:size], self._unparsed[size:]
            self._parse(data)
        if not self._unparsed:
            self._unparsed = _NOTHING  # an empty view would keep its bytes alive

    def _rest_of_body(self) -> int:
        if self._body_received is None:
            return 0
        for name, value in self.headers:
            if name == b"content-length":
                return int(value.lstrip(b"0") or 0) - self._body_received
        return len(self._unparsed)  # a chunked body may be as long as any

    def _parse(self, data: bytes | memoryview) -> None:
        self._head_bytes += len(data)
        try:
            self.parser.feed_data(data)
        except httptools.HttpParserUpgrade as upgrade:
            self._decline_upgrade(bytes(data[upgrade.args[0] :]))
        except httptools.HttpParserError:
            self._refuse()
        if self._head_bytes > MAX_URL_BYTES + 2 * MAX_HEADER_BYTES:
            self._refuse()

    def on_header(self, name: bytes, value: bytes) -> None:
        if len(self.headers) == MAX_HEADERS:
            raise ValueError("too many headers")
        HttpToolsProtocol.on_header(self, name, value)

    def on_headers_complete(self) -> None:
        may_be_long = self._head_bytes > SLICE
        if may_be_long and sum(len(k) + len(v) for k, v in self.headers) > MAX_HEADER_BYTES:
            raise ValueError("the headers are too long")
        if len(self.pipeline) == MAX_PIPELINED:
            # The last reply says `Connection: close`, so the client sends the rest again.
            self.cycle.keep_alive = False
            self._pipeline_full = True
            self._unparsed = _NOTHING
            raise ValueError("too many requests at once")
        self._head_bytes = self._stalled_checks = self._body_received = 0
        if not self.parser.should_upgrade():
            super().on_headers_complete()

    def on_body(self, body: bytes) -> None:
        self._head_bytes = 0
        self._body_received = (self._body_received or 0) + len(body)
        if self.cycle.response_complete:  # the rest of a refused body gets one timeout in all
            return
        self._body_bytes += len(body)
        if self._body_bytes >= MIN_PROGRESS:
            self._body_bytes = self._stalled_checks = 0
        super().on_body(body)

    def on_message_complete(self) -> None:
        self._body_received = None
        if not self.parser.should_upgrade():
            super().on_message_complete()

    def on_response_complete(self) -> None:
        """uvicorn would set a keep-alive timer for each reply; the one timer does that job here."""
        if self.pipeline:
            super().on_response_complete()
            self._parse_slices()
        else:
            self._idle_since = self.loop.time()
        self.flow.resume_reading()

    def resume_writing(self) -> None:
        self._stalled_checks = 0
        super().resume_writing()

    def _decline_upgrade(self, rest: bytes) -> None:
        """Java's client offers HTTP/2 by default, and the parser then skips the request's body.
        So parse the request again, without the offer."""
        method = self.parser.get_method()
        if method == b"CONNECT":
            self._refuse()
            return
        lines = [b"%s %s HTTP/%s" % (method, self.url, self.parser.get_http_version().encode())]
        for name, value in self.headers:
            if name != b"upgrade":
                lines.append(name + b": " + value)
        self.parser = httptools.HttpRequestParser(self)
        self._parse(b"\r\n".join([*lines, b"", rest]))

    def _refuse(self) -> None:
        if self.transport.is_closing() or self._pipeline_full:
            return
        body = orjson.dumps(describe(_MALFORMED))
        head = f"HTTP/1.1 400 Bad Request\r\ncontent-type: {PROBLEM}\r\nconnection: close\r\n"
        self.transport.write(f"{head}content-length: {len(body)}\r\n\r\n".encode() + body)
        self.transport.close()

    def _check_for_stall(self) -> None:
        self._timer = self.loop.call_later(self._check_interval, self._check_for_stall)
        if self._idle_since and self.loop.time() - self._idle_since > self.timeout_keep_alive:
            self.transport.close()
        if not self._awaits_client():
            self._stalled_checks = 0
            return
        self._stalled_checks += 1
        if self._stalled_checks > CHECKS_PER_TIMEOUT:
            self._stalled_checks = 0
            self._end_stall()

    def _end_stall(self) -> None:
        cycle = self.cycle
        if cycle and not cycle.response_started and "fitline.stalled" not in cycle.scope:
            cycle.scope["fitline.stalled"] = True  # type: ignore[typeddict-unknown-key]
            cycle.message_event.set()  # whoever reads the body wakes, and answers 408
            return
        # uvloop ignores an abort while it waits to flush and close.
        with suppress(OSError), self.transport.get_extra_info("socket").dup() as twin:
            twin.shutdown(socket.SHUT_RDWR)
        self.transport.abort()

    def _awaits_client(self) -> bool:
        """Whether the client has yet to take more of a reply, send more of a body or end a head."""
        before, self._unsent_bytes = self._unsent_bytes, self.transport.get_write_buffer_size()
        if self._unsent_bytes:
            return self._unsent_bytes >= before
        if self.cycle and not self.cycle.response_complete:
            return self.cycle.more_body and not self.flow.read_paused
        return self._idle_since is None
